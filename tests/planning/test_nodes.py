"""Every kind of node, as dbt's manifest really presents it."""

import json

import jsonschema
import pytest
from dbt.cli.main import dbtRunner

from dbt_cascade import Project
from dbt_cascade.errors import ModelError, RequestError
from tests.harness import REPO, DbtProject, DuckDB, microbatch
from tests.planning.small import JULY_1, names, write_small

pytestmark = pytest.mark.versions

FROM_A = "select * from {{ ref('a') }}"


def plain(**config):
    arguments = ", ".join(f"{key}={value!r}" for key, value in config.items())
    return f"{{{{ config({arguments}) }}}} {FROM_A}"


FILES = {
    "models/a_table.sql": plain(materialized="table"),
    "models/a_view.sql": plain(materialized="view", batch_size="month"),
    "models/a_materialized_view.sql": plain(materialized="materialized_view"),
    "models/an_ephemeral.sql": plain(materialized="ephemeral"),
    "models/an_incremental.sql": plain(materialized="incremental"),
    "models/a_custom_one.sql": plain(materialized="external"),
    "models/not_batched.sql": microbatch(FROM_A, materialized="table"),
    "models/refreshed.sql": microbatch(FROM_A, full_refresh=True),
    "models/mentions_this.sql": microbatch(
        f"-- this is prose\n{FROM_A}", post_hook="analyze {{ this }}"
    ),
    "models/begins_in_tokyo.sql": microbatch(FROM_A, begin="2026-07-02T01:00:00+09:00"),
    "models/in_python.py": """
        def model(dbt, session):
            dbt.config(materialized="table")
            return dbt.ref("a")""",
    "models/kpi_v1.sql": microbatch(FROM_A),
    "models/kpi_v2.sql": microbatch(FROM_A),
    "models/twin.sql": microbatch(FROM_A),
    # Bare `a` also selects this folder, and the space would split a selector.
    "models/a/with space/in_a_folder.sql": microbatch("select 1 as day"),
    "models/in_a_folder/another.sql": microbatch("select 1 as day"),
    "models/broken.sql": microbatch("select * from {{ ref('codes') }}", {"lookbak": 1}),
    "models/properties.yml": {
        "models": [
            {
                "name": "kpi",
                "versions": [{"v": 1}, {"v": 2}],
                "columns": [{"name": "day", "data_tests": ["unique"]}],
            },
            {
                "name": "a_table",
                "columns": [{"name": "day", "data_tests": [{"unique": {"name": "a"}}]}],
            },
        ]
    },
    "seeds/codes.csv": "code\n1\n",
    "snapshots/history.sql": "{% snapshot history %}"
    "{{ config(unique_key='day', strategy='check', check_cols='all') }}"
    + FROM_A
    + "{% endsnapshot %}",
    "dbt_packages/k/dbt_project.yml": {"name": "k"},
    "dbt_packages/k/models/twin.sql": microbatch(FROM_A, alias="their_twin"),
    "packages.yml": {"packages": [{"local": str(REPO)}, {"local": "dbt_packages/k"}]},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nodes")
    write_small(DbtProject(folder, DuckDB(folder))).write(FILES)
    return folder


@pytest.fixture(scope="module")
def loaded(folder):
    return Project.load(folder)


def test_each_kind_has_its_action(loaded):
    plan = loaded.plan(changed="a=2026-07-01")
    by_action = {}
    for model in plan:
        by_action.setdefault(model.action, set()).add(model.name)
    assert by_action == {
        "batches": {"a", "b", "kpi.v1", "kpi.v2", "p.twin", "k.twin", "mentions_this"},
        "rebuild": {"a_table", "a_view", "a_materialized_view", "not_batched", "in_python"},
        "inline": {"an_ephemeral"},
        "manual": {"an_incremental", "a_custom_one", "refreshed"},
        "run": {"history"},
    }
    assert {entry.name for entry in plan.stale} == by_action["manual"]
    assert plan["mentions_this"].batch_count == 1
    assert "a_view [2026-07 .. 2026-07]" in str(plan)


def test_the_json_fits_its_schema_and_the_table_has_a_row_for_each_window(loaded):
    schema = json.loads((REPO / "dbt_cascade/schemas/plan.schema.json").read_bytes())
    for request in [
        {"changed": "a"},
        {"select": "a+"},
        {"select": "a+", "compat": "zhao", **JULY_1},
    ]:
        jsonschema.validate(json.loads(json.dumps(loaded.plan(**request).to_dict())), schema)
    table = loaded.plan("a b", changed="a=2026-07-01,2026-09-01").to_table()
    assert [(row["name"], row["batch_count"]) for row in table] == [
        ("a", 1),
        ("a", 1),
        ("b", 7),
        ("b", 7),
    ]


def test_a_name_may_be_written_in_any_way_that_is_not_ambiguous(loaded):
    for name in ["kpi.v2", "kpi_v2", "p.kpi.v2", "model.p.kpi.v2"]:
        assert names(loaded.plan(changed=f"{name}=2026-07-01")) == ["kpi.v2"]
    assert names(loaded.plan(changed="k.twin")) == ["k.twin"]
    for name, message in [
        ("twin", "k.twin or p.twin"),
        ("kpi", "kpi.v1 or kpi.v2"),
        ("a_tabel", "'a_table'"),
    ]:
        with pytest.raises(RequestError, match=message):
            loaded.plan(changed=name)


def test_a_bad_block_fails_only_a_plan_that_passes_through_it(loaded):
    with pytest.raises(ModelError, match=r"broken \(models/broken.sql\): .* no key 'lookbak'"):
        loaded.plan(changed="codes")
    plan = loaded.plan("codes", changed="codes")
    assert ([m.action for m in plan], [w.code for w in plan.warnings]) == (
        ["rebuild"],
        ["invalid_meta"],
    )
    assert [(entry.name, entry.reason) for entry in plan.stale] == [("broken", "not_selected")]


def test_each_selector_in_the_steps_matches_one_node(loaded, folder):
    plan = loaded.plan("fqn:*", exclude="broken", **JULY_1)
    words = [word for step in plan.steps for word in step.args[2:]]
    selectors = {word for word in words if ":" in word and not word[0].isdigit()}
    assert len(selectors) >= 8
    flags = ["--project-dir", str(folder), "--profiles-dir", str(folder), "--log-level", "none"]
    runner = dbtRunner(dbtRunner().invoke(["parse", *flags]).result)
    for selector in selectors:
        listed = runner.invoke(
            ["ls", *flags, "--indirect-selection", "empty", "--select", selector]
        )
        assert len(listed.result) == 1, selector


@pytest.mark.parametrize("is_batched", [True, False])
def test_a_custom_strategy_may_run_unbatched(small, is_batched):
    small.configure(flags={"require_batched_execution_for_custom_microbatch_strategy": is_batched})
    small.write(
        {"macros/own.sql": "{% macro get_incremental_microbatch_sql(arg_dict) %}{% endmacro %}"}
    )
    actions = {model.action for model in Project.load(small.dir).plan("a+", **JULY_1)}
    assert actions == {"batches" if is_batched else "manual"}
