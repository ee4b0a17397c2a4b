"""A relation says which output times a change at one input time can affect.

It maps each instant to a few spans of time. No operation loses an affected time. An operation adds
extra times only when its exact result cannot be written as spans.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from dbt_cascade.time import steps
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window
from dbt_cascade.time.relation_words import describe_span
from dbt_cascade.time.steps import DAY, HOUR, WEEK, Chain, Step

_SECOND = timedelta(seconds=1)
_DUSK_IN_SECONDS = (DUSK - DAWN) // _SECOND
_SECONDS = {Grain.HOUR: HOUR, Grain.DAY: DAY, Grain.WEEK: WEEK}
_MONTHS = {Grain.MONTH: 1, Grain.QUARTER: 3, Grain.YEAR: 12}


# Enough for 200 separate days, or for a few spans that each take several calendar steps.
_MOST_DETAIL = 400
_SAMPLES = Ranges(
    Window(start, start + length)
    for number, length in enumerate([timedelta(days=1), timedelta(hours=1), _SECOND] * 2)
    for start in [DAWN + timedelta(days=720_000 + 4001 * number, hours=5 * (number % 3))]
)


class Span(NamedTuple):
    """The calendar steps from an instant to the first and the last second that it affects.

    None means that the span has no limit at that end.
    """

    first: Chain | None
    last: Chain | None

    def holds(self, other: Span) -> bool:
        return _is_in_order(self.first, other.first, self.first) and _is_in_order(
            other.last, self.last, self.last
        )


@dataclass(frozen=True, slots=True)
class Relation:
    """A set of spans.

    `Relation.shift(7, Grain.DAY) | SAME` says that a change on 07-01 affects 07-01 and 07-08.
    """

    spans: frozenset[Span]

    @classmethod
    def of(cls, spans: Iterable[Span]) -> Relation:
        """Drop each span that another one holds, and merge them all if there are too many."""
        distinct = set(spans)
        if sum(len(end or ()) ** 2 for span in distinct for end in span) > _MOST_DETAIL:
            distinct = {_enclosing_span(distinct)}
        kept: list[Span] = []
        for span in sorted(distinct, key=_sort_key) if len(distinct) > 1 else distinct:
            if not any(other.holds(span) for other in kept):
                kept = [*(other for other in kept if not span.holds(other)), span]
        return cls(frozenset(kept))

    @classmethod
    def between(cls, first: Chain | None, last: Chain | None) -> Relation:
        return cls(frozenset([Span(first, last)]))

    @classmethod
    def seconds(cls, least: int, most: int | None = None) -> Relation:
        """From `least` to `most` seconds later, or exactly `least`."""
        return cls.between(steps.add(least), steps.add(least if most is None else most))

    @classmethod
    def shift(cls, amount: int, unit: Grain) -> Relation:
        """`amount` units later. Months work on whole days: Jan 31 plus one is all of Feb 28."""
        if unit in _SECONDS or not amount:
            return cls.seconds(amount * _SECONDS.get(unit, 0))
        day = (Step("add_months", amount * _MONTHS[unit]),)
        return cls.between(day, day + steps.add(DAY - 1))

    @classmethod
    def floor(cls, unit: Grain | int) -> Relation:
        """The start of the unit, or of a period of `unit` seconds. Weeks start on Monday."""
        if isinstance(unit, Grain) and unit in _MONTHS:
            step = Step("floor_months", _MONTHS[unit])
        else:
            step = Step("floor", _SECONDS[unit] if isinstance(unit, Grain) else unit)
        return cls.between((step,), (step,))

    @classmethod
    def whole(cls, unit: Grain) -> Relation:
        """Every instant of the same day, month or other unit."""
        return cls.floor(unit).then(cls.floor(unit).inverse())

    def affected_by(self, change: Ranges) -> Ranges:
        """Under a trailing week, a change on 07-01 affects 07-01..07-07."""
        if self == SAME:
            return change
        return Ranges(window for span in self.spans for window in _affected_windows(span, change))

    def read_by(self, output: Ranges) -> Ranges:
        """Under a trailing week, 07-07 reads 07-01..07-07."""
        return self.inverse().affected_by(output)

    def inverse(self) -> Relation:
        return _inverse(self)

    def then(self, other: Relation) -> Relation:
        """Apply this relation, then apply `other` to the result."""
        return other if self is SAME else self if other is SAME else _compose(self, other)

    def __or__(self, other: Relation) -> Relation:
        return self if self == other else _unite(self, other)

    def __and__(self, other: Relation) -> Relation:
        """The times that both relations share, and possibly more.

        Where neither of two ends is always the tighter one, it keeps the one that usually is.
        """
        return self if self == other else _intersect(self, other)

    def onward(self) -> Relation:
        """Keep the start of each span, and remove the limit on its end."""
        return Relation.of(Span(span.first, None) for span in self.spans)

    def backward(self) -> Relation:
        """Keep the end of each span, and remove the limit on its start."""
        return Relation.of(Span(None, span.last) for span in self.spans)

    def through(self, other: Relation) -> Relation:
        """The times from the start of this relation to the end of `other`."""
        return self.onward() & other.backward()

    @property
    def is_bounded(self) -> bool:
        return all(first is not None and last is not None for first, last in self.spans)

    def covers(self, other: Relation, grain: Grain) -> bool:
        """Whether this relation lets every batch of `grain` read all that `other` lets it read."""
        return self is other or _covers(self, other, grain)

    def stays_within(self, grain: Grain) -> bool:
        """Whether a change only ever affects the batch that holds it."""
        return SAME.covers(self, grain)

    def is_alike_for_all(self, grain: Grain) -> bool:
        """Whether it gives each batch of `grain` the same spans, counted from that batch."""
        used = (step for span in self.spans for end in span for step in end or ())
        return (
            grain in _SECONDS
            and self.is_bounded
            and all(k == "add" or (k == "floor" and not _SECONDS[grain] % n) for k, n in used)
        )

    def __str__(self) -> str:
        """For example, `the same date, and 1 year later`."""
        words = (describe_span(*span) for span in sorted(self.spans, key=_sort_key))
        return ", and ".join(dict.fromkeys(words)) or "no dates"

    def to_json(self) -> list[Any]:
        spans = sorted(self.spans, key=_sort_key)
        return [[end if end is None else [list(s) for s in end] for end in span] for span in spans]

    @classmethod
    def from_json(cls, data: list[Any]) -> Relation:
        ends = ([end if end is None else tuple(Step(*s) for s in end) for end in s] for s in data)
        return cls(frozenset(Span(*pair) for pair in ends))


SAME = Relation.seconds(0)
ALL_TIME = Relation.between(None, None)
NO_TIME = Relation(frozenset())


def _is_in_order(early: Chain | None, late: Chain | None, outer: Chain | None) -> bool:
    """Whether `early` is never after `late`. If either is open, `outer` must be the open one."""
    if early is None or late is None:
        return outer is None
    return steps.is_never_after(early, late)


def _enclosing_span(spans: set[Span]) -> Span:
    """One span with constant offsets that holds all of `spans`."""
    firsts = [steps.movement(first)[0] for first, _ in spans if first is not None]
    lasts = [steps.movement(last)[1] for _, last in spans if last is not None]
    return Span(
        steps.add(min(firsts)) if len(firsts) == len(spans) else None,
        steps.add(max(lasts)) if len(lasts) == len(spans) else None,
    )


@lru_cache(maxsize=4096)
def _sample_duration(relation: Relation) -> timedelta:
    return sum((relation.affected_by(Ranges([w])).duration for w in _SAMPLES), timedelta())


def _sort_key(span: Span) -> tuple[int, str]:
    return -1 if span.first is None else steps.lateness(span.first), repr(span)


def _affected_windows(span: Span, ranges: Ranges) -> Iterator[Window]:
    for start, end in ranges:
        first, last = 0, _DUSK_IN_SECONDS
        if span.first is not None and start > DAWN:
            first = max(steps.follow(span.first, (start - DAWN) // _SECOND), 0)
        if span.last is not None and end < DUSK:
            last = min(
                steps.follow(span.last, -((DAWN - end) // _SECOND) - 1) + 1, _DUSK_IN_SECONDS
            )
        if first < last:
            yield Window(DAWN + first * _SECOND, DAWN + last * _SECOND)


@lru_cache(maxsize=4096)
def _inverse(relation: Relation) -> Relation:
    inverse = Relation.of(
        Span(
            None if last is None else steps.first_reaching(last),
            None if first is None else steps.last_within(first),
        )
        for first, last in relation.spans
    )
    return SAME if inverse == SAME else inverse


@lru_cache(maxsize=4096)
def _unite(one: Relation, other: Relation) -> Relation:
    return Relation.of(one.spans | other.spans)


@lru_cache(maxsize=4096)
def _compose(before: Relation, after: Relation) -> Relation:
    return Relation.of(
        Span(
            *(
                None if a is None or b is None else steps.join(a, b)
                for a, b in zip(x, y, strict=True)
            )
        )
        for x in before.spans
        for y in after.spans
    )


@lru_cache(maxsize=4096)
def _intersect(one: Relation, other: Relation) -> Relation:
    spans = []
    for a in one.spans:
        for b in other.spans:
            firsts = [end for end in (a.first, b.first) if end is not None]
            lasts = [end for end in (a.last, b.last) if end is not None]
            first = max(firsts, key=steps.lateness, default=None)
            spans.append(Span(first, min(lasts, key=steps.lateness, default=None)))
    # All three are valid answers. On a tie, prefer an input, so that spans do not multiply.
    return min(one, other, Relation.of(spans), key=_sample_duration)


@lru_cache(maxsize=4096)
def _covers(wide: Relation, narrow: Relation, grain: Grain) -> bool:
    if all(any(outer.holds(span) for outer in wide.spans) for span in narrow.spans):
        return True
    # Test every batch in one full calendar cycle: a day, a week, 4 years or 28 years.
    used = {step for span in wide.spans | narrow.spans for end in span for step in end or ()}
    has_months = grain in _MONTHS or any("months" in step.kind for step in used)
    has_weeks = grain is Grain.WEEK or any(s.kind == "floor" and DAY % s.amount for s in used)
    days = (1461 if has_months else 1) * (7 if has_weeks else 1)
    start = datetime(2024, 1, 1, tzinfo=DAWN.tzinfo)
    batches = (Ranges([w]) for w in grain.split(Ranges.between(start, start + timedelta(days))))
    return not any(narrow.read_by(batch) - wide.read_by(batch) for batch in batches)
