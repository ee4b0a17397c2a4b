"""A project that runs on both databases, with SQL of its own for what each table should hold.

events -> daily -> rolling (lookback 2) -> smooth (lookahead 1) -> report (table)
               \\-> balance (cumulative) -> outlook (lookahead 1)

`FAIL=rolling@20260305` breaks that one batch, and `STALL=...` holds it up for three seconds.
"""

import json
import re
from datetime import date

from tests.harness import microbatch

AS_OF = "2026-03-10T12:00"
CHANGE = "source:raw.events=2026-03-05"
EXPECTED_DAYS = {
    "daily": [5],
    "rolling": [5, 6, 7],
    "smooth": [4, 5, 6, 7],
    "balance": [5, 6, 7, 8, 9, 10],
    "outlook": [4, 5, 6, 7, 8, 9, 10],
}

SABOTAGE = """
{% macro sabotage() %}
    {% set here = model.name ~ '@' ~ (model.batch.id if model.batch else '') %}
    {% if execute and env_var('STALL', '') == here %}
        {{ log('stalled', info=true) }}
        {% set now = modules.datetime.datetime.now %}
        {% set until = now() + modules.datetime.timedelta(seconds=3) %}
        {% for i in range(99999) if now() < until %}{% for j in range(9999) %}{% endfor %}{% endfor %}
    {% endif %}
    {{ 'no_such_column' if execute and env_var('FAIL', '') == here else 'true' }}
{% endmacro %}
"""


def windowed(parent, frame):
    return f"""
        with framed as (
            select day, sum(total) over (order by day range between {frame}) as total
            from {{{{ dbt_cascade.wref('{parent}') }}}}
        )
        select * from framed where {{{{ dbt_cascade.in_batch() }}}} and {{{{ sabotage() }}}}"""


def joined(parent, first, last):
    return f"""
        select a.day, sum(b.total) as total from right_{parent} a
        join right_{parent} b on b.day - a.day between {first} and {last} group by 1"""


NEXT_DAY = "current row and interval '1 day' following"
MODELS = {
    "daily": (
        "select day, sum(amount) * {{ var('rate', 1) }} as total from {{ source('raw', 'events') }} "
        "where {{ sabotage() }} group by 1",
        None,
    ),
    "rolling": (windowed("daily", "interval '2 days' preceding and current row"), {"lookback": 2}),
    "smooth": (windowed("rolling", NEXT_DAY), {"lookahead": 1}),
    "balance": (
        """
        with today as (select * from {{ ref('daily') }})
        select day, total + coalesce((
            select total from {{ this }} before where before.day < today.day order by day desc limit 1
        ), 0) as total
        from today where {{ sabotage() }}""",
        None,
    ),
    "outlook": (windowed("balance", NEXT_DAY), {"lookahead": 1}),
}
RIGHT = {
    "daily": "select day, sum(amount) as total from app.events group by 1",
    "rolling": joined("daily", -2, 0),
    "smooth": joined("rolling", 0, 1),
    "balance": joined("daily", -999, 0),
    "outlook": joined("balance", 0, 1),
    "report": "select sum(total) as total from right_smooth",
}
PROPERTIES = """
sources:
  - name: raw
    schema: app
    tables:
      - name: events
        config: {event_time: day}
        columns: [{name: amount, data_tests: [not_null]}]
models:
  - name: daily
    columns: [{name: day, data_tests: [unique]}]
  - name: smooth
    columns:
      - name: day
        data_tests: [{relationships: {arguments: {to: "ref('daily')", field: day}}}]
"""


class Ledger:
    """Tables that were right through 03-10, until the events of 03-05 changed."""

    def __init__(self, project):
        self.project = project
        self.write_models()
        project.write(
            {
                "macros/sabotage.sql": SABOTAGE,
                "models/report.sql": "{{ config(materialized='table') }}"
                "select sum(total) as total from {{ ref('smooth') }}",
                "models/properties.yml": PROPERTIES,
                "tests/rolling_is_sane.sql": "select * from {{ ref('rolling') }} "
                "where {{ execute and env_var('FAIL', '') == 'test' }}",
            }
        )
        project.sql("create table events (day date, amount integer)")
        self.add_events(*range(1, 11))
        for table in RIGHT:
            project.sql(f"create table {table} as {right_rows(table)}")
        self.add_events(5)

    def write_models(self, merge_batches=1):
        """By the day, so that a test can break or count single batches. None gives the default."""
        more_zhao = {"merge_batches": merge_batches} if merge_batches else {}
        for name, (sql, zhao) in MODELS.items():
            block = {**(zhao or {}), **more_zhao} or None
            text = microbatch(sql, block, begin="2026-03-01", **self.project.keyed_by("day"))
            self.project.write({f"models/{name}.sql": text})

    def add_events(self, *days):
        rows = ", ".join(f"('{date(2026, 3, day)}', {day * day + 1})" for day in days)
        self.project.sql(f"insert into events values {rows}")

    def plan(self, *args):
        """Plan the change, and return the job's dbt arguments."""
        self.project.cascade("--changed", CHANGE, "--as-of", AS_OF, *args)
        return self.project.read_json("target/zhao/dbt_plan.json")["job"]["args"]

    def apply(self, *args, **how):
        return self.project.cascade("apply", *args, **how)

    def snapshot(self):
        """Every row of every table, to show that a refusal touched nothing."""
        listed = "select table_name from information_schema.tables where table_schema = 'app'"
        sql = self.project.sql
        return {name: sorted(sql(f"select * from {name}")) for (name,) in sql(listed)}

    def edit(self, model, old, new):
        path = self.project.dir / f"models/{model}.sql"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def wrong_tables(self, schema="app"):
        def rows(sql):
            return sorted(self.project.sql(sql))

        return {t for t in RIGHT if rows(f"select * from {schema}.{t}") != rows(right_rows(t))}


def right_rows(table):
    rebuild = ", ".join(f"right_{name} as ({sql})" for name, sql in RIGHT.items())
    return f"with {rebuild} select * from right_{table}"


def batches_in(log, word="OK created"):
    """`(model, day of the month)` for each batch that dbt's own log shows with that word."""
    found = re.findall(rf"{word} batch 2026-03-(\d\d) of app\.(\w+)", log)
    return [(model, int(day)) for day, model in found]


def days_in(log):
    days = {}
    for model, day in sorted(batches_in(log)):
        days.setdefault(model, []).append(day)
    return days


def results(project_dir):
    """dbt's last results, by node name."""
    document = json.loads((project_dir / "target/run_results.json").read_bytes())
    return {result["unique_id"].split(".")[2]: result for result in document["results"]}


def queries_run(project_dir):
    """For each microbatch model, the `[start, end]` of each query that succeeded."""
    return {
        name: [pair for pair in result["batch_results"]["successful"] if pair[0] != pair[1]]
        for name, result in results(project_dir).items()
        if result.get("batch_results")
    }


def days_run(project_dir):
    """For each microbatch model, the day of the month on which each of those queries starts."""
    return {
        name: sorted(int(start[8:10]) for start, _ in pairs)
        for name, pairs in queries_run(project_dir).items()
    }
