"""What a catch-up finds, and how it recovers, on real rows."""

import json
import logging
import shutil
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from dbt_cascade import apply, plan
from dbt_cascade.errors import RequestError, StateFileError
from dbt_cascade.execution.subprocess_run import DbtFailedError, DbtRun
from dbt_cascade.integrations.pipeline import Pipeline
from tests.catching_up.shop import BEGIN, STATE_FILE, Shop, night
from tests.harness import microbatch
from tests.repairing.chain import incremental

slow = pytest.mark.slow


def started(project):
    """Ten days of rows, caught up at 02:00 on March 11."""
    shop = Shop(project)
    shop.now = night(10)
    for day in range(10):
        shop.load(night(day, 12), loaded_at=night(day + 1, 1))
    shop.first_run = shop.catch_up()
    return shop


@pytest.fixture
def shop(duckdb_project):
    return started(duckdb_project)


def days(shop, model):
    return sorted(day for name, day in shop.batches_run() if name == model)


@slow
@pytest.mark.versions
def test_missed_nights_a_late_row_and_a_load_time_in_the_future(project):
    shop = started(project)
    assert "this is the first catch-up" in shop.first_run.stderr
    assert "dbt-cascade audit --plan" in shop.first_run.stderr
    assert "to compare" not in shop.first_run.stderr
    assert shop.wrong_tables() == set()

    shop.now = night(13)
    shop.load(night(2, 9))
    shop.load(night(12, 9))
    project.sql("insert into refunds values ('2026-03-06', 3); update customers set tier = 2")
    shop.catch_up("--strict")
    assert (days(shop, "daily"), days(shop, "net")) == ([3, 11, 12, 13, 14], [3, 6, 11, 12, 13, 14])
    assert shop.wrong_tables() == set()

    shop.load(night(1, 9), loaded_at=night(20_000))
    shop.catch_up()
    shop.load(night(4, 9))  # It ties with the last load time.
    finished = shop.catch_up()
    assert 5 in days(shop, "daily")
    assert 2 not in days(shop, "daily")
    assert shop.wrong_tables() == {"by_load"}
    assert "warning: by_load: left stale over 2026-03-05" in finished.stderr


@slow
def test_at_eight_in_tokyo_it_builds_the_open_batch_and_comes_back_to_it(shop):
    shop.now = night(10, 23)
    shop.load(night(10, 22))
    shop.catch_up()
    assert (days(shop, "daily"), shop.wrong_tables()) == ([11], set())

    shop.now = night(11, 23)
    shop.load(night(10, 23) + timedelta(minutes=30))
    shop.catch_up()
    assert (days(shop, "daily"), shop.wrong_tables()) == ([11, 12], set())


@slow
def test_it_recovers_once_a_bad_late_row_is_deleted_even_with_no_target_folder(shop):
    shop.now = night(11)
    bad = shop.load(night(3, 9), -9999)
    assert "the next --catch-up builds them again" in shop.catch_up(status=1).stderr
    shop.project.sql(f"delete from events where id = {bad}; delete from by_load where id = {bad}")
    shutil.rmtree(shop.project.dir / "target")

    shop.now = night(12)
    shop.catch_up()
    assert shop.wrong_tables() == set()
    shop.catch_up()
    assert days(shop, "daily") == [13]


@slow
def test_a_late_row_that_one_selection_finds_stays_pending_for_the_other(shop):
    shop.now = night(11)
    shop.load(night(2, 9))
    shop.catch_up("--select", "+daily")
    assert "net" in shop.wrong_tables()

    shop.catch_up("--exclude", "daily")
    assert (days(shop, "daily"), days(shop, "net")) == ([], [3, 11, 12])
    assert shop.wrong_tables() == set()


@slow
def test_a_reviewed_plan_moves_the_marks_only_when_it_is_applied(shop):
    before = (shop.project.dir / STATE_FILE).read_bytes()
    shop.now = night(11)
    shop.load(night(2, 9))
    shop.project.cascade(*shop.command()[1:])
    assert (shop.project.dir / STATE_FILE).read_bytes() == before

    shop.project.cascade("apply", env={"FAIL": "net"}, status=1)
    shop.project.cascade("apply")
    assert shop.wrong_tables() == set()
    assert shop.project.read_json(STATE_FILE)["owed"] == {}


@slow
def test_a_model_that_passes_over_the_rest_of_a_day_is_named_or_repaired(shop):
    def write(repair):
        sql = "select ts::date as day, id from {{ ref('stg_events') }} where true"
        new_rows = "ts::date > (select max(day) from {{ this }})"
        shop.project.write(
            {"models/by_day.sql": incremental(sql, new_rows, repair, event_time="day")}
        )

    write(None)
    shop.now = night(10, 12)
    shop.load(night(10, 11))
    assert "left stale  nothing" in shop.catch_up().stderr
    shop.now = night(11, 12)
    shop.load(night(10, 20))
    assert "by_day: left stale over 2026-03-11" in shop.catch_up("--strict", status=1).stderr

    write("replace")
    shop.load(night(10, 21))
    shop.catch_up("--strict")
    assert shop.project.sql("select id from events except select id from by_day") == []


