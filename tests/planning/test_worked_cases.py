"""The rules by example, through a real dbt project and the public interface.

A model is a daily microbatch unless it says otherwise. Each case lists the first and last batch
of every range, for every microbatch model that has work.
"""

import re
from dataclasses import dataclass

import pytest

from dbt_cascade import Project
from dbt_cascade.time.text import describe_ranges
from tests.harness import DbtProject, DuckDB, microbatch


def model(reads="", batch_size="day", begin="2020-01-01", view=False, this=False, **zhao):
    def text(prefix):
        calls = [
            "source('raw', 'events')" if name == "raw" else f"ref('{prefix}{name}')"
            for name in reads.split()
        ]
        sql = "select 1 as day" + "".join(
            f" join {{{{ {call} }}}}" for call in calls + ["this"] * this
        )
        block = {
            key: {prefix + name: n for name, n in value.items()}
            if isinstance(value, dict)
            else value
            for key, value in zhao.items()
        }
        kind = {"materialized": "view", "batch_size": None} if view else {"batch_size": batch_size}
        return microbatch(sql, block or None, begin=begin, **kind)

    return text


@dataclass
class Case:
    models: dict
    request: dict
    expect: dict


def days(first, last=None):
    return {"event_time_start": first, "event_time_end": last or first}


CHAIN = {
    "daily": model(),
    "r7": model("daily", lookback=3, lookahead=4),
    "r14": model("r7", lookback=2, lookahead=1),
}
CASES = {
    "a trailing window carries a change forward": Case(
        {"a": model(), "b": model("a", lookback=6)},
        {"changed": {"a": "2026-07-01"}},
        {"a": "2026-07-01", "b": "2026-07-01..2026-07-07"},
    ),
    "windows add up and paths join": Case(
        {
            **CHAIN,
            "summary": model("r7 r14", lookback=1, lookahead=1),
            "wide": model("r14", lookback=80, lookahead=5),
        },
        days("2026-07-01"),
        {
            "daily": "2026-07-01",
            "r7": "2026-06-27..2026-07-04",
            "r14": "2026-06-26..2026-07-06",
            "summary": "2026-06-25..2026-07-07",
            "wide": "2026-06-21..2026-09-24",
        },
    ),
    "an anchor's ancestors get what it reads": Case(
        {**CHAIN, "top": model("r14", lookback=3)},
        {"anchor": "r14", **days("2026-01-01", "2026-01-31")},
        {
            "daily": "2025-12-27..2026-02-05",
            "r7": "2025-12-30..2026-02-01",
            "r14": "2026-01-01..2026-01-31",
            "top": "2026-01-01..2026-02-03",
        },
    ),
    "distant changes stay apart and near ones merge": Case(
        {"a": model(), "b": model("a", lookback=6)},
        {"changed": {"a": ["2026-01-01", "2026-01-04", "2026-12-01"]}},
        {
            "a": "2026-01-01, 2026-01-04, 2026-12-01",
            "b": "2026-01-01..2026-01-10, 2026-12-01..2026-12-07",
        },
    ),
    "each parent has its own window": Case(
        {
            "p": model(),
            "q": model(),
            "j": model(
                "p q", lookback=1, lookback_overrides={"q": 0}, lookahead_overrides={"q": 2}
            ),
        },
        {"changed": {"p": "2026-01-20", "q": "2026-01-10"}},
        {
            "p": "2026-01-20",
            "q": "2026-01-10",
            "j": "2026-01-08..2026-01-10, 2026-01-20..2026-01-21",
        },
    ),
    "a monthly model hands on its whole month": Case(
        {"a": model(), "m": model("a", "month"), "d": model("m", lookback=1)},
        {"changed": {"a": "2026-02-15..2026-02-19"}},
        {"a": "2026-02-15..2026-02-19", "m": "2026-02", "d": "2026-02-01..2026-03-01"},
    ),
    "hours into days": Case(
        {
            "h": model("", "hour"),
            "dedup": model("h", "hour", lookback=2, lookback_unit="hour"),
            "d": model("dedup"),
        },
        {"changed": {"h": "2026-01-10T23:00..2026-01-11T00:00"}},
        {
            "h": "2026-01-10T23",
            "dedup": "2026-01-10T23..2026-01-11T01",
            "d": "2026-01-10..2026-01-11",
        },
    ),
    "a month's lookback at the end of February": Case(
        {"a": model(), "b": model("a", lookback=1, lookback_unit="month")},
        {"changed": {"a": "2026-02-28"}},
        {"a": "2026-02-28", "b": "2026-02-28..2026-03-31"},
    ),
    "a month's lookahead at the end of February": Case(
        {"a": model(), "b": model("a", lookahead=1, lookahead_unit="month")},
        {"changed": {"a": "2026-02-28"}},
        {"a": "2026-02-28", "b": "2026-01-28..2026-02-28"},
    ),
    "month to date": Case(
        {"a": model(), "mtd": model("a", lookback_to="month")},
        {"changed": {"a": "2026-04-10"}},
        {"a": "2026-04-10", "mtd": "2026-04-10..2026-04-30"},
    ),
    "writes stop at begin and at the horizon": Case(
        {
            "a": model(),
            "late": model("a", begin="2026-01-05", lookback=6),
            "long": model("a", lookback=30),
        },
        {"changed": {"a": "2026-01-01"}, "as_of": "2026-01-12T09:00"},
        {"a": "2026-01-01", "late": "2026-01-05..2026-01-07", "long": "2026-01-01..2026-01-12"},
    ),
    "a running total and its readers run to the horizon": Case(
        {"a": model(), "balance": model("a", this=True), "r": model("balance", lookahead=1)},
        {"changed": {"a": "2026-01-10"}, "as_of": "2026-01-20T09:00"},
        {"a": "2026-01-10", "balance": "2026-01-10..2026-01-20", "r": "2026-01-09..2026-01-20"},
    ),
    "an unselected view does not cut the path": Case(
        {"a": model(), "v": model("a", view=True, lookback=2), "c": model("v", lookback=3)},
        {"select": ["a", "c"], **days("2026-05-01")},
        {"a": "2026-05-01", "c": "2026-05-01..2026-05-06"},
    ),
    "the long side of an uneven diamond counts": Case(
        {"a": model(), "b": model("a", lookback=5), "b2": model("b"), "c": model("a b2")},
        {"changed": {"a": "2026-07-01"}},
        {"a": "2026-07-01", **dict.fromkeys(["b", "b2", "c"], "2026-07-01..2026-07-06")},
    ),
    "a local day covers two UTC days": Case(
        {"a": model()},
        {"changed": {"a": "2026-01-15T00:00+09:00..2026-01-16T00:00+09:00"}},
        {"a": "2026-01-14..2026-01-15"},
    ),
    "the daily run revisits days that were waiting for yesterday": Case(
        {"conv": model("raw", lookahead=3), "r7": model("conv", lookback=6)},
        {"as_of": "2026-07-11T02:00"},
        dict.fromkeys(["conv", "r7"], "2026-07-07..2026-07-10"),
    ),
}


