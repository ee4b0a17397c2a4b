"""Ranges as the job and the state file store them: pairs of timestamps."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache

from dbt_cascade.time.ranges import Ranges, RangesById, Window
from dbt_cascade.time.text import as_utc


def pairs(windows: Iterable[Window]) -> list[tuple[str, str]]:
    return list(map(_pair, windows))


def ranges_of(bounds: list[list[str]]) -> Ranges:
    return Ranges(Window(*(as_utc(datetime.fromisoformat(b)) for b in pair)) for pair in bounds)


def pairs_by_id(ranges: RangesById) -> dict[str, list[tuple[str, str]]]:
    return {id_: pairs(each) for id_, each in ranges.items()}


def ranges_by_id(document: Mapping[str, list[list[str]]]) -> dict[str, Ranges]:
    return {id_: ranges_of(bounds) for id_, bounds in document.items()}


@lru_cache(maxsize=4096)
def _pair(window: Window) -> tuple[str, str]:
    return window.start.isoformat(), window.end.isoformat()
