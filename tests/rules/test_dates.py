from datetime import date, datetime, timedelta, timezone

import pytest

from dbt_cascade.api.request import Request
from dbt_cascade.errors import RequestError
from dbt_cascade.time.text import parse_range, parse_window, timestamp, typed_range

TOKYO = timezone(timedelta(hours=9))


@pytest.mark.parametrize(
    ("first", "last", "start", "end"),
    [
        ("2026-07-01", "2026-07-01", "2026-07-01T00:00:00", "2026-07-02T00:00:00"),
        (" 2026/7/1 ", date(2026, 7, 3), "2026-07-01T00:00:00", "2026-07-04T00:00:00"),
        ("2026-07-01", "2026-07-02T00:00:00", "2026-07-01T00:00:00", "2026-07-02T00:00:00"),
        ("2026-07-01 9:30", "2026-07-01t10z", "2026-07-01T09:30:00", "2026-07-01T10:00:00"),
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
        ("2026-07", "year first"),
        ("yesterday", "year first"),
        ("2026-07-01..", "year first"),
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
