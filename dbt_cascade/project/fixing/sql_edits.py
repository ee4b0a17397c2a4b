"""Edit a model's SQL: replace ref() with wref(), and wrap the query in a trim to the batch."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dbt_cascade.project.fixing.edits import CannotFixError, Edit
from dbt_cascade.project.fixing.tags import Token, items_in, tags_in
from dbt_cascade.sql.inputs import BYTE_ORDER_MARK
from dbt_cascade.sql.query_span import query_span

_OPENING = "select * from (\n"
_CLOSING = "\n) as windowed\nwhere {{ dbt_cascade.in_batch() }}"
_SILENT_STATEMENTS = ("set", "do", "macro", "call")
_NO_NESTED_CTES = ("fabric", "sqlserver", "synapse")
_COMMENT_ON_LINE = re.compile(r"[ \t]*--[^{\r\n]*(?=[\r\n]|$)")


def widened_reads(text: str, macro: str, names: tuple[str, ...]) -> Iterator[Edit]:
    """Make each ref() or source() whose arguments end with `names` read the declared window."""
    for tag in tags_in(text):
        for call in tag.calls(macro):
            arguments, rest = items_in(call[1:])
            has_attribute = bool(rest) and rest[0].text == "."  # Such as .render().
            if _ends_with(arguments, names) and not has_attribute:
                yield Edit.insert(call[0].start, "dbt_cascade.w")
        # `expand_*` must agree with meta.zhao, which is about to change, so remove it.
        for call in tag.calls(f"w{macro}", in_package=True):
            arguments, _ = items_in(call[1:])
            for before, argument in pairwise(arguments if _ends_with(arguments, names) else ()):
                if argument[0].text.startswith("expand_"):
                    yield Edit(before[-1].end, argument[-1].end, "")


def _ends_with(arguments: list[Sequence[Token]], names: tuple[str, ...]) -> bool:
    given = tuple(argument[0].text.strip("'\"") for argument in arguments if len(argument) == 1)
    return given[-len(names) :] == names


def trim(text: str, dialect: str) -> list[Edit]:
    """Wrap the query in a trim. The config and the comments before the query stay outside."""
    span = query_span(_without_jinja(text), dialect)
    if span is None:
        raise CannotFixError(
            "its query has no clear start and end, so it cannot be wrapped in a trim"
        )
    start, end = span
    if dialect in _NO_NESTED_CTES and text[start:end].lower().startswith("with"):
        raise CannotFixError(
            "the trim would put its CTEs in a subquery, which T-SQL does not allow"
        )
    if comment := _COMMENT_ON_LINE.match(text, end):
        end = comment.end()
    return [Edit.insert(start, _OPENING), Edit.insert(end, _CLOSING)]


def _without_jinja(text: str) -> str:
    """Mask Jinja with text of the same length: `x` where it may print SQL, spaces elsewhere."""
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
    return "".join([*pieces, text[position:]]).replace(BYTE_ORDER_MARK, " ")
