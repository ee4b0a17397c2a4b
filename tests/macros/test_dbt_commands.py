"""The macros work wherever ref() does: under every dbt command, over every kind of parent."""

import re
import shutil

import pytest

from tests.harness import REPO, microbatch
from tests.macros.support import PARENT, SERIAL, WAREHOUSES, Run, dates, new_project

pytestmark = pytest.mark.versions

CALLS = {
    "table": "dbt_cascade.wref('a'",
    "ephemeral": "dbt_cascade.wref('inlined'",
    "version": "dbt_cascade.wref('kpi', v=1",
    "package": "dbt_cascade.wref('vendor', 'shipped'",
    "seed": "dbt_cascade.wref('seeded'",
    "source": "dbt_cascade.wsource('raw', 'events'",
}
SHIM = re.search(r"^{% macro wref.*", (REPO / "docs/macros.md").read_text(), re.MULTILINE)[0]
TIMED = {"config": {"event_time": "day"}}
PROPERTIES = {
    "models": [{"name": "kpi", "versions": [{"v": 1}, {"v": 2}]}],
    "seeds": [{"name": "seeded", **TIMED}],
    "sources": [{"name": "raw", "schema": "app", "tables": [{"name": "events", **TIMED}]}],
    "unit_tests": [
        {
            "name": "sums_three_days",
            "model": "over_table",
            "overrides": {"macros": {"is_incremental": False}},
            "given": [
                {
                    "input": "ref('a')",
                    "rows": [{"day": "2020-01-01", "x": 1}, {"day": "2020-01-02", "x": 10}],
                }
            ],
            "expect": {"rows": [{"total": 1}, {"total": 11}]},
        }
    ],
}
WINDOW = dates("2026-01-10", "2026-01-12")
TOTALS = [8 + 9 + 10, 9 + 10 + 11]


def rolling(project, read, trim="dbt_cascade.in_batch()"):
    sql = f"""
        with rolled as (
            select t.day, sum(t.x) over (order by t.day rows 2 preceding) as total
            from {{{{ {read}, alias='t') }}}}
        )
        select * from rolled where {{{{ {trim} }}}}
    """
    return microbatch(sql, {"lookback": 2}, **project.keyed_by("day"))


def totals(project, table):
    return [total for (total,) in project.sql(f"select total from {table} order by day")]


@pytest.fixture(scope="module", params=WAREHOUSES)
def built(request, tmp_path_factory):
    with new_project(tmp_path_factory, request.param) as project:
        project.sql(f"create table events as {PARENT.split('}}')[1]}")
        bounds = """
            select day from {{ ref('a').render() }}
            where day >= {{ dbt_cascade.window_start('a') }}
              and day < {{ dbt_cascade.window_end('a') }}
        """
        project.write(
            {
                "models/a.sql": PARENT,
                "models/inlined.sql": PARENT.replace("'table'", "'ephemeral'"),
                "models/kpi_v1.sql": PARENT,
                "models/kpi_v2.sql": PARENT + "where false",
                "models/bounded_view.sql": bounds,
                "models/properties.yml": PROPERTIES,
                "seeds/seeded.csv": "day,x\n"
                + "".join(f"2026-01-{x:02},{x}\n" for x in range(1, 32)),
                "dbt_packages/vendor/dbt_project.yml": {"name": "vendor"},
                "dbt_packages/vendor/models/shipped.sql": PARENT,
                "packages.yml": {"packages": [{"local": "dbt_cascade"}, {"local": "vendor"}]},
            }
        )
        project.write(
            {f"models/over_{name}.sql": rolling(project, call) for name, call in CALLS.items()}
        )
        run = Run(project, "build", *WINDOW)
        shutil.copytree(project.dir / "target", project.dir / "state")
        yield run


@pytest.fixture
def elsewhere(built):
    """The flags that build into an empty schema, and leave the first build as it is."""
    built.project.sql("drop schema if exists other cascade")
    return "--target", "other"


