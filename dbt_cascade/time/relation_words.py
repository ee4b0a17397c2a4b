"""Describe a span of a relation in words, by applying it to a few sample days."""

from __future__ import annotations

from datetime import date
from typing import NamedTuple

from dbt_cascade.time.steps import DAY, HOUR, WEEK, Chain, Step, follow

_SAMPLE_DAYS = [
    (date(2026 + month % 4, month, 5 + month).toordinal() - 1) * DAY for month in range(1, 13)
]
_UNITS = {"week": Step("floor", WEEK)} | {
    word: Step("floor_months", months)
    for word, months in (("month", 1), ("quarter", 3), ("year", 12))
}


class _End(NamedTuple):
    """One end of a span, as a distance from the changed day or from an edge of its `unit`."""

    distance: str
    edge: str = ""
    unit: str = ""

    def __str__(self) -> str:
        if not self.unit:
            return self.distance or "the same date"
        edge = f"the {self.edge} of the {self.unit}"
        return f"{edge}, {self.distance}" if self.distance else edge


def describe_span(first: Chain | None, last: Chain | None) -> str:
    """For example, `the same date to 6 days later`, `the whole month` or `1 year later`."""
    start = None if first is None else _end(first, 0)
    end = None if last is None else _end(last, DAY - 1)
    if start is None:
        return f"{end} and all before" if end else "all dates"
    if end is None:
        return f"{start} and all after"
    if start.unit and (start, end) == (("", "start", start.unit), ("", "end", start.unit)):
        return f"the whole {start.unit}"
    return str(start) if start == end else f"{start} to {end}"


def _end(chain: Chain, time_of_day: int) -> _End:
    results = [follow(chain, day + time_of_day) for day in _SAMPLE_DAYS]
    # A result at midnight is a date, which means its whole day.
    ends = [r - time_of_day if r % DAY else r for r in results]
    moves = [end - day for end, day in zip(ends, _SAMPLE_DAYS, strict=True)]
    if len(set(moves)) == 1:
        return _End(_distance(moves[0]))
    months = round(sum(moves) / len(moves) / (30.44 * DAY))
    if ends == [follow((Step("add_months", months),), day) for day in _SAMPLE_DAYS]:
        return _End(_count(months // 12, "year") if months % 12 == 0 else _count(months, "month"))
    for unit, floor in _UNITS.items():
        length = Step("add", WEEK) if unit == "week" else Step("add_months", floor.amount)
        for edge, to_edge in (("start", (floor,)), ("end", (floor, length, Step("add", -DAY)))):
            rests = {
                end - follow(to_edge, day) for end, day in zip(ends, _SAMPLE_DAYS, strict=True)
            }
            is_other_edge = unit == "week" and edge == "start" and min(rests) >= 6 * DAY
            if len(rests) == 1 and not is_other_edge:
                return _End(_distance(rests.pop()), edge, unit)
    return _End(f"about {_distance(max(moves) if time_of_day else min(moves)) or 'the same date'}")


def _distance(seconds: int) -> str:
    """Round to minutes, since a second or two only marks the difference between `<` and `<=`."""
    minutes = round(seconds / 60)
    for unit, length in (("day", DAY // 60), ("hour", HOUR // 60)):
        if minutes % length == 0:
            return _count(minutes // length, unit)
    return _count(minutes, "minute")


def _count(amount: int, unit: str) -> str:
    if not amount:
        return ""
    return f"{abs(amount)} {unit}{'s' * (abs(amount) != 1)} {'later' if amount > 0 else 'earlier'}"
