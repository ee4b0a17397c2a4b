"""An edge in time: what a batch reads of its parent, and what a change in the parent affects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, reduce
from operator import or_
from typing import Literal

from dbt_cascade.cascade.repair import Repair
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window, union
from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation

Amount = int | Literal["all"]
CENTURY = {
    Grain.HOUR: 878_400,
    Grain.DAY: 36_600,
    Grain.WEEK: 5_228,
    Grain.MONTH: 1_200,
    Grain.QUARTER: 400,
    Grain.YEAR: 100,
}
"""The most that a block may give of each unit."""


@dataclass(frozen=True, slots=True)
class Side:
    """A lookback or a lookahead: `amount` units, and then out to the edge of `to`."""

    amount: Amount = 0
    unit: Grain = Grain.DAY
    to: Grain | None = None

    def __bool__(self) -> bool:
        return bool(self.amount or self.to)

    def earlier(self, instant: datetime) -> datetime:
        return DAWN if self.amount == "all" else self.unit.back(instant, self.amount)

    def later(self, instant: datetime) -> datetime:
        return DUSK if self.amount == "all" else self.unit.forward(instant, self.amount)

    def floor(self, instant: datetime) -> datetime:
        return self.to.floor(instant) if self.to else instant

    def ceil(self, instant: datetime) -> datetime:
        return self.to.ceil(instant) if self.to else instant

    def settings(self, key: str) -> list[str]:
        """`["lookback 6 days", "lookback_to month"]`, without the parts that are not set."""
        unit = "" if self.amount == "all" else f" {self.unit.word}{'s' * (self.amount != 1)}"
        amount = [f"{key} {self.amount}{unit}"] if self.amount else []
        return [*amount, f"{key}_to {self.to.word}"] if self.to else amount


@dataclass(frozen=True, slots=True)
class Offset:
    """A step from the batch to a separate date that it reads, such as -1 year."""

    amount: int = 0
    unit: Grain = Grain.DAY

    def __neg__(self) -> Offset:
        return Offset(-self.amount, self.unit)

    def __str__(self) -> str:
        unit = f" {self.unit.word}{'s' * (abs(self.amount) != 1)}"
        return f"{self.amount}{unit}" if self.amount else "0"

    def move(self, ranges: Ranges) -> Ranges:
        """Months round outward: -1 month moves Mar 30 to Feb 28, and Feb 28 to Jan 28..31."""
        unit, amount = self.unit, self.amount
        return union(
            Ranges.between(unit.back(start, -amount), unit.forward(end, amount))
            for start, end in ranges
        )


@dataclass(frozen=True, slots=True)
class Reach:
    """What a batch reads of one parent: a window around itself, or around each of `offsets`."""

    back: Side = Side()
    ahead: Side = Side()
    offsets: tuple[Offset, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.back or self.ahead or any(offset.amount for offset in self.offsets))

    def __str__(self) -> str:
        settings = [*self.back.settings("lookback"), *self.ahead.settings("lookahead")]
        if self.offsets:
            settings.append(f"offsets [{', '.join(map(str, self.offsets))}]")
        return ", ".join(settings) or "no window"

    @property
    def relation(self) -> Relation:
        """`affected_by` as a relation, to compare with what the SQL needs."""
        return _relation(self) if self else SAME

    @property
    def read_relation(self) -> Relation:
        """The same for `read`: from an instant to the batches to which wref() gives it."""
        covered = self.relation | SAME
        return covered.through(covered) if self.offsets else self.relation

    def read(self, batch: Window) -> Window:
        """What wref() gives: the one range that holds the batch and all that it reads."""
        covered = self.read_by(Ranges([batch])) | Ranges([batch])
        return Window(covered.start, covered.end)

    def read_by(self, batches: Ranges) -> Ranges:
        """Under `lookback: 6`, batch 07-07 reads 07-01..07-07."""
        back, ahead = self.back, self.ahead
        if self.offsets:
            batches = union(offset.move(batches) for offset in self.offsets)
        return Ranges(
            Window(back.floor(back.earlier(start)), ahead.ceil(ahead.later(end)))
            for start, end in batches
        )

    def affected_by(self, change: Ranges) -> Ranges:
        """Under `lookback: 6`, a change on 07-01 affects 07-01..07-07.

        Both ends of a read only ever move one way as the batch moves, so its inverse is the same
        steps, undone in the opposite order. A batch reads the change exactly when it overlaps this.
        """
        if not self:
            return change
        back, ahead = self.back, self.ahead
        near = Ranges(
            Window(ahead.earlier(ahead.floor(window.start)), back.later(back.ceil(window.end)))
            for window in change.windows
        )
        return union((-offset).move(near) for offset in self.offsets) if self.offsets else near


@lru_cache(maxsize=1024)
def _relation(reach: Reach) -> Relation:
    def stepped(side: Side, sign: int) -> Relation:
        if side.amount == "all":
            return ALL_TIME
        moved = _moved(Offset(sign * side.amount, side.unit))
        return moved.then(Relation.whole(side.to)) if side.to else moved

    around = stepped(reach.back, -1).through(stepped(reach.ahead, 1))
    reads = (_moved(offset).then(around) for offset in reach.offsets or [Offset()])
    return reduce(or_, reads, NO_TIME).inverse()


def _moved(offset: Offset) -> Relation:
    undone = Relation.shift(-offset.amount, offset.unit).inverse()
    return Relation.shift(offset.amount, offset.unit).through(undone)


@dataclass(frozen=True)
class Declaration:
    """A `meta.zhao` block. The defaults are those of a model with no block."""

    window: Reach = field(default_factory=Reach)
    back_overrides: Mapping[str, Amount] = field(default_factory=dict)
    ahead_overrides: Mapping[str, Amount] = field(default_factory=dict)
    cumulative: bool | None = None
    merge_batches: int | None = None
    repair: Repair | None = None
    trimmed: bool = False
    sparse: bool = False
    audit: bool = True
    is_written: bool = False
    """Whether the block gives `window`, if only as `lookback: 0`. Other keys do not count."""

    @property
    def speaks_of_time(self) -> bool:
        """Whether it gives a window or offsets for any parent. `merge_batches` alone does not."""
        return self.is_written or bool(self.back_overrides or self.ahead_overrides)

    @property
    def overridden(self) -> list[str]:
        return sorted({*self.back_overrides, *self.ahead_overrides})

    def speaks_of(self, parent_keys: tuple[str, ...]) -> bool:
        """Whether it gives a window or offsets for this parent."""
        return self.is_written or self._overrides(parent_keys)

    def reach(self, parent_keys: tuple[str, ...]) -> Reach:
        """The window on the parent that overrides call by `parent_keys`, most specific first."""
        if not self._overrides(parent_keys):
            return self.window
        return Reach(
            _overridden(self.window.back, self.back_overrides, parent_keys),
            _overridden(self.window.ahead, self.ahead_overrides, parent_keys),
        )

    def _overrides(self, parent_keys: tuple[str, ...]) -> bool:
        return any(key in self.back_overrides or key in self.ahead_overrides for key in parent_keys)


def _overridden(side: Side, overrides: Mapping[str, Amount], keys: tuple[str, ...]) -> Side:
    return next((Side(overrides[key], side.unit) for key in keys if key in overrides), side)
