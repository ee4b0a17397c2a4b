"""The rule for GROUP BY: a changed row affects its group, and only the group's keys are known."""

from __future__ import annotations

from sqlglot import exp

from dbt_cascade.sql.date_parts import periods_of_keys
from dbt_cascade.sql.links import IDENTITY, Cause, Doubt
from dbt_cascade.sql.parsing import Node, bare
from dbt_cascade.sql.rows import Change, Rows, Seed, deduce, doubt_all_but
from dbt_cascade.sql.select_list import SelectList
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import Bounds, Choice, Value

_SETS = exp.Rollup | exp.Cube | exp.GroupingSets


class Group(Rows):
    """`subtotals` are the keys that a rollup leaves out of some groups, where they are NULL."""

    def __init__(
        self, rows: Rows, keys: list[Value], subtotals: list[Value], terms: Terms, doubt: Doubt
    ):
        super().__init__(rows)
        self._keys, self._subtotals, self._doubt = keys, subtotals, doubt
        self._depth, self._picks = terms.depth, terms.picks
        self.owners |= {terms.many_rows}
        for owner in rows.owners if subtotals else ():
            owner.is_padded = True

    def _changes(self, seed: Seed) -> list[Change]:
        return [Change(self._group_of(bounds), rest) for bounds, rest in super()._changes(seed)]

    def _imply(self, value: Value) -> Bounds:
        if self._subtotals:
            return {}
        return self._group_of(deduce({self._picks.get(value, value): IDENTITY}, self.inputs))

    def _group_of(self, row: Bounds) -> Bounds:
        members = deduce(doubt_all_but(self._keys, row, self._depth, self._doubt), self.inputs)
        picks = {
            pick: members[picked].or_null() if pick.may_be_null else members[picked]
            for pick, picked in self._picks.items()
            if picked in members
        }
        if self._subtotals:
            members = doubt_all_but(self._keys, members, self._depth, self._doubt)
            members |= {key: row[key].or_null() for key in self._subtotals if key in row}
        return deduce(members | picks) if picks or self._subtotals else members


def read_group(rows: Rows, node: Node, terms: Terms, outputs: SelectList) -> tuple[Group, bool]:
    """Return the GROUP BY step, and whether it has subtotals."""
    context = terms.context
    always, sometimes = _listed_keys(node, context.dialect.name)
    is_all = node and node.args.get("all") and not always and not sometimes
    listed = (outputs.key(key, is_group=True) for key in always)
    keys = outputs.plain() if is_all else list(filter(None, listed))
    subtotals = list(filter(None, map(outputs.subtotal_key, sometimes)))
    context.row_uses.update(*(key.uses for key in keys + subtotals))
    if any(isinstance(s.base, Choice) or s.base is key.base for s in subtotals for key in keys):
        # One key is a function of another, except in the subtotal rows where it is NULL.
        keys, subtotals = [], keys + subtotals
    shown = node or next(iter(terms.aggregates), None)
    doubt = Doubt(Cause.GROUP_BY_KEY, context.fragment(shown) if shown else "HAVING")
    group = Group(rows, keys + periods_of_keys(keys, terms), subtotals, terms, doubt)
    return group, bool(sometimes)


def _listed_keys(node: Node, dialect: str) -> tuple[list[Node], list[Node]]:
    """The keys that are in every grouping set, and the keys that are only in some."""
    parts = list(node.iter_expressions()) if node else []
    sets = [part for part in parts if isinstance(part, _SETS)]
    always = [key for part in parts if not isinstance(part, _SETS) for key in _keys_in(part)]
    sometimes = [key for part in sets for key in _keys_in(part)]
    # `group by a, b with rollup`, and Spark's `group by a, b grouping sets (...)`, list all keys.
    is_spark = dialect in ("spark", "databricks")
    if any(not s.expressions or (is_spark and isinstance(s, exp.GroupingSets)) for s in sets):
        always, sometimes = [], always + sometimes
    for cases in (s.expressions for s in sets if isinstance(s, exp.GroupingSets)):
        if not any(case.find(exp.Rollup, exp.Cube, exp.GroupingSets) for case in cases):
            always += [key for key in sometimes if all(key in _keys_in(case) for case in cases)]
    return always, [key for key in sometimes if key not in always]


def _keys_in(node: Node) -> list[Node]:
    node = bare(node)
    if isinstance(node, _SETS | exp.Tuple):
        return [key for part in node.expressions for key in _keys_in(part)]
    return [node]
