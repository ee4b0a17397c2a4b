"""The DAG of docs/orchestrators.md, on Airflow itself."""

import json
import runpy
import subprocess
import sys

import pytest

from dbt_cascade.integrations.pipeline import Pipeline
from tests.integrations.shop import MORNING_AFTER, TASKS, TESTS, example, passed_tests

pytestmark = pytest.mark.airflow

PAGE = "orchestrators.md"
ON_DUCKDB = "max_active_tasks=1"


@pytest.fixture(scope="module")
def dag_file(built_shop):
    home = built_shop.dir.parent
    path = home / "dags" / "shop.py"
    path.parent.mkdir()
    code = example(PAGE, "python", "# dags/shop.py")
    path.write_text(code.replace("max_active_runs=1", f"max_active_runs=1, {ON_DUCKDB}"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AIRFLOW_HOME", str(home))
        patch.setenv("AIRFLOW__CORE__LOAD_EXAMPLES", "false")
        patch.setenv("SCARF_ANALYTICS", "false")
        from airflow import settings
        from airflow.utils.db import initdb

        initdb()
        yield path
        # Airflow would do it at exit, and log to the streams that pytest has closed by then.
        settings.dispose_orm()


@pytest.fixture
def dag(dag_file, shop):
    return runpy.run_path(str(dag_file))["dag"]


def states(run):
    """The names of the run's tasks, by the state in which they ended."""
    by_state = {}
    for instance in run.get_task_instances():
        by_state.setdefault(instance.state, set()).add(instance.task_id.removeprefix("dbt."))
    return by_state


def correction(**more):
    return {**json.loads(example(PAGE, "json")), **more}


def test_a_failed_test_holds_back_all_below_until_a_run_passes(dag, shop, monkeypatch, capfd):
    monkeypatch.setenv("DBT_FULL_REFRESH", "true")

    shop.correct(-1)
    failed = dag.test(run_conf=correction(exclude="recent"))
    assert states(failed) == {
        "success": {"plan", "test_raw_orders"},
        "failed": {"build_daily"},
        "upstream_failed": {*TASKS, "done"} - {"test_raw_orders", "build_daily"},
    }
    assert failed.state == "failed"
    assert "FAIL 1 no_negative_day" in capfd.readouterr().out

    shop.correct(500)
    mended = dag.test(run_conf=correction(exclude="recent"))
    assert states(mended) == {
        "success": {"plan", *TASKS, "done"} - {"build_recent"},
        "skipped": {"build_recent"},
    }
    assert passed_tests(capfd.readouterr().out) == sorted(TESTS)
    assert shop.wrong_tables() == []


def test_an_old_run_carries_a_cumulative_model_to_the_present_and_names_what_it_leaves(
    dag_file, shop, capfd
):
    daily = dag_file.with_name("daily.py")
    daily.write_text(
        dag_file.read_text().replace(", catch_up=True", "").replace('DAG("shop"', 'DAG("daily"')
    )
    dag = runpy.run_path(str(daily))["dag"]
    shop.correct(500)
    conf = {"select": "daily balance", "exclude": "balance_holds_rolling"}
    run = dag.test(logical_date=MORNING_AFTER, run_conf=conf)
    assert states(run)["success"] == {"plan", "build_daily", "build_balance", "done"}
    assert "rolling: left stale" in capfd.readouterr().out
    assert shop.wrong_tables() == ["rolling", "report"]


def test_scheduled_runs_catch_up_with_a_late_row(dag, shop):
    shop.cascade("apply", "--catch-up")
    shop.add_late_row()
    assert dag.test().state == "success"
    assert (shop.wrong_tables(), shop.owed()) == ([], {})


def test_a_misspelt_param_fails_the_plan(dag, capfd):
    run = dag.test(run_conf={"chnaged": ["daily"]})
    assert states(run) == {"failed": {"plan"}, "upstream_failed": {*TASKS, "done"}}
    assert "Did you mean 'changed'?" in capfd.readouterr().out


def test_work_for_a_task_that_the_run_lacks_fails_the_plan(dag, monkeypatch, capfd):
    monkeypatch.setattr(Pipeline, "plan", lambda *_: {"build_newer": {}})
    assert states(dag.test())["failed"] == {"plan"}
    assert "this run has no task dbt.build_newer" in capfd.readouterr().out


def test_parsing_the_dag_imports_no_dbt(dag_file):
    code = f"import runpy, sys; runpy.run_path({str(dag_file)!r}); print('dbt' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")
