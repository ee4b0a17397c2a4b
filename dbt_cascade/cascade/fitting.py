"""Find the narrowest `meta.zhao` window or offsets that cover what a model's SQL reads."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cached_property, lru_cache
from itertools import product

from dbt_cascade.cascade.reach import CENTURY, Offset, Reach, Side
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window, union
from dbt_cascade.time.relations import Relation

_UNITS = (Grain.DAY, Grain.HOUR, Grain.MONTH, Grain.YEAR)
_PERIODS = (None, Grain.DAY, Grain.WEEK, Grain.MONTH, Grain.QUARTER, Grain.YEAR)
_MID_MONTH = datetime(2026, 7, 15, tzinfo=timezone.utc)
# The longest and shortest months and years start or end on these dates.
_MONTH_STARTS = [
    datetime(year, month, 1, tzinfo=timezone.utc)
    for year, month in product((2027, 2028, 2029), (1, 2, 3, 4, 7, 8, 9, 10))
]
_MOST_OFFSETS = 24


@dataclass(frozen=True)
class Need:
    """What batches of `grain` must read. Results fit sample batches, so confirm with `covers`."""

    relation: Relation
    grain: Grain

    @lru_cache(maxsize=256)  # noqa: B019  Equal needs share the answer, and most recur.
    def narrowest(self) -> Reach:
        window = Reach(self._side(looks_back=True), self._side(looks_back=False))
        return min([window, *self._with_offsets()], key=self.cost)

    def amount(self, unit: Grain, *, looks_back: bool, to: Grain | None = None) -> Side:
        """The smallest sufficient lookback or lookahead, in `unit`."""

        def is_enough(amount: int) -> bool:
            return self._is_met_by(_limited_on_one_side(Side(amount, unit, to), looks_back))

        amount = _least(is_enough, CENTURY[unit])
        return Side("all", unit) if amount is None else Side(amount, unit, to)

    def cost(self, reach: Reach) -> int:
        """How many hours the sample batches read."""
        hour = timedelta(hours=1)
        return sum(reach.read_by(batch).duration // hour for batch, _ in self._sample)

    def _side(self, *, looks_back: bool) -> Side:
        def cost(side: Side) -> int:
            return self.cost(Reach(back=side) if looks_back else Reach(ahead=side))

        def is_enough(side: Side) -> bool:
            return _limited_on_one_side(side, looks_back).relation.covers(self.relation, self.grain)

        if is_enough(Side()):
            return Side()
        sides = (self.amount(u, looks_back=looks_back, to=to) for to in _PERIODS for u in _UNITS)
        return next(filter(is_enough, sorted(sides, key=cost)), Side("all"))

    def _with_offsets(self) -> Iterator[Reach]:
        """Two candidates: an offset per batch that is read, or one per range plus a lookback."""
        batch = _batch_at(self.grain, _MID_MONTH)
        read = self.grain.cover(self.relation.read_by(batch))
        if not read or read.start == DAWN or read.end == DUSK:
            return
        if self.grain.count(read) <= _MOST_OFFSETS:
            each = Reach(offsets=self._offsets_to(batch, [w.start for w in self.grain.split(read)]))
            yield from [each] if self._is_met_by(each) else []
        lasts = [self.grain.back(window.end, 1) for window in read]
        offsets = self._offsets_to(batch, [batch.start, *lasts])

        def around(days: int) -> Reach:
            return Reach(back=Side(days), offsets=offsets)

        if days := _least(lambda days: self._is_met_by(around(days)), CENTURY[Grain.DAY]):
            yield around(days)

    def _offsets_to(self, batch: Ranges, starts: list[datetime]) -> tuple[Offset, ...]:
        nearest_first = sorted(set(starts), key=lambda start: (abs(start - batch.start), start))
        offsets = [min(_steps(batch.start, start), key=self._waste) for start in nearest_first]
        # An offset in months covers the whole day, so that day needs no offsets in hours.
        days = union(o.move(batch) for o in offsets if o.unit is not Grain.HOUR)
        return tuple(o for o in offsets if o.unit is not Grain.HOUR or o.move(batch) - days)

    def _waste(self, offset: Offset) -> int:
        """How many sample batches the offset moves to dates that they do not need."""
        return sum(offset.move(batch) - read == offset.move(batch) for batch, read in self._sample)

    def _is_met_by(self, reach: Reach) -> bool:
        return not any(read - reach.read_by(batch) for batch, read in self._sample)

    @cached_property
    def _sample(self) -> list[tuple[Ranges, Ranges]]:
        instants = (
            start - timedelta(hours=hours) for start in _MONTH_STARTS for hours in (0, 1, 25, 49)
        )
        batches = dict.fromkeys(_batch_at(self.grain, instant) for instant in instants)
        return [(batch, self.relation.read_by(batch)) for batch in batches]


def _limited_on_one_side(side: Side, looks_back: bool) -> Reach:
    return Reach(side, Side("all")) if looks_back else Reach(Side("all"), side)


def _batch_at(grain: Grain, instant: datetime) -> Ranges:
    return grain.cover(Ranges([Window(instant, Grain.HOUR.forward(instant, 1))]))


def _steps(origin: datetime, target: datetime) -> Iterator[Offset]:
    """Each way to write the offset from `origin` to `target`."""
    months = (target.year - origin.year) * 12 + target.month - origin.month
    hours = (target - origin) // timedelta(hours=1)
    amounts = {
        Grain.YEAR: months // 12,
        Grain.MONTH: months,
        Grain.DAY: hours // 24,
        Grain.HOUR: hours,
    }
    for unit, amount in amounts.items():
        if unit.back(origin, -amount) == target:
            yield Offset(amount, unit) if amount else Offset()


def _least(is_enough: Callable[[int], bool], most: int) -> int | None:
    """The smallest sufficient amount. Most are small, so double from 0 before a binary search."""
    powers = (min(2**power - 1, most) for power in range(most.bit_length() + 1))
    enough = next(filter(is_enough, powers), None)
    return enough and bisect_left(range(enough), True, enough // 2, key=is_enough)
