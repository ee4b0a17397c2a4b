"""The rule for joins. A joined row is a match, or a row of one side with NULL for the other."""

from __future__ import annotations

from dbt_cascade.sql.links import IDENTITY, ONLY_NULL, Doubt, Link
from dbt_cascade.sql.queries import Source
from dbt_cascade.sql.rows import Change, Facts, Rows, Seed, deduce
from dbt_cascade.sql.values import Bounds, Value, hull
from dbt_cascade.time.relations import ALL_TIME, SAME


class Join(Rows):
    """`kept` are the sides whose rows stay when they have no match."""

    def __init__(self, left: Rows, right: Rows, kept: list[Rows], facts: Facts, fragment: str):
        super().__init__(left, right)
        self.left, self.right, self._kept, self._facts = left, right, kept, facts
        self._fragment = fragment
        self.doubt: Doubt | None = None
        """Why the dates of one side are not those of the other. None if all rows meet all rows."""
        self.key_list_doubt: Doubt | None = None
        self.nearest: Doubt | None = None
        """Set for an as-of join, in which one match on the right pushes out another."""
        for side in kept:
            for owner in self._other(side).owners:
                owner.is_padded = True

    def _changes(self, seed: Seed) -> list[Change]:
        return [
            Change(bounds, _Otherwise(self, side, change))
            for side in self.inputs
            for change in side.changes(seed)
            for bounds in self._cases(side, change.bounds)
        ]

    def _cases(self, side: Rows, changed: Bounds) -> list[Bounds]:
        other = self._other(side)
        matched = deduce(changed, self.inputs, self._facts)
        if self.nearest and side is self.right:
            guesses = {value: link.doubted(self.nearest) for value, link in matched.items()}
            return [deduce(guesses | _without(self.right, matched), [other])]
        cases = [matched]
        if side in self._kept:
            cases = [hull([matched, self._alone(side, changed, matched)])]
        if other in self._kept:
            # A row of the other side gains or loses its only match.
            cases.append(self._alone(other, _without(side, matched), matched))
        return cases if len(self._kept) == 2 else [hull(cases)]

    def _imply(self, value: Value) -> Bounds:
        matched = deduce({value: IDENTITY}, self.inputs, self._facts)
        cases = [matched]
        for side in self._kept:
            if not (value.base.is_column and value.owners & self._other(side).owners):
                cases.append(self._alone(side, {value: IDENTITY}, matched))
        return hull(cases)

    def _alone(self, side: Rows, bounds: Bounds, wanted: Bounds) -> Bounds:
        """The bounds of a row of `side` that has no match."""
        nulls = {
            value: ONLY_NULL
            for source in self._other(side).owners
            if isinstance(source, Source)
            for value in source.outer.values()
            if value in wanted or value.choices or value.links
        }
        return deduce(bounds | nulls, [side])

    def _other(self, side: Rows) -> Rows:
        return self.right if side is self.left else self.left

    def across(self, side: Rows) -> Link:
        """What a change to `side` does to a date of the other side that no condition bounds."""
        is_key_list = any(isinstance(s, Source) and s.query.is_key_list for s in side.owners)
        doubt = self.doubt or (self.key_list_doubt if is_key_list else None)
        return Link(SAME, ALL_TIME, doubt) if doubt else Link.proved(ALL_TIME, self._fragment)


class _Otherwise:
    def __init__(self, join: Join, side: Rows, change: Change) -> None:
        self._join, self._side, self._change = join, side, change

    def __call__(self, value: Value) -> Link:
        is_across = not value.owners.isdisjoint(self._join.owners - self._side.owners)
        is_own = not value.owners.isdisjoint(self._side.owners)
        if is_across and not (is_own and self._join.doubt is None):
            return self._join.across(self._side)
        return self._change.otherwise(value)


def _without(side: Rows, bounds: Bounds) -> Bounds:
    return {value: link for value, link in bounds.items() if value.owners.isdisjoint(side.owners)}