@slow
def test_an_edited_seed_rebuilds_the_dates_of_its_rows(shop):
    project = shop.project
    sql = "select day, amount * rate as amount from {{ ref('daily') }} join {{ ref('rates') }} using (day)"
    rates = "day,rate\n2026-03-02,1\n2026-03-04,{}\n"
    project.write(
        {"seeds/rates.csv": rates.format(1), "models/net.sql": microbatch(sql, begin=BEGIN)}
    )
    for command in (
        ["init"],
        ["add", "seeds"],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m."],
    ):
        subprocess.run(["git", *command], cwd=project.dir, check=True, capture_output=True)
    shop.catch_up()
    assert days(shop, "net") == [11]

    project.write({"seeds/rates.csv": rates.format(3)})
    shop.catch_up()
    assert days(shop, "net") == [4, 11]
    assert project.sql("select amount from net where day = '2026-03-04'") == [(30,)]


@slow
def test_a_source_that_cannot_be_asked_holds_nothing_back_and_keeps_its_mark(shop):
    shop.now = night(11)
    shop.load(night(2, 9))
    declared = (shop.project.dir / "models/raw.yml").read_text()
    shop.project.write({"models/raw.yml": declared.replace("field: loaded_at", "field: laoded_at")})
    assert "events: the query for its late rows failed" in shop.catch_up().stderr
    assert days(shop, "daily") == [11, 12]

    shop.project.write({"models/raw.yml": declared})
    shop.catch_up()
    assert shop.wrong_tables() == set()


@slow
def test_rows_that_expire_from_a_source_are_no_change(shop):
    shop.project.sql("insert into refunds values ('2026-03-06', 3), ('2026-03-06', 3)")
    shop.catch_up()
    shop.project.sql("delete from refunds")
    shop.catch_up()
    assert days(shop, "net") == [11]


@slow
def test_a_late_row_before_begin_is_named_only_if_the_table_has_rows_there(shop):
    shop.load(night(-30))
    assert "before its begin" not in shop.catch_up("--strict").stderr

    daily = shop.project.dir / "models/daily.sql"
    daily.write_text(daily.read_text().replace(BEGIN, "2026-03-08"))
    shop.now = night(11)
    shop.load(night(2, 9))
    named = shop.catch_up().stderr
    assert "daily: left stale over 2026-03-03, as dbt builds nothing before its begin" in named
    assert "active_7d: left stale over 2026-03-03..2026-03-09" in named


@slow
def test_an_orchestrator_owes_the_work_until_its_last_task(duckdb_project):
    shop = Shop(duckdb_project)
    shop.now = datetime.now(timezone.utc).replace(tzinfo=None, microsecond=0)
    shop.load(night(1))
    shop.catch_up()
    duckdb_project.dbt("parse")
    pipeline = Pipeline.define(duckdb_project.dir, catch_up=True, select="+daily")

    def run():
        jobs = json.loads(json.dumps(pipeline.plan({}, None, logging.getLogger(__name__))))
        for task in filter(jobs.__contains__, pipeline.tasks.after):
            DbtRun(jobs[task], duckdb_project.dir).run(print)
        pipeline.finish(jobs["done"])

    bad = shop.load(night(3), -9999, shop.now)
    with pytest.raises(DbtFailedError):
        run()
    duckdb_project.sql(f"update events set amount = 1 where id = {bad}")
    run()
    owed = {id_.rpartition(".")[2] for id_ in duckdb_project.read_json(STATE_FILE)["owed"]}
    assert shop.wrong_tables() == owed == {"active_7d", "net", "by_max", "by_load"}


@slow
def test_a_state_file_that_is_damaged_or_of_another_target_is_refused(shop):
    file = shop.project.dir / STATE_FILE
    text, where = file.read_text(), {"project_dir": shop.project.dir, "catch_up": True}
    assert json.loads(text)["format_version"] == 1
    with pytest.raises(StateFileError, match=r"to target 'dev' .* this run is for target 'other'"):
        apply(target="other", state_file=file, **where)
    for damaged, cause in [
        ("", "is not a valid state file: Expecting value"),
        (text[:200], "is not a valid state file"),
        ("[]", "is not a valid state file"),
        (text.replace('"built_until"', '"built"'), "it lacks 'built_until'"),
        (text.replace("2026-03-11T02", "soon"), "is not a valid state file: Invalid isoformat"),
        (text.replace('"format_version": 1', '"format_version": 2'), "a newer dbt_cascade"),
    ]:
        file.write_text(damaged)
        with pytest.raises(StateFileError, match=cause):
            plan(**where)
        assert file.read_text() == damaged


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"changed": "a", "state_file": "marks.json"}, "--state-file is for --catch-up"),
        ({"changed": "a", "history_from": "2026-01-01"}, "Add --modified"),
        ({"catch_up": True, "modified": True}, "cannot be combined"),
        ({"catch_up": True, "event_time_start": "today", "event_time_end": "today"}, "own dates"),
    ],
)
def test_options_that_contradict_each_other(options, message):
    with pytest.raises(RequestError, match=message):
        plan(**options)
