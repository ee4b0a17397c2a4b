"""How a task starts and stops its process. A shell script stands in for dbt."""

import json
import subprocess
import sys
from datetime import datetime, timezone

import pytest

from dbt_cascade.errors import ProjectError
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_file import to_document
from dbt_cascade.execution.launch import UNSAFE_VARIABLES, Launch
from dbt_cascade.execution.subprocess_run import DbtFailedError, DbtRun
from dbt_cascade.execution.tasks import Task, TaskKind

NOW = datetime(2026, 7, 1, tzinfo=timezone.utc)
# Like `uv run dbt`, it starts a process of its own. Both keep the pipe `alive` open.
WRAPPER = "exec 3>alive; sleep 600 & echo started; wait"
TASK = """
import json, pathlib, sys
from dbt_cascade.execution.subprocess_run import DbtRun
DbtRun(json.loads(sys.argv[1]), pathlib.Path.cwd()).run(print)
"""


def job(*command, flags=()):
    launch = Launch(command, "/planner/p", "/planner/p/target/run_results.json", {}, flags, ())
    return to_document(
        Job((Task("model.p.a", "a", TaskKind.WHOLE),), launch, NOW, NOW, True, False)
    )


def script(text, flags=()):
    return job("sh", "-c", text, "dbt", flags=flags)


def output(document, project_dir):
    lines = []
    DbtRun(document, project_dir).run(lines.append)
    return lines[1:]  # The first is the command.


@pytest.fixture
def alive(tmp_path):
    """A process that ends when nothing holds the pipe `alive` open any more."""
    subprocess.run(["mkfifo", tmp_path / "alive"], check=True)
    with subprocess.Popen(["cat", tmp_path / "alive"]) as reader:
        yield reader
        reader.kill()


def test_dbt_starts_in_this_workers_project_and_text_stays_text(tmp_path):
    flags = ("--profiles-dir", "/planner/p/profiles", "--vars", "{a: '$(id); `id`'}")
    cwd, *args = output(script('pwd; printf "%s\\n" "$@"', flags), tmp_path)
    assert cwd == str(tmp_path)
    assert args[3:7] == ["--profiles-dir", str(tmp_path / "profiles"), *flags[2:]]


def test_unsafe_variables_are_cleared_and_secrets_stay_out_of_the_log(tmp_path, monkeypatch):
    for name in UNSAFE_VARIABLES:
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("DBT_ENV_SECRET_PASSWORD", "correct-horse")
    lines = output(script("env | grep ^DBT_"), tmp_path)
    assert "DBT_ENV_SECRET_PASSWORD=*****" in lines
    assert not [line for line in lines if line.startswith(UNSAFE_VARIABLES)]


def test_the_first_task_starts_from_the_projects_parse_cache_and_later_ones_from_its(tmp_path):
    cache = tmp_path / "target" / "partial_parse.msgpack"
    cache.parent.mkdir()
    cache.write_text("project\n")
    parse = script('cat "$5/partial_parse.msgpack"; echo task > "$5/partial_parse.msgpack"')
    assert [output(parse, tmp_path), output(parse, tmp_path)] == [["project"], ["task"]]
    assert cache.read_text() == "project\n"


def test_a_failure_names_the_model(tmp_path):
    with pytest.raises(DbtFailedError, match="status 2 while it ran a"):
        output(script("exit 2"), tmp_path)


def test_a_missing_program_names_the_fix(tmp_path):
    with pytest.raises(ProjectError, match=r"no program 'no-such-dbt'.*dbt_command="):
        output(job("no-such-dbt"), tmp_path)


def test_stopping_ends_all_that_the_task_started(tmp_path, alive):
    attempt = DbtRun(script(WRAPPER), tmp_path)
    with pytest.raises(DbtFailedError):
        attempt.run(lambda line: line == "started" and attempt.stop())
    assert alive.wait(60) == 0


def test_an_interrupted_task_ends_all_that_it_started(tmp_path, alive):
    def interrupt(line):
        if line == "started":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        DbtRun(script(WRAPPER), tmp_path).run(interrupt)
    assert alive.wait(60) == 0


def test_a_task_killed_outright_leaves_nothing_running(tmp_path, alive, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-u", "-c", TASK, json.dumps(script(WRAPPER))]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as task:
        assert "started\n" in task.stdout
        task.kill()
    assert alive.wait(60) == 0
