"""Which batches are merged unasked, how timings size them, and what happens when one fails."""

import json
import random
from contextlib import suppress

import pytest

from dbt_cascade import Project, plan
from tests.harness import microbatch
from tests.reading.lab import EVENTS, Lab, batched, sources
from tests.running.ledger import AS_OF, CHANGE
from tests.sql.random_sql import TABLES, Writer
from tests.sql.test_random_sql import REFUSALS, insert, random_row

DAILY = f"select cast(ts as date) as day, sum(v) as v from {EVENTS} group by 1"
FOUR_DAYS = {"changed": "source:raw.events=2026-07-02..2026-07-05", "as_of": "2026-07-12"}
START = "'{{ model.batch.event_time_start if model.batch else \"2026-01-01\" }}'"
NEVER_MERGED = {
    "latest_by_key": batched(f"""
        select cast(ts as date) as day, customer from {EVENTS}
        qualify row_number() over (partition by customer order by ts desc) = 1"""),
    "first_by_key": batched(f"select min(ts) as day, customer from {EVENTS} group by customer"),
    "bound_as_value": batched(f"select cast({START} as date) as day, sum(v) as v from {EVENTS}"),
    "with_lag": batched(f"select ts as day, lag(v) over (order by ts) as v from {EVENTS}"),
    "unreadable": batched(f"select ts as day from {EVENTS} no such syntax"),
    "first_run_differs": batched(DAILY.replace("sum(v)", "sum(v) + {{ is_incremental() | int }}")),
    "hooked": batched(DAILY, post_hook="{{ note_the_batch() }}"),
    "turned_off": batched(DAILY, {"merge_batches": 1}),
}


def test_only_what_is_proved_is_merged_unasked(duckdb_project):
    merged = {
        "daily": batched(DAILY, post_hook="select 1"),
        "asked": batched(DAILY, {"merge_batches": 3}),
        "hourly": batched(f"select ts as day, v from {EVENTS}", batch_size="hour"),
    }
    Lab(duckdb_project, {**NEVER_MERGED, **merged})
    macro = "{% macro note_the_batch() %}select '{{ model.batch }}'{% endmacro %}"
    duckdb_project.write({"macros/note.sql": macro})
    planned = plan(**FOUR_DAYS, project_dir=duckdb_project.dir)
    queries = {model.name: model.query_count for model in planned}
    assert queries == {**dict.fromkeys(NEVER_MERGED, 4), "daily": 1, "asked": 2, "hourly": 1}


def test_a_project_with_its_own_microbatch_strategy_is_not_merged(duckdb_project):
    Lab(duckdb_project, {"daily": batched(DAILY)})
    macro = "{% macro duckdb__get_incremental_microbatch_sql(arg_dict) %}{% endmacro %}"
    duckdb_project.write({"macros/strategy.sql": macro})
    assert plan(**FOUR_DAYS, project_dir=duckdb_project.dir)["daily"].query_count == 4


@pytest.mark.postgres
def test_where_dbt_merges_by_key_the_key_must_hold_the_event_time(postgres_project):
    rows = "select day, id from {{ source('raw', 'events') }}"
    postgres_project.write(
        {
            "models/raw.yml": sources(events="day"),
            "models/by_day.sql": batched(rows, unique_key=["DAY", "id"]),
            "models/change_log.sql": batched(rows, unique_key="id"),
        }
    )
    planned = plan(**FOUR_DAYS, project_dir=postgres_project.dir)
    assert {model.name: model.query_count for model in planned} == {"by_day": 1, "change_log": 4}


def test_random_models_that_are_merged_hold_the_rows_of_stock_dbt_batch_by_batch(duckdb_project):
    project, dice = duckdb_project, random.Random(14)
    project.write({"models/raw.yml": sources(one="d", two="d")})

    class Database:
        execute = staticmethod(project.sql)

    for table, kind in zip(TABLES, ("date", "timestamp"), strict=True):
        project.sql(f"create table {table} (d {kind}, e {kind}, k int, v int)")
        insert(Database, table, [random_row(dice, table) for _ in range(120)])
    reads = ", ".join(
        f"{table} as (select * from {{{{ dbt_cascade.wsource('raw', '{table}') }}}})"
        for table in TABLES
    )
    for seed in range(0, 120, 2):
        sql = f"with {reads} select * from ({Writer(seed).statement()})"
        window = dice.choice([0, 9, 40])
        text = f"{sql} where {{{{ dbt_cascade.in_batch() }}}}"
        zhao = {"lookback": window, "lookahead": window}
        model = microbatch(text, zhao, event_time="d", begin="2024-02-01")
        project.write({f"models/m{seed}.sql": model})

    loaded = Project.load(project.dir)
    refused = {finding.model for finding in loaded.check() if finding.stops_run}
    dates = {"event_time_start": "2024-02-01", "event_time_end": "2024-02-05"}
    planned = loaded.plan("fqn:*", exclude=sorted(refused), as_of="2024-02-05", **dates)
    merged = []
    for model in (model for model in planned if model.query_count == 1):
        with suppress(*REFUSALS):
            project.sql(Writer(int(model.name[1:])).statement())
            merged.append(model.name)
    assert 10 < len(merged) < len(planned)

    window = "-s", *merged, "--event-time-start", "2024-02-01", "--event-time-end"
    project.cascade("apply", *window, "2024-02-05", "--as-of", "2024-02-05", "--verify", "none")
    project.dbt("run", *window, "2024-02-06", "--target", "other")
    rows = "select * from {}.{} order by all"
    for name in merged:
        assert project.sql(rows.format("app", name)) == project.sql(rows.format("other", name))
    assert sum(bool(project.sql(rows.format("app", name))) for name in merged) > 10


