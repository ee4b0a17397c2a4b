"""The generic test counts the UTC batches that have no rows, in a session that is not UTC."""

import pytest

from tests.macros.support import WAREHOUSES, Run, new_project

pytestmark = pytest.mark.versions

# Of the days from January 1 to 9, the 1st, 4th, 5th and 8th are missing. In Los Angeles the first
# row would fall on the 1st, and the last on the 8th.
ROWS = """
    create table source_rows as
    select stamp, stamp as "Stamp At", cast(stamp as date) as day,
        stamp at time zone 'UTC' as instant
    from (values
        (timestamp '2026-01-02 00:00:00'), ('2026-01-02 03:00:00'), ('2026-01-03 23:59:59.9'),
        ('2026-01-06 12:00:00'), ('2026-01-07 12:00:00'), ('2026-01-09 00:30:00'), (null)
    ) as t (stamp)
"""
# name: (the model's config, the test's arguments, how many batches are missing)
COUNTS = {
    "dates": ({"event_time": "day"}, {}, 4),
    "timestamps": ({}, {}, 4),
    "instants": ({"event_time": "instant"}, {"start": "2026-01-02", "end": "2026-01-03"}, 0),
    "expression": ({"event_time": "cast(stamp as date)"}, {}, 4),
    "quoted": ({"event_time": "Stamp At"}, {}, 4),
    "whole_last_day": ({}, {"start": "2026-01-06", "end": "2026-01-08"}, 1),
    "unfinished_last_day": ({}, {"start": "2026-01-06", "end": "2026-01-08T23:00:00Z"}, 0),
    "offset": ({}, {"start": "2026-01-06", "end": "2026-01-08T16:00:00-08:00"}, 1),
    "stale_tail": ({}, {"start": "2026-01-09", "end": "2026-01-31"}, 22),
    "nothing_since": ({"begin": "2026-02-01"}, {}, 1),
    "hours": ({"event_time": "instant", "batch_size": "hour"}, {"end": "2026-01-02 04:00"}, 26),
    "months": ({"batch_size": "month", "begin": "2025-10-15"}, {"end": "2026-03-15"}, 4),
    "until_now": (
        {"batch_size": "year"},
        {"start": "2025-06-01", "end": "{{ run_started_at.replace(year=2028, day=1) }}"},
        2,
    ),
    "years": ({"batch_size": "year", "begin": "2026-01-01"}, {}, 0),
}
# name: (the model's config, the test's arguments, part of the error)
ERRORS = {
    "no_batches": ({"batch_size": None}, {}, "sets event_time, batch_size and begin"),
    "sparse": ({"meta": {"zhao": {"sparse": True}}}, {}, "Remove that setting or this test"),
    "no_such_day": ({}, {"start": "2026-02-30"}, "start must be a date or a timestamp"),
    "not_a_date": ({}, {"end": "2026-01-05' --"}, "end must be a date or a timestamp"),
    "reversed": ({}, {"start": "2026-01-05", "end": "2026-01-04"}, "after the start, 2026-01-05"),
}


def described(name, config, arguments):
    test = {
        "name": f"test_{name}",
        "arguments": arguments,
        "config": {"store_failures": name == "dates"},
    }
    return {
        "name": f"m_{name}",
        "config": {"event_time": "stamp", "batch_size": "day", "begin": "2026-01-01", **config},
        "columns": [{"name": "Stamp At", "quote": True}],
        "data_tests": [{"dbt_cascade.no_missing_batches": test}],
    }


@pytest.fixture(scope="module", params=WAREHOUSES)
def run(request, tmp_path_factory):
    cases = COUNTS | ERRORS
    with new_project(tmp_path_factory, request.param) as project:
        project.connect(time_zone="America/Los_Angeles")
        project.configure(flags={"require_generic_test_arguments_property": True})
        project.sql(ROWS)
        project.write({f"models/m_{name}.sql": "select * from app.source_rows" for name in cases})
        models = [
            described(name, config, arguments) for name, (config, arguments, _) in cases.items()
        ]
        project.write({"models/properties.yml": {"models": models}})
        yield Run(project, "build")


@pytest.mark.parametrize("name", COUNTS)
def test_the_failures_are_the_missing_batches(run, name):
    result, missing = run.results[f"test_{name}"], COUNTS[name][2]
    assert (result["status"], result["failures"]) == ("fail" if missing else "pass", missing)


def test_the_stored_failures_are_one_row_for_each_gap(run):
    gaps = run.project.sql("select * from app_dbt_test__audit.test_dates order by gap_start")
    assert [(start.day, end.day, count) for start, end, count in gaps] == [
        (1, 2, 1),
        (4, 6, 2),
        (8, 9, 1),
    ]


@pytest.mark.parametrize("name", ERRORS)
def test_a_mistake_is_an_error_that_names_the_model(run, name):
    assert run.status(f"test_{name}") == "error"
    assert ERRORS[name][2] in run.said_of(f"m_{name}")


@pytest.mark.parametrize("flag", ["--empty", "--sample=3 days"])
def test_a_build_that_leaves_rows_out_on_purpose_passes(run, flag):
    partial = Run(run.project, "build", "--select", "m_timestamps", flag)
    assert partial.status("test_timestamps") == "pass"
