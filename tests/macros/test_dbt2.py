"""dbt 2 has a Jinja engine of its own.

No batch runs here, as dbt 2 downloads its database drivers.
"""

import json
import shutil
import subprocess

import pytest
import yaml

from tests.harness import REPO, microbatch, peer
from tests.macros import sweep
from tests.macros.support import PARENT, new_project

pytestmark = pytest.mark.peers

SQL = """
    select * from {{ dbt_cascade.wref('a', alias='t') }}, {{ dbt_cascade.wsource('raw', 'events') }}
    where {{ dbt_cascade.in_batch() }} and day >= {{ dbt_cascade.window_start('a') }}
"""
# Replaces the package's file of that name, so that compiling looks like a batch.
IN_A_BATCH = """
    {% macro _batch() %}
        {% set day = dbt_cascade._utc(2026, 3, 31) %}
        {{ return({'start': day, 'end': dbt_cascade._floor(day, 'day', 1)} if execute else none) }}
    {% endmacro %}
    {% macro _event_time(node) %}{{ return(node.config.event_time) }}{% endmacro %}
"""
GUARD = """
    {% macro guard(texts) %}
        {% for text in texts %}
            {% set sql = dbt_cascade._with_trims_marked(dbt_cascade._outline(text), ['start']) %}
            {% do print('verdict ' ~ ('misplaced' if dbt_cascade._trims_before_window(sql, 'day') else 'ok')) %}
        {% endfor %}
    {% endmacro %}
"""


@pytest.fixture
def project(tmp_path_factory):
    with new_project(tmp_path_factory) as project:
        shutil.copytree(REPO / "macros", project.dir / "vendored/macros")
        shutil.copy(REPO / "dbt_project.yml", project.dir / "vendored")
        shutil.rmtree(project.dir / "dbt_packages")
        project.write(
            {
                "packages.yml": {"packages": [{"local": "vendored"}]},
                "macros/sweep.sql": sweep.MACRO,
                "models/a.sql": PARENT,
                "models/b.sql": microbatch(SQL, {"lookback": 1, "lookback_unit": "month"}),
                "models/properties.yml": {
                    "sources": [{"name": "raw", "tables": [{"name": "events"}]}],
                    "models": [{"name": "b", "data_tests": ["dbt_cascade.no_missing_batches"]}],
                },
            }
        )
        yield project


def dbt2(project, *args, status=0):
    command = [peer("dbt"), *args]
    done = subprocess.run(command, cwd=project.dir, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_models_compile_with_their_parents_and_without_a_batch(project):
    dbt2(project, "compile")
    parents = project.read_json("target/manifest.json")["parent_map"]["model.p.b"]
    assert sorted(parents) == ["model.p.a", "source.p.raw.events"]
    assert "where (1 = 1)" in (project.dir / "target/compiled/p/models/b.sql").read_text()


def test_describe(project):
    printed = dbt2(project, "run-operation", "describe", "--args", "{model: b, date: 2026-03-31}")
    assert "reads a (lookback 1 month): 2026-02-28 <= day < 2026-04-01" in printed


def test_the_read_rule_is_the_planners(project):
    sweep.assert_agrees_with_the_planner(dbt2(project, *sweep.COMMAND))


def test_the_guard_gives_the_same_verdicts(project):
    table = yaml.safe_load((REPO / "tests/macros/trim_cases.yml").read_bytes())
    cases = [case for case in table if case["expect"] != "untrimmed" and "zhao" not in case]
    project.write({"macros/guard.sql": GUARD})
    arguments = json.dumps({"texts": [case["sql"] for case in cases]})
    lines = dbt2(project, "run-operation", "guard", "--args", arguments).splitlines()
    verdicts = [line.split()[1] for line in lines if line.startswith("verdict ")]
    assert verdicts == [case["expect"] for case in cases]


def test_given_a_batch_wref_refuses_rather_than_read_too_little(project):
    project.write({"vendored/macros/support/_batch.sql": IN_A_BATCH})
    assert "the filter on 'a' cannot be widened" in dbt2(project, "compile", "-s", "b", status=1)
