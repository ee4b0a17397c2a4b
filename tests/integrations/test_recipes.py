"""The scripts of docs/recipes.md, as printed there."""

import os
import shlex
import subprocess
import sysconfig

import pytest
import yaml

from tests.integrations.shop import CORRECTED, TODAY, example
from tests.modified.repository import git
from tests.modified.test_edits import new_repository

pytestmark = pytest.mark.slow

PAGE = "recipes.md"


def shell(command, cwd, status=0, **variables):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])
    environment = {**os.environ, "PATH": path, **variables}
    finished = subprocess.run(
        ["sh", "-c", command], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished.stdout


def test_cron_finishes_a_failed_run_as_it_catches_up(shop):
    line = example(PAGE, "text", "PATH=").splitlines()[1]
    nightly = line.split(maxsplit=5)[5].replace("/srv/shop", shlex.quote(str(shop.dir)))

    shop.correct(500)
    shop.sql("alter table raw.orders rename amount to cents")
    shell(f"dbt-cascade apply --changed source:raw.orders={CORRECTED}", shop.dir, status=1)
    shop.sql("alter table raw.orders rename cents to amount")

    shop.sql(f"update raw.orders set amount = 70 where day = date '{TODAY}' - 1")
    shell(nightly, shop.dir.parent, DBT_ENGINE_FULL_REFRESH="true")
    assert shop.wrong_tables() == []


def test_the_steps_for_hosted_runners_name_no_folder_and_repair_every_table(shop):
    shop.write({"steps.py": example(PAGE, "python", "# steps.py")})
    shop.write({"zhao.yml": "dbt-args: --threads 9"})
    shop.correct(500)
    commands = shell(example(PAGE, "sh", "python steps.py"), shop.dir)
    assert str(shop.dir) not in commands
    assert all(line.endswith(" --threads 9") for line in commands.splitlines())
    for line in commands.splitlines():
        shop.dbt(*shlex.split(line)[1:])
    assert shop.wrong_tables() == []


def test_the_lines_of_the_github_workflows(duckdb_project):
    def run(workflow, **variables):
        (job,) = yaml.safe_load(example(PAGE, "yaml", f"# .github/workflows/{workflow}"))[
            "jobs"
        ].values()
        (line,) = (step["run"] for step in job["steps"] if "dbt-cascade" in step.get("run", ""))
        as_of = line.replace(" --", " --as-of 2026-03-05 --", 1)
        shell(as_of, duckdb_project.dir, **variables)

    repository = new_repository(duckdb_project).build()
    git(duckdb_project, "tag", "applied")
    repository.edit("models/lines.sql", "b + 0", "b + 1")
    repository.commit()
    run("plan.yml", BASE="applied")
    assert "| `copied` | 5 batches |" in (duckdb_project.dir / "plan.md").read_text()
    run("apply.yml")
    duckdb_project.sql("update events set a = 99 where day = '2026-03-01'")
    run("nightly.yml", CHANGED="source:raw.events=2026-03-01")
    assert repository.wrong_tables() == set()
