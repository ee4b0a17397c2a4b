import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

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


def test_resume_mends_a_cumulative_model_after_a_bare_retry(ledger):
    ledger.project.dbt(*ledger.plan(), env={"FAIL": "balance@20260307"}, status=1)
    ledger.project.dbt("retry")
    assert ledger.wrong_tables() == {"balance", "outlook"}
    assert finish(ledger).keys() >= {"balance", "outlook"}


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_resume_after_dbt_is_stopped_halfway(ledger, stop):
    project = ledger.project
    command = [Path(sys.executable).with_name("dbt"), *ledger.plan()]
    env = {**os.environ, "STALL": "smooth@20260304"}
    # A shell starts background jobs with SIGINT ignored, and their children inherit that.
    heed_sigint = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, text=True, **heed_sigint
    ) as dbt:
        assert any("stalled" in line for line in dbt.stdout)
        dbt.send_signal(stop)
        written = project.dir / "target/run_results.json"
        for _ in range(600):
            if dbt.poll() is not None or (written.exists() and written.read_text().endswith("}")):
                break
            time.sleep(0.1)
        dbt.kill()
    assert ("rolling" in finish(ledger)) == (stop != signal.SIGINT)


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
        assert resumed.stderr.splitlines()[-1] == f"run it with  dbt {' '.join(args)}"
    project.dbt(*args)
    project.cascade("resume", status=0)

    ledger.plan()
    (project.dir / "target/run_results.json").write_text('{"metadata": {"gen')
    assert "not a whole run_results.json" in project.cascade("resume", status=2).stderr
