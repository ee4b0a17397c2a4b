"""`apply` on real rows: the job, the journal, the lock, and taking over."""

import json
import shlex
import shutil
import signal

import pytest

from dbt_cascade import apply, plan, resume
from dbt_cascade.errors import JobRunningError, RequestError, ResumeError
from dbt_cascade.execution import stages
from tests.harness import microbatch
from tests.running.ledger import AS_OF, CHANGE, EXPECTED_DAYS, RIGHT, days_in

NOW = "--changed", CHANGE, "--as-of", AS_OF
JOURNAL = "target/zhao/job/journal.jsonl"


@pytest.mark.versions
def test_it_builds_the_plans_batches_with_dbts_tests_and_hooks(ledger_on_each_database, tmp_path):
    ledger, project = ledger_on_each_database, ledger_on_each_database.project
    project.connect(threads=1)  # dbt 1.10 would wait for ever with no thread to spare.
    project.configure(**{"on-run-end": "create table app.hooked as select {{ results | length }}"})
    printed = project.cascade(*NOW, "--project-dir", project.dir, cwd=tmp_path).stderr.splitlines()[
        -1
    ]

    applied = project.cascade(*shlex.split(printed)[4:], cwd=tmp_path)

    assert ledger.wrong_tables() == set()
    assert days_in(applied.stdout) == EXPECTED_DAYS
    assert project.sql("select * from hooked") == [(10,)]
    assert applied.stderr.splitlines()[-3:] == [
        "built       6 models, 21 batches, 4 tests",
        "left        nothing",
        "left stale  nothing",
    ]
    entries = [json.loads(line) for line in (project.dir / JOURNAL).read_text().split("\n") if line]
    assert sum("batch" in entry and entry["seconds"] > 0 for entry in entries) == 21
    assert ledger.apply().output == "The job is finished already.\n"


def test_from_python_it_says_what_is_done_and_left_and_goes_on_from_there(ledger, monkeypatch):
    project = ledger.project
    with monkeypatch.context() as patch:
        patch.setenv("FAIL", "smooth@20260306")
        failed = plan(changed=CHANGE, as_of=AS_OF, project_dir=project.dir).apply()
    assert (failed.is_finished, failed.stale) == (False, ())
    assert {"daily", "rolling", "balance", "outlook"} <= set(failed.done)
    assert [str(task) for task in failed.left if not task.is_test] == [
        "smooth 2026-03-06",
        "report",
    ]
    assert "no_such_column" in failed.failures["smooth"]
    assert ledger.wrong_tables() == {"smooth", "report"}  # It has let go of DuckDB's lock, too.
    assert [task.name for task in resume(project_dir=project.dir).left] == [
        task.name for task in failed.left
    ]

    finished = apply(project_dir=project.dir)
    assert (finished.is_finished, finished.left) == (True, ())
    assert sum(task.batch_count for task in finished.built) == 1
    assert ledger.wrong_tables() == set()


@pytest.mark.slow
def test_a_new_plan_takes_over_unfinished_work_until_that_is_run_or_discarded(ledger, tmp_path):
    project = ledger.project
    ledger.apply(*NOW, env={"FAIL": "rolling@20260306"}, status=1)
    saved = shutil.copytree(project.dir / "target/zhao/job", tmp_path / "saved")
    ledger.add_events(10)
    later = "--changed", "source:raw.events=2026-03-10", "--as-of", AS_OF

    assert "takes over" not in project.cascade(*later, "--discard-unfinished").stderr
    assert project.read_json("target/zhao/dbt_plan.json")["metadata"]["totals"]["batches"] == 7
    shutil.copytree(saved, project.dir / "target/zhao/job", dirs_exist_ok=True)

    project.cascade("--changed", "no_such_model", status=2)
    assert "another target" in project.cascade(*later, "--target", "other", status=2).stderr
    assert "takes over" in project.cascade("--changed", "report", "--strict").stderr
    assert "takes over" in project.cascade(*later).stderr  # The plan before was never started.
    built = days_in(ledger.apply().stdout)
    assert ledger.wrong_tables() == set()
    assert (built["rolling"], built["balance"]) == ([6, 10], [10])


