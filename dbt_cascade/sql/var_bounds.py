"""Find how a query compares its dates with vars, whose values were rendered as known markers."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlglot import exp

from dbt_cascade.sql.dialects import dialect_of
from dbt_cascade.sql.parsing import Node, function_name, parse

_OPERATORS = {exp.GTE: ">=", exp.GT: ">", exp.LTE: "<=", exp.LT: "<"}
_FLIPPED = {">=": "<=", ">": "<", "<=": ">=", "<": ">"}
_ONLY_CONVERT = {
    *("paren", "cast", "trycast", "date", "timestamp", "datetime", "todate", "todatetime"),
    *("tsordstodate", "tsordstotimestamp", "strtodate", "strtotime", "datestrtodate"),
    "timestrtotime",
}
_OTHER_UNITS = ("second", "minute", "hour", "week", "month", "quarter", "year")


class Bound(NamedTuple):
    operator: str
    """The operator, as it reads with the column on the left."""
    columns: frozenset[str]
    is_plain: bool
    """Whether it filters every row, by the var itself or by today minus that many days."""


def bounds_on(sql: str, adapter_type: str, marks: Collection[str]) -> dict[str, list[Bound | None]]:
    """Each use of each marker. None means a use that does not filter a column."""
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
        operator, other = _FLIPPED[_OPERATORS[type(comparison)]], comparison.expression
    else:
        operator, other = _OPERATORS[type(comparison)], comparison.this
    columns = frozenset(column.name.lower() for column in other.find_all(exp.Column))
    if operator and columns and not _is_negated(comparison):
        is_plain = _only_converts(other) and (_only_converts(side) or _is_days_ago(side, literal))
        yield Bound(operator, columns, is_plain and _filters_every_row(comparison))


def _is_negated(comparison: Node) -> bool:
    around = comparison.find_ancestor(exp.Not, exp.Select)
    return isinstance(around, exp.Not) or bool(comparison.args.get("negate"))


def _filters_every_row(comparison: Node) -> bool:
    """Under OR, in a CASE or in an outer join's ON, the rows that fail the comparison stay."""
    clause = comparison.parent
    while isinstance(clause, exp.And | exp.Paren):
        clause = clause.parent
    if isinstance(clause, exp.Join):
        return not clause.side and clause.kind != "ANTI"
    is_filter = isinstance(clause, exp.Where | exp.PreWhere | exp.Having | exp.Qualify)
    return is_filter and isinstance(clause.parent, exp.Select)


def _only_converts(node: Node) -> bool:
    while not isinstance(node, exp.Literal | exp.Column):
        if node is None or function_name(node) not in _ONLY_CONVERT:
            return False
        node = next(iter(node.expressions), None) if isinstance(node, exp.Anonymous) else node.this
    return True


def _is_days_ago(side: Node, mark: Node) -> bool:
    numbers = [literal for literal in side.find_all(exp.Literal) if literal.name.lower() != "day"]
    has_other_unit = any(unit in side.sql().lower() for unit in _OTHER_UNITS)
    is_from_today = side.find(exp.CurrentDate) and not side.find(exp.Select)
    is_in_days = len(numbers) == 1 and not has_other_unit
    return bool(is_from_today) and is_in_days and _is_subtracted(mark, side)


def _is_subtracted(mark: Node, side: Node) -> bool:
    minus_signs, node = int(mark.name.lstrip().startswith("-")), mark
    while node is not side:
        is_taken_away = node.parent.key.endswith("sub") and node.arg_key == "expression"
        minus_signs += is_taken_away or isinstance(node.parent, exp.Neg)
        node = node.parent
    return minus_signs % 2 == 1
