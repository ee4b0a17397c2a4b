"""Convert every way of comparing two dates to one form."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from dbt_cascade.sql.intervals import integer, interval
from dbt_cascade.sql.links import TO_DATE, Link
from dbt_cascade.sql.parsing import Node, bare
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import CONSTANT, Value
from dbt_cascade.time.relations import Relation
from dbt_cascade.time.steps import DAY

_FORWARD = {"eq": "=", "nullsafeeq": "is", "lt": "<", "lte": "<="}
_REVERSED = {"gt": "<", "gte": "<="}


class Comparison(NamedTuple):
    low: Value
    operator: str
    """`<`, `<=`, `=`, or `is` for the equality that lets NULL match NULL."""
    high: Value
    node: Node
    margin: int = 0


def comparisons_in(node: Node, terms: Terms) -> Iterator[Comparison]:
    """The comparisons in `node`. Those with a constant are skipped, unless it is a batch bound."""
    for low, operator, high in _sides(node):
        found = _of_difference(low, operator, high, node, terms)
        for comparison in found or [
            Comparison(terms.value(low), operator, terms.value(high), node)
        ]:
            if all(
                v.depth != CONSTANT or v.base.is_column for v in (comparison.low, comparison.high)
            ):
                yield comparison


def _sides(node: Node) -> list[tuple[Node, str, Node]]:
    if isinstance(node, exp.Between) and not (
        node.args.get("symmetric") or node.args.get("negate")
    ):
        return [(node.args["low"], "<=", node.this), (node.this, "<=", node.args["high"])]
    if (
        node.key in ("lt", "lte")
        and isinstance(node.this, exp.Abs)
        and (most := integer(node.expression))
    ):
        difference, operator = node.this.this, _FORWARD[node.key]
        return [
            (exp.Literal.number(-most), operator, difference),
            (difference, operator, node.expression),
        ]
    if node.key in _REVERSED:
        return [(node.expression, _REVERSED[node.key], node.this)]
    if node.key not in _FORWARD:
        return []
    left, right = bare(node.this), bare(node.expression)
    if node.key == "eq" and isinstance(left, exp.Tuple) and isinstance(right, exp.Tuple):
        return [(a, "is", b) for a, b in zip(left.expressions, right.expressions, strict=False)]
    return [(left, _FORWARD[node.key], right)]


def _of_difference(
    low: Node, operator: str, high: Node, node: Node, terms: Terms
) -> list[Comparison]:
    """`a - b <= 6` and `datediff(day, b, a) <= 6` both say that `a <= b + 6`."""
    for difference, constant, is_low in ((bare(low), high, True), (bare(high), low, False)):
        found = _difference(difference, constant, terms) if operator != "is" else None
        if found is None:
            continue
        later, earlier, seconds, margin = found
        if margin and operator == "=":
            return []
        seconds += margin if is_low else -margin
        link = Link.proved(
            Relation.seconds(seconds), terms.context.fragment(node) if seconds else ""
        )
        moved = earlier.moved(link, 0 if seconds % DAY else None)
        pair = (later, moved) if is_low else (moved, later)
        return [Comparison(pair[0], operator, pair[1], node, margin)]
    return []


def _difference(node: Node, constant: Node, terms: Terms) -> tuple[Value, Value, int, int] | None:
    """The two dates that `node` subtracts, `constant` in seconds, and its margin of error."""
    dialect, days = terms.context.dialect, integer(constant)
    is_in_days = node.key in ("datediff", "tsordsdiff", "timestampdiff", "datetimediff")
    if not (is_in_days and node.text("unit").lower() in ("day", "")) and node.key != "sub":
        return None
    later, earlier = terms.value(node.this), terms.value(node.expression)
    if not later.owners or not earlier.owners:
        return None
    if node.key == "sub":
        if (length := interval(constant)) and not length.months:
            return later, earlier, length.seconds, 0
        if dialect.name not in ("duckdb", "postgres", "snowflake"):  # These subtract only dates.
            return None
    if days is None:
        return None
    is_exact = dialect.counts_midnights or later.grain == earlier.grain == DAY
    is_exact = is_exact or (dialect.name == "bigquery" and node.key == "datediff")
    margin = 0 if is_exact else DAY
    return later.moved(TO_DATE, DAY), earlier.moved(TO_DATE, DAY), days * DAY, margin
