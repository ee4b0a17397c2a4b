"""Rows with named columns: a table or the result of a select, and its use as an item of FROM."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from dbt_cascade.sql.inputs import ANY_COLUMN
from dbt_cascade.sql.links import IDENTITY, Link
from dbt_cascade.sql.rows import Change, Rows, Seed, deduce, parameters
from dbt_cascade.sql.values import CONSTANT, Bounds, Owner, Value, hull

Slot = tuple[str, Value]

# Full joins and windows multiply the cases of a change. Above this number, they are merged.
_MOST_CASES = 24


class Query(Rows):
    """`slots` are the columns that are known to exist. `others` looks up any other column."""

    def __init__(
        self,
        inputs: Sequence[Rows],
        depth: int,
        slots: Sequence[Slot],
        others: Callable[[str], Value | None] | None = None,
    ) -> None:
        super().__init__(*inputs)
        self.depth, self.slots, self._others = depth, slots, others
        self.is_open = others is not None
        self.is_in_order = not self.is_open
        """Whether the position of each column is known."""
        self.layout: Hashable = object()
        """Two queries with the same layout have the same names in the same order."""
        self.is_key_list = False
        """Whether it comes from DISTINCT or GROUP BY, so most changes leave its keys the same."""
        self.has_subtotals = False
        self.sure = dict(slots) | dict(reversed(slots))
        """The known columns by name. If two have the same name, the first one wins."""
        self._found: dict[str, Value | None] = dict(self.sure)
        self._cases: dict[Seed, list[Change]] = {}

    def column(self, name: str) -> Value | None:
        if name not in self._found:
            self._found[name] = self._others(name) if self._others else None
        return self._found[name]

    def over(self, rows: Rows) -> Query:
        """A query with the same columns, on top of the further step `rows`."""
        query = Query([rows], self.depth, self.slots, self.column if self.is_open else None)
        query.is_in_order, query.layout = self.is_in_order, self.layout
        query.has_subtotals = self.has_subtotals
        return query

    def changes(self, seed: Seed) -> list[Change]:
        if seed not in self._cases:
            self._cases[seed] = _fewer(super().changes(seed))
        return self._cases[seed]

    def _imply(self, value: Value) -> Bounds:
        if self.has_subtotals:  # In a subtotal, a key can be NULL while a function of it is not.
            return {value: IDENTITY}
        return deduce({value: IDENTITY}, self.inputs)


def _fewer(changes: list[Change]) -> list[Change]:
    if len(changes) <= _MOST_CASES // 3:
        return changes
    distinct: dict[Hashable, Change] = {}
    for change in changes:
        distinct.setdefault(frozenset(change.bounds.items()), change)
    if len(distinct) <= _MOST_CASES:
        return list(distinct.values())
    loosest = min(changes, key=lambda change: len(change.bounds))
    return [Change(hull([change.bounds for change in changes]), loosest.otherwise)]


class Source(Rows, Owner):
    """One use of a query in FROM. It has its own values, so two uses of a CTE stay separate."""

    def __init__(self, query: Query, alias: str, depth: int) -> None:
        super().__init__(query)
        self.query, self.alias, self._depth = query, alias, depth
        self.owners = frozenset([self])
        self.is_computed = False
        """Whether its rows are generated, by a function or from earlier items, rather than read."""
        self.named: set[str] = set()
        """The columns that it must have, because the SQL refers to them."""
        self.outer: dict[Value, Value] = {}
        self._inner: dict[Value, Value] = {}

    def has(self, name: str) -> bool:
        return name in self.query.sure or name in self.named

    def column(self, name: str) -> Value | None:
        inner = self.query.column(name)
        return inner and self.own(inner)

    def own(self, inner: Value) -> Value:
        if inner.depth == CONSTANT and inner.base.is_column:
            return inner  # A bound of the batch, selected from a CTE of parameters.
        if inner not in self.outer:
            value = self.outer[inner] = Value.like(inner, self._depth, self.owners)
            value.is_column, self._inner[value] = True, inner
        return self.outer[inner]

    def _changes(self, seed: Seed) -> list[Change]:
        return [self._carry(change) for change in self.query.changes(seed)]

    def _carry(self, change: Change) -> Change:
        def otherwise(value: Value) -> Link:
            return change.otherwise(self._inner.get(value.base, value))

        return Change(deduce(self._outside(change.bounds)), otherwise)

    def _imply(self, value: Value) -> Bounds:
        return self._outside(self.query.implied(self._inner[value])) if value in self._inner else {}

    def _outside(self, bounds: Bounds) -> Bounds:
        own = {self.outer[value]: link for value, link in bounds.items() if value in self.outer}
        return parameters(bounds, self.query.depth) | own


def every_column(rows: Query | Source) -> list[Value]:
    query = rows.query if isinstance(rows, Source) else rows
    found = [value for _, value in query.slots] + list(filter(None, [query.column(ANY_COLUMN)]))
    return [rows.own(value) for value in found] if isinstance(rows, Source) else found
