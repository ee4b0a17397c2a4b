"""What `--changed-since` accepts."""

from datetime import date, datetime, timedelta, timezone

import pytest

from dbt_cascade.errors import RequestError
from dbt_cascade.project.warehouse.load_times import read_marks


@pytest.mark.parametrize(
    ("since", "mark"),
    [
        ("2026-07-01", "2026-07-01"),
        (date(2026, 7, 1), "2026-07-01"),
        ("2026/7/1 6:00", "2026-07-01T06:00:00"),
        ("2026-07-01T00:00:00Z", "2026-07-01T00:00:00"),
        ("2026-07-01T06:00:00.25+02:00", "2026-07-01T04:00:00.25"),
        (
            datetime(2026, 7, 1, 1, 0, 0, 7, timezone(timedelta(hours=2))),
            "2026-06-30T23:00:00.000007",
        ),
    ],
)
def test_a_typed_mark_is_utc_and_keeps_its_fraction(tmp_path, since, mark):
    assert read_marks(since, tmp_path).of("source.p.raw.any") == mark


@pytest.mark.parametrize(
    ("since", "text", "message"),
    [
        ("01/07/2026", None, "Write it year first"),
        ("", None, "Write it year first"),
        ("2026-02-30", None, "not on the calendar"),
        ("yesterday", None, "cannot read .*yesterday .*or a timestamp"),
        ("2026-07-01.json", "{", "is not a sources.json"),
        ("marks.json", "[]", "is not a sources.json"),
        (
            "run_results.json",
            '{"metadata": {"dbt_schema_version": "dbt/run-results/v6.json"}, "results": []}',
            "is not a sources.json",
        ),
    ],
)
def test_a_bad_mark_is_refused(tmp_path, since, text, message):
    if text:
        (tmp_path / since).write_text(text)
    with pytest.raises(RequestError, match=message):
        read_marks(since, tmp_path)
