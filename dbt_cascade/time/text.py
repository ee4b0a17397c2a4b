"""Dates as people type and read them."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache

from dateutil.parser import isoparse

from dbt_cascade.errors import RequestError
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, DAWN, DUSK, Ranges, Window

When = str | date | datetime
SECOND = timedelta(seconds=1)

_YEAR_FIRST = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ]+(\d[\d:.]*) ?(Z|UTC|[+-][\d:]+)?)?", re.IGNORECASE
)
_BATCH_LABEL_LENGTH = {Grain.HOUR: 13, Grain.MONTH: 7, Grain.YEAR: 4}


def as_utc(instant: datetime) -> datetime:
    """Convert an offset, and take a time without one as UTC whatever the host's zone."""
    return (
        instant.astimezone(timezone.utc) if instant.tzinfo else instant.replace(tzinfo=timezone.utc)
    )


def parse_start(when: When, option: str) -> datetime:
    return _parse(when, option)[0].replace(microsecond=0)


def parse_end(when: When, option: str) -> datetime:
    """A date alone includes that whole day. A timestamp is exclusive."""
    instant, is_day = _parse(when, option)
    if is_day:
        return Grain.DAY.forward(instant, 1)
    return instant.replace(microsecond=0) + SECOND if instant.microsecond else instant


def parse_as_of(when: When) -> datetime:
    """The last second of a date alone, so that all of its hours count as having come."""
    return parse_moment(when, "--as-of").end - SECOND


def parse_moment(when: When, option: str) -> Window:
    """The whole of a day, or the second that holds a timestamp."""
    start = parse_start(when, option)
    return Window(start, max(parse_end(when, option), start + SECOND))


def parse_window(first: When, last: When, option: str) -> Window:
    start, end = parse_start(first, option), parse_end(last, option)
    if start >= end:
        raise RequestError(
            f"{option}: the end ({last}) is not after the start ({first}). Give the earlier one "
            "first. A date alone includes that whole day, and an end timestamp is exclusive."
        )
    return Window(start, end)


def parse_range(text: When, option: str) -> Window:
    """`A` or `A..B`."""
    if isinstance(text, str) and ".." in text:
        first, last = text.split("..", 1)
        return parse_window(first.strip(), last.strip(), option)
    return parse_moment(text, option)


def _parse(when: When, option: str) -> tuple[datetime, bool]:
    match = _YEAR_FIRST.fullmatch(str(when).strip())
    if not match:
        raise RequestError(
            f"{option}: cannot tell which date '{when}' means. Write it year first, "
            "as 2026-07-01 or 2026-07-01T09:30:00."
        )
    year, month, day, time, offset = match.groups(default="")
    text = f"{year}-{month:0>2}-{day:0>2}"
    if time:
        text += f"T{re.sub(r'^(?=.:)', '0', time)}{offset.upper().replace('UTC', 'Z')}"
    try:
        instant = as_utc(isoparse(text))
    except (ValueError, OverflowError) as error:
        raise RequestError(f"{option}: '{when}' is not on the calendar: {error}.") from None
    if instant >= DUSK:
        raise RequestError(f"{option}: '{when}' is too far ahead. Give the real last date.")
    return instant, not time


@lru_cache(maxsize=4096)
def timestamp(instant: datetime) -> str:
    """`2026-07-01T00:00:00`, which dbt's flags accept."""
    return instant.isoformat()[:19]


def date_or_timestamp(instant: datetime) -> str:
    return timestamp(instant).removesuffix("T00:00:00")


def typed_range(window: Window) -> str:
    """The shortest text that `parse_range` reads as `window`."""
    if Grain.DAY.floor(window.start) == window.start and Grain.DAY.floor(window.end) == window.end:
        first, last = window.start.date(), (window.end - SECOND).date()
        return f"{first}" if first == last else f"{first}..{last}"
    return f"{timestamp(window.start)}..{timestamp(window.end)}"


def first_and_last(window: Window, grain: Grain | None) -> tuple[str, str]:
    """Labels for the first and the last batch, such as `2026-07`, `2026-07-01`, `2026-07-01T09`."""
    if grain is None:
        whole_days = all(Grain.DAY.floor(bound) == bound for bound in window)
        grain = Grain.DAY if whole_days else Grain.HOUR
    length = _BATCH_LABEL_LENGTH.get(grain, 10)
    first = "start" if window.start == DAWN else timestamp(window.start)[:length]
    last = "end" if window.end == DUSK else timestamp(window.end - SECOND)[:length]
    return first, last


def describe_ranges(ranges: Ranges, grain: Grain | None = None) -> str:
    """`2026-07-01..2026-07-07, 2026-09-01`."""
    if ranges == ALWAYS:
        return "all time"
    return ", ".join("..".join(dict.fromkeys(first_and_last(w, grain))) for w in ranges)
