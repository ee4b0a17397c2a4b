import json

import pytest
import yaml

from dbt_cascade import Project
from dbt_cascade.errors import ModelError
from tests.harness import REPO, DbtProject, DuckDB, microbatch
from tests.planning.small import JULY_1, trimmed, write_small

WEEK = {"lookback": 7}
PLAIN = "select * from {{ ref('a') }}"
WREF = trimmed("dbt_cascade.wref('a')")

# Each model, and the codes that it should get.
MODELS = {
    "no_window": (microbatch(PLAIN), []),
    "with_a_lookup": (microbatch(WREF + " and {{ ref('dim') }} and {{ ref('b') }}", WEEK), []),
    "windowed_view": (microbatch(PLAIN, WEEK, materialized="view"), []),
    "no_widening": (microbatch("select * from {{ dbt_cascade.wref('a') }}"), []),
    "own_trim": (
        microbatch("select * from {{ dbt_cascade.wref('a') }}", {**WEEK, "trimmed": True}),
        [],
    ),
    "through_a_macro": (microbatch(trimmed("read_a()"), WEEK), []),
    "by_shim": (microbatch(trimmed("wsource('raw', 'events')"), WEEK), []),
    "by_hand": (microbatch(trimmed("ref('a').render()"), WEEK), []),
    "repeated": (
        microbatch(trimmed("dbt_cascade.wref('a', expand_back=1, expand_back_unit='week')"), WEEK),
        [],
    ),
    "invalid": (microbatch(PLAIN, {"lookback": "six"}), ["invalid_meta"]),
    "capitalised": (microbatch(PLAIN, meta={"Zhao": WEEK}), ["invalid_meta"]),
    "outside_meta": ("{{ config(zhao={'lookback': 1}) }}" + PLAIN, ["invalid_meta"]),
    "only_ref": (microbatch(PLAIN + " {# dbt_cascade.wref('a') #}", WEEK), ["window_not_read"]),
    "override_by_ref": (
        microbatch(WREF + " and {{ ref('b') }}", {"lookback_overrides": {"a": 1, "b": 2}}),
        ["window_not_read"],
    ),
    "untrimmed_in_a_macro": (microbatch("select * from {{ read_a() }}", WEEK), ["untrimmed"]),
    "unseen": (microbatch(trimmed("dbt_cascade.wref('a', expand_back=3)")), ["expand_unseen"]),
    "differs": (
        microbatch(trimmed("dbt_cascade.wref('a', expand_back=3)"), WEEK),
        ["expand_conflict"],
    ),
    "days_for_a_month": (
        microbatch(
            trimmed("dbt_cascade.wref('a', expand_back=31)"),
            {"lookback": 1, "lookback_unit": "month"},
        ),
        ["expand_conflict"],
    ),
    "unseen_beside_other_keys": (
        microbatch(trimmed("dbt_cascade.wref('a', expand_back=3)"), {"sparse": True}),
        ["expand_unseen"],
    ),
    "bare": (microbatch(trimmed("wref('a')"), WEEK), ["missing_shim"]),
    "untimed": (
        microbatch(trimmed("dbt_cascade.wref('dim')"), WEEK),
        ["parent_without_event_time"],
    ),
    "far_override": (microbatch(PLAIN, {"lookback_overrides": {"b": 1}}), ["override_not_parent"]),
    "concurrent": (
        microbatch(PLAIN + ", {{ this }}", concurrent_batches=True),
        ["cumulative_concurrent"],
    ),
    "merged": (microbatch(PLAIN + ", {{ this }}", {"merge_batches": 9}), ["cumulative_merged"]),
}
# The table that the macros' own guards are tested with.
TRIMS = yaml.safe_load((REPO / "tests/macros/trim_cases.yml").read_bytes())
TRIM_CODES = {"untrimmed": "untrimmed", "trim_misplaced": "misplaced"}


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    project = write_small(DbtProject(folder, DuckDB(folder)))
    project.write({f"models/{name}.sql": text for name, (text, _) in MODELS.items()})
    for case in TRIMS:
        text = microbatch(case["sql"], case.get("zhao", {"lookback": 2}))
        project.write({f"models/trim/{case['name']}.sql": text})
    project.write(
        {
            "models/dim.sql": "select 1",
            "macros/own.sql": """
                {% macro read_a() %}{{ return(dbt_cascade.wref('a')) }}{% endmacro %}
                {% macro wsource() %}{{ return(dbt_cascade.wsource(*varargs, **kwargs)) }}{% endmacro %}""",
        }
    )
    return project


@pytest.fixture(scope="module")
def loaded(flawed):
    return Project.load(flawed.dir)


@pytest.mark.parametrize("name", MODELS)
def test_findings(loaded, name):
    assert [finding.code for finding in loaded.check() if finding.model == name] == MODELS[name][1]


@pytest.mark.parametrize("case", TRIMS, ids=lambda case: case["name"])
def test_it_judges_a_trim_as_the_macros_do(loaded, case):
    codes = [finding.code for finding in loaded.check() if finding.model == case["name"]]
    assert ([TRIM_CODES[code] for code in codes if code in TRIM_CODES] or ["ok"]) == [
        case["expect"]
    ]


def test_plan_reports_the_same_and_fails_on_what_would_stop_the_run(loaded):
    warnings = loaded.plan("a only_ref", **JULY_1).warnings
    found = [(w.model, w.code) for w in warnings if w.code != "invalid_meta"]
    # dbt sees no edge to `bare`, so the plan cannot know whether the change reaches it.
    assert found == [("only_ref", "window_not_read"), ("bare", "missing_shim")]
    with pytest.raises(ModelError, match=r"models/untrimmed_in_a_macro.sql.*in_batch"):
        loaded.plan("a untrimmed_in_a_macro", **JULY_1)


def test_the_command(flawed):
    assert flawed.cascade("check", "-s", "+b").output == "no findings\n"
    text = flawed.cascade("check", "-s", "merged", status=1).stdout
    assert text.startswith("models/merged.sql: warning [cumulative_merged] merged: ")
    (finding,) = json.loads(
        flawed.cascade("check", "-s", "bare", "--format", "json", status=1).stdout
    )["findings"]
    assert (finding["file"], finding["stops_run"]) == ("models/bare.sql", True)
    assert "dbt_cascade.wref()" in finding["fix"]
