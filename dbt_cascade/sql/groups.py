"""The rule for GROUP BY: a changed row alters its group, of which only the keys are known."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from sqlglot import exp

from dbt_cascade.sql.links import IDENTITY, Cause, Doubt, Link
from dbt_cascade.sql.parsing import Node, bare
from dbt_cascade.sql.rows import Change, Rows, Seed, deduce, doubt_all_but
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import Bounds, Choice, Value
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import Relation
from dbt_cascade.time.steps import DAY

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


def read_group(
    rows: Rows, node: Node, terms: Terms, key_of: Callable[[Node], Value | None], plain: list[Value]
) -> tuple[Group, bool]:
    """The step, and whether it has subtotals. `plain` are the outputs that are not aggregates."""
    context = terms.context
    parts = list(node.iter_expressions()) if node else []
    sets = [part for part in parts if isinstance(part, _SETS)]
    listed = [key for part in parts if not isinstance(part, _SETS) for key in _keys_in(part)]
    optional = [key for part in sets for key in _keys_in(part)]
    if any(not part.expressions for part in sets):  # `group by a, b with rollup`
        listed, optional = [], listed + optional
    if len(sets) == 1 and isinstance(sets[0], exp.GroupingSets):
        cases = [
            [] if case.find(exp.Rollup, exp.Cube, exp.GroupingSets) else _keys_in(case)
            for case in sets[0].expressions
        ]
        common = [key for key in optional if all(key in case for case in cases)]
        # Spark lists every key before GROUPING SETS, and there that does not make it common.
        optional += listed if context.dialect.name in ("spark", "databricks") else []
        listed = [key for key in listed if key not in optional] + common
        optional = [key for key in optional if key not in common]
    keys = (
        plain
        if node and node.args.get("all") and not parts
        else list(filter(None, map(key_of, listed)))
    )
    subtotals = [key for key in map(key_of, optional) if key and key not in keys]
    context.row_uses.update(*(key.uses for key in keys + subtotals))
    if any(isinstance(s.base, Choice) or s.base is key.base for s in subtotals for key in keys):
        keys, subtotals = (
            [],
            keys + subtotals,
        )  # One is a function of the other, except where it is NULL.
    keys = keys + calendar_keys((key.node for key in keys if key.node is not None), terms)
    doubt = context.doubt(
        Cause.GROUP_BY_KEY, node or (terms.aggregates or [exp.Var(this="HAVING")])[0]
    )
    return Group(rows, keys, subtotals, terms, doubt), bool(optional)


def _keys_in(node: Node) -> list[Node]:
    node = bare(node)
    if isinstance(node, _SETS | exp.Tuple):
        return [key for part in node.expressions for key in _keys_in(part)]
    return [node]


def calendar_keys(keys: Iterable[Node], terms: Terms) -> list[Value]:
    """Rows that share `year(d)` and `month(d)` share the start of the month."""
    parts: dict[Value, set[str]] = {}
    for key in map(bare, keys):
        if key.key in ("year", "quarter", "month") and terms.has_read(key.this):
            parts.setdefault(terms.value(key.this), set()).add(key.key)
        elif isinstance(key, exp.Extract) and terms.has_read(key.expression):
            parts.setdefault(terms.value(key.expression), set()).add(key.name.lower())
    return [
        value.moved(Link.proved(Relation.floor(Grain.named(unit)), f"the {unit} of the date"), DAY)
        for value, units in parts.items()
        for unit in ("year", "quarter", "month")
        if {"year", unit} <= units
    ]
