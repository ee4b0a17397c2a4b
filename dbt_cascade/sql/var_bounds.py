"""Find how a query compares its dates with marks that stand for the values of vars."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlglot import exp

from dbt_cascade.sql.dialects import dialect_of
from dbt_cascade.sql.parsing import Node, function_name, parse

_OPERATORS = {exp.GTE: ">=", exp.GT: ">", exp.LTE: "<=", exp.LT: "<"}
_TURNED = {">=": "<=", ">": "<", "<=": ">=", "<": ">"}
_ONLY_CONVERT = {
    *("paren", "cast", "trycast", "date", "timestamp", "datetime", "todate", "todatetime"),
    *("tsordstodate", "tsordstotimestamp", "strtodate", "strtotime", "datestrtodate"),
    "timestrtotime",
}
_OTHER_UNITS = ("hour", "minute", "week", "month", "year")


class Bound(NamedTuple):
    operator: str
    """With the column on its left."""
    columns: frozenset[str]
    is_plain: bool
    """Whether the other side is just the mark, or today's date less that many days."""


def bounds_on(sql: str, adapter_type: str, marks: Collection[str]) -> dict[str, list[Bound | None]]:
    """For each mark, each of its uses. None stands for one that is no comparison with a column."""
    try:
        tree = parse(sql, dialect_of(adapter_type))
    except Exception:  # sqlglot also raises Python's own errors on some text.
        return {}
    literals = list(tree.find_all(exp.Literal))
    return {
        mark: [next(_bounds(literal), None) for literal in literals if mark in literal.name]
        for mark in marks
    }


def _bounds(literal: Node) -> Iterator[Bound]:
    side = literal
    while side.parent and not isinstance(side.parent, (*_OPERATORS, exp.Between)):
        side = side.parent
    if (comparison := side.parent) is None:
        return
    if isinstance(comparison, exp.Between):
        operator, other = {"low": ">=", "high": "<="}.get(side.arg_key), comparison.this
    elif side.arg_key == "this":
        operator, other = _TURNED[_OPERATORS[type(comparison)]], comparison.expression
    else:
        operator, other = _OPERATORS[type(comparison)], comparison.this
    columns = frozenset(column.name.lower() for column in other.find_all(exp.Column))
    if operator and columns:
        is_plain = _only_converts(other) and (_only_converts(side) or _is_days_ago(side))
        yield Bound(operator, columns, is_plain)


def _only_converts(node: Node) -> bool:
    while not isinstance(node, exp.Literal | exp.Column):
        if function_name(node) not in _ONLY_CONVERT:
            return False
        node = node.expressions[0] if isinstance(node, exp.Anonymous) else node.this
    return True


def _is_days_ago(side: Node) -> bool:
    numbers = [literal for literal in side.find_all(exp.Literal) if literal.name.lower() != "day"]
    has_other_unit = any(unit in side.sql().lower() for unit in _OTHER_UNITS)
    is_from_today = side.find(exp.CurrentDate) and not side.find(exp.Select)
    return bool(is_from_today) and len(numbers) == 1 and not has_other_unit
