"""A row's ranges as bars on the axis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.report.axis import Axis
from dbt_cascade.outputs.report.rows import Row
from dbt_cascade.outputs.report.words import BAR_WORDS
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.text import describe_ranges

_MOST_CELLS = 400
_DIGITS = 7


class Bar(NamedTuple):
    kind: str
    left: float
    right: float
    title: str
    cells: int
    """How many batches to mark off in it, or 0."""


def axis_for(rows: Sequence[Row], origin: Origin) -> Axis:
    """Dates that only may be stale can span years, so they do not affect the scale."""
    firm = [ranges for row in rows for ranges in (row.ranges, row.surely_stale)]
    return Axis.showing([origin.start.asked, *firm], origin.start.horizon)


def row_bars(row: Row, axis: Axis) -> list[Bar]:
    work = Ranges() if row.role == "manual" else row.ranges
    stale = row.surely_stale
    by_kind = {
        "doubt": row.maybe_stale,
        row.role: work,
        "stale": stale - work,
        "tainted": stale & work,
    }
    return [bar for kind, ranges in by_kind.items() for bar in bars(kind, ranges, row.grain, axis)]


def bars(kind: str, ranges: Ranges, grain: Grain | None, axis: Axis) -> Iterator[Bar]:
    for window in ranges:
        alone = Ranges([window])
        is_cut = kind == "batches" and axis.is_to_scale(window)
        cells = grain.count(alone) if grain and is_cut else 0
        yield Bar(
            kind,
            round(axis.place(window.start), _DIGITS),
            round(axis.place(window.end), _DIGITS),
            f"{BAR_WORDS[kind]}: {describe_ranges(alone, grain)}",
            cells if cells <= _MOST_CELLS else 0,
        )
