"""A query is a tree of steps. Each knows facts about its rows, and which rows a change affects.

A change is one parent row that is inserted or deleted, with its event time. An update is a delete
and an insert, and any larger change is a series of them. A row of a step *differs* if it exists
only before the change or only after it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dbt_cascade.sql.links import IDENTITY, Doubt, Link
from dbt_cascade.sql.values import CONSTANT, Bounds, Choice, Owner, Value, hull
from dbt_cascade.time.relations import ALL_TIME, SAME

# Contradictory conditions would tighten a bound forever. Stopping early is safe.
_MOST_REFINEMENTS = 6


class Seed(NamedTuple):
    """Where a change starts, and the value that gives its date."""

    origin: Hashable
    value: Value | None


class Change(NamedTuple):
    """One group of rows that differ, with the bounds that they share."""

    bounds: Bounds
    otherwise: Callable[[Value], Link]
    """Gives the link for a value that is not in `bounds`. Its limit is always all time."""

    def link(self, value: Value) -> Link:
        return self.bounds.get(value) or self.otherwise(value)


@dataclass
class Facts:
    """What a condition proves about the rows that pass it."""

    links: dict[Value, list[tuple[Value, Link]]] = field(default_factory=dict)
    """Each link applies only when the value that it starts from is not NULL."""
    not_null: set[Value] = field(default_factory=set)

    def add(self, value: Value, other: Value, link: Link) -> None:
        # A link that starts from a bound of the batch would be true for one batch only.
        if value.depth != CONSTANT:
            self.links.setdefault(value, []).append((other, link))


NO_FACTS = Facts()


class Rows:
    """A step that leaves the rows of its inputs as they are."""

    def __init__(self, *inputs: Rows) -> None:
        self.inputs = inputs
        self.origins: frozenset[Hashable] = frozenset().union(*(i.origins for i in inputs))
        self.owners: frozenset[Owner] = frozenset().union(*(i.owners for i in inputs))
        self._implied: dict[Value, Bounds] = {}

    def changes(self, seed: Seed) -> list[Change]:
        """The rows that `seed` makes differ. Each is within the bounds of one of the results."""
        return self._changes(seed) if seed.origin in self.origins else []

    def implied(self, value: Value) -> Bounds:
        """How other values relate to `value`, in each row in which it is not NULL."""
        if value not in self._implied:
            bounds = self._implied[value] = self._imply(value)
            if isinstance(value, Choice):
                self._implied[value] = hull([self.implied(o) for o in value.options]) | bounds
        return self._implied[value]

    def _changes(self, seed: Seed) -> list[Change]:
        return [change for rows in self.inputs for change in rows.changes(seed)]

    def _imply(self, value: Value) -> Bounds:
        return self.inputs[0].implied(value) if self.inputs else {}


class Filter(Rows):
    """WHERE, HAVING and QUALIFY."""

    def __init__(self, rows: Rows, facts: Facts) -> None:
        super().__init__(rows)
        self._facts = facts

    def _changes(self, seed: Seed) -> list[Change]:
        return [
            Change(deduce(bounds, self.inputs, self._facts), otherwise)
            for bounds, otherwise in super()._changes(seed)
        ]

    def _imply(self, value: Value) -> Bounds:
        return deduce({value: IDENTITY}, self.inputs, self._facts)


class Blur(Rows):
    """LIMIT, or any SQL that is not understood: a change to one row may affect any other row."""

    def __init__(
        self, inputs: Sequence[Rows], depth: int, doubt: Doubt, *, keeps_rows: bool = False
    ):
        super().__init__(*inputs)
        self._depth, self._doubt, self._keeps_rows = depth, doubt, keeps_rows

    def _changes(self, seed: Seed) -> list[Change]:
        return [
            Change(doubt_all_but((), change.bounds, self._depth, self._doubt), always(self._doubt))
            for change in super()._changes(seed)
        ]

    def _imply(self, value: Value) -> Bounds:
        return super()._imply(value) if self._keeps_rows else {}


def always(reason: Doubt | Link) -> Callable[[Value], Link]:
    link = reason if isinstance(reason, Link) else Link(SAME, ALL_TIME, reason)
    return lambda value: link


def doubt_all_but(keys: Iterable[Value], bounds: Bounds, depth: int, doubt: Doubt) -> Bounds:
    """The bounds of the rows that have the same `keys`.

    The keys and the values from outer selects keep their bounds. Every other bound becomes a guess.
    """
    shared = set(keys)
    return {
        value: link if value in shared or value.depth < depth else link.doubted(doubt)
        for value, link in bounds.items()
        if link.relation.spans or value in shared
    }


def parameters(bounds: Bounds, depth: int) -> Bounds:
    """The bounds of the values that come from outside the select at `depth`."""
    return {value: link for value, link in bounds.items() if value.depth < depth}


def deduce(known: Bounds, inputs: Sequence[Rows] = (), facts: Facts = NO_FACTS) -> Bounds:
    """Every bound that follows from `known`, for a row that comes from `inputs` and has `facts`."""
    bounds: Bounds = {}
    pending: deque[tuple[Value, Rows | None]] = deque()
    refinements: dict[Value, int] = {}

    def learn(value: Value, link: Link, implied_by: Rows | None = None) -> None:
        if link.may_be_null and value in facts.not_null:
            link = link._replace(may_be_null=False)
        if old := bounds.get(value):
            link, implied_by = old.both(link), None
            if link == old or refinements.get(value) == _MOST_REFINEMENTS:
                return
            refinements[value] = refinements.get(value, 0) + 1
        bounds[value] = link
        pending.append((value, implied_by))

    for value, link in known.items():
        learn(value, link)
    while pending:
        value, implied_by = pending.popleft()
        link = bounds[value]
        for other, step in value.links.items():
            learn(other, link.then(step))
        for choice in value.choices:
            if found := choice.bound(bounds):
                learn(choice, found)
        if link.may_be_null:
            continue
        for other, step in facts.links.get(value, ()):
            learn(other, link.then(step))
        for rows in inputs:
            if rows is not implied_by and not value.owners.isdisjoint(rows.owners):
                for other, step in rows.implied(value).items():
                    if other is not value:
                        learn(other, link.then(step), rows)
    return bounds
