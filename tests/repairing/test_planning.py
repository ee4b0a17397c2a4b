"""What plans and `check` say of ordinary incremental models, with no warehouse."""

import pytest

from dbt_cascade import Project, check, fix, plan
from dbt_cascade.cascade.graph import Kind
from dbt_cascade.errors import ModelError, RequestError
from dbt_cascade.project.declaration import read_declaration
from tests.harness import DbtProject, DuckDB
from tests.reading.lab import sources
from tests.repairing.chain import AFTER_THE_LAST, BETWEEN, BY_DAYS, incremental
from tests.rules.graphs import node, plan_changes, plan_nightly, stale

ROWS = "select day, id from {{ source('raw', 'events') }} where true"
KEYED = {"incremental_strategy": "delete+insert", "unique_key": "id"}
DAYS = "{vars: {start_date: first_day, end_date: last_day}}"
ROLLING = """
    select * from (
        select day, id, count(*) over (order by day range interval '6 days' preceding) as n
        from {{ source('raw', 'events') }}
    ) where true"""
# For each model: its filter, the repair that is proposed, and whether that is certain.
PROPOSALS = {
    "by_days": (BETWEEN, DAYS, True),
    "open_end": (
        "day >= date '{{ var('a') }}' and '{{ var('b') }}' > day",
        "{vars: {a: first_day, b: 'end:%Y-%m-%d'}}",
        True,
    ),
    "by_times": (
        "day >= '{{ var('a', '2026-01-01 00:00:00') }}' and day < '{{ var('b', '2026-01-02 00:00:00') }}'",
        "{vars: {a: start, b: end}}",
        True,
    ),
    "through_macro": ("{{ recent('day') }}", "{vars: {lookback: days_back}}", True),
    "only_if_set": (
        "{% if var('a', none) %} day between '{{ var('a') }}' and '{{ var('b') }}' "
        f"{{% else %}} {AFTER_THE_LAST} {{% endif %}}",
        "{vars: {a: first_day, b: last_day}}",
        True,
    ),
    "shifted": (f"{BETWEEN}::date + 1", DAYS, False),
    "in_months": (
        "day >= current_date - interval '{{ var('n', 1) }} months'",
        "{vars: {n: days_back}}",
        False,
    ),
    "by_max": (AFTER_THE_LAST, "replace", False),
    "not_a_date": ("id > {{ var('least', 5) }}", "replace", False),
}


@pytest.fixture(scope="module")
def proposed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proposed")
    project = DbtProject(folder / "project", DuckDB(folder))
    models = {name: incremental(ROWS, rows, **KEYED) for name, (rows, *_) in PROPOSALS.items()}
    models["rolling"] = incremental(ROLLING, BETWEEN, **KEYED)
    models["kept"] = incremental(ROWS, AFTER_THE_LAST, full_refresh=False, **KEYED)
    models["undated"] = incremental(ROWS.replace("day, id", "max(id) as id"), "true", **KEYED)
    project.write({f"models/{name}.sql": text for name, text in models.items()})
    recent = "{% macro recent(c) %}{{ c }} >= current_date - {{ var('lookback', 3) }}{% endmacro %}"
    project.write({"models/raw.yml": sources(events="day"), "macros/recent.sql": recent})
    return project


@pytest.fixture(scope="module")
def loaded(proposed):
    return Project.load(proposed.dir)


@pytest.mark.parametrize(
    ("name", "line", "is_certain"),
    [
        *((name, line, is_certain) for name, (_, line, is_certain) in PROPOSALS.items()),
        ("rolling", DAYS, False),
        ("undated", "full_refresh", False),
    ],
)
def test_check_and_the_plan_give_the_line_to_add(loaded, name, line, is_certain):
    (finding,) = [finding for finding in loaded.check() if finding.model == name]
    assert (finding.code, finding.is_mistake) == ("needs_repair", False)
    assert f"`repair: {line}`" in finding.fix
    assert ("--fix" in finding.fix) == is_certain
    (entry,) = [
        e for e in loaded.plan(changed="source:raw.events=2026-03-05").stale if e.name == name
    ]
    assert f"`repair: {line}`" in entry.repair


def test_a_model_that_keeps_its_history_is_never_advised_or_given_a_rebuild(loaded):
    planned = loaded.plan(changed="source:raw.events=2026-03-05", repair="full_refresh")
    (entry,) = planned.stale
    assert (entry.name, entry.command) == ("kept", None)
    assert not any(word in entry.repair for word in ("replace", "refresh"))
    with pytest.raises(ModelError, match=r"kept .*sets `full_refresh: false`"):
        loaded.plan(changed="source:raw.events=2026-03-05", repair={"kept": "replace"})


