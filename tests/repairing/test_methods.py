"""Each way to repair, on real rows, with what can go wrong in it."""

from datetime import datetime, timezone

import pytest

from tests.harness import microbatch
from tests.repairing.chain import (
    AFTER_THE_LAST,
    AS_OF,
    BETWEEN,
    BY_DAYS,
    CHANGE,
    events,
    incremental,
)

pytestmark = pytest.mark.slow

ROWS = "select day, id, amount from {{ source('raw', 'events') }} where true"
MERGE = {"incremental_strategy": "merge", "unique_key": "id"}
BY_DAY = {"incremental_strategy": "delete+insert", "unique_key": "day"}


class Pair:
    """The incremental model `copied` holds the events, and the microbatch `totals` sums it up."""

    def __init__(self, project, new_rows, repair, sql=ROWS, **config):
        self.project = project
        events(project)
        self.write(incremental(sql, new_rows, repair, event_time="day", **config))
        totals = "select day, sum(amount) as total from {{ ref('copied') }} group by 1"
        text = microbatch(totals, begin="2026-03-01", **project.keyed_by("day"))
        project.write({"models/totals.sql": text})
        project.sql("create table copied as select * from events")
        project.sql(
            "create table totals as select day, sum(amount) as total from events group by 1"
        )
        project.sql("update events set amount = amount + 100 where day = '2026-03-05'")

    def write(self, text):
        self.project.write({"models/copied.sql": text})

    def apply(self, *args, change=CHANGE, **how):
        return self.project.cascade("apply", *change, *AS_OF, *args, **how)

    def rows(self, sql):
        return sorted(self.project.sql(sql))

    @property
    def is_right(self):
        is_copied = self.rows("select day, id, amount from copied") == self.rows(
            "select * from events"
        )
        totals = self.rows("select day, sum(amount) from events group by 1")
        return is_copied and self.rows("select * from totals") == totals


@pytest.mark.parametrize("config", [MERGE, BY_DAY], ids=["merge", "delete+insert"])
def test_vars_repair_each_range_in_a_stage_of_its_own(project, config):
    pair = Pair(project, BETWEEN, BY_DAYS, **config)
    project.sql("update events set amount = 0 where day in ('2026-03-11', '2026-03-12')")
    applied = pair.apply("--changed", "source:raw.events=2026-03-11..2026-03-12")
    assert pair.is_right
    assert "with end_date=2026-03-12, start_date=2026-03-11" in applied.stderr


def test_an_appending_model_is_refused_its_vars_and_repaired_by_replace(project):
    pair = Pair(project, BETWEEN, BY_DAYS, incremental_strategy="append")
    before = pair.rows("select * from copied")
    refused = pair.apply(status=2)
    assert "copied (models/copied.sql): it only appends" in refused.stderr
    assert pair.rows("select * from copied") == before

    pair.apply("--repair", "copied=replace")
    assert pair.is_right


def test_an_appending_model_with_no_repair_is_named_and_not_run_twice(duckdb_project):
    pair = Pair(duckdb_project, BETWEEN, None)
    before = pair.rows("select * from copied")
    assert "add `repair: replace` to its meta.zhao" in pair.apply().stderr
    assert pair.rows("select * from copied") == before


def test_a_hook_that_deletes_the_range_lets_an_appending_model_use_its_vars(duckdb_project):
    pair = Pair(
        duckdb_project, BETWEEN, BY_DAYS, pre_hook=f"delete from {{{{ this }}}} where {BETWEEN}"
    )
    pair.apply()
    assert pair.is_right


@pytest.mark.versions
@pytest.mark.parametrize(("with_vars", "status"), [("delete+insert", 0), ("append", 2)])
def test_config_that_follows_the_vars_is_parsed_again(duckdb_project, with_vars, status):
    pair = Pair(duckdb_project, BETWEEN, BY_DAYS, unique_key="day", incremental_strategy="STRATEGY")
    without = "append" if status == 0 else "merge"
    chosen = f"'{with_vars}' if var('start_date', none) else '{without}'"
    pair.write((duckdb_project.dir / "models/copied.sql").read_text().replace("'STRATEGY'", chosen))
    pair.apply(status=status)
    assert pair.is_right == (status == 0)
    assert pair.rows("select count(*) from copied") == [(40,)]


def test_days_back_rebuilds_up_to_today_and_hands_on_only_the_changed_day(duckdb_project):
    recent = "day >= current_date - {{ var('lookback', 3) }}"
    pair = Pair(duckdb_project, recent, {"vars": {"lookback": "days_back"}}, **MERGE)
    applied = pair.apply()
    assert pair.is_right
    days = (datetime.now(timezone.utc) - datetime(2026, 3, 5, tzinfo=timezone.utc)).days
    assert f"with lookback={days}" in applied.stderr
    assert "built       2 models, 1 batch" in applied.stderr


