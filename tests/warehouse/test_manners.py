"""What asking the warehouse leaves behind, and what it says when it cannot."""

import shutil
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

import dbt_cascade
from dbt_cascade.cli.main import cli
from dbt_cascade.errors import RequestError, WarehouseError
from tests.harness import microbatch
from tests.warehouse.support import days, sources

AS_OF = "2026-01-03"


@pytest.fixture
def small(duckdb_project):
    """`daily` lacks January 2. The source's loaded_at_field is misspelt."""
    config = {"event_time": "day", "loaded_at_field": "laoded_at"}
    duckdb_project.write(
        {
            "models/sources.yml": sources({"name": "events", "config": config}, {"name": "bare"}),
            "models/daily.sql": microbatch("select * from {{ source('raw', 'events') }}"),
            "models/report.sql": "select * from {{ source('raw', 'bare') }}",
        }
    )
    duckdb_project.sql(f"""
        create table events as select * from {days(1, 3)};
        create table daily as select * from events where day <> '2026-01-02';
    """)
    return duckdb_project


def is_unlocked(project):
    code = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    return subprocess.run([sys.executable, "-c", code, project.warehouse.path]).returncode == 0


def files_of(project):
    paths = (path for path in project.dir.parent.rglob("*") if path.is_file())
    caches = ("selection.json", "sql_readings.json")
    return {path: path.read_bytes() for path in paths if path.name not in caches}


def test_python_prints_nothing_and_leaves_no_trace(small, capfd):
    project = dbt_cascade.Project.load(small.dir)
    manifest = project._workspace.dbt.manifest
    before = files_of(small), manifest.nodes["model.p.daily"].to_dict()
    seen = []

    audit = project.audit(as_of=AS_OF, ignore_columns="typo", progress=lambda *a: seen.append(a))

    assert seen == [(audit["daily"], 1, 1)]
    assert [str(w) for w in audit.warnings] == ["no audited model has a column 'typo' to ignore"]
    gaps = project.plan(fill_gaps=True, as_of=AS_OF)
    assert audit.plan()["daily"].windows == gaps["daily"].windows == audit["daily"].wrong.windows
    assert audit["daily"].wrong.start.day == 2
    assert (files_of(small), manifest.nodes["model.p.daily"].to_dict()) == before
    assert capfd.readouterr() == ("", "")
    assert is_unlocked(small)


def test_errors_name_the_fix_and_release_the_database(small):
    project = dbt_cascade.Project.load(small.dir)

    with pytest.raises(
        WarehouseError, match=r"source:raw\.bare: add event_time and loaded_at_field"
    ):
        project.plan("report", changed_since=AS_OF)
    with pytest.raises(RequestError, match="'report' has no incremental model"):
        project.audit("report")
    with pytest.raises(ZeroDivisionError):
        project.audit(as_of=AS_OF, progress=lambda *_: 1 / 0)
    with pytest.raises(WarehouseError, match=r"(?s)raw\.events failed.*laoded_at.*sources\.yml"):
        project.plan("daily", changed_since=AS_OF)
    assert is_unlocked(small)

    small.warehouse.drop()
    with pytest.raises(WarehouseError, match="there is no database at"):
        project.audit()
    assert not small.warehouse.path.exists()


@pytest.mark.slow
def test_a_manifest_file_and_a_range_and_strict(small):
    small.write({"models/opted_out.sql": microbatch("select 1", {"audit": False})})
    small.dbt("parse")
    dates = ("--event-time-start", AS_OF, "--event-time-end", AS_OF)

    finished = small.cascade(
        "audit", "--manifest", "target/manifest.json", *dates, "--strict", status=1
    )

    assert "0 of 1" in finished.stdout
    assert "2 models: 1 ok, 0 different, 1 not judged" in finished.stderr


@pytest.mark.slow
def test_without_the_macro_package_it_says_so_and_leaves_no_older_job(small):
    small.cascade("--changed", "daily=2026-01-02")
    shutil.rmtree(small.dir / "dbt_packages")
    (small.dir / "packages.yml").unlink()

    finished = small.cascade("audit", "--plan", status=2)

    assert "Add it to packages.yml and run `dbt deps`" in finished.stderr
    assert not (small.dir / "target/zhao/job/run_results.json").exists()


@pytest.mark.slow
def test_no_connection_is_one_message_with_no_secret(small):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        output = {
            "type": "postgres",
            "host": "{{ env_var('DBT_ENV_SECRET_HOST') }}",
            "port": closed.getsockname()[1],
            "retries": 0,
            **dict.fromkeys(("user", "password", "dbname", "schema"), "x"),
        }
        small.write({"profiles.yml": {"p": {"target": "dev", "outputs": {"dev": output}}}})
        finished = small.cascade("audit", status=2, env={"DBT_ENV_SECRET_HOST": "127.0.0.1"})

    assert finished.stderr.startswith("error: cannot connect to target 'dev': ")
    assert "`dbt debug`" in finished.stderr
    assert "127.0.0.1" not in finished.output


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--tolerance -1", "--tolerance must be a fraction"),
        ("--tolerance nan", "--tolerance must be a fraction"),
        ("--event-time-start 2026-01-01", "--event-time-end is missing"),
        ("--script run.sh", "--script only applies to a plan. Add --plan."),
        ("--plan --repair truncate", "--repair takes replace or full_refresh"),
        ("--plan -o -", "Give --output-file a path"),
        ("--plan --pretty --format json", "--pretty and --format json both print"),
    ],
)
def test_bad_options_are_refused_before_any_work(tmp_path, args, message):
    result = CliRunner().invoke(cli, ["audit", "--project-dir", str(tmp_path), *args.split()])
    assert (result.exit_code, message in result.output) == (2, True), result.output
