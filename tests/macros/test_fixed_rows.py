"""After `check --fix`, a model that is built batch by batch equals its first SQL run whole."""

import pytest

from tests.harness import microbatch
from tests.macros.support import WAREHOUSES, dates, new_project

pytestmark = pytest.mark.slow

# Two rows on most days, 7 hours into the day and 3 hours before its end.
EVENTS = """
    create table events as
    select cast(ts as date) as day, ts, n * n % 101 + k as x, k
    from (
        select n, k, timestamp '2025-01-01' + (n * 24 + 7 + k * 14) * interval '1 hour' as ts
        from generate_series(0, 430) as days (n), generate_series(0, 1) as keys (k) where n % 9 <> 1
    ) as numbered
"""
DAILY = "with d as (select day, sum(x) as x from {daily} group by 1)"
FIRST, END = "2026-01-28", "2026-02-04"


def over(frame):
    return f"{DAILY} select day, sum(x) over ({frame}) as x from d"


MODELS = {
    "trailing_week": over("order by day range interval '6 days' preceding"),
    "centred": over("order by day range between interval '2 days' preceding and interval '3 days' following"),
    "trailing_month": over("order by day range interval '1 month' preceding"),
    "month_to_date": over("partition by date_trunc('month', day) order by day"),
    "running_total": over("order by day") + " -- to date",
    "share_of_week": over("partition by date_trunc('week', day)"),
    "weeks": "select cast(date_trunc('week', day) as date) as day, sum(x) as x from {daily} group by 1",
    "shifted": f"{DAILY} select day + 2 as day, x from d",
    "year_over_year": f"""{DAILY} select d.day, d.x - w.x + coalesce(y.x, 0) as x from d
        left join d as w on w.day = d.day - 7 left join d as y on y.day = d.day - interval '1 year'""",
    "next_days": f"""{DAILY} select day,
        (select sum(n.x) from d as n where n.day > d.day and n.day <= d.day + 2) as x from d""",
    "local_days": """select cast(timezone('Asia/Tokyo', timezone('UTC', ts)) as date) as day, sum(x) as x
        from {hourly} group by 1""",
    "two_parents": f"""{DAILY}, h as (select cast(ts as date) as day, max(x) as x from {{hourly}} group by 1)
        select d.day, d.x * h.x as x from d join h on h.day = d.day - 1""",
    "through_an_ephemeral": over("order by day range interval '3 days' preceding").replace("daily", "inlined"),
}  # fmt: skip
PARENTS = {"daily": ("view", "day"), "hourly": ("view", "ts"), "inlined": ("ephemeral", "day")}


@pytest.fixture(scope="module", params=WAREHOUSES)
def built(request, tmp_path_factory):
    """The project, with each model's rows before the fix."""
    with new_project(tmp_path_factory, request.param) as project:
        project.sql(EVENTS)
        for name, (kind, column) in PARENTS.items():
            config = f"{{{{ config(materialized='{kind}', event_time='{column}') }}}}"
            project.write({f"models/{name}.sql": f"{config} select * from app.events"})
        refs = {name: f"{{{{ ref('{name}') }}}}" for name in PARENTS}
        for name, sql in MODELS.items():
            text = microbatch(sql.format(**refs), **project.keyed_by("day"))
            project.write({f"models/{name}.sql": text})

        project.dbt("run", *dates(FIRST, END))
        before = {name: project.sql(f"select * from {name} order by 1") for name in MODELS}
        project.cascade("check", "--fix")
        project.dbt("run", "--full-refresh", *dates(FIRST, END))
        yield project, before


@pytest.mark.parametrize("name", MODELS)
def test_a_fixed_model_equals_its_sql_run_whole(built, name):
    project, before = built
    whole = MODELS[name].format(**dict.fromkeys(PARENTS, "events"))
    expected = project.sql(
        f"select * from ({whole}\n) as whole where day >= '{FIRST}' and day < '{END}' order by 1"
    )
    assert expected
    assert before[name] != expected
    assert project.sql(f"select * from {name} order by 1") == expected


def test_a_second_fix_changes_nothing(built):
    project, _ = built
    texts = {path: path.read_bytes() for path in project.dir.glob("models/*")}
    assert project.cascade("check", "--fix").output == "no findings\n"
    assert {path: path.read_bytes() for path in texts} == texts