def test_a_bare_repair_goes_to_the_models_that_can_take_it_and_a_named_one_comes_first(loaded):
    planned = loaded.plan(
        changed="source:raw.events=2026-03-05", repair=["replace", "by_max=full-refresh"]
    )
    methods = {model.name: model.repair and model.repair.method for model in planned}
    assert (methods["by_days"], methods["by_max"], methods["undated"]) == (
        "replace",
        "full_refresh",
        None,
    )
    with pytest.raises(ModelError, match=r"undated .*needs an event time"):
        loaded.plan(changed="source:raw.events=2026-03-05", repair="undated=replace")
    with pytest.raises(RequestError, match="--repair takes replace or full_refresh"):
        loaded.plan(changed="by_max", repair="by_max=vars")
    with pytest.raises(RequestError, match="is not an ordinary incremental model"):
        loaded.plan(changed="by_max", repair="source:raw.events=replace")


def test_fix_writes_the_certain_lines_and_proposals_do_not_fail_check(proposed):
    assert "note [needs_repair] by_days" in proposed.cascade("check").stdout
    certain = {name for name, (*_, is_certain) in PROPOSALS.items() if is_certain}
    assert {finding.model for finding in fix(project_dir=proposed.dir).fixed} == certain
    assert certain.isdisjoint(finding.model for finding in check(project_dir=proposed.dir))
    planned = plan(changed="source:raw.events=2026-03-05", project_dir=proposed.dir)
    assert {model.name for model in planned if model.action == "repair"} == certain


def test_a_folders_repair_holds_for_its_incremental_models_and_each_must_read_the_vars(
    duckdb_project,
):
    project = duckdb_project
    project.configure(models={"p": {"+meta": {"zhao": {"repair": BY_DAYS}}}})
    project.write(
        {
            "models/raw.yml": sources(events="day"),
            "models/good.sql": incremental(ROWS, BETWEEN, **KEYED),
            "models/typo.sql": incremental(ROWS, BETWEEN.replace("end_date", "end_day"), **KEYED),
            "models/viewed.sql": ROWS,
        }
    )
    loaded, change = Project.load(project.dir), {"changed": "source:raw.events=2026-03-05"}
    assert [model.action for model in loaded.plan(exclude="typo", **change)] == [
        "repair",
        "rebuild",
    ]
    with pytest.raises(
        ModelError, match=r"typo .*'end_date', which it never reads. Did you mean 'end_day'"
    ):
        loaded.plan(**change)
    assert [(f.model, f.code, f.stops_run) for f in loaded.check()] == [
        ("typo", "invalid_repair", True)
    ]


@pytest.mark.parametrize(
    ("repair", "message"),
    [
        ("merge", "meta.zhao.repair must be replace, full_refresh, or the model's vars"),
        (True, "meta.zhao.repair must be replace"),
        (None, "but is empty"),
        ({"start_date": "first_day"}, "such as {vars: {start_date: first_day"),
        ({"vars": {}}, "meta.zhao.repair.vars must be a mapping"),
        ({"vars": ["start_date"]}, "meta.zhao.repair.vars must be a mapping"),
        ({"vars": {"a": "first"}}, "meta.zhao.repair.vars.a must be first_day, last_day"),
        ({"vars": {"a": "first_day:YYYYMMDD"}}, "such as first_day:%Y%m%d"),
        ({"vars": {"a": "days_back:%d"}}, "meta.zhao.repair.vars.a must be"),
        ({"vars": {"a": "last_day"}}, "does not say where the dates begin"),
    ],
)
def test_a_bad_block_names_the_key_and_what_it_takes(repair, message):
    with pytest.raises(ModelError) as refused:
        read_declaration({"repair": repair})
    assert message in str(refused.value)


def test_a_block_as_people_type_it_means_the_same():
    def repair(block):
        return read_declaration({"repair": block}).repair

    assert repair(" Full-Refresh ") == repair("full_refresh")
    assert repair({"vars": {"a": " First_Day : %Y%m%d"}}) == repair(
        {"vars": {"a": "first_day:%Y%m%d"}}
    )


def test_moving_forward_is_not_stale_but_old_dates_that_are_written_again_are():
    monthly = "select date_trunc('month', day) as day from {daily} group by 1"
    nodes = [
        node("daily"),
        node("copied", "daily", kind=Kind.INCREMENTAL),
        node("monthly", sql=monthly.replace("month", "week"), kind=Kind.INCREMENTAL),
        node("below_monthly", "monthly", kind=Kind.INCREMENTAL),
        node("history", "copied", kind=Kind.SNAPSHOT, event_time=None),
        node("ahead", "daily", {"lookahead": 1}),
        node("below_ahead", "ahead", kind=Kind.INCREMENTAL),
    ]
    outcome = plan_nightly(nodes)
    assert stale(outcome) == {("below_ahead", "manual"): "2026-06-30"}
    assert {m.name for m in outcome.models if m.action == "run"} == {
        "copied",
        "monthly",
        "below_monthly",
        "history",
    }


def test_a_snapshot_is_never_stale_but_hands_on_what_is():
    nodes = [
        node("daily"),
        node("copied", "daily", kind=Kind.INCREMENTAL),
        node("history", "copied", kind=Kind.SNAPSHOT, event_time=None),
        node("report", "history", kind=Kind.TABLE, event_time=None),
    ]
    assert {name for name, _ in stale(plan_changes(nodes, daily="2026-07-01"))} == {
        "copied",
        "report",
    }
