"""The models of docs/cookbook.md, as printed there, give the rows of SQL that has no batches."""

import re
from datetime import date

import pytest
import yaml

from dbt_cascade import Project
from tests.harness import REPO
from tests.macros.support import SERIAL, WAREHOUSES, dates, new_project

pytestmark = pytest.mark.versions

PAGE = (REPO / "docs/cookbook.md").read_text()
FILES = dict(re.findall(r"```(?:sql|yaml)\n(?:--|#) (\S+)\n(.*?)```", PAGE, re.DOTALL))

# January 27 to February 4, with no orders on January 30.
DATA = """
    create schema shop;
    create table shop.orders as
        select n % 11 as customer_id, n * n + 1 as amount,
            timestamp '2026-01-27' + n * interval '13 hours' as ordered_at
        from generate_series(0, 16) as t (n) where n not in (6, 7);
    create table shop.signups as
        select n as customer_id, timestamp '2026-01-27' + n * interval '19 hours' as signed_up_at
        from generate_series(0, 10) as t (n);
    create table shop.deliveries as
        select n as event_id,
            timestamp '2026-01-27' + (n * 7 + delay) * interval '1 hour' as received_at
        from generate_series(0, 24) as t (n), (values (0), (2), (36)) as delays (delay);
    -- Visits come in runs, 20 minutes apart. Those of customer 1 cross midnight.
    create table shop.visits as
        select customer_id, first + n * interval '1 day' + (minutes + step * 20) * interval '1 minute' as visited_at
        from (values (timestamp '2025-01-28'), (timestamp '2026-01-26')) as years (first),
            (values (1, 1410), (2, 430), (2, 900)) as runs (customer_id, minutes),
            generate_series(0, 8) as days (n), generate_series(0, 5) as steps (step)
        where step <= n % 6;
    create table shop.tiers as
        select n as customer_id, tier, valid_from, valid_to from generate_series(0, 9) as t (n), (values
            ('free', timestamp '2020-01-01', timestamp '2026-01-29 12:00:00'),
            ('paid', timestamp '2026-01-29 12:00:00', null)
        ) as versions (tier, valid_from, valid_to);
"""
LATE_DATA = """
    insert into shop.orders values (7, 1000, '2026-02-02 23:00:00');
    insert into shop.deliveries values (99, '2026-02-02 23:00:00'), (99, '2026-02-04 11:00:00');
    insert into shop.visits values (1, '2026-02-01 01:30:00'), (3, '2025-02-02 12:00:00');
    update shop.tiers set valid_to = '2026-02-02' where valid_to is null;
    insert into shop.tiers select n, 'gold', '2026-02-02', null from generate_series(0, 9) as t (n);
"""


def revenue_where(condition):
    return f"""
        select day, (select sum(amount) from orders as o where o.day <= d.day and {condition})
        from (select distinct day from orders) as d
    """


def visits_on(day):
    return f"(select nullif(count(*), 0) from shop.visits where cast(visited_at as date) = {day})"


STARTS = """not exists (
    select 1 from shop.visits as p where p.customer_id = s.customer_id
        and s.visited_at - p.visited_at between interval '1 second' and interval '30 minutes'
)"""
ORDERS = "with orders as (select *, cast(ordered_at as date) as day from shop.orders)"
EXPECTED = {
    "revenue_daily": revenue_where("o.day = d.day"),
    "revenue_7d": revenue_where("d.day - o.day < 7"),
    "revenue_mtd": revenue_where("extract(month from o.day) = extract(month from d.day)"),
    "balance": revenue_where("true"),
    "balance_carried": revenue_where("true"),
    "events": "select event_id, min(received_at) from shop.deliveries group by 1",
    "conversions": """
        select customer_id, signed_up_at, (
            select min(ordered_at) from orders as o where o.customer_id = s.customer_id
                and ordered_at - signed_up_at between interval '0 hours' and interval '71:59:59'
        )
        from shop.signups as s
    """,
    "sessions": f"""
        select customer_id, started_at, max(visited_at), count(*) from (
            select *, (
                select max(visited_at) from shop.visits as s
                where s.customer_id = v.customer_id and s.visited_at <= v.visited_at and {STARTS}
            ) as started_at
            from shop.visits as v
        ) as marked
        where started_at >= '2026-01-27' group by 1, 2
    """,
    "visits_local": """
        select cast(visited_at - interval '8 hours' as date), count(*) from shop.visits
        where visited_at >= '2026-01-27 08:00:00' group by 1
    """,
    "visits_yoy": f"""
        select day, {visits_on("day")}, {visits_on("day - 7")}, {visits_on("day - 365")}
        from (select distinct cast(visited_at as date) as day from shop.visits) as days
        where day >= '2026-01-27'
    """,
    "orders_tiered": """
        select customer_id, ordered_at, (
            select tier from shop.tiers as t
            where t.customer_id = o.customer_id and valid_from <= ordered_at
            order by valid_from desc limit 1
        )
        from orders as o
    """,
}


@pytest.fixture(scope="module", params=WAREHOUSES)
def builds(request, tmp_path_factory):
    """For each kind of build, each model's rows and the rows that it should have."""
    with new_project(tmp_path_factory, request.param) as project:
        project.write(FILES)
        project.configure(models=yaml.safe_load(FILES["dbt_project.yml"])["models"] | SERIAL)

        def build(*args):
            project.dbt("run", *args)
            return {
                name: (
                    project.sql(f"select * from {name} order by 1, 2"),
                    project.sql(f"{ORDERS} {sql} order by 1, 2"),
                )
                for name, sql in EXPECTED.items()
            }

        project.sql(DATA)
        first = build(*dates("2026-01-27", "2026-02-05"))
        project.sql(LATE_DATA)
        incremental = build(*dates("2026-01-30", "2026-02-05"))
        refresh = build(
            "--full-refresh", "-s", "balance_carried", *dates("2026-01-27", "2026-02-05")
        )
        yield {"first": first, "incremental": incremental, "full refresh": refresh}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    with new_project(tmp_path_factory) as project:
        project.write(FILES)
        project.configure(models=yaml.safe_load(FILES["dbt_project.yml"])["models"])
        return Project.load(project.dir)


def test_every_model_on_the_page_is_compared():
    assert PAGE.count("```sql") == len(EXPECTED)
    assert {f"models/{name}.sql" for name in EXPECTED} <= set(FILES)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_rows_are_right_after_every_build(builds, name):
    for kind, tables in builds.items():
        rows, expected = tables[name]
        assert rows == expected, kind
    assert builds["first"][name] != builds["incremental"][name], "the late rows must matter"


def test_check_finds_nothing(loaded):
    assert loaded.check() == []


def test_under_offsets_the_plan_has_just_the_days_whose_rows_changed(builds, loaded):
    before, after = (builds[kind]["visits_yoy"][1] for kind in ("first", "incremental"))
    changed = {"source:shop.visits": ["2025-02-02", "2026-02-01"]}
    model = loaded.plan("visits_yoy", changed=changed, as_of="2026-02-07")["visits_yoy"]
    planned = {batch.start.date() for batch in model.node.batch_size.split(model.ranges)}
    assert planned == {day for day, *_ in set(after) - set(before)}


def test_a_new_tier_rebuilds_no_earlier_order(loaded):
    plan = loaded.plan(changed={"source:shop.tiers": "2026-02-02"}, as_of="2026-02-07")
    assert plan["orders_tiered"].ranges.start.date() == date(2026, 2, 2)
    assert not plan.stale
