"""A stored reading is served only where a fresh one would be the same."""

import subprocess
import sys
from datetime import datetime

import pytest

from dbt_cascade import Project
from dbt_cascade.project import reading_key, selecting
from dbt_cascade.project.rendering import context
from dbt_cascade.project.rendering.renderer import Renderer
from tests.harness import DbtProject, DuckDB, microbatch
from tests.reading.lab import materialized, sources

CACHE = "target/zhao/sql_readings.json"
SHIFTS = {
    "by_text": "1",
    "by_macro": "{{ shift() if execute else 0 }}",
    "by_var": "{{ var('days', 1) }}",
    "by_env": "{{ env_var('SHIFT', '1') if execute else 0 }}",
    "by_env_in_var": "{{ var('from_env') if execute else 0 }}",
    "by_target": "{{ 1 if target.name == 'dev' else 2 }}",
    "by_config": "{{ config.get('meta').days if execute else 0 }}",
    "by_graph": "{{ graph.nodes['model.p.by_config'].config.meta.days if execute else 0 }}",
    "by_clock": "{{ 2 if run_started_at.year > 3000 else 1 }}",
}
UNSTEADY = {"by_config", "by_graph", "by_clock"}
VARS = {"from_env": "{{ env_var('OTHER_SHIFT', '1') }}"}


def shifted(days):
    return materialized(
        "view", f"select day + {days} as day from {{{{ ref('a') }}}}", event_time="day"
    )


def macro(days):
    return {"macros/shift.sql": f"{{% macro shift() %}}{days}{{% endmacro %}}"}


def meta(days):
    return {
        "models/meta.yml": {"models": [{"name": "by_config", "config": {"meta": {"days": days}}}]}
    }


@pytest.fixture
def project(tmp_path):
    project = DbtProject(tmp_path / "project", DuckDB(tmp_path))
    project.configure(vars=VARS)
    project.write({f"models/{name}.sql": shifted(days) for name, days in SHIFTS.items()})
    project.write({**macro(1), **meta(1), "models/raw.yml": sources(events="day")})
    project.write(
        {"models/a.sql": microbatch("select day + 0 as day from {{ source('raw', 'events') }}")}
    )
    return project


@pytest.fixture
def rendered(monkeypatch):
    names, render = set(), Renderer.render
    monkeypatch.setattr(
        Renderer,
        "render",
        lambda self, node, *args, **how: names.add(node.name) or render(self, node, *args, **how),
    )
    return names


def plan(project, **options):
    return Project.load(project.dir, **options).plan(changed={"source:raw.events": "2026-07-01"})


def moved_further(project, **options):
    return {model.name for model in plan(project, **options) if model.ranges.start.day > 2}


def test_each_input_of_the_jinja_counts(project, monkeypatch):
    class Later(datetime):
        now = classmethod(lambda cls, zone: datetime(3001, 1, 1, tzinfo=zone))

    assert moved_further(project) == set()
    expected = set()
    for names, change in {
        ("by_env",): lambda: monkeypatch.setenv("SHIFT", "2"),
        ("by_env_in_var",): lambda: monkeypatch.setenv("OTHER_SHIFT", "2"),
        ("by_clock",): lambda: monkeypatch.setattr(context, "datetime", Later),
        ("by_text",): lambda: project.write({"models/by_text.sql": shifted(2)}),
        ("by_config", "by_graph"): lambda: project.write(meta(2)),
        ("by_macro",): lambda: project.write(macro(2)),
    }.items():
        change()
        expected.update(names)
        assert moved_further(project) == expected


@pytest.mark.slow
def test_vars_and_the_target_count(project):
    assert moved_further(project) == set()
    assert moved_further(project, vars={"days": 2}) == {"by_var"}
    assert moved_further(project) == set()
    assert moved_further(project, target="other") == {"by_target"}
    assert moved_further(project) == set()
    project.configure(vars={**VARS, "days": 2})
    assert moved_further(project) == {"by_var"}


def test_a_parents_config_counts(project):
    project.write(
        {"models/b.sql": microbatch("select day + 2 as day from {{ source('raw', 'events') }}")}
    )
    assert plan(project)["b"].ranges.start.day == 1
    project.write({"models/raw.yml": sources(events=None)})
    assert plan(project)["b"].ranges.start.day == 3


def test_only_what_may_differ_is_rendered_again(project, rendered, monkeypatch):
    def rendered_again():
        rendered.clear()
        assert moved_further(project) == set()
        return rendered

    everything = {"a", *SHIFTS}
    assert rendered_again() == everything
    assert rendered_again() == UNSTEADY
    project.write({"models/by_text.sql": shifted(0)})
    assert rendered_again() == {"by_text", *UNSTEADY}

    cache = project.dir / CACHE
    cache.write_bytes(cache.read_bytes().replace(b"86400", b"864000"))
    assert rendered_again() == everything
    monkeypatch.setattr(reading_key, "__version__", "99")
    assert rendered_again() == everything
    find_spec = reading_key.find_spec  # Another sqlglot is another file.
    monkeypatch.setattr(
        reading_key, "find_spec", lambda name: find_spec(name.replace("sqlglot", "json"))
    )
    monkeypatch.setattr(reading_key, "_LOADED_CODE", reading_key.installed_code())
    assert rendered_again() == everything


def test_a_warm_plan_does_not_import_the_sql_parser(project):
    plan(project)
    script = """import sys, dbt_cascade
dbt_cascade.plan(changed={"a": "2026-07-01"})
print("dbt_cascade.sql.answers" in sys.modules)"""
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=project.dir, capture_output=True, text=True
    )
    assert ran.stdout == "False\n", ran.stderr


def test_no_secret_is_kept_and_the_cache_may_be_unwritable(project, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "hunter2secret")
    monkeypatch.setenv("LEAK", "hunter2secret")
    lag = "select day, lag('{{ env_var('LEAK') if execute }}') over (order by day) from {{ ref('a') }}"
    project.write({"models/leaky.sql": materialized("view", lag, event_time="day")})
    assert "*****" in plan(project)["leaky"].because[0].edge.doubt.sql
    assert "hunter2" not in (project.dir / CACHE).read_text()

    (project.dir / CACHE).unlink()
    (project.dir / CACHE).mkdir()
    assert moved_further(project) == set()


def test_a_selection_is_kept_only_until_a_name_a_tag_or_an_edge_changes(project, monkeypatch):
    def selected():
        dates = {"event_time_start": "2026-07-01", "event_time_end": "2026-07-01"}
        return {model.name for model in Project.load(project.dir).plan("tag:x by_text+", **dates)}

    assert selected() == {"by_text"}
    project.write({"models/by_text.sql": shifted(5)})
    with monkeypatch.context() as patch:
        patch.delattr(selecting, "_ask_dbt")
        assert selected() == {"by_text"}
    project.write({"models/tags.yml": {"models": [{"name": "by_var", "config": {"tags": "x"}}]}})
    assert selected() == {"by_text", "by_var"}
    (project.dir / "models/tags.yml").unlink()
    assert selected() == {"by_text"}
    project.configure(vars=VARS, models={"p": {"by_env": {"+tags": "x"}}})
    assert selected() == {"by_text", "by_env"}
    project.write({"models/by_var.sql": "select * from {{ ref('by_text') }}"})
    assert selected() == {"by_text", "by_env", "by_var"}
