"""The rule for UNION, INTERSECT and EXCEPT: a row differs only if it differs in a branch."""

from __future__ import annotations

from collections.abc import Sequence

from dbt_cascade.sql.links import ONLY_NULL, Doubt, Link
from dbt_cascade.sql.queries import Query, every_column
from dbt_cascade.sql.rows import Change, Rows, Seed, always, parameters
from dbt_cascade.sql.values import Bounds, Owner, Value, hull


class SetOperation(Rows):
    """`doubt` is reported for a branch whose columns cannot be matched to the first branch's."""

    def __init__(
        self, branches: Sequence[Query], depth: int, doubt: Doubt, *, by_name: bool
    ) -> None:
        super().__init__(*branches)
        self._branches, self._depth, self._doubt = branches, depth, doubt
        self._branch_values: dict[Value, list[Value | None]] = {}
        self._outputs_of: list[dict[Value | None, list[Value]]] = [{} for _ in branches]
        self.owners = frozenset([Owner()])
        first = branches[0]
        self._by_position = [
            not by_name and first.is_in_order and b.is_in_order and len(b.slots) == len(first.slots)
            for b in branches
        ]
        self._is_matched = [
            by_name or is_placed or branch.layout == first.layout
            for branch, is_placed in zip(branches, self._by_position, strict=True)
        ]
        self._named = branches if by_name else branches[:1]
        names = [name for name, _ in first.slots]
        names += dict.fromkeys(n for b in self._named[1:] for n, _ in b.slots if n not in names)
        slots = [(name, self._column(name, position)) for position, name in enumerate(names)]
        is_open = any(branch.is_open for branch in self._named)
        self.query = Query([self], depth, slots, self._other if is_open else None)
        self.query.is_in_order &= all(branch.is_in_order for branch in self._named)
        self.query.layout = self.query.layout if by_name else first.layout

    def _other(self, name: str) -> Value | None:
        return self._column(name, 0) if any(b.column(name) for b in self._named) else None

    def _column(self, name: str, position: int) -> Value:
        parts = [
            branch.slots[position][1] if is_placed else branch.column(name)
            for branch, is_placed in zip(self._branches, self._by_position, strict=True)
        ]
        found = [part for part in parts if part]
        value = Value(self._depth, self.owners)
        value.uses = value.uses.union(*(part.uses for part in found))
        value.origins = value.origins.union(*(part.origins for part in found))
        value.guesses = value.guesses.union(*(part.guesses for part in found))
        if all(self._is_matched):
            value.grain = min((part.grain for part in found), default=0)
            value.may_be_null = not all(part and not part.may_be_null for part in parts)
        else:
            value.uses = value.uses.union(
                *(c.uses for b in self._branches for c in every_column(b))
            )
        self._branch_values[value] = parts
        for outputs_of, part in zip(self._outputs_of, parts, strict=True):
            outputs_of.setdefault(part, []).append(value)
        return value

    def _changes(self, seed: Seed) -> list[Change]:
        return [
            self._carry(index, change)
            for index, branch in enumerate(self._branches)
            for change in branch.changes(seed)
        ]

    def _carry(self, index: int, change: Change) -> Change:
        if not self._is_matched[index]:
            return Change(parameters(change.bounds, self._depth), always(self._doubt))

        def otherwise(value: Value) -> Link:
            return change.otherwise(
                (value in self._branch_values and self._branch_values[value][index]) or value
            )

        return Change(self._outside(index, change.bounds), otherwise)

    def _imply(self, value: Value) -> Bounds:
        if value not in self._branch_values or not all(self._is_matched):
            return {}
        pairs = enumerate(zip(self._branches, self._branch_values[value], strict=True))
        cases = [self._outside(i, branch.implied(part)) for i, (branch, part) in pairs if part]
        return hull(cases) if cases else {}

    def _outside(self, index: int, bounds: Bounds) -> Bounds:
        outputs_of = self._outputs_of[index]
        own = {value: link for part, link in bounds.items() for value in outputs_of.get(part, ())}
        return (
            parameters(bounds, self._depth)
            | dict.fromkeys(outputs_of.get(None, ()), ONLY_NULL)
            | own
        )
