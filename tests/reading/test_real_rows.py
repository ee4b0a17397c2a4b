"""With nothing declared, every table ends equal to a full rebuild, or its wrong days are named."""

import pytest

from tests.reading.lab import EVENTS, Lab, batched, days, materialized

pytestmark = pytest.mark.slow

DAILY = batched(f"select cast(ts as date) as day, sum(v) as v from {EVENTS} group by 1")
FRAME = """select day, sum(v) over (order by day range interval 3 days preceding) as v
    from {{ ref('daily') }}"""
LAG = "select day, v - lag(v) over (order by day) as v from {{ ref('daily') }}"


def change(lab, where="cast(ts as date) = '2026-07-08'", day=8):
    lab.project.sql(f"update events set v = 100 where {where}")
    lab.run_plan("--changed", f"source:raw.events=2026-07-{day:02}")
    lab.rebuild()


def test_views_and_tables_that_move_and_mix_dates(duckdb_project):
    by_week = "select date_trunc('week', day)::date as day, sum(v) as v from {{ ref('daily') }} group by 1"
    middle = {
        "rolling": materialized("view", FRAME, event_time="day"),
        "weekly": materialized("table", by_week, event_time="day"),
        "shipped": "select day + 2 as day, v from {{ ref('daily') }}",
        "lagged": materialized("ephemeral", LAG, event_time="day"),
    }
    below = {f"below_{name}": batched(f"select * from {{{{ ref('{name}') }}}}") for name in middle}
    own = {"own_frame": batched(FRAME), "own_lag": batched(LAG)}
    lab = Lab(duckdb_project, {"daily": DAILY, **middle, **below, **own})
    lab.build()
    change(lab)

    exact = {"below_rolling": days(8, 11), "below_weekly": days(6), "below_shipped": days(10)}
    assert {name: lab.planned_days(name) for name in exact} == exact
    assert [name for name in [*exact, *own] if lab.wrong_days(name)] == []
    assert lab.stale == {"own_frame": "needs_window", "below_lagged": "time_link_assumed"}
    assert (lab.wrong_days("below_lagged"), lab.named_days("below_lagged")) == ({9}, days(9, 12))


def test_a_total_reaches_every_batch_whatever_the_project_sets(duckdb_project):
    duckdb_project.configure(models={"p": {"+meta": {"zhao": {"merge_batches": 31}}}})
    total = materialized("table", "select sum(v) as total from {{ ref('daily') }}")
    share = batched("select day, v / total as share from {{ ref('daily') }}, {{ ref('total') }}")
    lab = Lab(duckdb_project, {"daily": DAILY, "total": total, "share": share})
    lab.build()
    change(lab)
    assert (lab.planned_days("share"), lab.wrong_days("share"), lab.stale) == (
        days(1, 12),
        set(),
        {},
    )


def test_a_parent_that_is_read_whole_through_render(duckdb_project):
    customers = "{{ source('raw', 'customers').render() }}"
    facts = f"select cast(e.ts as date) as day, e.id, c.tier from {EVENTS} e"
    models = {
        "crossed": batched(f"{facts} cross join {customers} c"),
        "joined": batched(f"{facts} left join {customers} c on c.id = e.customer"),
    }
    lab = Lab(duckdb_project, models, customers="created_at")
    lab.project.sql(
        "create table customers as select date '2026-07-01' created_at, 0 id, 'free' tier"
    )
    lab.build()
    lab.project.sql("insert into customers values ('2026-07-10', 1, 'paid')")
    lab.run_plan("--changed", "source:raw.customers=2026-07-10")
    lab.rebuild()

    assert (lab.planned_days("crossed"), lab.wrong_days("crossed")) == (days(1, 12), set())
    assert (lab.planned_days("joined"), lab.stale) == ({10}, {"joined": "time_link_assumed"})
    assert {1, 4, 7} == lab.wrong_days("joined") <= lab.named_days("joined")
    assert "c.id = e.customer" in lab.plan["stale"][0]["doubt"]["sql"]


