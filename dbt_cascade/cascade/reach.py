"""An edge in time: what a batch reads of its parent, and what a change in the parent affects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window

Amount = int | Literal["all"]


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
class Reach:
    """How far around its own batch a model reads one parent."""

    back: Side = Side()
    ahead: Side = Side()

    def __bool__(self) -> bool:
        return bool(self.back or self.ahead)

    def __str__(self) -> str:
        settings = [*self.back.settings("lookback"), *self.ahead.settings("lookahead")]
        return ", ".join(settings) or "no window"

    def read(self, batch: Window) -> Window:
        """Under `lookback: 6`, batch 07-07 reads 07-01..07-07."""
        back, ahead = self.back, self.ahead
        return Window(back.floor(back.earlier(batch.start)), ahead.ceil(ahead.later(batch.end)))

    def affected_by(self, change: Ranges) -> Ranges:
        """Under `lookback: 6`, a change on 07-01 affects 07-01..07-07.

        Both ends of `read` only ever move one way as the batch moves, so its inverse is the same
        steps, undone in the opposite order. A batch reads the change exactly when it overlaps this.
        """
        if not self:
            return change
        back, ahead = self.back, self.ahead
        return Ranges(
            Window(ahead.earlier(ahead.floor(window.start)), back.later(back.ceil(window.end)))
            for window in change.windows
        )


@dataclass(frozen=True)
class Declaration:
    """A `meta.zhao` block. The defaults are those of a model with no block."""

    window: Reach = field(default_factory=Reach)
    back_overrides: Mapping[str, Amount] = field(default_factory=dict)
    ahead_overrides: Mapping[str, Amount] = field(default_factory=dict)
    cumulative: bool | None = None
    merge_batches: int = 1
    trimmed: bool = False
    sparse: bool = False
    audit: bool = True
    is_written: bool = False

    @property
    def overridden(self) -> list[str]:
        return sorted({*self.back_overrides, *self.ahead_overrides})

    def reach(self, parent_keys: tuple[str, ...]) -> Reach:
        """The window on the parent that overrides call by `parent_keys`, most specific first."""
        if not self.back_overrides and not self.ahead_overrides:
            return self.window
        return Reach(
            _overridden(self.window.back, self.back_overrides, parent_keys),
            _overridden(self.window.ahead, self.ahead_overrides, parent_keys),
        )


def _overridden(side: Side, overrides: Mapping[str, Amount], keys: tuple[str, ...]) -> Side:
    return next((Side(overrides[key], side.unit) for key in keys if key in overrides), side)
