"""`dbt run-operation describe`, and the macros' own pages in dbt docs."""

import re
from textwrap import dedent

import pytest

from tests.harness import microbatch
from tests.macros.support import PARENT, new_project

pytestmark = pytest.mark.versions

READS = "select 1 from {{ ref('a') }}, {{ ref('names') }}, {{ source('raw', 'events') }}"
WEEKLY = "{{ config(meta={'zhao': {'lookback': 6}}) }} select * from {{ ref('kpi') }}"
YEARLY = "{{ config(meta={'zhao': {'offsets': [0, '-1 year']}}) }} select * from {{ ref('a') }}"
ZHAO = {
    "lookback": 1,
    "lookback_unit": "month",
    "lookahead_to": "day",
    "lookback_overrides": {"events": "all"},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    events = {"name": "events", "config": {"event_time": "seen_at"}}
    with new_project(tmp_path_factory) as project:
        project.write(
            {
                "models/a.sql": PARENT,
                "models/names.sql": "{{ config(meta={'zhao': {'merge_batches': 31}}) }} select 1",
                "models/yearly.sql": YEARLY,
                "models/kpi_v2.sql": microbatch(READS, ZHAO, batch_size="hour"),
                "models/weekly.sql": WEEKLY,
                "models/properties.yml": {
                    "models": [{"name": "kpi", "versions": [{"v": 2}]}],
                    "sources": [{"name": "raw", "tables": [events]}],
                },
            }
        )
        yield project


def describe(project, args="{}", status=0):
    return project.dbt("--quiet", "run-operation", "describe", "--args", args, status=status).stdout


def test_it_lists_the_models_that_declare_a_window(project):
    assert describe(project) == dedent("""\
        kpi.v2: hour batches
          reads a (lookback 1 month, lookahead_to day)
          reads names (no event_time, so all rows)
          reads raw.events (lookback all, lookahead_to day)
        weekly: view
          reads kpi.v2 (lookback 6 days)
        yearly: view
          reads a (offsets [0, -1 year])
    """)


def test_with_a_date_it_shows_what_that_batch_reads(project):
    assert describe(project, "{model: kpi.v2, date: 2026-03-31T15:20:00+02:00}") == dedent("""\
        kpi.v2: hour batches
          writes 2026-03-31 13:00 <= day < 2026-03-31 14:00
          reads a (lookback 1 month, lookahead_to day): 2026-02-28 <= day < 2026-04-01
          reads names (no event_time, so all rows)
          reads raw.events (lookback all, lookahead_to day): seen_at < 2026-04-01
    """)


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ("{model: weekli}", "there is no model 'weekli'. Did you mean 'weekly'?"),
        ("{date: 2026-07-01}", "a date needs a model"),
        ("{model: kpi, date: 01/07/2026}", "in kpi: date must be a date or a timestamp"),
        ("{model: weekly, date: 2026-07-01}", "only a microbatch model has a batch"),
    ],
)
def test_it_refuses(project, args, says):
    assert says in describe(project, args, status=1)


def test_every_public_macro_is_documented_for_dbt_docs(project):
    project.dbt("parse")
    public = {
        macro["name"]: macro
        for macro in project.read_json("target/manifest.json")["macros"].values()
        if macro["package_name"] == "dbt_cascade"
        and not re.search("^_|__|^materialization_", macro["name"])
    }
    assert {"wref", "in_batch", "test_no_missing_batches"} <= set(public)
    for name, macro in public.items():
        assert macro["description"], name
        assert all(argument["description"] for argument in macro["arguments"]), name
