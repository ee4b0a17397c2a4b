"""The date axis that all rows share. Long stretches in which nothing starts or ends are folded."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window, union

_DAY = 86_400
_MOST_FOLDS = 12
_FOLD_WIDTH = 0.025
_COVERED_FOLDS_WIDTH = 0.2
"""Shared by the folds under bars, so that a long bar still looks long."""
_MARGINS = 0.12
# A gap is folded when it is this many times as long as the unfolded time. A fold under a bar hides
# the bar's true length, so that needs a higher ratio and a gap of more than two months.
_EMPTY_RATIO = 1.5
_COVERED_RATIO = 6
_SHORTEST_COVERED_FOLD = 62 * _DAY
_LEAST_DAYS = timedelta(days=7)


class Stretch(NamedTuple):
    """Seconds since 1970 from `start` to `end`, drawn to scale from `left` to `right` of 0..1."""

    start: float
    end: float
    left: float
    right: float


class _Gap(NamedTuple):
    start: float
    end: float
    is_covered: bool

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def urge_to_fold(self) -> float:
        if not self.is_covered:
            return self.length / _EMPTY_RATIO
        return self.length / _COVERED_RATIO if self.length > _SHORTEST_COVERED_FOLD else 0


@dataclass(frozen=True)
class Axis:
    stretches: tuple[Stretch, ...]

    @classmethod
    def showing(cls, ranges: Sequence[Ranges], horizon: datetime) -> Axis:
        """An axis with room for the horizon and for every end of `ranges` that is not open."""
        bounds = {bound for each in ranges for window in each for bound in window} - {DAWN, DUSK}
        instants = sorted({*bounds, horizon})
        gaps = [*_lead_in(bounds, instants[0]), *_gaps(instants, union(ranges))]
        folds = sorted(_folds(gaps))
        starts = [gaps[0].start, *(fold.end for fold in folds)]
        ends = [*(fold.start for fold in folds), gaps[-1].end]
        kept = sum(ends) - sum(starts)
        margin = kept * _MARGINS / (2 * len(starts))
        share = _COVERED_FOLDS_WIDTH / max(1, sum(fold.is_covered for fold in folds))
        widths = [_FOLD_WIDTH + share * fold.is_covered for fold in folds]
        scale = (1 - sum(widths)) / (kept * (1 + _MARGINS))
        stretches, left = [], 0.0
        for start, end, fold_width in zip(starts, ends, [*widths, 0], strict=True):
            right = left + (end - start + 2 * margin) * scale
            stretches.append(Stretch(start - margin, end + margin, left, right))
            left = right + fold_width
        return cls(tuple(stretches))

    def place(self, instant: datetime) -> float:
        """From 0 to 1. What lies off the axis is put at its nearer end."""
        seconds, before, at = instant.timestamp(), self.stretches[0].start, 0.0
        if seconds <= before:
            return 0
        for start, end, left, right in self.stretches:
            if seconds < start:
                return at + (left - at) * (seconds - before) / (start - before)
            if seconds <= end:
                return left + (right - left) * (seconds - start) / (end - start)
            before, at = end, right
        return 1

    def is_to_scale(self, window: Window) -> bool:
        start, end = window.start.timestamp(), window.end.timestamp()
        return any(stretch.start <= start and end <= stretch.end for stretch in self.stretches)


def _lead_in(bounds: Collection[datetime], first: datetime) -> Iterator[_Gap]:
    """Extra room before a plan of a few days. Without it, the axis would have ticks for hours."""
    span = max(bounds, default=first) - min(bounds, default=first)
    are_days = all(Grain.DAY.floor(bound) == bound for bound in bounds)
    if not span or (are_days and span < _LEAST_DAYS):
        yield _Gap(
            first.timestamp() - (_LEAST_DAYS - span).total_seconds(), first.timestamp(), True
        )


def _gaps(bounds: Sequence[datetime], covered: Ranges) -> Iterator[_Gap]:
    windows = iter(covered)
    window = next(windows, None)
    for start, end in pairwise(bounds):
        while window and window.end <= start:
            window = next(windows, None)
        yield _Gap(start.timestamp(), end.timestamp(), bool(window and window.start <= start))


def _folds(gaps: Sequence[_Gap]) -> list[_Gap]:
    """As many gaps as possible, such that each is much longer than the time that stays unfolded."""
    widest = sorted(gaps, key=lambda gap: gap.urge_to_fold, reverse=True)
    kept, count = sum(gap.length for gap in gaps), 0
    for number, gap in enumerate(widest[:-1][:_MOST_FOLDS], start=1):
        kept -= gap.length
        if gap.urge_to_fold > kept:
            count = number
    return widest[:count]
