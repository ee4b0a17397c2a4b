"""Files that released versions wrote for the ledger, in /srv/p. Never write them again."""

import json
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from jsonschema import validate

from dbt_cascade import resume
from dbt_cascade.execution.job_document import from_document, to_document
from dbt_cascade.execution.job_folder import JobFolder
from tests.running.ledger import EXPECTED_DAYS, RIGHT, days_in

HERE = Path(__file__).parent


@pytest.fixture
def old_job(ledger):
    folder = ledger.project.dir / "old_job"
    folder.mkdir()
    shutil.copy(HERE / "job_format_1.json", folder / "run_results.json")
    return folder


@pytest.mark.versions
@pytest.mark.slow
def test_a_job_of_format_1_runs_and_resumes_under_dbt_retry_and_is_guarded(ledger, old_job):
    project = ledger.project
    project.dbt("retry", "--state", old_job, env={"DBT_FULL_REFRESH": "true"}, status=2)
    assert ledger.wrong_tables() == set(RIGHT)
    project.dbt("retry", "--state", old_job, env={"FAIL": "smooth@20260306"}, status=1)
    assert days_in(project.dbt(*resume(old_job).args).stdout) == {"smooth": [6]}
    assert ledger.wrong_tables() == set()
    assert resume(old_job).is_finished


def test_apply_runs_a_job_of_format_1_and_moves_its_horizon(ledger, old_job):
    applied = ledger.apply("--job-dir", old_job)
    assert (days_in(applied.stdout), applied.stdout.count(" PASS ")) == (EXPECTED_DAYS, 4)
    assert ledger.wrong_tables() == set()
    later = ledger.apply("--job-dir", old_job, "--as-of", "2026-03-11")
    assert days_in(later.stdout) == {"balance": [11], "outlook": [10, 11]}


@pytest.mark.slow
def test_a_new_plan_takes_over_a_job_of_format_1_that_ran_without_the_plugin(ledger, old_job):
    ledger.project.dbt("retry", "--state", old_job, env={"FAIL": "smooth@20260306"}, status=1)
    (old_job / "journal.jsonl").unlink()
    applied = ledger.apply("--changed", "report", "--job-dir", old_job)
    assert (days_in(applied.stdout), ledger.wrong_tables()) == ({"smooth": [6]}, set())


@pytest.mark.slow
def test_a_plan_json_of_format_1_is_valid_and_its_steps_run(ledger):
    text = (HERE / "plan_format_1.json").read_text()
    document = json.loads(text.replace("/srv/p", str(ledger.project.dir)))
    validate(document, json.loads((files("dbt_cascade") / "schemas/plan.schema.json").read_text()))
    for step in document["steps"]:
        ledger.project.dbt(*step["args"])
    assert ledger.wrong_tables() == set()


@pytest.mark.slow
def test_a_job_is_read_back_as_it_was_written(ledger):
    ledger.apply(
        "--changed", "daily=2026-03-05", "--as-of", "2026-03-10", "--max-minutes=1e-9", status=1
    )
    ledger.plan()
    folder = JobFolder.find(None, ledger.project.dir)
    stored = json.loads(folder.file.read_text())["args"]["dbt_cascade"]
    assert stored["inherited"]["tasks"]
    again = json.loads(json.dumps(to_document(from_document(stored))))
    assert {**again, "project": "../../.."} == stored
