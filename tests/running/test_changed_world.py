"""The project, the warehouse or the environment is not what the plan took it for.

Each time `dbt retry` must refuse with every table untouched, and `apply` must end in right rows.
"""

import shutil
from datetime import datetime

import pytest

from dbt_cascade import apply, plan
from dbt_cascade.errors import RequestError, StrictError, UnsafeJobError
from tests.harness import microbatch
from tests.running.ledger import AS_OF, CHANGE, RIGHT, days_in, right_rows, windowed

pytestmark = pytest.mark.slow

ALL_DAYS = list(range(1, 11))
HISTORY = "--event-time-start", "2026-03-01", "--event-time-end", "2026-03-11"


def refuses(ledger, args, why, **how):
    before = ledger.snapshot()
    printed = ledger.project.dbt(*args, status=2, **how).stdout
    assert why in printed
    assert ledger.snapshot() == before
    return printed


def copy_of(project, parent, **config):
    sql = f"select * from {{{{ ref('{parent}') }}}}"
    return microbatch(sql, begin="2026-03-01", **project.keyed_by("day"), **config)


@pytest.mark.versions
@pytest.mark.parametrize(
    "env",
    [
        {"DBT_FULL_REFRESH": "true", "DBT_WRITE_JSON": "false"},
        {"DBT_SAMPLE": "3 days"},
    ],
)
def test_a_stray_variable(ledger, env):
    name = next(iter(env))
    assert "dbt-cascade apply" in refuses(ledger, ledger.plan(), f"{name} is set", env=env)
    others = {
        "DBT_ENGINE_FULL_REFRESH": "true",
        "DBT_EMPTY": "true",
        "DBT_EVENT_TIME_START": "2026-03-10",
        "DBT_EXCLUDE_RESOURCE_TYPES": "model",
    }
    applied = ledger.apply(env={**env, **others})
    assert f"{name} is set" in applied.stderr
    assert ledger.wrong_tables() == set()


@pytest.mark.versions
def test_a_stray_variable_in_a_dotenv_file_which_dbt_1_12_loads(ledger):
    ledger.plan()
    ledger.project.write({".env": "DBT_FULL_REFRESH=true\n"})
    ledger.apply()
    assert ledger.wrong_tables() == set()


@pytest.mark.versions
def test_a_view_that_has_become_a_microbatch_model(ledger_on_each_database):
    ledger, project = ledger_on_each_database, ledger_on_each_database.project
    project.sql("drop table daily")
    project.sql(f"create view daily as {right_rows('daily')}")
    refuses(ledger, ledger.plan(), "daily with only the planned batches, as it is still a view")

    # The first run creates the table, and the second must not take that for a full one.
    failed = ledger.apply(env={"FAIL": "daily@20260303"}, status=1)
    assert "daily: it is still a view, so it is built from its begin" in failed.stderr
    assert days_in(ledger.apply().stdout) == {
        "daily": [3],
        **dict.fromkeys(["rolling", "smooth", "balance", "outlook"], ALL_DAYS),
    }
    assert ledger.wrong_tables() == set()


def test_filling_gaps_takes_a_view_for_no_table(ledger):
    project = ledger.project
    project.sql(f"drop table daily; create view daily as {right_rows('daily')}")
    project.dbt(*plan(fill_gaps=True, as_of=AS_OF, project_dir=project.dir).write_job())
    assert ledger.wrong_tables() == set()


@pytest.mark.parametrize("change", [CHANGE, "rolling=2026-03-05..2026-03-07"])
def test_a_model_that_is_renamed_after_planning(ledger, change):
    project = ledger.project
    if change != CHANGE:
        project.dbt("run", "--exclude", "rolling+", *HISTORY)
    args = plan(changed=change, as_of=AS_OF, project_dir=project.dir, no_tests=True).write_job()
    (project.dir / "models/rolling.sql").rename(project.dir / "models/renamed.sql")
    (project.dir / "tests/rolling_is_sane.sql").unlink()
    ledger.edit("smooth", "'rolling'", "'renamed'")
    refuses(ledger, args, "the project no longer has rolling")

    assert days_in(ledger.apply().stdout)["renamed"] == ALL_DAYS
    project.sql("drop table rolling; alter table renamed rename to rolling")
    assert ledger.wrong_tables() == set()


