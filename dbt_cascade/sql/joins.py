"""The rule for joins. A joined row is a match, or a row of one side with NULL for the other."""

from __future__ import annotations

from functools import partial

from dbt_cascade.sql.links import IDENTITY, ONLY_NULL, Cause, Doubt, Link
from dbt_cascade.sql.queries import Source
from dbt_cascade.sql.rows import Change, Facts, Rows, Seed, deduce
from dbt_cascade.sql.values import Bounds, Value, hull
from dbt_cascade.time.relations import ALL_TIME, SAME


class Join(Rows):
    """`kept` lists the sides that keep their rows when there is no match."""

    def __init__(self, left: Rows, right: Rows, kept: list[Rows], facts: Facts, fragment: str):
        super().__init__(left, right)
        self.left, self.right, self._kept, self._facts = left, right, kept, facts
        self._fragment = fragment
        self.doubt: Doubt | None = None
        """Why one side's dates do not determine the other's. None for a cross join."""
        self.nearest: Doubt | None = None
        """Set if a new match on the right can replace another match, as in an as-of join."""
        for side in kept:
            for owner in self._other(side).owners:
                owner.is_padded = True

    def _changes(self, seed: Seed) -> list[Change]:
        return [
            Change(bounds, partial(self._otherwise, side, change))
            for side in self.inputs
            for change in side.changes(seed)
            for bounds in self._cases(side, change.bounds)
        ]

    def _cases(self, side: Rows, changed: Bounds) -> list[Bounds]:
        other = self._other(side)
        matched = deduce(changed, self.inputs, self._facts)
        if (
            len(matched) == 1
            and side is self.left
            and other not in self._kept
            and matched == changed
        ):
            return [matched]  # Most columns take no part in a join.
        if self.nearest and side is self.right:
            guesses = {value: link.doubted(self.nearest) for value, link in matched.items()}
            return [deduce(guesses | _without(self.right, matched), [other])]
        cases = [matched]
        if side in self._kept:
            cases = [hull([matched, self._unmatched(side, changed, matched)])]
        if other in self._kept:
            # A row of the other side gains or loses its only match.
            cases.append(self._unmatched(other, _without(side, matched), matched))
        return cases if len(self._kept) == 2 else [hull(cases)]

    def _imply(self, value: Value) -> Bounds:
        matched = deduce({value: IDENTITY}, self.inputs, self._facts)
        cases = [matched]
        for side in self._kept:
            if not (value.base.is_column and value.owners & self._other(side).owners):
                cases.append(self._unmatched(side, {value: IDENTITY}, matched))
        return hull(cases)

    def _unmatched(self, side: Rows, bounds: Bounds, wanted: Bounds) -> Bounds:
        """The bounds of a row of `side` that has no match."""
        padded = self._other(side).owners
        columns = (
            column for value in wanted if value.owners & padded for column in value.columns()
        )
        return deduce(
            bounds | {c: ONLY_NULL for c in columns if c.owners <= padded and c.owners}, [side]
        )

    def _other(self, side: Rows) -> Rows:
        return self.right if side is self.left else self.left

    def _otherwise(self, side: Rows, change: Change, value: Value) -> Link:
        is_own = not value.owners.isdisjoint(side.owners)
        if value.owners.isdisjoint(self._other(side).owners) or (is_own and not self.doubt):
            return change.otherwise(value)
        is_key_list = any(isinstance(s, Source) and s.query.is_key_list for s in side.owners)
        if self.doubt or is_key_list:
            return Link(SAME, ALL_TIME, self.doubt or Doubt(Cause.JOIN_BY_KEY, self._fragment))
        return Link.proved(ALL_TIME, self._fragment)


def _without(side: Rows, bounds: Bounds) -> Bounds:
    return {value: link for value, link in bounds.items() if value.owners.isdisjoint(side.owners)}
