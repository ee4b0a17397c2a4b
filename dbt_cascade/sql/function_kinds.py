"""Recognise, by name, the functions that do more than compute a value from one row."""

from __future__ import annotations

import re

from sqlglot import exp

from dbt_cascade.sql.parsing import Node, clauses, function_name

_PICKS = {"min", "max", "anyvalue", "first", "last", "argmin", "argmax", "firstvalue", "lastvalue"}
_ACROSS_ROWS = re.compile(
    r"neighbor|running(difference\w*|accumulate|concurrency)|rownumberin\w+|rownum|seq\d"
    r"|monotonicallyincreasingid|nextval(uefor)?"
)
_VOLATILE = re.compile(
    r"(current|local|utc)(date|time|timestamp|datetime)(ltz)?|now(64)?|today|yesterday|getdate"
    r"|sys(date|timestamp)|(clock|statement|transaction|getcurrent)timestamp|rand(n|om|64)?"
    r"|(gen|generate)?(random)?uuid(v\d|string|generatev[14])?"
)
_ROW_MAKERS = re.compile(
    r"unnest|(pos)?explode(outer)?|inline(outer)?|stack|values|flatten|(exploding)?generate\w+|range"
    r"|jsonb?(each|tree|tuple|table|array|object|to|populate)\w*"
    r"|(regexp|strtok)?(split|string)totable"
)


def function_in(node: Node) -> Node:
    """The call inside FILTER, IGNORE NULLS and the like."""
    while isinstance(node, exp.IgnoreNulls | exp.RespectNulls | exp.Filter | exp.WithinGroup):
        node = node.this
    return node


def picks_a_value(function: Node) -> bool:
    """Whether an aggregate returns its first argument from one of the rows, as `min` does."""
    arguments = {"this", "expression"} if function.key.startswith("arg") else {"this"}
    return function.key in _PICKS and clauses(function) <= arguments


def reads_other_rows(function: Node) -> bool:
    """Whether a function reads other rows even though it has no OVER clause."""
    return _ACROSS_ROWS.fullmatch(function_name(function)) is not None


def is_volatile(node: Node) -> bool:
    return isinstance(node, exp.Func) and _VOLATILE.fullmatch(function_name(node)) is not None


def makes_rows(function: Node) -> bool:
    """Whether `function` is known to expand one row into several, without reading other rows."""
    return _ROW_MAKERS.fullmatch(function_name(function)) is not None


def possible_results(node: Node) -> list[Node]:
    """The expressions that CASE, IF, LEAST and similar functions can return. None means NULL."""
    if isinstance(node, exp.Case):
        found = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If) and not isinstance(node.parent, exp.Case):
        found = [node.args.get("true"), node.args.get("false")]
    elif isinstance(node, exp.Least | exp.Greatest):
        found = [node.this, *node.expressions]
    else:
        found = [node.this, None] if isinstance(node, exp.Nullif) else []
    return [None if isinstance(result, exp.Null) else result for result in found]
