import shutil
import signal

import pytest

from dbt_cascade import plan, resume
from dbt_cascade.errors import ResumeError
from tests.running.ledger import days_run

SMOOTH = {"smooth": [4, 5, 6, 7]}
OUTLOOK = {"outlook": [4, 5, 6, 7, 8, 9, 10]}


def finish(ledger, failed_tests=(), **how):
    """Resume, run what is left, and return the days that this built."""
    project = ledger.project
    resumed = resume(project_dir=project.dir, **how)
    assert (resumed.is_finished, resumed.failed_tests) == (False, failed_tests)
    project.dbt(*resumed.args)
    assert ledger.wrong_tables() == set()
    assert resume(project_dir=project.dir).is_finished
    return days_run(project.dir)


@pytest.mark.parametrize(
    ("failure", "rebuilt"),
    [
        ("rolling@20260305", {"rolling": [5, 6, 7], **SMOOTH}),
        ("rolling@20260306", {"rolling": [6], **SMOOTH}),
        ("rolling@20260307", {"rolling": [7], **SMOOTH}),
        ("test", SMOOTH),
        pytest.param(
            "balance@20260307", {"balance": [7, 8, 9, 10], **OUTLOOK}, marks=pytest.mark.versions
        ),
    ],
)
def test_resume_rebuilds_what_is_left_and_no_more(ledger, failure, rebuilt):
    ledger.project.dbt(*ledger.plan(), env={"FAIL": failure}, status=1)
    assert finish(ledger, failed_tests=("rolling_is_sane",) * (failure == "test")) == rebuilt


@pytest.mark.slow
def test_resume_reads_dbts_results_of_a_run_that_left_no_journal(ledger):
    """As where dbt runs in an environment without our plugin."""
    project = ledger.project
    project.dbt(*ledger.plan(), env={"FAIL": "balance@20260307"}, status=1)
    journal = project.dir / "target/zhao/job/journal.jsonl"
    journal.unlink()
    assert finish(ledger) == {"balance": [7, 8, 9, 10], **OUTLOOK}


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_resume_after_dbt_is_stopped_halfway_keeps_the_batches_that_had_finished(ledger, stop):
    dbt = ledger.project.start("dbt", *ledger.plan(), env={"STALL": "smooth@20260307"})
    assert dbt.prints("stalled")
    dbt.send(stop)
    dbt.wait()
    rebuilt = finish(ledger)
    assert "rolling" not in rebuilt
    assert set(rebuilt.get("smooth", ())) <= {7}


@pytest.mark.slow
def test_resuming_days_later_also_repairs_what_was_built_on_the_hole(ledger, tmp_path):
    project = ledger.project
    project.dbt(*ledger.plan(), env={"FAIL": "balance@20260307"}, status=1)
    saved = shutil.copy(project.dir / "target/run_results.json", tmp_path / "saved.json")

    ledger.add_events(11, 12)
    later = {"changed": "source:raw.events=2026-03-11..2026-03-12", "as_of": "2026-03-12"}
    project.dbt(*plan(project_dir=project.dir, **later).write_job(tmp_path / "another_job"))

    with pytest.raises(ResumeError, match="from another dbt run"):
        resume(project_dir=project.dir)
    assert finish(ledger, results=saved, as_of="2026-03-12")["balance"] == [7, 8, 9, 10, 11, 12]


def test_the_command_reports_what_is_left_and_ends_with_what_to_type(ledger):
    project = ledger.project
    assert "no job" in project.cascade("resume", status=2).stderr
    project.dbt("test", "--select", "daily")
    args = ledger.plan()
    assert "done         nothing" in project.cascade("resume", status=1).stderr

    project.dbt(*args, env={"FAIL": "smooth@20260306"}, status=1)
    for _ in range(2):
        resumed = project.cascade("resume", status=1)
        assert resumed.stdout.splitlines() == ["smooth 2026-03-06", "report"]
        assert resumed.stderr.splitlines()[-2:] == [
            "dbt alone    dbt retry --state target/zhao/job",
            "run it with  dbt-cascade apply",
        ]
    project.dbt(*args)
    project.cascade("resume", "--as-of", "today", status=0)

    ledger.plan()
    (project.dir / "target/run_results.json").write_text('{"metadata": {"gen')
    assert "not a valid run_results.json" in project.cascade("resume", status=2).stderr