def test_sessions_that_cross_midnight(duckdb_project):
    sessions = "select cast(min(ts) as date) as day, sum(v) as v from %s group by id // 4"
    near = """
        select * from {{ source('raw', 'events').render() }}
        {% if model.batch %}
            {% set margin = modules.datetime.timedelta(days=1) %}
            where ts >= '{{ model.batch.event_time_start - margin }}'
                and ts < '{{ (model.batch.event_time_end + margin).strftime("%Y-%m-%d") }}'
        {% endif %}"""
    trimmed = f"select * from ({sessions % f'({near})'}) where {{{{ dbt_cascade.in_batch() }}}}"
    models = {
        "sessions": sessions % EVENTS,
        "unbounded": batched("select * from {{ ref('sessions') }}"),
        "bounded": batched(trimmed),
    }
    lab = Lab(duckdb_project, models)
    lab.build()
    change(lab, "ts = '2026-07-08 00:00'")

    assert (lab.planned_days("bounded"), lab.wrong_days("bounded")) == (days(7, 9), set())
    assert lab.stale == {"unbounded": "time_link_assumed"}
    assert {7} == lab.wrong_days("unbounded") <= lab.named_days("unbounded")


def test_local_days_from_utc(duckdb_project):
    local = "cast(timezone('America/Los_Angeles', timezone('UTC', ts)) as date)"
    models = {
        "stg_events": f"select {local} as day, v from {EVENTS}",
        "local_days": batched(
            "select day, sum(v) as v from {{ ref('stg_events') }} where day >= '2026-07-01' group by 1"
        ),
        "cut_at_utc_midnight": batched(f"select {local} as day, sum(v) v from {EVENTS} group by 1"),
    }
    lab = Lab(duckdb_project, models)
    lab.build()
    change(lab)

    assert days(7, 8) <= lab.planned_days("local_days") <= days(7, 9)
    assert (lab.wrong_days("local_days"), lab.stale) == (
        set(),
        {"cut_at_utc_midnight": "needs_window"},
    )


def test_a_night_over_staging_views_a_dimension_and_a_snapshot(duckdb_project):
    orders = """
        select cast(e.ordered_at as date) as day, e.id, e.v, c.name, h.tier
        from {{ ref('stg_events') }} e
        join {{ ref('dim_customers') }} c on c.id = e.customer
        left join {{ ref('tiers') }} h on h.id = e.customer
            and e.ordered_at >= h.dbt_valid_from and e.ordered_at < coalesce(h.dbt_valid_to, '9999-01-01')"""
    models = {
        "stg_events": f"select ts as ordered_at, id, customer, v from {EVENTS}",
        "stg_customers": "select * from {{ source('raw', 'customers') }}",
        "dim_customers": materialized("table", "select id, name from {{ ref('stg_customers') }}"),
        "orders": batched(orders),
        "revenue": batched("select day, tier, sum(v) as v from {{ ref('orders') }} group by all"),
        "report": materialized(
            "table", "select day, sum(v) as v from {{ ref('revenue') }} group by 1"
        ),
    }
    config = {"unique_key": "id", "strategy": "timestamp", "updated_at": "updated_at"}
    snapshot = {"name": "tiers", "relation": "ref('stg_customers')", "config": config}
    duckdb_project.write({"snapshots/tiers.yml": {"snapshots": [snapshot]}})
    lab = Lab(duckdb_project, models, customers=None)
    lab.project.sql("""
        create table customers as
        select id, 'name' || id as name, 'free' as tier, timestamp '2026-01-01' as updated_at from range(3) t(id)""")
    lab.build(end="2026-07-12")
    lab.project.sql("""
        update customers set tier = 'paid', updated_at = '2026-07-12 05:00' where id = 0;
        insert into customers values (3, 'new', 'free', '2026-07-12 09:00')""")
    lab.run_plan("--select", "fqn:*", "--strict", as_of="2026-07-13T02:00")
    lab.project.sql("create schema other; create table other.tiers as from app.tiers")
    lab.rebuild()

    assert (lab.stale, lab.planned_days("orders"), lab.planned_days("revenue")) == ({}, {12}, {12})
    assert [name for name in ("orders", "revenue", "report") if lab.wrong_days(name)] == []
    assert lab.project.sql("select count(*) from orders where tier = 'paid'") == [(3,)]