def test_a_wider_window_and_a_new_model_that_plain_dbt_has_built(ledger):
    project = ledger.project
    project.sql("delete from events where rowid = (select max(rowid) from events)")
    args = ledger.plan()
    frame = "interval '4 days' preceding and current row"
    wider = microbatch(windowed("daily", frame), {"lookback": 4}, begin="2026-03-01")
    project.write({"models/rolling.sql": wider})
    project.dbt("run", "--select", "rolling+", *HISTORY)
    ledger.add_events(5)
    refuses(ledger, args, "the retry would leave rolling wrong over 2026-03-08..2026-03-09")
    project.write({"models/added.sql": copy_of(project, "daily")})
    project.dbt("run", "--select", "added", *HISTORY)

    before = ledger.snapshot()
    with pytest.raises(StrictError, match=r"\+ rolling 2026-03-08..2026-03-09"):
        apply(project_dir=project.dir, strict=True)
    assert ledger.snapshot() == before

    applied = ledger.apply()
    assert "+ added 2026-03-05" in applied.stderr
    assert "comparing: 10 batches of rolling" in applied.stderr
    assert applied.stderr.endswith("left stale  nothing\n")
    repaired = ledger.snapshot()
    project.dbt("run", *HISTORY)
    assert repaired == ledger.snapshot() != before


def test_an_edit_that_changes_old_rows_is_named_until_they_are_compared(ledger):
    project = ledger.project
    ledger.plan()
    ledger.edit("rolling", "sum(total)", "sum(total + 1)")
    applied = apply(project_dir=project.dir, verify="none")
    named = {entry.name: entry.reason for entry in applied.stale}
    assert named == dict.fromkeys(["rolling", "smooth", "report"], "edited")

    assert apply(project_dir=project.dir, verify="all").stale == ()
    repaired = ledger.snapshot()
    project.dbt("run", "--select", "rolling+", *HISTORY)
    assert repaired == ledger.snapshot()


def test_sql_that_has_outgrown_its_declared_window(ledger):
    args = ledger.plan()
    ledger.edit("rolling", "'2 days' preceding", "'5 days' preceding")
    refuses(ledger, args, "check --fix")
    assert "check --fix" in ledger.apply(status=2).stderr
    assert ledger.wrong_tables() == set(RIGHT)


def test_a_new_model_counts_for_dbt_retry_only_once_it_has_a_table(ledger):
    project = ledger.project
    args = ledger.plan()
    project.write({"models/added.sql": copy_of(project, "daily")})
    project.dbt(*args)
    project.dbt("run", "--select", "added", *HISTORY)
    refuses(ledger, args, "the change now reaches added too")


def test_a_new_view_above_a_planned_model_is_built_and_changes_no_history(ledger):
    ledger.plan()
    ledger.project.write({"models/one.sql": "select 1 as one"})
    ledger.edit("report", "from ", "from {{ ref('one') }}, ")
    assert days_in(ledger.apply().stdout)["smooth"] == [4, 5, 6, 7]
    assert ledger.wrong_tables() == set()


def test_another_batch_size(duckdb_project):
    project = duckdb_project
    project.sql(
        "create table events as select date '2026-03-01' + n::int as day from range(9) t(n)"
    )
    source = {
        "name": "raw",
        "schema": "app",
        "tables": [{"name": "events", "config": {"event_time": "day"}}],
    }
    sql = "select date_trunc('{}', day)::date as day, count(*) as n from {{{{ source('raw', 'events') }}}} group by 1"

    def write(size):
        model = microbatch(sql.format(size), begin="2026-03-01", batch_size=size)
        project.write({"models/raw.yml": {"sources": [source]}, "models/counted.sql": model})
        project.dbt("run", "--full-refresh", *HISTORY)

    write("day")
    change = {"changed": "source:raw.events=2026-03-01", "as_of": AS_OF}
    args = plan(**change, project_dir=project.dir).write_job()
    write("month")
    project.sql("insert into events values ('2026-03-01')")
    assert "counted is now built by the month" in project.dbt(*args, status=2).stdout
    assert project.sql("select n from counted") == [(9,)]
    project.cascade("apply")
    assert project.sql("select n from counted") == [(10,)]


