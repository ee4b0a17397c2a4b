"""The job of docs/orchestrators.md, on Dagster itself."""

import runpy
import subprocess
import sys
from datetime import timedelta

import pytest
import yaml

from tests.integrations.shop import CORRECTED, MORNING_AFTER, TASKS, TESTS, example, passed_tests

pytestmark = pytest.mark.dagster

PAGE = "orchestrators.md"
ON_DUCKDB = 'job_args={"executor_def": dg.in_process_executor}'


@pytest.fixture
def dg():
    import dagster

    return dagster


@pytest.fixture
def instance(dg, tmp_path):
    with dg.DagsterInstance.local_temp(str(tmp_path), {"telemetry": {"enabled": False}}) as made:
        yield made


@pytest.fixture
def definitions(shop):
    path = shop.dir.parent / "definitions.py"
    code = example(PAGE, "python", "# definitions.py")
    path.write_text(code.replace('name="shop"', f'name="shop", {ON_DUCKDB}'))
    return path


def load_job(path):
    return runpy.run_path(str(path))["shop"]


def ended(result, how):
    return {event.step_key for event in result.all_events if event.event_type_value == how}


def skipped(result):
    outputs = (event for event in result.all_events if event.is_successful_output)
    marks = {event.step_key: event.step_output_data.metadata.get("skipped") for event in outputs}
    return {name for name, mark in marks.items() if mark and mark.value}


def log_of(instance, result):
    return "\n".join(entry.user_message for entry in instance.all_logs(result.run_id))


def test_a_failed_test_holds_back_all_below_until_the_run_is_re_executed(
    dg, instance, definitions, shop, monkeypatch
):
    monkeypatch.setenv("DBT_FULL_REFRESH", "true")
    job = dg.build_reconstructable_job(__name__, "load_job", (str(definitions),))
    config = yaml.safe_load(example(PAGE, "yaml"))
    config["ops"]["plan"]["config"]["exclude"] = "recent"

    shop.correct(-1)
    with dg.execute_job(job, instance, run_config=config) as failed:
        assert ended(failed, "STEP_SUCCESS") == {"plan", "test_raw_orders"}
        assert ended(failed, "STEP_FAILURE") == {"build_daily"}
        assert "FAIL 1 no_negative_day" in log_of(instance, failed)

    shop.correct(500)
    from_failure = dg.ReexecutionOptions.from_failure(failed.run_id, instance)
    with dg.execute_job(job, instance, reexecution_options=from_failure) as mended:
        assert mended.success
        assert skipped(mended) == {"build_recent"}
        assert passed_tests(log_of(instance, failed) + log_of(instance, mended)) == sorted(TESTS)
    assert shop.wrong_tables() == []


def test_a_late_scheduled_run_repairs_its_day_and_all_built_on_it(dg, definitions, shop, tmp_path):
    """Dagster's own scheduler makes the run, so its time has the tag that it really gets."""
    from dagster._core.test_utils import create_test_daemon_workspace_context, freeze_time
    from dagster._core.workspace.load_target import PythonFileTarget
    from dagster._daemon import get_default_daemon_logger
    from dagster._scheduler.scheduler import launch_scheduled_runs

    definitions.write_text(definitions.read_text().replace(", catch_up=True", ""))
    shop.correct(500)
    settings = {
        "telemetry": {"enabled": False},
        "run_coordinator": {"module": "dagster", "class": "QueuedRunCoordinator"},
    }
    target = PythonFileTarget(str(definitions), None, None, "shop")
    with (
        dg.instance_for_test(settings, temp_dir=str(tmp_path)) as instance,
        create_test_daemon_workspace_context(target, instance) as workspace,
    ):
        location = workspace.create_request_context().get_code_location("shop")
        (repository,) = location.get_repositories().values()
        with freeze_time(MORNING_AFTER - timedelta(minutes=1)):
            instance.start_schedule(*repository.get_schedules())
        with freeze_time(MORNING_AFTER):
            log = get_default_daemon_logger("scheduler")
            list(launch_scheduled_runs(workspace, log, MORNING_AFTER, {}))
        (queued,) = instance.get_runs()
        result = load_job(definitions).execute_in_process(instance=instance, tags=queued.tags)
        assert f"yesterday ({CORRECTED}, UTC) is assumed" in log_of(instance, result)
    assert shop.wrong_tables() == []


def test_a_run_with_no_config_catches_up_with_a_late_row(instance, definitions, shop):
    shop.cascade("apply", "--catch-up")
    shop.add_late_row()
    assert load_job(definitions).execute_in_process(instance=instance).success
    assert (shop.wrong_tables(), shop.owed()) == ([], {})


def test_a_bad_request_fails_the_plan_without_retries(dg, instance, shop):
    from dbt_cascade.integrations.dagster import cascade_job

    job = cascade_job(shop.dir, job_args={"op_retry_policy": dg.RetryPolicy(max_retries=1)})
    config = {"ops": {"plan": {"config": {"changed": ["daily=01/07/2026"]}}}}
    result = job.execute_in_process(config, instance=instance, raise_on_error=False)
    assert "Write it year first" in result.failure_data_for_node("plan").error.message
    assert ended(result, "STEP_UP_FOR_RETRY") == ended(result, "STEP_SUCCESS") == set()


def test_two_jobs_share_a_code_location(dg, shop):
    from dbt_cascade.integrations.dagster import cascade_job

    whole = cascade_job(shop.dir, name="whole")
    part = cascade_job(shop.dir, name="part", only=lambda model: model["name"] == "recent")
    dg.Definitions.validate_loadable(dg.Definitions(jobs=[whole, part]))
    assert {node.name for node in whole.nodes} == {"plan", *TASKS}
    assert {node.name for node in part.nodes} == {"plan", "test_raw_orders", "build_recent"}


def test_loading_the_definitions_imports_no_dbt(definitions):
    code = f"import runpy, sys; runpy.run_path({str(definitions)!r}); print('dbt' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
