"""Calendar units: rounding to them, stepping by them and cutting ranges into batches."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import Enum
from functools import lru_cache

from dateutil.relativedelta import relativedelta

from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window


class Grain(Enum):
    HOUR = "hour", 1, 0
    DAY = "day", 24, 0
    WEEK = "week", 168, 0
    MONTH = "month", 0, 1
    QUARTER = "quarter", 0, 3
    YEAR = "year", 0, 12

    __hash__ = object.__hash__  # Enum's own is slow, and grains are in many keys.

    def __init__(self, word: str, hours: int, months: int) -> None:
        self.word = word
        self._length = timedelta(hours=hours)
        self._months = months

    @classmethod
    def named(cls, word: str) -> Grain:
        return cls[word.strip().upper().removesuffix("S")]

    @property
    def usual_length(self) -> timedelta:
        return self._length + timedelta(days=30.4) * self._months

    def floor(self, instant: datetime) -> datetime:
        if instant >= DUSK:
            return DUSK
        if self._months:
            month = instant.month - (instant.month - 1) % self._months
            return DAWN.replace(instant.year, month)
        # DAWN is a Monday, so weeks count from it just as hours and days do.
        return instant - (instant - DAWN) % self._length

    def ceil(self, instant: datetime) -> datetime:
        floor = self.floor(instant)
        return floor if floor == instant else self._shift(floor, 1)

    def back(self, start: datetime, amount: int) -> datetime:
        """Move a start earlier. Months work on whole days: Mar 31 less a month is Feb 28."""
        if not amount or start in (DAWN, DUSK):
            return start
        return self._shift(Grain.DAY.floor(start) if self._months else start, -amount)

    def forward(self, end: datetime, amount: int) -> datetime:
        """Move an end later. Months work on whole days: Jan 31 plus a month is Mar 1."""
        if not amount or end in (DAWN, DUSK):
            return end
        if not self._months:
            return self._shift(end, amount)
        day = Grain.DAY.ceil(end)
        moved = self._shift(day, amount)
        return moved if moved.day == day.day else Grain.MONTH.ceil(moved)

    def cover(self, ranges: Ranges) -> Ranges:
        """The whole batches that `ranges` touch."""
        return _cover(self, ranges)

    def count(self, ranges: Ranges) -> int:
        """How many batches there are in `ranges`, which hold whole ones."""
        if not self._months:
            return ranges.duration // self._length
        months = sum((e.year - s.year) * 12 + e.month - s.month for s, e in ranges)
        return months // self._months

    def count_runs(self, ranges: Ranges, size: int) -> int:
        """How many windows `split` gives."""
        each = [ranges] if len(ranges.windows) == 1 else (Ranges([w]) for w in ranges.windows)
        return sum(-(-self.count(one) // size) for one in each)

    def split(self, ranges: Ranges, size: int = 1) -> Iterator[Window]:
        """Cut `ranges` into runs of up to `size` adjacent batches."""
        for start, end in ranges:
            while start < end:
                stop = min(self._shift(start, size), end)
                yield Window(start, stop)
                start = stop

    def _shift(self, instant: datetime, amount: int) -> datetime:
        try:
            if self._months:
                return min(instant + relativedelta(months=self._months * amount), DUSK)
            return min(instant + self._length * amount, DUSK)
        except (OverflowError, ValueError):
            return DUSK if amount > 0 else DAWN


@lru_cache(maxsize=256)
def _cover(grain: Grain, ranges: Ranges) -> Ranges:
    """Models that are near each other in the graph often get the same ranges."""
    return Ranges(Window(grain.floor(w.start), grain.ceil(w.end)) for w in ranges.windows)