@pytest.mark.versions
def test_full_refresh_that_is_pulled_in_after_planning(ledger):
    args = ledger.plan()
    ledger.project.configure(models={"p": {"rolling": {"+full_refresh": True}}})
    refuses(ledger, args, "rolling now sets `full_refresh: true`")
    applied = apply(project_dir=ledger.project.dir)
    assert len(ledger.project.sql("select * from rolling")) == 10
    assert ledger.wrong_tables() == {entry.name for entry in applied.stale}


def test_a_job_that_waits_while_other_runs_build_on_the_wrong_rows(ledger, monkeypatch):
    class Then(datetime):
        @classmethod
        def now(cls, tz):
            return datetime(2026, 3, 10, 12, tzinfo=tz)

    project = ledger.project
    with monkeypatch.context() as patch:
        patch.setattr("dbt_cascade.api.make_plan.datetime", Then)
        args = plan("fqn:*", exclude="outlook", changed=CHANGE, project_dir=project.dir).write_job()
    ledger.add_events(11)
    project.dbt("run", "--event-time-start", "2026-03-10", "--event-time-end", "2026-03-12")
    refuses(ledger, args, "the retry would leave balance wrong over 2026-03-11..")

    with monkeypatch.context() as patch:  # Only to spare the batches from then until today.
        patch.setattr("dbt_cascade.api.applying.datetime", Then)
        Then.now = lambda tz: datetime(2026, 3, 12, tzinfo=tz)
        assert apply(project_dir=project.dir).is_finished
    assert ledger.wrong_tables() == {"outlook"}


def test_a_later_clock_alone_does_not_stop_dbt_retry(ledger, monkeypatch):
    class AMomentAgo(datetime):
        @classmethod
        def now(cls, tz):
            return datetime(2026, 3, 10, 23, 59, tzinfo=tz)

    monkeypatch.setattr("dbt_cascade.api.make_plan.datetime", AMomentAgo)
    ledger.project.dbt(*plan(changed=CHANGE, project_dir=ledger.project.dir).write_job())
    assert ledger.wrong_tables() == set()


def test_batches_after_a_fixed_as_of_are_named_and_a_later_one_repairs_them(ledger):
    applied = apply(changed=CHANGE, as_of="2026-03-08", project_dir=ledger.project.dir)
    assert (
        ledger.wrong_tables() == {entry.name for entry in applied.stale} == {"balance", "outlook"}
    )
    built = days_in(ledger.apply("--as-of", AS_OF).stdout)
    assert built == {"balance": [9, 10], "outlook": [8, 9, 10]}
    assert ledger.wrong_tables() == set()


@pytest.mark.versions
def test_another_database(ledger, tmp_path):
    project = ledger.project
    profile = (project.dir / "profiles.yml").read_text()
    project.write({"prod/profiles.yml": profile})
    (tmp_path / "copy").mkdir()
    copy = shutil.copy(project.warehouse.path, tmp_path / "copy")
    project.write({"profiles.yml": profile.replace(str(project.warehouse.path), copy)})
    ledger.plan("--profiles-dir", "prod")

    refuses(ledger, ["retry", "--state", "target/zhao/job"], "on another server or in another file")
    for elsewhere in ({"profiles_dir": project.dir}, {"target": "other"}):
        with pytest.raises(UnsafeJobError, match=r"was planned for warehouse\.app"):
            apply(project_dir=project.dir, **elsewhere)
    ledger.apply()
    assert ledger.wrong_tables() == set()