@pytest.mark.slow
def test_a_run_that_cannot_reach_the_warehouse_is_not_forgotten(ledger):
    database = ledger.project.warehouse.path
    intact = database.read_bytes()
    database.write_text("not a database")
    assert "dbt debug" in ledger.apply(*NOW, status=2).stderr
    database.write_bytes(intact)
    ledger.apply("--changed", "report")
    assert ledger.wrong_tables() == set()


@pytest.mark.slow
def test_nothing_else_touches_a_job_while_it_runs(ledger):
    project = ledger.project
    args = ledger.plan()
    running = project.start("dbt-cascade", "apply", env={"STALL": "daily@20260305"})
    assert running.prints("stalled")
    running.send(signal.SIGSTOP)
    try:
        for attempt in (apply, resume):
            with pytest.raises(JobRunningError, match="is running now"):
                attempt(project_dir=project.dir)
        assert "is running now" in project.cascade(*NOW, status=2).stderr
        assert "is running now" in project.dbt(*args, status=2).stdout
    finally:
        running.send(signal.SIGCONT)
    assert running.wait().status == 0
    assert ledger.wrong_tables() == set()


@pytest.mark.slow
@pytest.mark.versions
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_with_what_is_left_and_no_traceback(ledger, stop):
    running = ledger.project.start("dbt-cascade", "apply", *NOW, env={"STALL": "smooth@20260304"})
    assert running.prints("stalled")
    running.send(stop)
    stopped = running.wait()
    assert (stopped.status, "Traceback" in stopped.output) == (130, False)
    assert stopped.stderr.splitlines()[-1].startswith("go on with  dbt-cascade apply")
    assert "rolling" not in days_in(ledger.apply().stdout)
    assert ledger.wrong_tables() == set()


@pytest.mark.versions
@pytest.mark.slow
def test_max_minutes_lets_running_batches_finish_and_starts_no_more(ledger, monkeypatch, capfd):
    journal = ledger.project.dir / JOURNAL
    monkeypatch.setattr(
        "dbt_cascade.execution.stage_runner.StageRunner.is_due",
        lambda _: journal.read_text().count('"batch"') >= 6,
    )
    stopped = apply(changed=CHANGE, as_of=AS_OF, project_dir=ledger.project.dir, max_minutes=1)
    first = capfd.readouterr()
    assert (stopped.is_finished, stopped.failures) == (False, {})
    assert "ERROR" not in first.out
    assert "--max-minutes have passed" in first.err

    assert days_in(first.out + ledger.apply().stdout) == EXPECTED_DAYS
    assert ledger.wrong_tables() == set()


@pytest.mark.slow
def test_with_no_time_at_all_it_builds_nothing(ledger):
    before = ledger.snapshot()
    assert "6 models, 21 batches" in ledger.apply(*NOW, "--max-minutes=0.00001", status=1).stderr
    assert ledger.snapshot() == before


@pytest.mark.versions
@pytest.mark.slow
def test_a_long_job_runs_in_stages_which_dbt_retry_cannot_start(ledger, monkeypatch, capfd):
    project = ledger.project
    monkeypatch.setattr(stages, "MOST_QUERIES", 3)
    planned = plan(changed=CHANGE, as_of=AS_OF, project_dir=project.dir)
    assert "Run `dbt-cascade apply`" in project.dbt(*planned.write_job(), status=2).stdout
    assert ledger.wrong_tables() == set(RIGHT)

    assert apply(project_dir=project.dir).is_finished
    printed = capfd.readouterr()
    assert (days_in(printed.out), ledger.wrong_tables()) == (EXPECTED_DAYS, set())
    assert (printed.err.count("stage "), printed.out.count(" PASS ")) == (4, 4)


@pytest.mark.slow
@pytest.mark.versions
def test_a_failing_unit_test_holds_back_its_model(ledger):
    def expect(total):
        given = [{"input": "ref('smooth')", "rows": [{"total": 1}, {"total": 2}]}]
        test = {"name": "sums", "model": "report", "given": given}
        ledger.project.write(
            {"models/unit.yml": {"unit_tests": [{**test, "expect": {"rows": [{"total": total}]}}]}}
        )

    expect(4)
    assert "failed: sums" in ledger.apply(*NOW, status=1).stderr
    assert ledger.wrong_tables() == {"report"}
    ledger.project.dbt(*resume(project_dir=ledger.project.dir).args, status=1)  # This builds it.
    expect(3)
    assert "0 models, 0 batches, 1 test" in ledger.apply().stderr