@pytest.mark.parametrize("parent", CALLS)
def test_build(built, parent):
    assert totals(built.project, f"over_{parent}") == TOTALS


def test_a_unit_test_sees_all_its_given_rows(built):
    results = built.project.read_json("state/run_results.json")["results"]
    assert [r["status"] for r in results if r["unique_id"].startswith("unit_test.")] == ["pass"]


def test_outside_a_batch_the_bounds_hold_every_row(built):
    assert built.project.sql("select count(*) from bounded_view") == [(31,)]


def test_parse_registers_each_parent(built):
    built.project.dbt("parse", "--no-partial-parse")
    parents = built.project.read_json("target/manifest.json")["parent_map"]
    assert [parents[f"model.p.over_{name}"] for name in CALLS] == [
        ["model.p.a"],
        ["model.p.inlined"],
        ["model.p.kpi.v1"],
        ["model.vendor.shipped"],
        ["seed.p.seeded"],
        ["source.p.raw.events"],
    ]


@pytest.mark.parametrize("command", ["compile", "docs generate"])
def test_compiling_gives_sql_for_all_time(built, command):
    built.project.dbt(*command.split())
    nodes = built.project.read_json("target/manifest.json")["nodes"]
    for name in CALLS:
        assert len(built.project.sql(nodes[f"model.p.over_{name}"]["compiled_code"])) == 31


def test_show(built):
    shown = built.project.dbt(
        "show", "--select", "over_ephemeral", "--output", "json", "--limit", 3
    )
    assert '"day": "2026-01-03"' in shown.stdout


def test_empty_reads_no_rows(built, elsewhere):
    built.project.dbt(
        "run", *elsewhere, "--empty", "-s", "over_*", "--defer", "--state", "state", *WINDOW
    )
    assert [totals(built.project, f"other.over_{name}") for name in CALLS] == [[]] * len(CALLS)


def test_defer_widens_the_other_schema(built, elsewhere):
    built.project.dbt("run", *elsewhere, "-s", "over_*", "--defer", "--state", "state", *WINDOW)
    assert [totals(built.project, f"other.over_{name}") for name in CALLS] == [TOTALS] * len(CALLS)


def test_sample_picks_the_batches_and_each_still_reads_its_whole_window(built, elsewhere):
    sample = "--sample", "{start: '2026-01-10', end: '2026-01-12'}"
    built.project.dbt("run", *elsewhere, "-s", "over_*", "--defer", "--state", "state", *sample)
    assert [totals(built.project, f"other.over_{name}") for name in CALLS] == [TOTALS] * len(CALLS)


def test_the_shim_in_a_project_whose_own_ref_widens_and_takes_arguments(duckdb_project):
    project = duckdb_project
    own_ref = """
        {% macro ref(name, as_text=false) %}
            {% set relation = builtins.ref(name).include(database=false) %}
            {% set filter = relation.event_time_filter %}
            {% if filter %}
                {% set start = filter.start - modules.datetime.timedelta(days=5) %}
                {% set relation = relation.replace(event_time_filter=filter.replace(start=start)) %}
            {% endif %}
            {{ return(relation | string if as_text else relation) }}
        {% endmacro %}
    """
    project.configure(models=SERIAL)
    project.write(
        {
            "macros/shims.sql": SHIM + SHIM.replace("wref", "in_batch") + own_ref,
            "models/a.sql": PARENT,
            "models/bare.sql": rolling(project, "wref('a'", "in_batch()"),
            "models/text.sql": rolling(project, "wref('a', as_text=true", "in_batch()"),
        }
    )

    run = Run(project, "run", *WINDOW)

    assert totals(project, "bare") == TOTALS
    assert """from "app"."a" where day >= '2026-01-08 00:00:00+00:00'""" in run.batch_sql("bare")
    assert "the filter on 'a' cannot be widened" in run.said_of("text")
