import json
import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from dbt_cascade.cli.main import cli
from dbt_cascade.project.secrets import scrub
from tests.harness import microbatch
from tests.planning.small import JULY_1_FLAGS, TREE, trimmed

JOB = "target/zhao/job/run_results.json"
PLAN = "target/zhao/dbt_plan.json"


def test_a_plan_from_another_folder(small, tmp_path):
    small.write({"zhao.yml": "dbt-command: uv run dbt\ndbt-args: --target other --threads 3"})
    finished = small.cascade(
        "-s", "a", "b", *JULY_1_FLAGS, "--pretty", "--project-dir", "project", cwd=tmp_path
    )
    job = small.dir / "target/zhao/job"
    folders = f"--profiles-dir {small.dir} --project-dir {small.dir}"
    assert finished.stdout == f"{TREE}\n"
    assert finished.stderr.splitlines() == [
        "planned      2 models, 8 batches (one wide window would run 14)",
        "cost         2 queries, 14 days of upstream data read (one wide window: 14 queries, 56 days)",
        "left stale   nothing",
        f"plan JSON    project/{PLAN}",
        f"dbt alone    uv run dbt retry --state {job} {folders} --target other --threads 3",
        f"run it with  uv run dbt-cascade apply --project-dir {small.dir}",
    ]
    document = small.read_json(PLAN)
    assert document["metadata"]["target"] == "other"
    assert document["models"][1] == {
        **{
            "name": "b",
            "unique_id": "model.p.b",
            "layer": 1,
            "depends_on": ["a"],
            "action": "batches",
        },
        **{"lookback": 6, "lookback_unit": "day", "lookahead": 0, "lookahead_unit": "day"},
        **{"batch_size": "day", "batch_count": 7, "query_count": 1},
        "windows": [{"start": "2026-07-01T00:00:00", "end": "2026-07-08T00:00:00"}],
        **{"event_time_start": "2026-07-01", "event_time_end": "2026-07-07T23:59:59"},
        "because": [
            {
                "parent": "a",
                "windows": [{"start": "2026-07-01T00:00:00", "end": "2026-07-02T00:00:00"}],
                "setting": "lookback 6 days",
                "verdict": "declared",
                "doubt": None,
            }
        ],
    }


def test_flags_win_over_settings_and_yesterday_is_said_to_be_assumed(small):
    small.write({"zhao.yml": "dbt-command: uv run dbt\ndbt-args: --target other"})
    flags = ["--dbt-command", "dbt", "--target", "dev", "--as-of", "2026-07-02", "-o", "-"]
    finished = small.cascade("plan", "--select", "a+", *flags)
    metadata = json.loads(finished.stdout)["metadata"]
    assert (metadata["target"], metadata["dbt_command"]) == ("dev", "dbt")
    assert f"note: {metadata['anchor_window']['note']}" in finished.stderr.splitlines()
    assert "yesterday (2026-07-01, UTC)" in finished.stderr


def test_warnings_of_one_kind_share_a_line_and_strict_withholds_the_job(small):
    small.write({f"models/t{n}.sql": microbatch("select * from {{ ref('a') }}") for n in range(9)})
    small.cascade("-s", "a", *JULY_1_FLAGS, "--script", "run.sh")
    finished = small.cascade("-s", "a", *JULY_1_FLAGS, "--script", "run.sh", "--strict", status=1)
    (warning,) = [line for line in finished.stderr.splitlines() if line.startswith("warning: b: ")]
    assert "(likewise t0, t1, t2 and 6 more" in warning
    assert len(small.read_json(PLAN)["stale"]) == 10
    assert not (small.dir / JOB).exists()
    assert not (small.dir / "run.sh").exists()


def block(zhao):
    return {"models/b.sql": microbatch(trimmed("dbt_cascade.wref('a')"), zhao)}


def profile(**output):
    return {"profiles.yml": {"p": {"target": "dev", "outputs": {"dev": output}}}}


DATES = ["--event-time-start", "2026-07-02", "--event-time-end", "2026-07-01"]