def test_vars_that_rebuild_too_little_are_caught_and_hold_back_the_models_below(project):
    exclusive = "day >= '{{ var('start_date') }}' and day < '{{ var('end_date') }}'"
    pair = Pair(project, exclusive, BY_DAYS, **MERGE)

    caught = pair.apply(status=1)

    assert (
        "still differs from its full SQL on 2026-03-05 (2 rows missing, 2 extra)" in caught.stderr
    )
    assert "app.totals" not in caught.stdout
    assert "left stale  2 models" in caught.stderr
    repair = {"vars": {"start_date": "start", "end_date": "end:%Y-%m-%d"}}
    pair.write(incremental(ROWS, exclusive, repair, event_time="day", **MERGE))
    project.cascade("apply")
    assert pair.is_right


def test_a_row_that_merge_cannot_delete_is_caught_and_the_advice_cures_it(duckdb_project):
    pair = Pair(duckdb_project, BETWEEN, BY_DAYS, **MERGE)
    duckdb_project.sql("delete from events where id = 8")
    assert "--repair copied=replace" in pair.apply(status=1).stderr
    duckdb_project.cascade("apply", "--repair", "copied=replace")
    assert pair.is_right


def test_columns_that_record_the_run_are_no_sign_of_a_bad_repair(duckdb_project):
    stamps = "amount, current_timestamp as loaded_at, '{{ invocation_id }}' as run_id"
    pair = Pair(duckdb_project, BETWEEN, BY_DAYS, ROWS.replace("amount", stamps), **MERGE)
    duckdb_project.sql(
        "alter table copied add loaded_at timestamptz; alter table copied add run_id text"
    )
    assert "left stale  nothing" in pair.apply().stderr
    assert pair.is_right


def test_vars_that_bound_even_the_full_sql_are_opened_for_replace(duckdb_project):
    pair = Pair(duckdb_project, "true", None, ROWS.replace("true", BETWEEN), **MERGE)
    pair.apply("--repair", "replace")
    assert pair.is_right


def test_a_monthly_total_gets_the_whole_month_as_its_vars(duckdb_project):
    project = duckdb_project
    events(project)
    days = incremental(ROWS, BETWEEN, BY_DAYS, incremental_strategy="merge", unique_key="month")
    config, _, rows = days.partition("\n")
    total = (
        "select date_trunc('month', day)::date as month, sum(amount) as total from ({}) group by 1"
    )
    project.write({"models/monthly.sql": config + total.format(rows)})
    project.dbt("run")
    project.sql("update events set amount = 0 where day = '2026-03-05'")
    project.cascade("apply", *CHANGE, *AS_OF)
    assert project.sql("select * from monthly") == project.sql(total.format("from events"))


def test_models_with_the_same_vars_share_a_stage_and_no_other_model_sees_those(duckdb_project):
    pair = Pair(duckdb_project, BETWEEN, BY_DAYS, **MERGE)
    again = "select * from {{ ref('copied') }} where true"
    seen = "select '{{ var('start_date', 'unset') }}' as seen, count(*) from {{ ref('again') }}"
    duckdb_project.write(
        {"models/again.sql": incremental(again, BETWEEN, BY_DAYS, **MERGE), "models/seen.sql": seen}
    )
    duckdb_project.sql("create table again as from copied")
    applied = pair.apply("--vars", "{other: 1}")
    assert "stage 1: 2 models" in applied.stderr
    assert "stage 3" not in applied.stderr
    assert pair.rows("from again") == pair.rows("from events")
    assert pair.rows("from seen") == [("unset", 40)]


@pytest.mark.postgres
def test_replace_keeps_grants_constraints_and_partitions_and_is_atomic(postgres_project):
    project = postgres_project
    pair = Pair(project, AFTER_THE_LAST, "replace")
    project.sql("""
        alter table copied rename to old;
        create table copied (day date, id int, amount int check (amount < 1000)) partition by range (day);
        create table early partition of copied for values from ('2026-01-01') to ('2026-03-10');
        create table late partition of copied default;
        insert into copied select * from old;
        grant select on copied to public;
        update events set amount = 5000 where id = 8""")
    identity = "select oid, relacl::text, relkind from pg_class where relname = 'copied'"
    table, rows = project.sql(identity), pair.rows("select * from copied")

    assert "check constraint" in pair.apply(status=1).stderr
    assert pair.rows("select * from copied") == rows

    project.sql("update events set amount = 500 where id = 8")
    project.cascade("apply")
    assert pair.is_right
    assert project.sql(identity) == table


def test_replace_runs_the_models_hooks_and_tests(duckdb_project):
    pair = Pair(duckdb_project, "false", "replace", post_hook="create table app.hooked as select 1")
    duckdb_project.write(
        {"tests/small.sql": "select * from {{ ref('copied') }} where amount > 100"}
    )
    assert "failed: small" in pair.apply(status=1).stderr
    assert pair.rows("from hooked") == [(1,)]


def test_replace_does_not_make_a_model_skip_the_days_that_it_has_yet_to_load(duckdb_project):
    pair = Pair(duckdb_project, AFTER_THE_LAST, "replace")
    duckdb_project.sql("delete from copied where day > '2026-03-02'")
    pair.apply()
    duckdb_project.dbt("run", "-s", "copied")
    assert pair.is_right