@pytest.mark.slow
def test_a_failing_hook_fails_the_run(ledger):
    ledger.project.configure(**{"on-run-end": "select no_such_column"})
    assert "on-run-end" in ledger.apply(*NOW, status=1).stderr


@pytest.mark.slow
@pytest.mark.versions
@pytest.mark.parametrize("warn_error", [True, False])
def test_it_runs_under_the_projects_warn_error_flag_as_dbt_retry_does(ledger, warn_error):
    ledger.project.configure(flags={"warn_error": warn_error})
    ledger.project.dbt(*ledger.plan())
    ledger.add_events(5)
    assert "Traceback" not in ledger.apply(*NOW).output
    assert ledger.wrong_tables() == set()


@pytest.mark.slow
def test_a_job_runs_in_another_folder_with_vars_that_dbt_retry_cannot_take(ledger, tmp_path):
    project = ledger.project
    project.configure(models={"p": {"+tags": "{{ var('team') }}{{ var('cutoff').year }}"}})
    ledger.plan("--vars", "{team: eu, cutoff: 2026-03-01}")
    old = project.dir
    assert str(old) not in (old / "target/zhao/job/run_results.json").read_text()
    project.dir = shutil.move(old, tmp_path / "elsewhere")

    project.cascade("apply", "--job-dir", project.dir / "target/zhao/job", cwd=tmp_path)

    assert ledger.wrong_tables() == set()
    assert str(old) not in project.cascade("resume").output


@pytest.mark.slow
def test_a_plan_with_no_target_is_not_parsed_again_and_keeps_its_target(ledger):
    ledger.plan()
    cache = ledger.project.dir / "target/partial_parse.msgpack"
    ledger.apply(env={"FAIL": "daily@20260305"}, status=1)
    assert not cache.exists()  # A parse with --target would have written it.
    ledger.apply(env={"DBT_TARGET": "other", "DBT_DEFER": "true", "DBT_STATE": "nowhere"})
    assert ledger.wrong_tables() == set()


@pytest.mark.slow
def test_a_model_reads_its_ephemeral_parent_in_every_stage(duckdb_project, monkeypatch):
    project = duckdb_project
    monkeypatch.setattr(stages, "MOST_QUERIES", 2)
    days = "select date '2026-01-01' + n::int as day from range(5) t(n)"
    project.write(
        {
            "models/days.sql": "{{ config(materialized='ephemeral', event_time='day') }}" + days,
            "models/copied.sql": microbatch("select * from {{ ref('days') }}"),
        }
    )
    assert apply(changed="days", as_of="2026-01-05", project_dir=project.dir).is_finished
    assert project.sql("select * from copied order by 1") == project.sql(days)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ResumeError, "there is no job .* Plan first"),
        ({"max_minutes": 0}, RequestError, "a number above 0"),
        ({"max_minutes": "ten"}, RequestError, "a number above 0"),
        ({"exclude": "a"}, RequestError, "--exclude is for a new plan"),
        ({"discard_unfinished": True}, RequestError, "--discard-unfinished is for a new plan"),
        ({"as_of": "01/03/2026"}, RequestError, "year first"),
    ],
)
def test_bad_input_names_its_cause(duckdb_project, options, error, message):
    with pytest.raises(error, match=message):
        apply(project_dir=duckdb_project.dir, **options)
    assert not (duckdb_project.dir / "target").exists()


@pytest.mark.slow
def test_a_torn_journal_costs_a_batch_and_a_damaged_job_is_never_dropped_in_silence(ledger):
    project = ledger.project
    ledger.apply(*NOW, env={"FAIL": "test"}, status=1)
    journal = project.dir / JOURNAL
    journal.write_bytes(journal.read_bytes()[:-30] + b"\xff\x00")
    ledger.apply()
    assert ledger.wrong_tables() == set()

    job = journal.with_name("run_results.json")
    job.write_bytes(job.read_bytes()[:500])
    assert "--discard-unfinished" in project.cascade(*NOW, status=2).stderr
    project.cascade(*NOW, "--discard-unfinished")
