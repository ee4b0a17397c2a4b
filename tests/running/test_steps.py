import os
import subprocess
import sys
from pathlib import Path

import pytest

from dbt_cascade import plan
from tests.running.ledger import AS_OF, CHANGE, results

DBT = str(Path(sys.executable).with_name("dbt"))


def test_steps_repair_two_ranges_and_run_each_test_once(ledger_on_each_database, tmp_path):
    ledger, project = ledger_on_each_database, ledger_on_each_database.project
    ledger.add_events(10)
    planned = plan(changed=f"{CHANGE},2026-03-10", as_of=AS_OF, project_dir=project.dir)
    passed = []
    for step in planned.steps:
        project.dbt(*step.args, cwd=tmp_path)
        passed += [
            name for name, result in results(project.dir).items() if result["status"] == "pass"
        ]
    assert ledger.wrong_tables() == set()
    assert len(passed) == len(set(passed)) == 4


@pytest.mark.slow
def test_the_script_stops_on_failure_and_clears_what_would_destroy_data(ledger, tmp_path):
    script = tmp_path / "it's a $plan.sh"
    ledger.plan("--script", script, "--dbt-command", DBT)

    def run(**variables):
        env = {**os.environ, "DBT_FULL_REFRESH": "true", "DBT_SAMPLE": "1 day", **variables}
        return subprocess.run([script], cwd="/", env=env, capture_output=True).returncode

    assert (run(FAIL="daily@20260305"), len(ledger.wrong_tables())) == (1, 6)
    assert (run(), ledger.wrong_tables()) == (0, set())


def test_text_stays_text_in_the_script(ledger, tmp_path):
    hostile = """{a: "$(touch pwned); `touch pwned` 'x'"}"""
    ledger.plan(
        "--script", tmp_path / "run.sh", "--dbt-command", r"printf '%s\n'", "--vars", hostile
    )
    printed = subprocess.run([tmp_path / "run.sh"], capture_output=True, text=True, check=True)
    assert hostile in printed.stdout.splitlines()
    assert not (ledger.project.dir / "pwned").exists()
