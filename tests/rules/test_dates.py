from datetime import date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings, strategies

from dbt_cascade.api.request import Request
from dbt_cascade.errors import RequestError
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, DAWN, DUSK, Ranges, Window
from dbt_cascade.time.text import (
    describe_ranges,
    first_and_last,
    parse_range,
    parse_window,
    timestamp,
    typed_range,
)

TOKYO = timezone(timedelta(hours=9))


@pytest.mark.parametrize(
    ("first", "last", "start", "end"),
    [
        ("2026-07-01", "2026-07-01", "2026-07-01T00:00:00", "2026-07-02T00:00:00"),
        (" 2026/7/1 ", date(2026, 7, 3), "2026-07-01T00:00:00", "2026-07-04T00:00:00"),
        ("2026-07-01", "2026-07-02T00:00:00", "2026-07-01T00:00:00", "2026-07-02T00:00:00"),
        ("2026-07-01 9:30", "2026-07-01t10:00z", "2026-07-01T09:30:00", "2026-07-01T10:00:00"),
        (
            "2026-07-01T00:00+09:00",
            "2026-07-01 12:00 UTC",
            "2026-06-30T15:00:00",
            "2026-07-01T12:00:00",
        ),
        (
            "2026-07-01T01:00:00.9",
            "2026-07-01T02:00:00.1",
            "2026-07-01T01:00:00",
            "2026-07-01T02:00:01",
        ),
        (
            datetime(2026, 7, 1, tzinfo=TOKYO),
            "2026-07-01",
            "2026-06-30T15:00:00",
            "2026-07-02T00:00:00",
        ),
    ],
)
def test_typed_dates(first, last, start, end):
    window = parse_window(first, last, "dates")
    assert (timestamp(window.start), timestamp(window.end)) == (start, end)
    assert parse_range(typed_range(window), "dates") == window


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/07/2026", "year first"),
        ("last week", "year first"),
        ("2026-13", "not on the calendar"),
        ("2026-02-30", "not on the calendar"),
        ("2026-07-01T25:00", "not on the calendar"),
        ("2026-07-02..2026-07-01", "not after the start"),
        ("2026-07-01T09:00..2026-07-01T09:00", "not after the start"),
        ("9999-12-31", "too far ahead"),
    ],
)
def test_bad_dates(text, cause):
    with pytest.raises(RequestError, match=cause):
        parse_range(text, "--changed")


@pytest.mark.parametrize(
    "changed",
    [
        "a=2026-07-01,2026-07-03..2026-07-04",
        ["a=2026-07-01", " a = 2026-07-03 .. 2026-07-04"],
        {"a": [date(2026, 7, 1), parse_range("2026-07-03..2026-07-04", "")]},
        {"a": ("2026-07-01", "2026-07-03..2026-07-04")},
    ],
)
def test_forms_of_changed(changed):
    ranges = Request.read(changed=changed).changed["a"]
    assert list(map(typed_range, ranges)) == ["2026-07-01", "2026-07-03..2026-07-04"]


def test_a_pair_of_dates_is_not_guessed_at():
    with pytest.raises(RequestError, match="a range or two days"):
        Request.read(changed={"a": ("2026-07-01", "2026-07-09")})


def read(*words, as_of="2026-12-30"):
    return Request.read(changed=list(words), as_of=as_of).changed["a"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2026-09", "2026-09-01..2026-09-30"),
        ("2025..2026-2", "2025-01-01..2026-02-28"),
        ("2026-12", "2026-12-01..2026-12-30"),
        ("2026-12-20..", "2026-12-20..end"),
        ("..2026-01-31", "start..2026-01-31"),
        ("Yesterday", "2026-12-29"),
        ("-15d", "2026-12-15..2026-12-30"),
        ("-15d..-14d, today", "2026-12-15..2026-12-16, 2026-12-30"),
        ("2026-07-01T9..2026-07-01T11", "2026-07-01T09..2026-07-01T11"),
    ],
)
def test_shorter_ways_to_write_a_range(typed, meant):
    assert describe_ranges(read(f"a={typed}")) == meant


MINUTES = strategies.integers(0, 10**6).map(
    lambda n: datetime(2024, 1, 1, tzinfo=timezone.utc) + timedelta(minutes=n)
)


@settings(derandomize=True, max_examples=150, database=None)
@given(
    strategies.lists(
        MINUTES | strategies.sampled_from([DAWN, DUSK]), min_size=2, max_size=6, unique=True
    ),
    strategies.sampled_from([None, Grain.HOUR, Grain.DAY, Grain.MONTH, Grain.YEAR]),
    strategies.booleans(),
)
def test_every_range_that_we_print_means_the_same_when_pasted(bounds, grain, is_in_batches):
    bounds.sort()
    ranges = Ranges(map(Window, bounds[::2], bounds[1::2]))
    ranges = grain.cover(ranges) if grain and is_in_batches else ranges
    printed = f"a={describe_ranges(ranges, grain)}"
    pretty = " ".join("[{} .. {}]".format(*first_and_last(window, grain)) for window in ranges)
    assert read(printed) == read(*printed.split()) == read(f"a={pretty}") == ranges
    assert read("a=all", "time") == ALWAYS
