"""`apply` settles doubt by comparing rows, and rebuilds only the batches that differ."""

import re

import pytest

from dbt_cascade import apply, plan
from dbt_cascade.errors import RequestError
from tests.harness import microbatch
from tests.reading.lab import EVENTS, Lab, batched, days, materialized, sources

pytestmark = pytest.mark.slow

AS_OF = "2026-07-12"
CUSTOMERS = "source:raw.customers"
SALES = f"""
    select ts::date as day, sum(v * rate) as v {{}}
    from {EVENTS} join {{{{ source('raw', 'customers') }}}} using (customer) group by 1"""


def shop(project, more_columns="", **models):
    """Customer 1 buys on the 1st, 4th, 7th and 10th."""
    sales = batched(SALES.replace("{}", more_columns))
    lab = Lab(project, {"sales": sales, **models}, customers=None)
    project.sql("create table customers as select n as customer, 1 as rate from range(3) t(n)")
    lab.build()
    project.sql("update customers set rate = 2 where customer = 1")
    return lab


def built_days(applied):
    return {
        task.name: {window.start.day for window in task.grain.split(task.ranges)}
        for task in applied.built
        if task.batch_count
    }


def one_day_of_customers(project, **options):
    """The dates make the best guess one day, so that the rest is only in doubt."""
    changed = f"{CUSTOMERS}=2026-07-04"
    return apply(changed=changed, as_of=AS_OF, project_dir=project.dir, **options)


def test_a_changed_customer_costs_the_batches_that_really_changed_and_what_they_reach(
    duckdb_project,
):
    step = "select day, v - lag(v) over (order by day) as v from {{ ref('sales') }}"
    lab = shop(
        duckdb_project,
        steps=materialized("view", step),
        stored_steps=batched("select * from {{ ref('steps') }}"),
        total=materialized(
            "table", "select min(day) as day, sum(v * v) as v from {{ ref('stored_steps') }}"
        ),
    )
    planned = plan(changed=f"{CUSTOMERS}=2026-07-04", as_of=AS_OF, project_dir=duckdb_project.dir)
    assert [model["name"] for model in planned.to_dict()["verify"]] == ["sales", "stored_steps"]

    applied = planned.apply()

    lab.rebuild()
    assert [lab.wrong_days(t) for t in ("sales", "stored_steps", "total")] == [set()] * 3
    assert (applied.is_finished, applied.stale) == (True, ())
    assert built_days(applied) == {
        "sales": {1, 4, 7, 10},
        "stored_steps": {1, 2, 4, 5, 7, 8, 10, 11},
    }


def test_one_changed_coefficient_rebuilds_its_quarter_and_no_other(project):
    as_of_join = f"""
        with orders as (select * from {EVENTS}),
        weights as (select * from {{{{ source('raw', 'weights').render() }}}})
        select day, v * (
            select weight from weights where weights.since <= orders.day order by since desc limit 1
        ) as v
        from orders"""
    model = microbatch(as_of_join, {"merge_batches": 400}, **project.keyed_by("day"))
    project.write(
        {"models/weighted.sql": model, "models/raw.yml": sources(events="day", weights="since")}
    )
    project.sql("""
        create table events as select date '2026-01-01' + n::int as day, 10 as v from generate_series(0, 364) t(n);
        create table weights as select make_date(2026, q::int * 3 + 1, 1) as since, 1 as weight
            from generate_series(0, 3) t(q);
        create table weighted as select * from events;
        update weights set weight = 2 where since = '2026-04-01'""")

    applied = apply(
        changed="source:raw.weights=2026-04-01", as_of="2026-12-31", project_dir=project.dir
    )

    assert [str(task) for task in applied.built] == ["weighted 2026-04-01..2026-06-30"]
    assert (applied.is_finished, applied.stale) == (True, ())
    right = "select day, case when extract(quarter from day) = 2 then 20 else 10 end from events"
    assert sorted(project.sql("select * from weighted")) == sorted(project.sql(right))


def test_a_change_with_no_dates_is_compared_first_as_the_plan_can_only_guess_all_history(
    duckdb_project,
):
    lab = shop(duckdb_project, copied=batched("select * from {{ ref('sales') }}"))
    planned = plan(changed=CUSTOMERS, as_of=AS_OF, project_dir=duckdb_project.dir)
    assert (planned["sales"].batch_count, planned.stale) == (12, ())

    applied = planned.apply()

    lab.rebuild()
    assert (lab.wrong_days("sales"), lab.wrong_days("copied")) == (set(), set())
    assert built_days(applied) == {"sales": {1, 4, 7, 10}, "copied": {1, 4, 7, 10}}
    assert (applied.is_finished, applied.stale) == (True, ())


