"""The edits to a model's SQL: wref() for ref(), and the trim around its query."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dbt_cascade.project.fixing.edits import BOM, CannotFixError, Edit
from dbt_cascade.project.fixing.tags import items_in, tags_in
from dbt_cascade.sql.query_span import query_span

_OPENING = "select * from (\n"
_CLOSING = "\n) as windowed\nwhere {{ dbt_cascade.in_batch() }}"
_SILENT_STATEMENTS = ("set", "do", "macro", "call")
_COMMENT_ON_LINE = re.compile(r"[ \t]*--[^{\r\n]*(?=[\r\n]|$)")


def widened_reads(text: str, macro: str, names: tuple[str, ...]) -> Iterator[Edit]:
    """Turn each ref() or source() whose arguments end with `names` into wref() or wsource()."""
    for tag in tags_in(text):
        for call in tag.calls(macro):
            arguments, rest = items_in(call[1:])
            given = tuple(item[0].text.strip("'\"") for item in arguments if len(item) == 1)
            is_taken_apart = bool(rest) and rest[0].text == "."  # As by .render().
            if given[-len(names) :] == names and not is_taken_apart:
                yield Edit.insert(call[0].start, "dbt_cascade.w")


def trim(text: str, dialect: str) -> list[Edit]:
    """Wrap the query, and leave outside it the config and the comments that come before."""
    span = query_span(_without_jinja(text), dialect)
    if span is None:
        raise CannotFixError("its query has no plain start and end to put the trim around")
    start, end = span
    if comment := _COMMENT_ON_LINE.match(text, end):
        end = comment.end()
    return [Edit.insert(start, _OPENING), Edit.insert(end, _CLOSING)]


def _without_jinja(text: str) -> str:
    """Text of the same length, with a word where Jinja may print SQL and blanks where it cannot."""
    pieces, position, depth = [], 0, 0
    for tag in tags_in(text):
        if not depth:
            opener = tag
        depth += tag.nesting
        if not depth:
            silent = ("config",) if opener.is_printed else ("", *_SILENT_STATEMENTS)
            filler = " " if opener.first_word in silent else "x"
            pieces += [
                text[position : opener.start],
                re.sub(".", filler, text[opener.start : tag.end]),
            ]
            position = tag.end
    return "".join([*pieces, text[position:]]).replace(BOM, " ")
