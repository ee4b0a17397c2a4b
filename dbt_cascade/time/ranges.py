"""Half-open UTC ranges, and sets of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from heapq import nlargest
from operator import attrgetter

# The open ends of time. No calendar step moves them.
DAWN = datetime(1, 1, 1, tzinfo=timezone.utc)
DUSK = datetime(9999, 1, 1, tzinfo=timezone.utc)

_START = attrgetter("start")


@dataclass(frozen=True, slots=True)
class Window:
    """The instants from `start` up to, and without, `end`."""

    start: datetime
    end: datetime

    def __post_init__(self) -> None:
        if self.start >= self.end:
            raise ValueError(f"a window must end after it starts, not {self.start} to {self.end}")

    def __iter__(self) -> Iterator[datetime]:
        return iter((self.start, self.end))


class Ranges:
    """A set of instants, held as sorted windows that neither touch nor overlap."""

    __slots__ = ("_duration", "_hash", "windows")

    def __init__(self, windows: Iterable[Window] = ()) -> None:
        merged: list[Window] = []
        for window in sorted(windows, key=_START):
            if not merged or merged[-1].end < window.start:
                merged.append(window)
            elif merged[-1].end < window.end:
                merged[-1] = Window(merged[-1].start, window.end)
        self.windows = tuple(merged)
        self._duration: timedelta | None = None
        self._hash: int | None = None

    @classmethod
    def between(cls, start: datetime, end: datetime) -> Ranges:
        """The instants that are at or after `start` and before `end`: there may be none."""
        return cls([Window(start, end)] if start < end else [])

    def __iter__(self) -> Iterator[Window]:
        return iter(self.windows)

    def __bool__(self) -> bool:
        return bool(self.windows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ranges) and self.windows == other.windows

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(self.windows)
        return self._hash

    def __repr__(self) -> str:
        return f"Ranges({list(self.windows)})"

    def __or__(self, other: Ranges) -> Ranges:
        if not self.windows or not other.windows or self is other:
            return self if self.windows else other
        both = Ranges(self.windows + other.windows)
        # The same object again keeps what has been worked out for it.
        return self if both == self else other if both == other else both

    def __sub__(self, other: Ranges) -> Ranges:
        if not self.windows or not other.windows:
            return self
        kept = []
        cuts = iter(other.windows)
        cut = next(cuts, None)
        for start, end in self.windows:
            while cut and cut.start < end:
                if start < cut.start:
                    kept.append(Window(start, cut.start))
                start = max(start, cut.end)
                if end < cut.end:
                    break
                cut = next(cuts, None)
            if start < end:
                kept.append(Window(start, end))
        return Ranges(kept)

    def __and__(self, other: Ranges) -> Ranges:
        return self - (self - other)

    def clip(self, start: datetime, end: datetime) -> Ranges:
        if not self.windows or (start <= self.start and self.end <= end):
            return self
        bounds = ((max(window.start, start), min(window.end, end)) for window in self.windows)
        return Ranges(Window(first, last) for first, last in bounds if first < last)

    def outline(self, most: int) -> Ranges:
        """These instants and a few more, in at most `most` windows: the narrowest gaps are closed."""
        if len(self.windows) <= most:
            return self
        gaps = Ranges.between(self.start, self.end) - self
        widest = nlargest(most - 1, gaps, key=lambda gap: gap.end - gap.start)
        return Ranges.between(self.start, self.end) - Ranges(widest)

    @property
    def start(self) -> datetime:
        return self.windows[0].start

    @property
    def end(self) -> datetime:
        return self.windows[-1].end

    @property
    def duration(self) -> timedelta:
        if self._duration is None:
            self._duration = sum((w.end - w.start for w in self.windows), timedelta())
        return self._duration


def union(sets: Iterable[Ranges]) -> Ranges:
    return Ranges(window for ranges in sets for window in ranges.windows)


RangesById = Mapping[str, Ranges]


def joined(*mappings: RangesById) -> dict[str, Ranges]:
    """For each name, all its ranges. A name that has none is left out."""
    found: dict[str, Ranges] = {}
    for mapping in mappings:
        found.update({k: found.get(k, NEVER) | ranges for k, ranges in mapping.items() if ranges})
    return found


NEVER = Ranges()
ALWAYS = Ranges.between(DAWN, DUSK)