def test_a_guess_that_cannot_be_compared_is_built(duckdb_project):
    shop(duckdb_project, ", '{{ invocation_id }}' as run")
    applied = apply(changed=CUSTOMERS, as_of=AS_OF, project_dir=duckdb_project.dir)
    assert (built_days(applied), applied.stale) == ({"sales": days(1, 12)}, ())


def test_what_is_not_compared_stays_named(duckdb_project):
    lab = shop(duckdb_project)
    lab.rebuild()
    assert [entry.name for entry in one_day_of_customers(duckdb_project, verify="none").stale] == [
        "sales"
    ]
    assert lab.wrong_days("sales") == {1, 7, 10}

    (entry,) = apply(project_dir=duckdb_project.dir, verify=3).stale
    assert lab.wrong_days("sales") == {1, 7}
    assert {w.start.day for w in entry.node.batch_size.split(entry.ranges)} == days(1, 9) - {4}

    assert apply(project_dir=duckdb_project.dir, verify="all").stale == ()
    assert lab.wrong_days("sales") == set()


def test_a_comparison_that_was_cut_short_goes_on_or_is_taken_over(duckdb_project, monkeypatch):
    lab = shop(duckdb_project, other=materialized("table", "select 1 as one"))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("dbt_cascade.api.settling.compare_unless_unable", interrupt)
        one_day_of_customers(duckdb_project)
    printed = duckdb_project.cascade("apply", "--changed", "other", "--as-of", AS_OF).stderr
    assert "takes over what the last job left unfinished: comparing 1 model" in printed
    lab.rebuild()
    assert lab.wrong_days("sales") == set()


def test_a_load_time_is_left_out_of_the_comparison(duckdb_project):
    shop(duckdb_project, ", current_timestamp as loaded_at")
    applied = one_day_of_customers(duckdb_project)
    assert (built_days(applied), applied.stale) == ({"sales": {1, 4, 7, 10}}, ())


def test_sql_that_never_gives_the_same_rows_does_not_rebuild_all_history(duckdb_project, capfd):
    shop(duckdb_project, ", '{{ invocation_id }}' as run")
    applied = one_day_of_customers(duckdb_project)
    assert (built_days(applied), [e.name for e in applied.stale]) == ({"sales": {4}}, ["sales"])
    assert "may give other values each time" in capfd.readouterr().err


def test_history_that_is_gone_upstream_is_never_deleted(duckdb_project, capfd):
    shop(duckdb_project)
    duckdb_project.sql("delete from events where ts < '2026-07-03'")
    applied = one_day_of_customers(duckdb_project)
    assert duckdb_project.sql("select count(*) from sales") == [(12,)]
    assert [entry.name for entry in applied.stale] == ["sales"]
    assert "their sources may be gone" in capfd.readouterr().err


def test_without_the_macro_package_the_doubt_stays_named(duckdb_project):
    shop(duckdb_project)
    (duckdb_project.dir / "packages.yml").unlink()
    (duckdb_project.dir / "dbt_packages/dbt_cascade").unlink()
    printed = duckdb_project.cascade(
        "apply", "--changed", f"{CUSTOMERS}=2026-07-04", "--as-of", AS_OF
    ).stderr
    assert re.search("sales stays in doubt.*packages.yml", printed)
    assert printed.endswith("left stale  perhaps 1 model\n")


def test_a_daily_plan_compares_a_week(duckdb_project):
    sessions = f"select min(ts)::date as day, id // 6 as session from {EVENTS} group by 2"
    Lab(
        duckdb_project,
        {
            "sessions": materialized("view", sessions),
            "kept": batched("select * from {{ ref('sessions') }}"),
        },
    )
    (model,) = plan("fqn:*", as_of="2026-07-13T02:00", project_dir=duckdb_project.dir).to_verify
    assert [(w.start.day, w.end.day) for w in model.windows] == [(6, 12)]
    with pytest.raises(RequestError, match="all, none or a number of days"):
        plan("fqn:*", verify="week", project_dir=duckdb_project.dir)