@pytest.mark.parametrize("named", ["2026-03-05", "2026-03-09"], ids=["its old day", "its new day"])
def test_replace_follows_a_key_whose_date_has_moved(project, named):
    pair = Pair(project, AFTER_THE_LAST, "replace", **MERGE)
    project.sql("update events set amount = id + 1")
    project.sql("update events set day = '2026-03-09' where id = 8")
    pair.apply(change=("--changed", f"source:raw.events={named}"))
    assert pair.is_right


def test_replace_deletes_a_day_that_is_gone_but_not_history_whose_source_has_expired(project):
    pair = Pair(project, AFTER_THE_LAST, "replace")
    project.sql("delete from events where day = '2026-03-05'")
    pair.apply()
    assert pair.rows("select * from copied") == pair.rows("select * from events")

    project.sql("delete from events where day < '2026-03-10'")
    refused = pair.apply(change=("--changed", "source:raw.events=2026-03-08..2026-03-12"), status=1)
    assert "its SQL gives no rows up to 2026-03-08" in refused.stderr
    assert pair.rows("select count(*) from copied") == [(38,)]


def test_the_step_for_replace_renders_ephemeral_parents_and_scoped_vars(duckdb_project):
    project = duckdb_project
    sql = "select day, id, amount * {{ var('rate', 0) }} as amount from {{ ref('inlined') }} as rows where true"
    pair = Pair(project, AFTER_THE_LAST, "replace", sql)
    project.configure(vars={"p": {"rate": 1}})
    project.write({"models/inlined.sql": "{{ config(materialized='ephemeral') }}" + ROWS})
    project.cascade(*CHANGE, *AS_OF)
    for step in project.read_json("target/zhao/dbt_plan.json")["steps"]:
        project.dbt(*step["args"])
    assert pair.is_right


def test_refunds_joined_by_id_are_repaired_on_the_days_that_really_differ(project):
    events(project)
    project.sql("create table refunds as select day + 9 as day, id from events where id % 4 = 0")
    joined = "select r.day, r.id, e.amount from app.refunds r join {} e on e.id = r.id where true"
    total = "select date_trunc('month', day) as month, sum(amount) as total from {} group by 1"
    sql = joined.format("{{ source('raw', 'events') }}")
    project.write(
        {
            "models/refunded.sql": incremental(
                sql, f"r.{BETWEEN}", BY_DAYS, event_time="day", **MERGE
            ),
            "models/closed.sql": "{{ config(materialized='table') }}"
            + total.format("{{ ref('refunded') }}"),
        }
    )
    project.dbt("run")
    project.sql("update events set amount = 0 where day between '2026-03-03' and '2026-03-07'")
    change = "--changed", "source:raw.events=2026-03-03..2026-03-07"
    assert "refunded: may be stale" in project.cascade(*change, *AS_OF).stderr

    applied = project.cascade("apply")

    right = joined.format("events")
    assert sorted(project.sql("select * from refunded")) == sorted(project.sql(right))
    assert project.sql("select * from closed") == project.sql(total.format(f"({right}) r"))
    assert "left stale  nothing" in applied.stderr


def test_a_change_with_no_dates_is_compared_first_and_repairs_only_what_differs(duckdb_project):
    project = duckdb_project
    rated = """
        select day, id, amount * rate as amount
        from {{ source('raw', 'events') }} join {{ ref('rates') }} using (id) where true"""
    pair = Pair(project, BETWEEN, BY_DAYS, rated, **MERGE)
    project.write({"seeds/rates.csv": "id,rate\n" + "".join(f"{n},1\n" for n in range(40))})
    applied = pair.apply(change=("--changed", "rates"))
    assert pair.is_right
    assert "with end_date=2026-03-05, start_date=2026-03-05" in applied.stderr


def test_audit_and_fill_gaps_find_a_missing_day_and_their_plans_repair_it(project):
    pair = Pair(project, AFTER_THE_LAST, "replace")
    undated = "select count(*) as n from {{ ref('copied') }} where true"
    project.write(
        {
            "models/undated.sql": incremental(undated, "true", "full_refresh"),
            "models/whole.sql": "{{ config(materialized='table') }} select * from {{ ref('totals') }}",
        }
    )
    project.sql("delete from copied where day in ('2026-03-01', '2026-03-09')")

    audited = project.cascade("audit", *AS_OF, status=1)

    lines = {line.split()[0]: " ".join(line.split()[1:]) for line in audited.stdout.splitlines()}
    assert lines["copied"] == "differs 3 of 20 6 2 2026-03-01, 2026-03-05, 2026-03-09"
    assert "it has no event_time" in lines["undated"]
    assert "2 different, 1 not judged. Tables and snapshots, not compared: 1" in audited.stderr
    assert (
        "it reads copied, which went unchecked"
        in project.cascade("audit", "-s", "totals", *AS_OF, status=1).stdout
    )

    project.cascade("apply", "--fill-gaps", *AS_OF)
    assert pair.rows("select count(*) from copied where day = '2026-03-09'") == [(2,)]
    project.cascade("audit", "--plan", *AS_OF, status=1)
    project.cascade("apply")
    assert pair.is_right
    project.cascade("audit", *AS_OF)