def test_another_schema_for_one_model(ledger):
    ledger.edit("report", "'table'", "'table', schema=env_var('TEAM', '') or none")
    args = ledger.plan()
    refuses(ledger, args, "report now goes into another database or schema", env={"TEAM": "eu"})
    assert "another database or schema" in ledger.apply(env={"TEAM": "eu"}, status=2).stderr
    assert ledger.wrong_tables() == set(RIGHT)


@pytest.mark.versions
def test_under_defer_a_missing_table_gets_only_the_planned_dates(ledger):
    project = ledger.project
    project.dbt("parse", "--target-path", "prod")
    dates = "--event-time-start", "2026-03-01", "--event-time-end", "2026-03-03"
    deferring = "--target", "other", "--dbt-args", "--defer --state prod"
    applied = ledger.apply("--select", "rolling", *dates, *deferring, "--no-tests")
    assert "with only the planned dates, under --defer" in applied.stderr
    assert sorted(project.sql("select total from other.rolling")) == [(2,), (7,), (17,)]


@pytest.mark.versions
@pytest.mark.parametrize(
    ("columns", "why"),
    [
        ("sum(amount) / 8.0 as total", "total is "),
        ("sum(amount) as total, count(*) as n", "has no column n"),
    ],
)
def test_sql_that_its_table_cannot_hold(ledger_on_each_database, columns, why):
    ledger, project = ledger_on_each_database, ledger_on_each_database.project
    ledger.edit("daily", "sum(amount) * {{ var('rate', 1) }} as total", columns)
    request = {"select": "daily", "as_of": AS_OF, "no_tests": True, "project_dir": project.dir}
    refuses(ledger, plan(changed="daily", **request).write_job(), why)

    before = ledger.snapshot()
    with pytest.raises(UnsafeJobError, match=f"{why}.*--replace daily"):
        apply(project_dir=project.dir)
    assert ledger.snapshot() == before

    applied = apply(changed=CHANGE, **request)
    assert ("daily", "columns_differ") in [(entry.name, entry.reason) for entry in applied.stale]

    ledger.apply("--replace", "daily", env={"FAIL": "daily@20260304"}, status=1)
    assert days_in(ledger.apply().stdout) == {"daily": [4]}
    right = project.sql(f"select day, {columns} from events group by 1")
    assert ledger.snapshot()["daily"] == sorted(right)


@pytest.mark.postgres
def test_postgres_would_round_to_the_tables_scale(postgres_project):
    project = postgres_project
    project.sql("create table priced (day date, price numeric(10, 2))")

    def stale(scale):
        sql = f"select date '2026-01-01' as day, 1.2345::numeric(10, {scale}) as price"
        project.write({"models/priced.sql": microbatch(sql, unique_key="day")})
        return apply("priced", as_of="2026-01-02", project_dir=project.dir).stale

    assert (stale(2), stale(1)) == ((), ())
    assert "decimal(10,2) in the table and decimal(10,4) in the SQL" in stale(4)[0].repair


def test_a_reader_that_takes_a_new_column_from_its_parent_is_named_afterwards(ledger):
    project = ledger.project
    project.write({"models/copied.sql": copy_of(project, "daily")})
    project.dbt("run", "--select", "copied", *HISTORY)
    ledger.edit("daily", " as total", " as total, count(*) as n")
    applied = apply(replace="daily", as_of=AS_OF, project_dir=project.dir)
    assert [(entry.name, entry.reason) for entry in applied.stale] == [("copied", "columns_differ")]


def test_replace_refuses_to_lose_rows(ledger):
    project, before = ledger.project, ledger.snapshot()
    with pytest.raises(UnsafeJobError, match=r"daily needs a new .* after the horizon"):
        apply(replace="daily", as_of="2026-03-08", project_dir=project.dir)
    with pytest.raises(RequestError, match="report is not a microbatch model"):
        apply(replace="report", project_dir=project.dir)
    project.configure(models={"p": {"daily": {"+full_refresh": False}}})
    with pytest.raises(RequestError, match="its history may be gone"):
        apply(replace="daily", as_of=AS_OF, project_dir=project.dir)
    assert ledger.snapshot() == before
