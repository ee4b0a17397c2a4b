"""Hours, days and months, views and running totals in one project, judged by their rows."""

from itertools import pairwise

import pytest

from dbt_cascade import Project
from tests.harness import microbatch

TRIM = "select * from framed where {{ dbt_cascade.in_batch() }}"


def framed(relation, window, zhao):
    sql = f"with framed as (select day, sum(total) over ({window}) as total from {{{{ {relation} }}}}) {TRIM}"
    return microbatch(sql, zhao)


def joined(parent, condition):
    return f"select a.day, sum(b.total) as total from {parent} a, {parent} b where {condition} group by 1"


# Each model's text, and what it should hold by SQL that has no batches.
MODELS = {
    "hourly": (
        microbatch(
            "select date_trunc('hour', ts) as hour, sum(amount) as total from {{ source('raw', 'events') }} group by 1",
            event_time="hour",
            batch_size="hour",
        ),
        "select date_trunc('hour', ts) as hour, sum(amount) as total from events group by 1",
    ),
    "by_day": (
        "{{ config(materialized='ephemeral', event_time='day') }}"
        "select hour::date as day, total from {{ ref('hourly') }}",
        None,
    ),
    "daily": (
        microbatch("select day, sum(total) as total from {{ ref('by_day') }} group by 1"),
        "select ts::date as day, sum(amount) as total from events group by 1",
    ),
    "monthly": (
        microbatch(
            "select date_trunc('month', day)::date as day, sum(total) as total from {{ ref('daily') }} group by 1",
            batch_size="month",
        ),
        "select date_trunc('month', day)::date as day, sum(total) as total from right_daily group by 1",
    ),
    "share": (
        microbatch(
            """
            with framed as (
                select d.day, d.total * 1000 // m.total as total from {{ ref('daily') }} d
                join {{ dbt_cascade.wref('monthly') }} m on m.day = date_trunc('month', d.day)
            )"""
            + TRIM,
            {"lookback_to": "month", "lookback_overrides": {"daily": 0}},
        ),
        "select day, total * 1000 // sum(total) over (partition by month(day)) as total from right_daily",
    ),
    "month_to_date": (
        framed(
            "dbt_cascade.wref('daily')",
            "partition by month(day) order by day",
            {"lookback_to": "month"},
        ),
        joined("right_daily", "b.day <= a.day and month(a.day) = month(b.day)"),
    ),
    "balance": (
        microbatch(
            "select day, total + (select coalesce(arg_max(total, day), 0) from {{ this }} where day < d.day) as total "
            "from {{ ref('daily') }} d"
        ),
        joined("right_daily", "b.day <= a.day"),
    ),
    "two_days": (
        "{{ config(materialized='view', event_time='day', meta={'zhao': {'lookback': 1}}) }}"
        "select day, total + lag(total, 1, 0) over (order by day) as total from {{ ref('daily') }}",
        joined("right_daily", "a.day - b.day in (0, 1)"),
    ),
    "ahead": (
        framed(
            "dbt_cascade.wref('two_days')",
            "order by day range between current row and interval 2 days following",
            {"lookahead": 2},
        ),
        joined("right_two_days", "b.day - a.day between 0 and 2"),
    ),
    "from_source": (
        microbatch(
            """
            with days as (
                select ts::date as day, sum(amount) as total
                from {{ dbt_cascade.wsource('raw', 'events') }} group by 1
            ), framed as (
                select day, sum(total) over (order by day
                    range between interval 1 day preceding and interval 1 day following) as total
                from days
            )"""
            + TRIM,
            {"lookback": 1, "lookahead": 1},
        ),
        joined("right_daily", "abs(a.day - b.day) <= 1"),
    ),
}
RIGHT = {name: sql for name, (_, sql) in MODELS.items() if sql}
REBUILD = "with " + ", ".join(f"right_{name} as ({sql})" for name, sql in RIGHT.items())


def add_events(project, first, last):
    project.sql(
        f"insert into events select ts, 1 + epoch(ts)::bigint // 3600 % 97 "
        f"from range(timestamp '{first}', timestamp '{last}', interval 5 hours) t(ts)"
    )


def wrong_tables(project, tables=RIGHT):
    def rows(relation):
        return project.sql(f"{REBUILD} select * from {relation} order by all")

    return {table for table in tables if rows(table) != rows(f"right_{table}")}


def create(project, last_day, hours_per_query=1):
    events = {"name": "events", "config": {"event_time": "ts"}}
    project.write({f"models/{name}.sql": text for name, (text, _) in MODELS.items()})
    project.write(
        {"models/raw.yml": {"sources": [{"name": "raw", "schema": "app", "tables": [events]}]}}
    )
    project.configure(
        models={"p": {"hourly": {"+meta": {"zhao": {"merge_batches": hours_per_query}}}}}
    )
    project.sql("create table events (ts timestamp, amount integer)")
    add_events(project, "2026-01-01", last_day)
    for table in RIGHT:
        project.sql(f"create table {table} as {REBUILD} select * from right_{table}")
    return Project.load(project.dir)


@pytest.mark.versions
def test_late_rows_on_two_dates(duckdb_project):
    loaded = create(duckdb_project, "2026-02-09")
    duckdb_project.sql(
        "insert into events values ('2026-01-31 23:30', 500), ('2026-02-06 07:10', 900)"
    )
    assert wrong_tables(duckdb_project) == set(RIGHT)

    changed = {"source:raw.events": ["2026-01-31T23:30", "2026-02-06T07:10"]}
    plan = loaded.plan(changed=changed, as_of="2026-02-08")
    duckdb_project.dbt(*plan.write_job())

    assert wrong_tables(duckdb_project) == set()
    assert (plan.warnings, plan.stale) == ((), ())
    assert {model.name: model.batch_count for model in plan if model.batch_count} == {
        **{"hourly": 2, "daily": 2, "monthly": 2, "share": 39, "month_to_date": 4},
        **{"balance": 9, "ahead": 8, "from_source": 6},
    }


@pytest.mark.slow
def test_ten_daily_runs(duckdb_project):
    loaded = create(duckdb_project, "2026-01-28", hours_per_query=24)
    days = [
        "2026-01-28",
        "2026-01-29",
        "2026-01-30",
        "2026-01-31",
        *(f"2026-02-0{n}" for n in range(1, 8)),
    ]
    for yesterday, today in pairwise(days):
        add_events(duckdb_project, yesterday, today)
        plan = loaded.plan("fqn:*", exclude="share", as_of=f"{today}T02:00")
        duckdb_project.dbt(*plan.write_job())
        assert wrong_tables(duckdb_project) == {entry.name for entry in plan.stale} == {"share"}
        assert plan["ahead"].batch_count == 3
