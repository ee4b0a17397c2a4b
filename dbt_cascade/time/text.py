"""Parse the dates that users type, and format the dates that we print."""

from __future__ import annotations

import re
from collections.abc import Iterable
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
_MONTH_OR_YEAR = re.compile(r"(\d{4})(?:[-/](\d\d?))?")
_RELATIVE = re.compile(
    r"(?<![\w-])(?:today|yesterday|-(?P<days>\d{1,5}) ?d(?:ays?)?)\b", re.IGNORECASE
)
_ALL_TIME = "all time"
_BATCH_LABEL_LENGTH = {Grain.HOUR: 13, Grain.MONTH: 7, Grain.YEAR: 4}


def as_utc(instant: datetime) -> datetime:
    """Convert to UTC. A time with no offset is taken as UTC, whatever the machine's time zone."""
    return (
        instant.astimezone(timezone.utc) if instant.tzinfo else instant.replace(tzinfo=timezone.utc)
    )


def parse_utc(text: str) -> datetime:
    """Parse an ISO timestamp from dbt or the warehouse. Use `parse_start` for user input."""
    return as_utc(isoparse(text))


def parse_start(when: When, option: str) -> datetime:
    return _parse(when, option)[0].replace(microsecond=0)


def parse_end(when: When, option: str) -> datetime:
    """The exclusive end. A year, month, date or hour is included whole, and a timestamp is not."""
    instant, period = _parse(when, option)
    if period:
        return period.forward(instant, 1)
    return instant.replace(microsecond=0) + SECOND if instant.microsecond else instant


def parse_as_of(when: When) -> datetime:
    """A date with no time means its last second, so that all of its hourly batches are due."""
    return parse_moment(when, "--as-of").end - SECOND


def parse_moment(when: When, option: str) -> Window:
    """The whole year, month, day or hour that `when` names, or the second of a timestamp."""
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
    """Parse `A` or `A..B`, where either end may be open. It accepts every range that we print."""
    if not isinstance(text, str):
        return parse_moment(text, option)
    text = text.strip().removeprefix("[").removesuffix("]")
    first, has_dots, last = (part.strip() for part in text.partition(".."))
    if not has_dots:
        return Window(DAWN, DUSK) if first == _ALL_TIME else parse_moment(first, option)
    if first in ("", "start") or last in ("", "end"):
        start = DAWN if first in ("", "start") else parse_start(first, option)
        return Window(start, DUSK if last in ("", "end") else parse_end(last, option))
    return parse_window(first, last, option)


def is_relative(text: object) -> bool:
    return isinstance(text, str) and _RELATIVE.fullmatch(text.strip()) is not None


def with_real_dates(text: str, now: datetime) -> str:
    """Replace `today`, `yesterday` and `-15d` with dates, counted in UTC days from `now`."""

    def resolved(match: re.Match[str]) -> str:
        days = int(match["days"] or match[0].lower() == "yesterday")
        return timestamp(Grain.DAY.back(now, days))[:10]

    return _RELATIVE.sub(resolved, text)


def parse_range_up_to(text: When, option: str, now: datetime) -> Window:
    """Like `parse_range`, but `-15d` alone and the current month or year end with today."""
    if not isinstance(text, str):
        return parse_range(text, option)
    is_days_back = (match := _RELATIVE.fullmatch(text.strip())) and match["days"]
    window = parse_range(with_real_dates(f"{text}..today" if is_days_back else text, now), option)
    tonight = Grain.DAY.ceil(now + SECOND)
    ends_in_month_or_year = _MONTH_OR_YEAR.fullmatch(text.rpartition("..")[2].strip(" []"))
    return (
        Window(window.start, tonight)
        if ends_in_month_or_year and window.start < tonight < window.end
        else window
    )


def _parse(when: When, option: str) -> tuple[datetime, Grain | None]:
    """The first instant of `when`, and the period that it names. A timestamp has no period."""
    typed = str(when).strip()
    match = _YEAR_FIRST.fullmatch(typed) or _MONTH_OR_YEAR.fullmatch(typed)
    if not match:
        raise RequestError(
            f"{option}: '{when}' is not in a known date format. Write it year first, "
            "as in 2026-07-01 or 2026-07-01T09:30:00."
        )
    year, month, day, time, offset = (*match.groups(default=""), "", "", "")[:5]
    text = f"{year}-{month or 1:0>2}-{day or 1:0>2}"
    if time:
        text += f"T{re.sub(r'^(?=.(:|$))', '0', time)}{offset.upper().replace('UTC', 'Z')}"
    try:
        instant = parse_utc(text)
    except (ValueError, OverflowError) as error:
        raise RequestError(f"{option}: '{when}' is not on the calendar: {error}.") from None
    if instant >= DUSK:
        raise RequestError(f"{option}: '{when}' is too far ahead. Give the real last date.")
    if time:
        return instant, Grain.HOUR if len(time) <= 2 else None
    return instant, Grain.DAY if day else Grain.MONTH if month else Grain.YEAR


@lru_cache(maxsize=4096)
def timestamp(instant: datetime) -> str:
    """Format as `2026-07-01T00:00:00`, which dbt's flags accept."""
    return instant.isoformat()[:19]


def timestamp_pairs(windows: Iterable[Window]) -> list[list[str]]:
    """The `[start, end]` pairs that our macros take."""
    return [[timestamp(start), timestamp(end)] for start, end in windows]


def date_or_timestamp(instant: datetime) -> str:
    return timestamp(instant).removesuffix("T00:00:00")


def typed_range(window: Window) -> str:
    """The text that `parse_range` would parse back into `window`."""
    return _range_text(window, None)


def first_and_last(window: Window, grain: Grain | None) -> tuple[str, str]:
    """Labels for the first and the last batch, such as `2026-07`, `2026-07-01`, `2026-07-01T09`."""
    grains = filter(None, (grain, Grain.DAY, Grain.HOUR))
    fitting = next((g for g in grains if all(g.floor(bound) == bound for bound in window)), None)
    length = _BATCH_LABEL_LENGTH.get(fitting, 10) if fitting else None
    first = timestamp(window.start)[:length]
    last = timestamp(window.end - SECOND if fitting else window.end)[:length]
    return "start" if window.start == DAWN else first, "end" if window.end == DUSK else last


def describe_ranges(ranges: Ranges, grain: Grain | None = None) -> str:
    """For example, `2026-07-01..2026-07-07, 2026-09-01`."""
    if ranges == ALWAYS:
        return _ALL_TIME
    return ", ".join(_range_text(window, grain) for window in ranges)


def _range_text(window: Window, grain: Grain | None) -> str:
    return "..".join(dict.fromkeys(first_and_last(window, grain)))
