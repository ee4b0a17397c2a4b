"""Planning and running tasks, with no orchestrator."""

import json
import logging
import os
import shutil
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest

from dbt_cascade.errors import ProjectError, RequestError
from dbt_cascade.execution.job_document import from_document
from dbt_cascade.execution.subprocess_run import DbtFailedError, DbtRun
from dbt_cascade.integrations.pipeline import Pipeline
from dbt_cascade.time.text import describe_ranges
from tests.integrations.shop import (
    BEGIN,
    CORRECTED,
    MORNING_AFTER,
    TASKS,
    TESTS,
    TODAY,
    passed_tests,
)

pytestmark = pytest.mark.slow

LOG = logging.getLogger(__name__)
CORRECTION = {"changed": [f"source:raw.orders={CORRECTED}"]}
YESTERDAY = TODAY - timedelta(days=1)


def planned(shop, parameters=CORRECTION, run_time=None, **options):
    return Pipeline.define(shop.dir, **options).plan(parameters, run_time, LOG)


def dates(jobs, task):
    return describe_ranges(from_document(jobs[task]).tasks[0].ranges)


def run(job, project_dir):
    lines = []
    DbtRun(job, project_dir).run(lines.append)
    return "\n".join(lines)


def test_defining_the_tasks_imports_no_dbt(shop):
    code = (
        "import json, sys; from dbt_cascade.integrations import pipeline; "
        "print(json.dumps(pipeline.Pipeline.define(sys.argv[1]).tasks.after)); "
        "assert 'dbt' not in sys.modules"
    )
    after = json.loads(subprocess.check_output([sys.executable, "-c", code, shop.dir]))
    assert after == {name: list(before) for name, before in TASKS.items()}


@pytest.mark.parametrize(("option", "hint"), [("selct", "Did you mean 'select'"), ("as_of", "are")])
def test_an_unknown_option_is_refused_when_the_tasks_are_defined(shop, option, hint):
    with pytest.raises(RequestError, match=f"takes no option '{option}'.*{hint}"):
        Pipeline.define(shop.dir, **{option: "x"})


def test_a_run_with_no_parameters_builds_yesterday(shop):
    jobs = planned(shop, {"changed": None, "select": ""}, datetime.now(timezone.utc))
    assert jobs.keys() == TASKS.keys()
    assert dates(jobs, "build_balance") == dates(jobs, "build_rolling") == str(YESTERDAY)


def test_an_old_run_reaches_the_batches_built_on_its_day_since(shop):
    jobs = planned(shop, {}, MORNING_AFTER)
    assert dates(jobs, "build_daily") == str(CORRECTED)
    assert dates(jobs, "build_rolling") == f"{CORRECTED}..{CORRECTED + timedelta(days=2)}"
    assert dates(jobs, "build_balance") == f"{CORRECTED}..{YESTERDAY}"


def test_typed_dates_do_not_stop_at_the_time_of_the_run(shop):
    assert dates(planned(shop, CORRECTION, MORNING_AFTER), "build_balance").endswith(str(TODAY))


def test_a_run_replaces_the_selection_and_hears_what_is_left_stale(shop, caplog):
    jobs = planned(shop, {**CORRECTION, "select": "daily"}, selector="nightly")
    assert jobs.keys() == {"build_daily"}
    assert "balance: left stale" in caplog.text
    assert "rolling: left stale" in caplog.text


def test_a_selection_wider_than_the_tasks_is_refused(shop):
    with pytest.raises(ProjectError, match="widen `only` or narrow the selection"):
        planned(shop, only=lambda model: model["name"] == "daily")


def test_the_tasks_repair_every_table_from_another_folder(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("DBT_FULL_REFRESH", "true")
    shop.correct(500)
    planner = shutil.copytree(shop.dir, tmp_path / "planner", symlinks=True)
    jobs = Pipeline.define(planner).plan(CORRECTION, None, LOG)
    shutil.rmtree(planner)

    logs = {name: run(json.loads(json.dumps(jobs[name])), shop.dir) for name in TASKS}

    assert shop.wrong_tables() == []
    assert passed_tests("\n".join(logs.values())) == sorted(TESTS)
    assert "Batch 1 of 1 OK" in logs["build_rolling"]  # Three days, merged.
    assert "Unable to do partial parsing" not in logs["build_report"]
    assert os.environ["DBT_FULL_REFRESH"] == "true"


def test_an_old_run_takes_a_lookup_seed_as_unchanged(shop, tmp_path, caplog):
    project = shutil.copytree(shop.dir, tmp_path / "with_seed", symlinks=True)
    (project / "seeds").mkdir()
    (project / "seeds/rates.csv").write_text("rate\n1\n")
    with (project / "models/daily.sql").open("a") as model:
        model.write("\n-- {{ ref('rates') }}")
    shop.dbt("parse", cwd=project)
    jobs = Pipeline.define(project).plan({}, MORNING_AFTER, LOG)
    assert "build_rates" in jobs
    assert "stale" not in caplog.text


def test_a_missing_table_gives_its_history_to_the_tasks_below(shop):
    shop.sql("drop table balance")
    shop.sql("delete from report")
    jobs = planned(shop, {}, None, no_tests=True, select="balance report")
    assert dates(jobs, "build_balance") == f"{BEGIN}..{YESTERDAY}"
    for name in ("build_balance", "build_report"):
        run(jobs[name], shop.dir)
    assert shop.wrong_tables() == []


def test_a_task_that_is_run_again_days_later_catches_up(shop, monkeypatch):
    class Then(datetime):
        @classmethod
        def now(cls, tz):
            return MORNING_AFTER

    with monkeypatch.context() as patch:
        patch.setattr("dbt_cascade.integrations.pipeline.datetime", Then)
        jobs = planned(shop, {}, MORNING_AFTER, no_tests=True)
    assert dates(jobs, "build_balance") == str(CORRECTED)
    shop.correct(500)
    shop.sql(f"update daily set amount = 1000 where day = '{CORRECTED}'")

    shop.sql("alter table daily rename to gone")
    with pytest.raises(DbtFailedError, match="status 1 while it ran balance"):
        run(jobs["build_balance"], shop.dir)
    shop.sql("alter table gone rename to daily")
    run(jobs["build_balance"], shop.dir)

    assert shop.wrong_tables() == ["rolling", "report"]
