"""Exactly which hours count as changed, and which batches as gaps. One plan covers every case."""

import json

import pytest

from tests.harness import microbatch
from tests.macros.support import WAREHOUSES, new_project
from tests.warehouse.support import days, planned, sources

MARK = "2026-02-01T12:00:00.250000Z"
OLD, NEW = "2026-02-01 12:00:00.25", "2026-02-01 12:00:00.250001"
TIMES = {"event_time": "ts", "loaded_at_field": "loaded_at"}
ONE_HOUR = [("2026-01-03T23:00:00", 4)]


def events(type_="timestamp", names="ts, loaded_at"):
    """One row loaded at the mark, and one just after it."""
    values = (("2026-01-02 10:00", OLD), ("2026-01-03 23:30", NEW))
    listed = ", ".join(f"({type_} '{ts}', {type_} '{loaded}')" for ts, loaded in values)
    return f"select * from (values {listed}) as v ({names})"


# name: (its rows, its YAML, what an hourly model that reads it gets)
SOURCES = {
    "naive": (events(), {"config": TIMES}, ONE_HOUR),
    "aware": (events("timestamptz"), {"config": TIMES}, ONE_HOUR),
    "dated": (
        f"select cast(ts as date) as ts, loaded_at from ({events()}) as e",
        {"config": TIMES},
        [(3, 4)],
    ),
    "expressions": (
        events(),
        {
            "config": {
                "event_time": "ts - interval '1 day'",
                "loaded_at_field": "coalesce(loaded_at, ts)",
            }
        },
        [("2026-01-02T23:00:00", 3)],
    ),
    "quoted": (
        events(names='"Event Time", "Loaded At"'),
        {
            "config": {"event_time": "Event Time", "loaded_at_field": '"Loaded At"'},
            "columns": [{"name": "Event Time", "quote": True}],
        },
        ONE_HOUR,
    ),
    "all_quoted": (
        events(names='"Event Time", loaded_at'),
        {"config": {**TIMES, "event_time": "Event Time"}, "quoting": {"column": True}},
        ONE_HOUR,
    ),
    "filtered": (
        events(),
        {"config": {**TIMES, "freshness": {"filter": "ts > '2026-01-20'"}}},
        ONE_HOUR,
    ),
    "placeholders": (
        f"{events()} union all values (timestamp '9999-12-31', timestamp '{NEW}'), (null, null)",
        {"config": TIMES},
        ONE_HOUR,
    ),
    "once_empty": (
        events(),
        {"config": TIMES},
        [("2026-01-02T10:00:00", "2026-01-02T11:00:00"), *ONE_HOUR],
    ),
    "traced": (events(), {"config": {"loaded_at_field": "loaded_at"}}, ONE_HOUR),
    "no_load_time": (events(), {"config": {"event_time": "ts"}}, None),
    "by_query": (events(), {"config": {"event_time": "ts", "loaded_at_query": "select 1"}}, None),
    "unmarked": (events(), {"config": TIMES}, None),
    "failed": (events(), {"config": TIMES}, None),
}


def but(*missing, first=1, last=6):
    return f"select * from {days(first, last)} where extract(day from day) not in ({', '.join(map(str, missing))})"


def reading(*names, **config):
    parents = (f"select * from {{{{ ref('{name}') }}}}" for name in names)
    return microbatch(" union all ".join(parents), **config)


def plain(materialized, sql, **config):
    return f"{{{{ config(materialized='{materialized}', **{config}) }}}} {sql}"


FROM_FULL = "select * from {{ ref('full_table') }}"
# name: (its model, its stored rows, its planned ranges). Nothing happened on the 5th.
MODELS = {
    "full_table": (plain("table", but(5), event_time="day"), but(5), None),
    "dated_view": (plain("view", FROM_FULL, event_time="day"), but(2, 5), None),
    "undated_view": (plain("view", FROM_FULL), but(5), None),
    "lookup": (plain("table", FROM_FULL), but(5), None),
    "no_dates": (plain("table", "select 1 as id"), "select 1 as id", None),
    "inlined": (
        plain("ephemeral", FROM_FULL + " where day <> '2026-01-02' -- closed", event_time="day"),
        None,
        None,
    ),
    "complete": (reading("full_table"), but(5), None),
    "holed": (reading("full_table"), but(1, 3, 4, 5), [(1, 2), (3, 5)]),
    "holed_child": (reading("holed"), but(1, 3, 4, 5), [(1, 2), (3, 5)]),
    "of_view": (reading("dated_view"), but(2, 3, 5), [(3, 4)]),
    "of_ephemeral": (reading("inlined"), but(2, 3, 5), [(3, 4)]),
    "of_undated": (reading("undated_view"), but(3, 5), [(3, 4)]),
    "with_lookup": (reading("dated_view", "lookup"), but(2, 5), None),
    "of_two": (reading("dated_view", "full_table"), but(2, 5), [(2, 3)]),
    "of_no_dates": (reading("no_dates"), but(3), None),
    "begun_late": (reading("full_table", begin="2026-01-03"), but(1, 2, 3, 5), [(3, 4)]),
    "not_yet_today": (reading("full_table"), but(5, 6), None),
    "sparse": (reading("full_table", zhao={"sparse": True}), but(3, 5), None),
    "unbuilt": (reading("full_table", begin="2026-01-02"), None, [(2, 7)]),
    "unselected": (reading("full_table"), but(3, 5), None),
    "monthly": (
        reading("two_months", batch_size="month", begin="2025-11-01"),
        "select date '2025-11-01' as day",
        [("2025-12-01T00:00:00", 1)],
    ),
    "two_months": (
        plain("table", "select 1", event_time="day"),
        f"select date '2025-11-20' as day union all select day - 1 from {days(1, 3)}",
        None,
    ),
    "hours": (
        plain("table", "select 1", event_time="ts"),
        "select timestamptz '2026-01-03 01:30+00' as ts",
        None,
    ),
    "hourly": (
        reading("hours", batch_size="hour", event_time="ts"),
        "select timestamp '2026-01-03 02:30' as ts",
        [("2026-01-03T01:00:00", "2026-01-03T02:00:00")],
    ),
    "of_hours": (reading("hours"), but(3), [(3, 4)]),
}