@pytest.mark.versions
def test_a_merged_query_that_fails_is_split_until_only_the_bad_day_is_left(ledger):
    ledger.write_models(merge_batches=None)
    ledger.edit("daily", "{{ sabotage() }}", "100 // cast(amount as tinyint) > -1")
    ledger.add_events(*range(1, 11))
    ledger.project.sql("insert into events values ('2026-03-01', 999), ('2026-03-06', 999)")
    all_days = "--changed", "source:raw.events=2026-03-01..2026-03-10", "--as-of", AS_OF

    failed = ledger.apply(*all_days, status=1)

    assert "a merged query of daily failed" in failed.stderr
    assert "daily 2026-03-01, 2026-03-06" in failed.stderr
    right = ledger.project.sql("select day, sum(amount) from events group by 1")
    wrong = set(right) - set(ledger.project.sql("select * from daily"))
    assert {day.day for day, _ in wrong} == {1, 6}

    ledger.project.sql("delete from events where amount = 999")
    ledger.apply()
    assert ledger.wrong_tables() == set()


def test_a_query_that_fails_only_for_its_size_is_no_failure_once_its_pieces_have_run(ledger):
    days = "(model.batch.event_time_end - model.batch.event_time_start).days"
    check = f"{{{{ 'no_memory' if model.batch and {days} > 2 else 'true' }}}}"
    ledger.write_models(merge_batches=31)
    ledger.project.write(
        {"macros/sabotage.sql": f"{{% macro sabotage() %}}{check}{{% endmacro %}}"}
    )

    applied = ledger.apply("--changed", CHANGE, "--as-of", AS_OF)

    assert "runs again in pieces" in applied.stderr
    assert "failed:" not in applied.stderr
    assert ledger.wrong_tables() == set()


def test_timings_size_the_queries_of_the_same_tables_only(duckdb_project):
    project = duckdb_project
    Lab(project, {"daily": batched(DAILY)}).build(end="2026-07-03")
    results = project.read_json("target/run_results.json")

    def queries_for_a_year(**options):
        year = {"changed": "daily=2026-07-01..2027-06-30", "project_dir": project.dir}
        return plan(**year, **options)["daily"].query_count

    def with_results(seconds, **args):
        results["results"][0]["execution_time"] = seconds
        text = json.dumps({**results, "args": {**results["args"], **args}})
        project.write({"target/run_results.json": text})
        return queries_for_a_year()

    assert with_results(0.2) == 1
    assert with_results(24) == 37
    assert with_results(600) == 365
    assert with_results(600, empty=True) == 12
    assert queries_for_a_year(target="other") == 12
    project.write({"target/run_results.json": "{"})
    assert queries_for_a_year() == 12

    project.cascade("apply", "--changed", "daily=2026-07-01..2027-01-31", "--as-of", "2027-01-31")
    assert queries_for_a_year() == 1
    assert queries_for_a_year(target="other") == 12


def test_the_totals_count_the_days_that_the_queries_read(ledger):
    ledger.write_models(merge_batches=None)
    totals = plan(changed=CHANGE, as_of=AS_OF, project_dir=ledger.project.dir).totals
    # daily, rolling, smooth, balance (never merged) and outlook. The wide window is 03-04..03-10.
    assert totals.queries == 1 + 1 + 1 + 6 + 1
    assert totals.days_read == 1 + (3 + 2) + (4 + 1) + 6 + (7 + 1)
    assert totals.wide_window_days_read == 7 * (1 + 3 + 2 + 1 + 2)


def test_with_no_target_named_neither_the_plan_nor_the_run_parses_the_project_again(ledger):
    """Any parse would rewrite its cache."""
    project = ledger.project
    project.write({"models/probe.sql": "{{ print('parsed') if not execute }} select 1 as one"})
    assert "parsed" in project.dbt("parse").stdout
    cache = (project.dir / "target/partial_parse.msgpack").read_bytes()

    project.cascade("--changed", CHANGE, "--as-of", AS_OF)
    ledger.apply()

    assert ledger.wrong_tables() == set()
    assert {path.read_bytes() for path in project.dir.rglob("partial_parse.msgpack")} == {cache}
    assert "parsed" not in project.dbt("parse").stdout
