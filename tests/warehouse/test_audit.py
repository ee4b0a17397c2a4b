"""`audit` on tables that dbt built: what it passes, what it catches, and what `--plan` cures."""

import pytest

from dbt_cascade.api.model_comparison import compare_models
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.text import describe_ranges, parse_range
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


def bound(end, days=0):
    instant = f"model.batch.event_time_{end} - modules.datetime.timedelta(days={days})"
    return f"'{{{{ ({instant}).strftime('%Y-%m-%d') if execute }}}}'"


def by_hand(days):
    read = f"{{{{ ref('daily').render() }}}} where day >= {bound('start', days)} and day < {bound('end')}"
    return f"select * from ({WEEKLY.format(read)}) as w where day >= {bound('start')}"


def incurable(result):
    return [int(b["start"][8:10]) for b in result["wrong_batches"] if not b["is_curable"]]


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

    results = audited(project, "--plan", "--exclude", "narrow", *AS_OF, status=1)

    assert wrong(results["daily"]) == {8: (1, 1)}
    assert wrong(results["weekly"]) == {2: (0, 1), 4: (1, 1)}
    assert incurable(results["weekly"]) == []
    assert planned(project) == {
        "daily": [(8, 9)],
        "total": [(8, 9)],
        "weekly": [(2, 3), (4, 5), (8, 9)],
    }

    project.cascade("apply")

    assert differing_rows(project, "daily", "select * from events") == []
    left = audited(project, *AS_OF, status=1)
    assert {name: wrong(result) for name, result in left.items()} == {
        "daily": {},
        "narrow": dict.fromkeys([5, 6, 7, 8], (1, 1)),
        "total": {},
        "weekly": {},
    }
    assert incurable(left["narrow"]) == [5, 6, 7, 8]


@pytest.mark.slow
@pytest.mark.versions
def test_it_judges_hand_written_batches_and_plans_only_what_a_rebuild_cures(project):
    write_daily(project, 8)
    ref = "{{ ref('daily') }}"
    models = {
        "by_hand": by_hand(6),
        "short_by_hand": by_hand(3),
        "labelled": f"select cast({bound('start')} as date) as day, sum(x) as x from {ref}",
        "priced": f"""
            with d as (select * from {ref})
            select d.day, p.x from d, {{{{ ref('daily').render() }}}} as p
            where p.day >= {bound("start")} and p.day < {bound("end")}
        """,
        "plain_frame": WEEKLY.format(ref),
        "plain_lag": f"select day, x, lag(x) over (order by day) as before from {ref}",
    }
    project.write({f"models/{name}.sql": model(project, sql) for name, sql in models.items()})
    build(project, 8)
    for name in ("by_hand", "labelled", "plain_lag"):
        project.sql(f"update {name} set x = 99 where day = '2026-01-03'")

    results = audited(project, "--plan", *AS_OF, status=1)

    assert {name: (list(wrong(results[name])), incurable(results[name])) for name in models} == {
        "by_hand": ([3], []),
        "short_by_hand": ([5, 6, 7, 8], [5, 6, 7, 8]),
        "labelled": ([3], []),
        "priced": ([], []),
        "plain_frame": ([2, 3, 4, 5, 6, 7, 8], [2, 3, 4, 5, 6, 7, 8]),
        "plain_lag": ([2, 3, 4, 5, 6, 7, 8], [2, 4, 5, 6, 7, 8]),
    }
    assert planned(project) == {name: [(3, 4)] for name in ("by_hand", "labelled", "plain_lag")}

    run_job(project)

    again = project.cascade("audit", *AS_OF, status=1)
    lines = {line.split()[0]: line for line in again.stdout.splitlines()}
    assert [lines[name].split()[1] for name in ("by_hand", "labelled")] == ["ok", "ok"]
    assert "a rebuild cannot cure this: batch by batch, its SQL gives" in lines["plain_lag"]
    assert "a rebuild cannot cure this: its SQL needs more" in lines["plain_frame"]
    assert "--plan" not in again.stderr


@pytest.mark.slow
def test_models_can_be_compared_over_separate_ranges(project):
    write_daily(project, 8)
    build(project, 8)
    project.sql("update events set x = 2 where day <> '2026-01-06'")
    workspace = Workspace.open(project.dir)
    asked = Ranges(parse_range(text, "") for text in ("2026-01-02T09:00", "2026-01-06..2026-01-07"))

    (result,) = compare_models(workspace, {workspace.graph.find("daily", ""): asked})

    assert (result.batch_count, describe_ranges(result.curable)) == (3, "2026-01-02, 2026-01-07")


@pytest.mark.slow
def test_the_advice_for_a_missing_column_cures_it(duckdb_project):
    project = duckdb_project
    write_daily(project, 8)
    build(project, 8)
    wider = "select *, x + 1 as y from {{ source('raw', 'events') }}"
    project.write({"models/daily.sql": model(project, wider)})

    assert "`dbt-cascade apply --replace daily`" in (
        project.cascade("audit", "--plan", *AS_OF, status=1).stderr
    )
    project.cascade("apply", "--replace", "daily", *AS_OF)

    assert differing_rows(project, "daily", "select *, x + 1 as y from events") == []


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
