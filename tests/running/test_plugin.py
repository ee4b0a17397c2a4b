"""The guard inside dbt: a bare `dbt retry`, and all the commands that it must leave alone."""

import json
import subprocess
import sys

import pytest

from tests.harness import microbatch
from tests.running.ledger import AS_OF, CHANGE

pytestmark = pytest.mark.versions

OTHER_COMMANDS = """
import json, sys
from dbt.cli.main import dbtRunner
from dbt.plugins import get_plugin_manager

ended = [dbtRunner().invoke([*command.split(), "--log-level=none"]) for command in sys.argv[1:]]
print(json.dumps({
    "errors": [str(result.exception) for result in ended if result.exception],
    "succeeded": [result.success for result in ended],
    "plugins": [plugin.name for plugin in get_plugin_manager("p")._plugins],
    "hooks": get_plugin_manager("p").hooks,
    "modules": sorted(name for name in sys.modules if name.startswith("dbt_cascade")),
}))
"""


def test_other_commands_and_other_retries_import_nothing_more_and_end_as_they_would(duckdb_project):
    project = duckdb_project
    project.write(
        {
            "models/a.sql": "select 1 as one",
            "models/broken.sql": "select no_such_column",
            "macros/nothing.sql": "{% macro nothing() %}{% endmacro %}",
        }
    )
    commands = {
        **dict.fromkeys(["parse", "ls", "compile", "seed", "test", "snapshot"], True),
        **dict.fromkeys(["show -s a", "run-operation nothing", "run -s a --full-refresh"], True),
        **{"build": False, "retry --full-refresh": False},
    }
    command = [sys.executable, "-c", OTHER_COMMANDS, *commands]
    printed = subprocess.check_output(command, cwd=project.dir, text=True)
    assert json.loads(printed.splitlines()[-1]) == {
        "errors": [],
        "succeeded": list(commands.values()),
        "plugins": ["RetryGuard"],
        "hooks": {},
        "modules": [
            f"dbt_cascade{m}" for m in ("", ".execution", ".execution.job_signs", ".plugin")
        ],
    }
    assert not (project.dir / "target/zhao").exists()


def test_a_plugin_that_cannot_be_imported_is_left_out(monkeypatch):
    import dbt_cascade

    monkeypatch.setitem(sys.modules, "dbt_cascade.plugin", None)
    assert dbt_cascade.plugins == []


def test_a_retry_with_no_results_gets_dbts_own_message(duckdb_project):
    assert "Could not find previous run" in duckdb_project.dbt("retry", status=2).stdout


def refused_bare_retry(ledger, **how):
    before = ledger.snapshot()
    printed = ledger.project.dbt("retry", status=2, **how).stdout
    assert "dbt-cascade apply" in printed
    assert ledger.snapshot() == before
    return printed


@pytest.mark.slow
def test_a_bare_retry_that_would_leave_a_cumulative_model_wrong_is_refused(ledger, tmp_path):
    args = ledger.plan("--job-dir", tmp_path / "job")
    ledger.project.dbt(*args, env={"FAIL": "balance@20260307"}, status=1)
    assert "leave balance wrong over 2026-03-08..2026-03-10" in refused_bare_retry(ledger)
    ledger.apply("--job-dir", tmp_path / "job")
    assert ledger.wrong_tables() == set()


@pytest.mark.slow
def test_a_bare_retry_is_refused_under_full_refresh_and_once_its_job_is_replaced(ledger):
    ledger.project.dbt(*ledger.plan(), env={"FAIL": "rolling@20260306"}, status=1)
    assert "DBT_FULL_REFRESH" in refused_bare_retry(ledger, env={"DBT_FULL_REFRESH": "1"})
    ledger.project.cascade("--changed", CHANGE, "--as-of", AS_OF)
    assert "has been replaced" in refused_bare_retry(ledger)


@pytest.mark.slow
def test_a_bare_retry_that_would_write_before_a_models_begin_is_refused(ledger):
    late = microbatch("select * from {{ ref('rolling') }}", begin="2026-03-06")
    ledger.project.write({"models/late.sql": late})
    ledger.project.sql("create table late as select * from rolling where day >= '2026-03-06'")
    ledger.project.dbt(*ledger.plan(), env={"FAIL": "rolling@20260306"}, status=1)
    assert "build late before its `begin`" in refused_bare_retry(ledger)