def prefix_of(title):
    return f"case{list(CASES).index(title)}_"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    project = DbtProject(folder, DuckDB(folder))
    events = {"name": "events", "config": {"event_time": "day"}}
    project.write({"models/raw.yml": {"sources": [{"name": "raw", "tables": [events]}]}})
    for title, case in CASES.items():
        prefix = prefix_of(title)
        project.write(
            {f"models/{prefix}{name}.sql": text(prefix) for name, text in case.models.items()}
        )
    return Project.load(folder)


def plan_case(loaded, title):
    prefix, request = prefix_of(title), {"as_of": "2027-01-01", **CASES[title].request}
    request["select"] = [prefix + name for name in request.get("select", CASES[title].models)]
    if "anchor" in request:
        request["anchor"] = prefix + request["anchor"]
    if "changed" in request:
        request["changed"] = {prefix + name: spans for name, spans in request["changed"].items()}
    return loaded.plan(**request)


@pytest.mark.parametrize("title", CASES)
def test_case(loaded, title):
    planned = {
        re.sub(r"case\d+_", "", m.name): describe_ranges(m.ranges, m.node.grain)
        for m in plan_case(loaded, title)
        if m.action == "batches"
    }
    assert planned == CASES[title].expect


def test_a_wide_window_warns(loaded):
    warnings = plan_case(loaded, "windows add up and paths join").warnings
    assert [str(warning) for warning in warnings if warning.code == "window_expanded"] == [
        "case1_wide: expanded window (96 days) exceeds max_window_expansion_days (90)"
    ]
