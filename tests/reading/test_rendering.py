"""Models are rendered with no connection, and the plan follows what their Jinja gives."""

import pytest

from dbt_cascade import Project
from dbt_cascade.time.text import describe_ranges
from tests.harness import DbtProject, DuckDB, microbatch
from tests.reading.lab import materialized, sources

pytestmark = pytest.mark.versions

DAY = "2026-07-15"
WHOLE = "{{ ref('a').render() }}"
STG = "{{ ref('stg') }}"


def total(first, end="model.batch.event_time_end", quote="'{}'"):
    """A total that only the hand-written bounds limit."""
    low, high = (quote.format(f"{{{{ {bound} }}}}") for bound in (first, end))
    return microbatch(
        f"""{{% if model.batch %}}
        {{% set start, days = model.batch.event_time_start, modules.datetime.timedelta %}}
        select date '{{{{ start.date() }}}}' as day, sum(v) from {WHOLE} where day >= {low} and day < {high}
        {{% endif %}}
        -- {WHOLE}"""
    )


def dated(sql):
    return materialized("view", sql, event_time="day")


# Stand-ins for dbt_utils, which like the real ones ask the adapter for columns.
UTILS = """
{% macro star(from, relation_alias=false, except=[], prefix='', suffix='') %}
    {{ return(adapter.dispatch('star', 'dbt_utils')(from, relation_alias, except, prefix, suffix)) }}
{% endmacro %}
{% macro default__star(from, relation_alias, except, prefix, suffix) %}
    {% for column in adapter.get_columns_in_relation(from) if column.name not in except %}
        {{ column.name }} as {{ prefix }}{{ column.name }}{{ ',' if not loop.last }}
    {% endfor %}
{% endmacro %}
{% macro union_relations(relations, exclude=[]) %}
    {{ return(adapter.dispatch('union_relations', 'dbt_utils')(relations, none, [], exclude, 'origin', none)) }}
{% endmacro %}
{% macro default__union_relations(relations, column_override, include, exclude, source_column_name, where) %}
    {% for relation in relations %}{{ adapter.get_columns_in_relation(relation) }}{% endfor %}
{% endmacro %}
"""
PYTHON = """
def model(dbt, session):
    dbt.config(materialized="table")
    return dbt.ref("a")
"""
MACROS = """
{% macro last_day() %}(select max(day) from {{ this }}){% endmacro %}
{% macro a_week_of(name) %}
    {% set relation = ref(name) %}
    {% set filter = relation.event_time_filter %}
    {% if not filter %}{{ return(relation) }}{% endif %}
    {% set start = filter.start - modules.datetime.timedelta(days=6) %}
    {{ return(relation.replace(event_time_filter=filter.replace(start=start))) }}
{% endmacro %}
"""
# The model's text, the verdict on its edge, and the dates that one changed day gives it.
CASES = {
    "filtered": (microbatch("select * from {{ ref('a') }}"), "proved", DAY),
    "widened": (
        microbatch(
            "select * from {{ dbt_cascade.wref('a', alias='w') }} where {{ dbt_cascade.in_batch() }}",
            {"lookback": 2},
        ),
        "declared",
        "2026-07-15..2026-07-17",
    ),
    "rendered": (microbatch(f"select day + 1 as day from {WHOLE}"), "proved", "2026-07-16"),
    "qualified": (dated("select a.day + 1 as day from {{ ref('a') }}"), "proved", "2026-07-16"),
    "days_back": (total("start - days(3)"), "proved", "2026-07-15..2026-07-18"),
    "formatted": (
        total("(start - days(1)).strftime('%Y-%m-%d')"),
        "proved",
        "2026-07-15..2026-07-16",
    ),
    "month_to_date": (total("start.replace(day=1)"), "proved", "2026-07-15..2026-07-31"),
    "as_a_number": (total("start.strftime('%Y%m%d')", "model.batch.id", quote="{}"), "unsure", DAY),
    "by_own_filter": (
        microbatch("select max(day) as day, count(*) from {{ a_week_of('a') }} group by v"),
        "proved",
        "2026-07-15..2026-07-21",
    ),
    "both_branches": (
        microbatch(f"select day + {{{{ 1 if is_incremental() else 3 }}}} as day from {WHOLE}"),
        "proved",
        "2026-07-16, 2026-07-18",
    ),
    "full_sql": (
        materialized(
            "incremental",
            "select day + 1 as day from {{ ref('a') }} {% if is_incremental() %} limit 1 {% endif %}",
            event_time="day",
        ),
        "proved",
        "2026-07-16",
    ),
    "as_in_a_run": (
        dated(
            "select day + {{ 2 if execute and flags.WHICH == 'build' else 0 }} as day from {{ ref('a') }}"
        ),
        "proved",
        "2026-07-17",
    ),
    "expression": (
        materialized(
            "view", "select day + 1 as ts from {{ ref('a') }}", event_time="cast(ts as date)"
        ),
        "proved",
        "2026-07-16",
    ),
    "star": (
        dated(
            "select {{ dbt_utils.star(source('raw', 'events'), except=['v']) }} from {{ source('raw', 'events') }}"
        ),
        "proved",
        DAY,
    ),
    "star_with_prefix": (
        dated(
            f"select s_day + 1 as day from (select {{{{ dbt_utils.star(ref('stg'), prefix='s_') }}}} from {STG})"
        ),
        "proved",
        "2026-07-16",
    ),
    "union": (
        dated("{{ dbt_utils.union_relations([ref('a'), source('raw', 'events')], ['v']) }}"),
        "proved",
        DAY,
    ),
    "queries": (
        dated("select day, {{ run_query('select 1') if execute }} from {{ ref('a') }}"),
        "unsure",
        DAY,
    ),
    "raises": (dated("select day, {{ var('missing') }} from {{ ref('a') }}"), "unsure", DAY),
    "by_name": (
        dated(
            "select day from {{ ref('a') }} union all select day + 9 from app.{{ ref('a').identifier }}"
        ),
        "unsure",
        DAY,
    ),
    "hides_this": (microbatch("select day, {{ last_day() }} from {{ ref('a') }}"), "unsure", DAY),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendering")
    project = DbtProject(folder / "project", DuckDB(folder))
    project.write({f"models/{name}.sql": text for name, (text, *_) in CASES.items()})
    project.write(
        {
            "models/raw.yml": sources(events="day"),
            "models/a.sql": microbatch("select * from {{ source('raw', 'events') }}"),
            "models/stg.sql": "select day, v from {{ ref('a') }}",
            "models/python.py": PYTHON,
            "macros/own.sql": MACROS,
            "packages.yml": {"packages": [{"local": "one"}, {"local": "two"}]},
            "dbt_packages/dbt_utils/dbt_project.yml": {"name": "dbt_utils"},
            "dbt_packages/dbt_utils/macros/utils.sql": UTILS,
        }
    )
    return project


@pytest.fixture(scope="module")
def plan(project):
    return Project.load(project.dir).plan(changed={"source:raw.events": DAY}, as_of="2026-12-31")


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_and_the_dates(plan, name):
    model, (_, verdict, dates) = plan[name], CASES[name]
    assert (set(model.verdicts.values()), describe_ranges(model.ranges)) == ({verdict}, dates)


def test_what_cannot_be_read_says_why(plan):
    causes = {
        name: plan[name].because[0].edge.doubt.cause for name in ("queries", "raises", "python")
    }
    assert causes["queries"] == "asks the warehouse while it renders, through adapter.execute()"
    assert causes["raises"].startswith("has Jinja that does not render: Required var 'missing'")
    assert causes["python"] == "is a Python model"


def test_no_connection_is_opened(project, plan):
    assert len(plan) > len(CASES)
    assert not project.warehouse.path.exists()


def test_only_what_the_change_reaches_and_the_models_above_it_are_read(project):
    loaded = Project.load(project.dir)
    loaded.plan(changed={"stg": DAY})
    assert {node.name for node in loaded._workspace.graph._sql if node.is_model} == {
        "a",
        "stg",
        "star_with_prefix",
    }


def test_a_sources_data_type_makes_a_strict_bound_exact(duckdb_project):
    band = """
        select s.day, count(*) as n from {{ source('raw', 'spine') }} s, {{ source('raw', 'events') }} e
        where e.ts >= s.day and e.ts < s.day + interval 3 days group by 1"""
    raw = sources(events="ts", spine=None)

    def first_day():
        duckdb_project.write(
            {"models/raw.yml": raw, "models/band.sql": materialized("view", band, event_time="day")}
        )
        planned = Project.load(duckdb_project.dir).plan(changed=f"source:raw.events={DAY}")
        return planned["band"].ranges.start.day

    assert first_day() == 12  # A row at noon on the 12th would read the morning of the 15th.
    raw["sources"][0]["tables"][1]["columns"] = [{"name": "day", "data_type": "DATE"}]
    assert first_day() == 13
