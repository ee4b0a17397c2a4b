"""How a task starts and stops its process. A shell script stands in for `dbt-cascade apply`."""

import json
import subprocess
import sys
from datetime import datetime, timezone

import pytest

from dbt_cascade.cascade.start import Start
from dbt_cascade.execution import subprocess_run
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_document import to_document
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.subprocess_run import DbtFailedError, DbtRun
from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.time.ranges import ALWAYS

NOW = datetime(2026, 7, 1, tzinfo=timezone.utc)
# Like a Python model's tooling, it starts a process of its own. Both keep the pipe `alive` open.
WRAPPER = "exec 3>alive; sleep 600 & echo started; wait"
TASK = """
import json, pathlib, sys
from dbt_cascade.execution import subprocess_run
subprocess_run.APPLY_COMMAND = "sh", "-c", sys.argv[2]
subprocess_run.DbtRun(json.loads(sys.argv[1]), pathlib.Path.cwd()).run(print)
"""
OPTIONS = {"target": "dev", "profiles_dir": "/planner/p/profiles"}
LAUNCH = Launch(("dbt",), "/planner/p", "/planner/p/target/run_results.json", OPTIONS, (), ())
JOB = to_document(
    Job(
        (Task("model.p.a", "a", TaskKind.WHOLE),),
        LAUNCH,
        NOW,
        Start("changed", ALWAYS, NOW, {}),
        True,
    )
)


@pytest.fixture
def script(monkeypatch):
    """It gets `--job-dir` and the folder as $1 and $2."""

    def stand_in(text):
        monkeypatch.setattr(subprocess_run, "APPLY_COMMAND", ("sh", "-c", text, "apply"))
        return JOB

    return stand_in


def output(document, project_dir):
    lines = []
    DbtRun(document, project_dir).run(lines.append)
    return lines


@pytest.fixture
def alive(tmp_path):
    """A process that ends when nothing holds the pipe `alive` open any more."""
    subprocess.run(["mkfifo", tmp_path / "alive"], check=True)
    with subprocess.Popen(["cat", tmp_path / "alive"]) as reader:
        yield reader
        reader.kill()


def test_it_starts_in_this_workers_project_on_a_job_that_names_no_other(script, tmp_path):
    cwd, job = output(script('pwd; cat "$2/run_results.json"'), tmp_path)
    assert cwd == str(tmp_path)
    assert json.loads(job)["args"]["profiles_dir"] == "./profiles"
    assert "/planner" not in job


def test_secrets_stay_out_of_the_log(script, tmp_path, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_PASSWORD", "correct-horse")
    assert "DBT_ENV_SECRET_PASSWORD=*****" in output(script("env | grep ^DBT_"), tmp_path)


def test_the_first_task_starts_from_the_projects_parse_cache_and_later_ones_from_its(
    script, tmp_path
):
    cache = tmp_path / "target" / "partial_parse.msgpack"
    cache.parent.mkdir()
    cache.write_text("project\n")
    parse = script(
        'cat "$2/../target/partial_parse.msgpack"; echo task > "$2/../target/partial_parse.msgpack"'
    )
    assert [output(parse, tmp_path), output(parse, tmp_path)] == [["project"], ["task"]]
    assert cache.read_text() == "project\n"


def test_a_failure_names_the_model(script, tmp_path):
    with pytest.raises(DbtFailedError, match="status 2 while it ran a"):
        output(script("exit 2"), tmp_path)


def test_stopping_ends_all_that_the_task_started(script, tmp_path, alive):
    attempt = DbtRun(script(WRAPPER), tmp_path)
    with pytest.raises(DbtFailedError):
        attempt.run(lambda line: line == "started" and attempt.stop())
    assert alive.wait(60) == 0


def test_an_interrupted_task_ends_all_that_it_started(script, tmp_path, alive):
    def interrupt(line):
        if line == "started":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        DbtRun(script(WRAPPER), tmp_path).run(interrupt)
    assert alive.wait(60) == 0


def test_a_task_killed_outright_leaves_nothing_running(tmp_path, alive, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-u", "-c", TASK, json.dumps(JOB), WRAPPER]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as task:
        assert "started\n" in task.stdout
        task.kill()
    assert alive.wait(60) == 0
