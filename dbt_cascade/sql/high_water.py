"""Detect an incremental model that continues from the latest event time in its own table."""

from __future__ import annotations

from sqlglot import exp

from dbt_cascade.sql.dialects import dialect_of
from dbt_cascade.sql.parsing import Node, bare, parse

_OPERATORS = {exp.GT: (">", "expression"), exp.GTE: (">=", "expression")}
_OPERATORS |= {exp.LT: (">", "this"), exp.LTE: (">=", "this")}


def high_water_test(sql: str, adapter_type: str, table: str, column: str) -> str | None:
    """The operator, `>` or `>=`, in a filter like `day > (select max(column) from table)`.

    Returns None if the SQL uses `table` in any other way.
    """
    try:
        tree = parse(sql, dialect_of(adapter_type))
    except Exception:  # sqlglot also raises Python's own errors on some text.
        return None
    uses = [use for use in tree.find_all(exp.Table) if use.name == table]
    select = uses[0].parent_select if len(uses) == 1 else None
    if not select or len(select.expressions) != 1 or not _is_latest(select.expressions[0], column):
        return None
    side: Node = select
    while isinstance(side.parent, exp.Subquery | exp.Paren | exp.Coalesce | exp.Cast):
        side = side.parent
    operator, place = _OPERATORS.get(type(side.parent), (None, None))
    return operator if side.arg_key == place and not select.args.get("where") else None


def _is_latest(item: Node, column: str) -> bool:
    item = bare(item)
    while isinstance(item, exp.Coalesce | exp.Cast):
        item = bare(item.this)
    return isinstance(item, exp.Max) and bare(item.this).name.lower() == column
