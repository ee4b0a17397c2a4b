"""`audit` on tables that dbt built: what it passes, what it catches, and what `--plan` cures."""

import pytest

from tests.warehouse.support import (
    audited,
    build,
    days,
    differing_rows,
    model,
    planned,
    run_job,
    sources,
    wrong,
)

AS_OF = ("--as-of", "2026-01-08")
WEEKLY = "select day, sum(x) over (order by day range interval '6 days' preceding) as x from {}"
CUMULATIVE = """
    select day, x {% if is_incremental() %}
        + coalesce((select x from {{ this }} as t where t.day = d.day - 1), 0)
    {% endif %} as x
    from (select * from {{ ref('daily') }}) as d
"""


def weekly(project, lookback):
    sql = WEEKLY.format("{{ dbt_cascade.wref('daily') }}")
    trimmed = f"select * from ({sql}) as w where {{{{ dbt_cascade.in_batch() }}}}"
    return model(project, trimmed, {"lookback": lookback})


def write_daily(project, last_day):
    project.configure(models={"+concurrent_batches": False})
    project.sql(f"create table events as select day, 1 as x from {days(1, last_day)}")
    project.write(
        {
            "models/sources.yml": sources({"name": "events", "config": {"event_time": "day"}}),
            "models/daily.sql": model(project, "select * from {{ source('raw', 'events') }}"),
        }
    )


def test_it_passes_what_is_right_and_catches_each_kind_of_damage(project):
    write_daily(project, 8)
    project.write(
        {
            "models/weekly.sql": weekly(project, 6),
            "models/narrow.sql": weekly(project, 3),
            "models/total.sql": model(project, CUMULATIVE),
        }
    )
    build(project, 8)

    right = project.cascade("audit", "--exclude", "narrow", *AS_OF)

    assert right.stdout.splitlines() == [
        "model   result      wrong batches  missing rows  extra rows",
        "daily   ok                 0 of 8             0           0",
        "total   not judged              -             -           -  "
        "it is cumulative: each batch builds on the stored one before",
        "weekly  ok                 0 of 8             0           0",
    ]
    assert right.stderr.splitlines() == [
        "[1/3] total: not judged",
        "[2/3] daily: ok",
        "[3/3] weekly: ok",
        "3 models: 2 ok, 0 different, 1 not judged",
    ]

    project.sql("""
        update events set x = 5 where day = '2026-01-08';
        insert into weekly select * from weekly where day = '2026-01-02';
        update weekly set x = null where day = '2026-01-04';
    """)

    results = audited(project, "--plan", *AS_OF, status=1)

    assert wrong(results["daily"]) == {8: (1, 1)}
    assert wrong(results["weekly"]) == {2: (0, 1), 4: (1, 1)}
    assert wrong(results["narrow"]) == dict.fromkeys([5, 6, 7, 8], (1, 1))
    assert planned(project) == {
        "daily": [(8, 9)],
        "narrow": [(5, 9)],
        "total": [(8, 9)],
        "weekly": [(2, 3), (4, 5), (8, 9)],
    }

    run_job(project)

    assert differing_rows(project, "daily", "select * from events") == []
    # A rebuild cures neither a window that is too narrow, nor a duplicate under Postgres's merge.
    left = {name: wrong(result) for name, result in audited(project, *AS_OF, status=1).items()}
    assert left == {
        "daily": {},
        "narrow": dict.fromkeys([5, 6, 7, 8], (1, 1)),
        "total": {},
        "weekly": {2: (0, 1)} if project.warehouse.name == "postgres" else {},
    }


@pytest.mark.versions
def test_finding_and_auditing_work_on_this_dbt(duckdb_project):
    project = duckdb_project
    write_daily(project, 3)
    config = {"event_time": "day", "loaded_at_field": "loaded_at"}
    project.write(
        {
            "models/sources.yml": sources({"name": "events", "config": config}),
            "models/inlined.sql": "{{ config(materialized='ephemeral', event_time='day') }}"
            "select day, x from {{ source('raw', 'events') }}",
            "models/daily.sql": model(project, "select * from {{ ref('inlined') }}"),
            "models/broken.sql": model(
                project,
                "select * from {{ ref('daily') }} {{ 1 / 0 if execute and var('break', 0) else '' }}",
            ),
        }
    )
    project.sql("alter table events add column loaded_at timestamp default '2026-01-04'")
    build(project, 3)
    project.sql("""
        insert into events values ('2026-01-01', 2, '2026-01-05');
        delete from daily where day = '2026-01-03';
    """)
    as_of = ("--as-of", "2026-01-03")

    results = audited(project, *as_of, "--vars", "break: 1", status=1)
    project.cascade("--changed-since", "2026-01-05", "--fill-gaps", *as_of)
    run_job(project)

    assert wrong(results["daily"]) == {1: (1, 0), 3: (1, 0)}
    assert "does not compile without a batch" in results["broken"]["reason"]
    assert planned(project)["daily"] == [(1, 2), (3, 4)]
    assert differing_rows(project, "daily", "select day, x from events") == []
