"""Parse SQL into a syntax tree, and print a part of the tree as one line for messages."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ErrorLevel, ParseError

from dbt_cascade.sql.dialects import Dialect
from dbt_cascade.sql.inputs import BATCH_END, BATCH_START, BYTE_ORDER_MARK

# The base class of the tree has another name in some of the releases that we support.
Node = Any

_LONGEST_FRAGMENT = 160
_INTERVAL_TEXT = re.compile(r"interval\s*'(?=([^']*))", re.IGNORECASE)
_AMOUNT_AND_UNIT = re.compile(r"[+-]?\d+(?:\.\d+)?\s*[a-z]+", re.IGNORECASE)
_BOUNDS = {
    re.compile(rf"'{bound:%Y-%m-%d}(?:[ T]{bound:%H:%M:%S}[^']*)?'"): f"<batch {word}>"
    for bound, word in ((BATCH_START, "start"), (BATCH_END, "end"))
}


def parse(sql: str, dialect: Dialect) -> Node:
    """Parse the single query in `sql`, or raise one of sqlglot's errors."""
    rules = grammar(dialect.name)
    with quietly():
        sql = _with_whole_intervals(sql.replace(BYTE_ORDER_MARK, " "), rules)
        found = sqlglot.parse(sql, read=rules)
    statements = [s for s in found if s and not isinstance(s, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise ParseError("the text is not one select statement")
    return statements[0]


def _with_whole_intervals(sql: str, rules: sqlglot.Dialect) -> str:
    """Rewrite `interval '1 day 12:00:00'` as a cast, since sqlglot would read it as one day."""
    if not any(map(_would_be_cut, _INTERVAL_TEXT.findall(sql))):
        return sql
    for keyword, text in reversed(list(pairwise(rules.tokenize(sql)))):
        is_interval = keyword.token_type is TokenType.INTERVAL
        if is_interval and text.token_type is TokenType.STRING and _would_be_cut(text.text):
            literal, end = sql[text.start : text.end + 1], text.end + 1
            sql = f"{sql[: keyword.start]}cast({literal} as interval){sql[end:]}"
    return sql


def _would_be_cut(text: str) -> bool:
    amounts = _AMOUNT_AND_UNIT.findall(text)
    return len(amounts) == 1 and amounts[0] != text.strip()


def fragment(node: Node, dialect: Dialect) -> str:
    rules = grammar(dialect.name)
    text = node.sql(rules, comments=False, unsupported_level=ErrorLevel.IGNORE)
    for pattern, words in _BOUNDS.items():
        text = pattern.sub(words, text)
    return one_line(text)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_FRAGMENT else f"{line[: _LONGEST_FRAGMENT - 3]}..."


def fold_names(identifiers: list[Node], dialect: Dialect) -> dict[str, str]:
    """Map each spelling to a lower-case name, unless case makes it a different identifier."""
    rules = grammar(dialect.name)
    spellings: defaultdict[str, set[tuple[str, bool]]] = defaultdict(set)
    for identifier in identifiers:
        spellings[identifier.name.lower()].add((identifier.name, identifier.quoted))

    def meaning(name: str, quoted: bool) -> str:
        return str(rules.normalize_identifier(exp.Identifier(this=name, quoted=quoted)).name)

    folded = {}
    for lower, found in spellings.items():
        meanings = {key: meaning(*key) for key in found} if len(found) > 1 else {}
        is_mixed = len(set(meanings.values())) > 1
        for name, quoted in found:
            is_plain = not is_mixed or meanings[name, quoted] == meaning(lower, False)
            folded[spelling(name, quoted)] = lower if is_plain else f'"{meanings[name, quoted]}"'
    return folded


def spelling(name: str, quoted: bool) -> str:
    return f'"{name}"' if quoted else name


def argument(node: Node, name: str) -> Node:
    """A part of `node` by name. sqlglot 28 added an underscore to `from`, `with` and `except`."""
    return node.args.get(f"{name}_") or node.args.get(name)


def clauses(node: Node) -> set[str]:
    """The names of the parts that `node` has."""
    return {name.rstrip("_") for name, part in node.args.items() if part}


def function_name(function: Node) -> str:
    """The name in lower case without underscores, whether or not sqlglot knows the function."""
    name = function.name if isinstance(function, exp.Anonymous) else function.key
    return str(name).lower().replace("_", "")


def part_of(node: Node) -> tuple[str, Node]:
    """`("year", d)` for `year(d)`, `extract(year from d)` and `date_part('year', d)`."""
    if isinstance(node, exp.Extract):
        return node.name.lower(), node.expression
    if function_name(node) == "datepart" and len(node.expressions) == 2:
        return node.expressions[0].name.lower(), node.expressions[1]
    return node.key, node.this


def bare(node: Node) -> Node:
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    return node


@contextmanager
def quietly() -> Iterator[None]:
    """Silence sqlglot's warnings about unknown syntax, which we report as doubts instead."""
    logger = logging.getLogger("sqlglot")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


@cache
def grammar(name: str) -> sqlglot.Dialect:
    return sqlglot.Dialect.get_or_raise(name if sqlglot.Dialect.get(name) else "")