def sources_json():
    marks = {**dict.fromkeys(SOURCES, MARK), "once_empty": "0001-01-01T00:00:00+00:00"}
    results = [
        {"unique_id": f"source.p.raw.{name}", "max_loaded_at": mark}
        for name, mark in marks.items()
        if name not in ("unmarked", "failed")
    ]
    results.append({"unique_id": "source.p.raw.failed", "status": "runtime error"})
    schema = "https://schemas.getdbt.com/dbt/sources/v3.json"
    return json.dumps({"metadata": {"dbt_schema_version": schema}, "results": results})


@pytest.fixture(scope="module", params=WAREHOUSES)
def found(request, tmp_path_factory):
    with new_project(tmp_path_factory, request.param) as project:
        project.connect(time_zone="America/Los_Angeles")
        tables = {name: case[1] for name, case in MODELS.items() if case[1]}
        project.write({f"models/{name}.sql": case[0] for name, case in MODELS.items()})
        for name, (rows, _, _) in SOURCES.items():
            tables.update({name: rows, f"reads_{name}": "select 1 as id"})
            sql = f"select * from {{{{ source('raw', '{name}') }}}}"
            text = microbatch(sql, {"sparse": True}, event_time="ts", batch_size="hour")
            project.write({f"models/reads_{name}.sql": text})
        declared = [{"name": name, **case[1]} for name, case in SOURCES.items()]
        unread = {"name": "unread_and_absent", "config": TIMES}
        project.write(
            {"models/sources.yml": sources(*declared, unread), "state/sources.json": sources_json()}
        )
        project.sql(";".join(f"create table {name} as {sql}" for name, sql in tables.items()))
        project.cascade(
            *("--select", "resource_type:model", "--exclude", "unselected"),
            *("--changed-since", "state", "--fill-gaps", "--as-of", "2026-01-06T12:00:00"),
            *("--changed", "complete=2026-01-02"),
        )
        yield project


def test_only_the_hours_of_new_rows_are_changed(found):
    plan = planned(found)
    assert {name: plan.get(f"reads_{name}") for name in SOURCES} == {
        name: case[2] for name, case in SOURCES.items()
    }


def test_a_gap_is_an_empty_batch_where_a_parent_has_rows(found):
    plan = planned(found)
    assert plan.pop("complete") == [(2, 3)]  # Typed changes combine with those that are found.
    assert {name: plan.get(name) for name in MODELS} == {
        name: case[2] for name, case in MODELS.items()
    }


def test_what_cannot_be_asked_is_named_with_its_fix(found):
    warnings = found.read_json("target/zhao/dbt_plan.json")["metadata"]["warnings"]
    codes = ("source_not_asked", "gaps_not_sought")
    said = {w["model"]: w["message"] for w in warnings if w["code"] in codes}
    fixes = {
        "source:raw.no_load_time": "add loaded_at_field to its config in models/sources.yml",
        "source:raw.by_query": "add loaded_at_field (in place of loaded_at_query",
        "source:raw.unmarked": "sources.json has no max_loaded_at for it",
        "source:raw.failed": "sources.json has no max_loaded_at for it",
        "of_no_dates": "nothing that it reads has an event_time",
    }
    assert said.keys() == fixes.keys()
    assert [name for name, fix in fixes.items() if fix not in said[name]] == []


@pytest.mark.slow
def test_find_changes_prints_hours_and_names_what_it_cannot_ask(found):
    found.sql(f"create table unread_and_absent as {events()} limit 0")
    printed = found.dbt("-q", "run-operation", "find_changes", "--args", f"since: {MARK}").stdout
    assert "source:raw.traced was not asked: add event_time" in printed
    assert " --changed source:raw.dated=2026-01-03 " in printed
    assert " --changed source:raw.naive=2026-01-03T23:00:00..2026-01-04T00:00:00 " in printed


@pytest.mark.slow
def test_find_gaps_takes_one_model(found):
    printed = found.dbt("-q", "run-operation", "find_gaps", "--args", "model: holed").stdout
    assert (
        printed.splitlines()[-1]
        == "  dbt-cascade --changed holed=2026-01-01,2026-01-03..2026-01-04"
    )
