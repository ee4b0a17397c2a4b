"""The read rule exists in Jinja and in Python. They must read the same and refuse the same."""

import json
import re
from datetime import datetime, timezone
from pathlib import Path

import pytest
import yaml

from dbt_cascade.errors import CascadeError
from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window, union
from tests.harness import microbatch
from tests.macros import sweep
from tests.macros.support import Run, new_project

pytestmark = pytest.mark.versions

CASES = yaml.safe_load(Path(__file__).with_name("window_cases.yml").read_text())
READS, REFUSED = CASES["reads"], CASES["refused"]
KEYS = {"a": ("a",), "raw.events": ("raw.events", "events")}
CALLS = {"a": "wref('a')", "raw.events": "wsource('raw', 'events')"}


def utc(value):
    return datetime.fromisoformat(str(value)).replace(tzinfo=timezone.utc)


def window(start, end):
    return Window(utc(start or DAWN), utc(end or DUSK))


def model(case):
    parent = case.get("parent", "a")
    sql = f"""
        select day, {{{{ dbt_cascade.window_start('{parent}') }}}} as first,
            {{{{ dbt_cascade.window_end('{parent}') }}}} as last
        from {{{{ dbt_cascade.{CALLS[parent]} }}}}
        where {{{{ dbt_cascade.in_batch() }}}}
    """
    return microbatch(sql, meta={"zhao": case["zhao"]})


def job(batches):
    """What `dbt retry` needs to give each model a batch of its own, as a plan's job does."""
    results = [
        {
            "unique_id": f"model.p.{name}",
            "status": "skipped",
            "timing": [],
            "thread_id": "",
            "execution_time": 0,
            "adapter_response": {},
            **dict.fromkeys(("message", "failures", "compiled", "compiled_code", "relation_name")),
            "batch_results": {
                "successful": [[batch.start.isoformat()] * 2],
                "failed": [[batch.start.isoformat(), batch.end.isoformat()]],
            },
        }
        for name, batch in batches.items()
    ]
    metadata = {"dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json"}
    return {"metadata": metadata, "elapsed_time": 0, "args": {"which": "run"}, "results": results}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    cases = READS | REFUSED
    batches = {
        name: window(*case.get("batch", ["2026-07-01", "2026-07-02"]))
        for name, case in cases.items()
    }
    events = {"name": "events", "identifier": "a", "config": {"event_time": "day"}}
    with new_project(tmp_path_factory) as project:
        project.sql("create table a (day timestamp)")
        project.write({f"models/{name}.sql": model(case) for name, case in cases.items()})
        project.write(
            {
                "models/a.sql": "{{ config(event_time='day') }} select 1",
                "models/raw.yml": {
                    "sources": [{"name": "raw", "schema": "app", "tables": [events]}]
                },
                "seeds/a_seed.csv": "id\n1\n",
                "macros/sweep.sql": sweep.MACRO,
                "job/run_results.json": json.dumps(job(batches)),
            }
        )
        yield Run(project, "retry", "--state", "job")


@pytest.mark.parametrize("name", READS)
def test_the_planner_reads_the_range(name):
    case = READS[name]
    reach = read_declaration(case["zhao"]).reach(KEYS[case.get("parent", "a")])
    assert reach.read(window(*case["batch"])) == window(*case["reads"])
    follows = Ranges(window(*bounds) for bounds in case.get("follows", [case["reads"]]))
    assert reach.read_by(Ranges([window(*case["batch"])])) == follows


@pytest.mark.parametrize("block", [*sweep.BLOCKS, *(c["zhao"] for c in READS.values())], ids=str)
def test_as_a_relation_it_reads_the_same(block):
    reach = read_declaration(block).window
    for batch in sweep.BATCHES:
        assert reach.relation.read_by(Ranges([batch])) == reach.read_by(Ranges([batch]))
        assert reach.read_relation.read_by(Ranges([batch])) == Ranges([reach.read(batch)])


@pytest.mark.parametrize("block", [b for b in sweep.BLOCKS if "offsets" in b], ids=str)
def test_under_offsets_a_change_affects_just_the_batches_that_read_it(block):
    reach = read_declaration(block).window
    days = [Ranges([day]) for day in Grain.DAY.split(Ranges([window("2026-11-01", "2030-05-01")]))]
    reads = [reach.read_by(day) for day in days]
    for change in sweep.BATCHES[:25]:
        readers = union(day for day, read in zip(days, reads, strict=True) if read.clip(*change))
        assert Grain.DAY.cover(reach.affected_by(Ranges([change]))) == readers


@pytest.mark.parametrize(
    ("block", "of_time", "of_a"),
    [
        ({"merge_batches": 31, "sparse": True, "audit": False, "trimmed": True}, False, False),
        ({"lookback_unit": "week", "lookback_overrides": {}, "cumulative": False}, False, False),
        ({"lookback_overrides": {"b": 0}}, True, False),
        ({"lookahead_overrides": {"a": 0}}, True, True),
        ({"lookback": 0}, True, True),
        ({"lookahead_to": "month"}, True, True),
        ({"offsets": [0]}, True, True),
    ],
)
def test_only_the_keys_that_speak_of_time_are_a_declaration(block, of_time, of_a):
    declaration = read_declaration(block)
    assert (declaration.speaks_of_time, declaration.speaks_of(("a",))) == (of_time, of_a)


@pytest.mark.parametrize("name", READS)
def test_the_macros_read_the_range(run, name):
    assert run.status(name) == "success", run.said_of(name)
    bounds, read, trim = re.split(r"\n(?:from|where) ", run.batch_sql(name))

    def filtered(sql):
        conditions = dict(re.findall(r"day (>=|<) '(.*?)'", sql))
        return window(conditions.get(">="), conditions.get("<"))

    assert filtered(read) == window(*READS[name]["reads"])
    assert window(*re.findall("'(.*?)'", bounds)) == window(*READS[name]["reads"])
    assert filtered(trim) == window(*READS[name]["batch"])


@pytest.mark.parametrize("name", REFUSED)
def test_the_planner_refuses_the_block(name):
    with pytest.raises(CascadeError, match=re.escape(REFUSED[name]["says"])):
        read_declaration(REFUSED[name]["zhao"])


@pytest.mark.parametrize("name", REFUSED)
def test_the_macros_refuse_the_block(run, name):
    assert run.status(name) == "error"
    assert REFUSED[name]["says"] in run.said_of(name)


def test_both_agree_around_every_month_end_of_a_leap_year_and_its_neighbours(run):
    sweep.assert_agrees_with_the_planner(run.project.dbt(*sweep.COMMAND).stdout)