@pytest.mark.parametrize(
    ("files", "args", "message"),
    [
        ({}, DATES, "is not after the start"),
        ({}, DATES[:2], "--event-time-end is missing"),
        ({}, ["--anchor", "b"], "--anchor needs dates"),
        ({}, ["--changed", "a", *JULY_1_FLAGS], "bring their own dates"),
        ({}, ["--prety"], "No such option"),
        ({}, ["--target", "prod"], "does not have a target named 'prod'"),
        ({}, ["--vars", "{a"], "must be a YAML mapping"),
        ({}, ["--dbt-args", "--thread 2"], "Did you mean '--threads'"),
        ({}, ["--dbt-args", "--threads many"], "'many' is not a valid integer"),
        ({}, ["--dbt-args", "--defer=false"], "--defer takes no value"),
        ({}, ["--profiles-dir", "~nobody-has-this-name"], "there is no profiles.yml"),
        ({}, ["--compat", "zhao", "--format", "markdown", "-o", "p.json"], "no pull request"),
        ({}, ["--dbt-args", "--select a"], "the plan decides --select"),
        ({}, ["--dbt-args", "'open"], "No closing quotation"),
        ({}, ["--profiles-dir", "nowhere"], "there is no profiles.yml"),
        ({}, ["--manifest", "nowhere.json"], "not a manifest that dbt can read"),
        (
            {"m.json": '{"metadata": {'},
            ["--manifest", "m.json"],
            "not a manifest that dbt can read",
        ),
        ({}, ["-o", "dbt_project.yml/plan.json"], "cannot write"),
        ({}, ["-o", "models"], "cannot write"),
        ({}, ["-o", "x" * 300], "File name too long"),
        ({}, ["-o", "target/manifest.json"], "dbt's own file"),
        ({"zhao.yml": "dbt-args: ["}, [], "zhao.yml is not readable YAML"),
        ({"dbt_project.yml": "name: ["}, [], "Syntax error near line"),
        ({"profiles.yml": {"q": {}}}, [], "Could not find profile named 'p'"),
        (profile(type="nosuchdb"), [], r"Install that adapter"),
        (profile(type="duckdb", path="{{ env_var('UNSET') }}"), [], "not provided: 'UNSET'"),
        ({"packages.yml": {"packages": [{"local": "x"}, {"local": "y"}]}}, [], "dbt deps"),
        ({"models/b.sql": "{{ ref('gone') }}"}, [], "node named 'gone' which was not found"),
        ({"models/a.sql": "{{ ref('b') }}"}, [], "in a cycle"),
        (block({"lookback": -1}), [], r"b \(models/b.sql\): meta.zhao.lookback must be"),
        (block({"lookback_overrides": {"aa": 1}}), [], "names 'aa', which is no model"),
        (block({"cumulative": True}), [], "concurrent_batches: false"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_job(small, files, args, message):
    older_job = '{"args": {"dbt_cascade": {"format_version": 1}}}'
    small.write({JOB: older_job, PLAN: "older", **files})
    finished = small.cascade("-s", "a+", *args, status=2)
    assert re.search(message, finished.stderr), finished.stderr
    assert "Traceback" not in finished.output
    assert not (small.dir / JOB).exists()
    assert (small.dir / PLAN).read_text() == "older"
    assert not list((small.dir / "target").rglob("*.part"))


def test_no_project_and_no_selection(small, tmp_path):
    assert "no dbt_project.yml" in small.cascade("-s", "a", cwd=tmp_path, status=2).stderr
    assert "nothing is selected" in small.cascade("--pretty", status=2).stderr
    assert "Did you mean 'check'" in small.cascade("chekc", status=2).stderr


def test_the_job_never_takes_the_place_of_dbts_results(small):
    small.write({"state/run_results.json": "theirs"})
    for folder in ("target", "state"):
        assert "another folder" in small.cascade("-s", "a+", "--job-dir", folder, status=2).stderr
    assert (small.dir / "state/run_results.json").read_text() == "theirs"


SECRETS = {
    "DBT_ENV_SECRET_TOKEN": "hunter2-hunter2",
    "DBT_ENV_SECRET_QUOTE": "hunter2'pw",
    "DBT_ENV_SECRET_DOUBLE": 'hunter2"pw\\é',
    "DBT_ENV_SECRET_USER": "dbt",
}


def written(project):
    return b"".join(p.read_bytes() for p in (project.dir / "target").rglob("*") if p.is_file())


def test_a_secret_in_the_profile_is_neither_written_nor_shown(small):
    secret = "{{ env_var('DBT_ENV_SECRET_TOKEN') }}"
    small.write(profile(type="duckdb", path=f"/{secret}/db.duckdb", settings={"token": secret}))
    args = "-s", "a+", "--html", "--script", "target/zhao/run.sh"
    assert "hunter2" not in small.cascade(*args, env=SECRETS).output
    assert b"hunter2" not in written(small)


@pytest.mark.parametrize(
    "flags",
    [
        ["--vars", "{t: hunter2-hunter2}"],
        ["--vars", json.dumps({"pw": SECRETS["DBT_ENV_SECRET_DOUBLE"]})],
        ["--dbt-command", shlex.join(["env", "PGPASSWORD=hunter2'pw", "dbt"])],
        ["--dbt-args", "--log-path logs/hunter2-hunter2"],
        ["--dbt-args", shlex.join(["--vars", "{pw: 'hunter2''pw'}"])],
        ["--exclude", "hunter2-hunter2"],
        ["--select", "hunter2-hunter2"],
        ["--job-dir", "hunter2-hunter2"],
    ],
)
def test_a_secret_in_any_option_is_refused_however_it_is_quoted(small, flags):
    outputs = "--html", "--script", "target/zhao/run.sh"
    refused = small.cascade("-s", "a+", *flags, *outputs, env=SECRETS, status=2)
    assert "holds the secret DBT_ENV_SECRET_" in refused.stderr
    assert b"hunter2" not in written(small) + refused.output.encode()


@pytest.mark.parametrize("secret", ["пароль", "密码密码密码1", "🔑🔑 'é' 🔑"])
def test_a_secret_in_another_alphabet_is_hidden_and_other_text_stays(secret, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_PASSWORD", secret)
    assert scrub("'a' has 1 batch") == "'a' has 1 batch"
    for written_as in (secret, json.dumps(secret), ascii(secret), shlex.quote(secret)):
        assert scrub(written_as).strip("'\"") == "*****"


def test_secrets_that_overlap_are_hidden_whole(monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_USER", "analyst")
    monkeypatch.setenv("DBT_ENV_SECRET_PASSWORD", "analyst-hunter2")
    monkeypatch.setenv("DBT_ENV_SECRET_TOKEN", "hunter2-token")
    assert scrub("analyst, analyst-hunter2 or analyst-hunter2-token.") == "*****, ***** or *****."


def test_a_secret_that_is_also_the_projects_folder_stops_nothing(small):
    small.cascade("-s", "a+", env={"DBT_ENV_SECRET_SCHEMA": small.dir.name})
    assert (small.dir / JOB).exists()


@pytest.mark.versions
@pytest.mark.parametrize("flags", [{"warn_error": True}, {"warn_error": False}])
def test_project_flags_put_nothing_on_stdout(small, flags):
    small.configure(flags=flags)
    assert len(json.loads(small.cascade("-s", "a+", "-o", "-").stdout)["models"]) == 2
    assert json.loads(small.cascade("check", "--format", "json").stdout) == {"findings": []}


def test_a_secret_in_a_path_that_cannot_be_used_is_hidden(monkeypatch):
    def refuse(**_):
        raise PermissionError(13, "Permission denied", "/srv/hunter2/job")

    monkeypatch.setenv("DBT_ENV_SECRET_PASSWORD", "hunter2")
    monkeypatch.setattr("dbt_cascade.api.resuming.resume", refuse)
    result = CliRunner().invoke(cli, ["resume"])
    assert (result.exit_code, "cannot use /srv/*****/job" in result.output) == (2, True)


@pytest.mark.parametrize("program", ["dbt-cascade", "zhao-cascade"])
def test_help_and_version_answer_without_dbt(program):
    def run(*args):
        command = [
            sys.executable,
            "-X",
            "importtime",
            Path(sys.executable).with_name(program),
            *args,
        ]
        finished = subprocess.run(command, capture_output=True, text=True, check=True)
        assert not re.search(r"\| +(dbt|yaml)$", finished.stderr, re.MULTILINE)
        return finished.stdout

    assert "dbt-cascade --changed source:raw.orders=2026-07-01" in run("-h")
    assert run("-V") == f"{program} 0.2.0\n"


def test_a_slow_parse_shows_progress_on_a_terminal(small):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "dbt_cascade", "-s", "a+"]
    subprocess.run(command, cwd=small.dir, stderr=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    assert "parsing the project... 0 s" in shown
    assert shown.rpartition("\x1b[K")[2].startswith("note: ")
