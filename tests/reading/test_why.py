"""`why`, and the verdicts in the plan JSON."""

import json

import jsonschema
import pytest

from dbt_cascade import CascadeError, why
from tests.harness import REPO, DbtProject, DuckDB, microbatch
from tests.reading.lab import materialized, sources

WEEK = "select day, sum(v) over (order by day range interval 6 days preceding) as v from %s"
TIERS = "select r.day, c.tier from {{ ref('rolling') }} r join {{ source('raw', 'customers') }} c on c.id = r.v"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("why")
    project = DbtProject(folder / "project", DuckDB(folder))
    project.write(
        {
            "models/raw.yml": sources(events="ts", customers=None),
            "models/stg.sql": "select cast(ts as date) as day, v from {{ source('raw', 'events') }}",
            "models/rolling.sql": materialized("view", WEEK % "{{ ref('stg') }}", event_time="day"),
            "models/tiers.sql": microbatch(TIERS),
            "models/balance.sql": microbatch("select day from {{ ref('rolling') }} -- {{ this }}"),
        }
    )
    changes = [
        "source:raw.events=2026-03-01",
        "source:raw.events=2026-07-01",
        "source:raw.customers=2026-05-01",
    ]
    project.cascade("--changed", *changes, "--exclude", "stg", "--as-of", "2026-07-31")
    return project


def test_each_edge_has_its_verdict_and_evidence(project):
    assert project.cascade("why", "tiers").stdout in (REPO / "docs/why.md").read_text()
    answer = why("rolling", project_dir=project.dir)
    assert "from stg (view, dated by day, traced from the SQL)" in str(answer)
    assert str(answer.edges["stg"]) == "a row affects the same date to 6 days later"


def test_the_chain_leads_from_the_change_to_the_batch(project):
    assert (
        project.cascade("why", "tiers", "2026-07-05").stdout in (REPO / "docs/why.md").read_text()
    )
    answer = json.loads(project.cascade("why", "tiers", "2026-03-07", "--format", "json").stdout)
    assert [(step["name"], step["windows"][0]["start"][:10]) for step in answer["chain"]] == [
        ("source:raw.events", "2026-03-01"),
        ("stg", "2026-03-01"),
        ("rolling", "2026-03-07"),
        ("tiers", "2026-03-07"),
    ]


def test_batches_that_are_in_doubt_out_of_reach_or_built_on_earlier_ones(project):
    doubted = why("tiers", "2026-04-01", project_dir=project.dir)
    assert str(doubted).startswith(
        "tiers 2026-04-01 is not rebuilt.\nIt may be stale: tiers joins on a key"
    )
    untouched = why("balance", "2026-02-01", project_dir=project.dir)
    assert str(untouched) == "balance 2026-02-01 is not rebuilt, as the change does not reach it."
    cumulative = why("balance", "2026-06-01", project_dir=project.dir)
    assert (cumulative.is_planned, cumulative.steps[0].ranges.start.month) == (True, 3)


def test_the_date_may_be_relative(project):
    assert why("tiers", "today", project_dir=project.dir).dates.startswith("20")


@pytest.mark.parametrize(
    ("args", "options", "words"),
    [
        (["teirs"], {}, "Did you mean 'tiers'"),
        (["tiers", "July"], {}, "Write it year first"),
        (["tiers", "2026-07-01"], {"plan_file": "nowhere.json"}, "there is no plan at"),
        (["tiers", "2026-07-01"], {"plan_file": __file__}, "there is no plan that can be run at"),
    ],
)
def test_bad_input(project, args, options, words):
    with pytest.raises(CascadeError, match=words):
        why(*args, project_dir=project.dir, **options)


def test_the_plan_json_has_each_verdict_and_doubt(project):
    plan = project.read_json("target/zhao/dbt_plan.json")
    jsonschema.validate(
        plan, json.loads((REPO / "dbt_cascade/schemas/plan.schema.json").read_text())
    )
    verdicts = {
        (node["name"], cause["parent"]): cause["verdict"]
        for node in plan["models"] + plan["unplanned"]
        for cause in node["because"]
        if cause["verdict"]
    }
    assert verdicts == {
        ("stg", "source:raw.events"): "proved",
        ("rolling", "stg"): "proved",
        ("balance", "rolling"): "proved",
        ("tiers", "rolling"): "proved",
        ("tiers", "source:raw.customers"): "unsure",
    }
    (entry,) = plan["stale"]
    assert "c.id = r.v" in entry["doubt"].pop("sql")
    assert entry["doubt"] == {
        "model": "tiers",
        "parent": "source:raw.customers",
        "direction": "both",
        "cause": "joins on a key, not on dates",
    }
