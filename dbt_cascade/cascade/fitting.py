"""The narrowest `meta.zhao` window, or the offsets, that cover what a model's SQL reads."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cached_property
from itertools import product

from dbt_cascade.cascade.reach import CENTURY, Offset, Reach, Side
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window
from dbt_cascade.time.relations import Relation

_UNITS = (Grain.DAY, Grain.HOUR, Grain.MONTH, Grain.YEAR)
_PERIODS = (None, Grain.DAY, Grain.WEEK, Grain.MONTH, Grain.QUARTER, Grain.YEAR)
_MID_MONTH = datetime(2026, 7, 15, tzinfo=timezone.utc)
# Months and years are at their longest and shortest on either side of these.
_TURNS = [
    datetime(year, month, 1, tzinfo=timezone.utc)
    for year, month in product((2027, 2028, 2029), (1, 2, 3, 4, 8, 9))
]
_MOST_OFFSETS = 24


@dataclass(frozen=True)
class Need:
    """What batches of `grain` must read. It is fitted on a sample, so confirm with `covers`."""

    relation: Relation
    grain: Grain

    def narrowest(self) -> Reach:
        window = Reach(self._side(looks_back=True), self._side(looks_back=False))
        return min([window, *self._with_offsets()], key=self.cost)

    def amount(self, unit: Grain, *, looks_back: bool, to: Grain | None = None) -> Side:
        """The least lookback or lookahead in `unit`."""

        def is_enough(amount: int) -> bool:
            side, everything = Side(amount, unit, to), Side("all")
            return self._is_met_by(
                Reach(side, everything) if looks_back else Reach(everything, side)
            )

        amount = _least(is_enough, CENTURY[unit])
        return Side("all", unit) if amount is None else Side(amount, unit, to)

    def cost(self, reach: Reach) -> int:
        """How many hours the sample batches read."""
        hour = timedelta(hours=1)
        return sum(reach.read_by(batch).duration // hour for batch, _ in self._sample)

    def _side(self, *, looks_back: bool) -> Side:
        sides = [
            self.amount(unit, looks_back=looks_back, to=to) for to in _PERIODS for unit in _UNITS
        ]
        return min(sides, key=lambda s: self.cost(Reach(back=s) if looks_back else Reach(ahead=s)))

    def _with_offsets(self) -> Iterator[Reach]:
        """An offset for each batch that is read, or one for each run of them and a lookback."""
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
        return tuple(min(_steps(batch.start, start), key=self._waste) for start in nearest_first)

    def _waste(self, offset: Offset) -> int:
        """How many sample batches it takes to dates that they do not need: 365 days, for a year."""
        return sum(offset.move(batch) - read == offset.move(batch) for batch, read in self._sample)

    def _is_met_by(self, reach: Reach) -> bool:
        return not any(read - reach.read_by(batch) for batch, read in self._sample)

    @cached_property
    def _sample(self) -> list[tuple[Ranges, Ranges]]:
        instants = (turn - timedelta(hours=hours) for turn in _TURNS for hours in (0, 1, 25, 49))
        batches = dict.fromkeys(_batch_at(self.grain, instant) for instant in instants)
        return [(batch, self.relation.read_by(batch)) for batch in batches]


def _batch_at(grain: Grain, instant: datetime) -> Ranges:
    return grain.cover(Ranges([Window(instant, Grain.HOUR.forward(instant, 1))]))


def _steps(origin: datetime, target: datetime) -> Iterator[Offset]:
    """Each way to say the step from `origin` to `target`."""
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
            yield Offset(amount, unit)


def _least(is_enough: Callable[[int], bool], most: int) -> int | None:
    """Most amounts are small, so look upward from 0 before halving."""
    powers = (min(2**power - 1, most) for power in range(most.bit_length() + 1))
    enough = next(filter(is_enough, powers), None)
    return enough and bisect_left(range(enough), True, enough // 2, key=is_enough)
