"""Build real tables, change a source, run the plan, and compare with a full rebuild."""

from collections import Counter
from datetime import datetime, timedelta

from tests.harness import microbatch

FIRST, END = "2026-07-01", "2026-07-13"
EVENTS = "{{ source('raw', 'events') }}"


def batched(sql, zhao=None, **config):
    return microbatch(sql, zhao, begin=FIRST, **config)


def materialized(kind, sql, **config):
    return f"{{{{ config(materialized={kind!r}, **{config!r}) }}}}\n{sql}"


def sources(**event_times):
    tables = [
        {"name": name, "config": {"event_time": column} if column else {}}
        for name, column in event_times.items()
    ]
    return {"sources": [{"name": "raw", "schema": "app", "tables": tables}]}


class Lab:
    """The source `events` has a row for every six hours, each with an `id` of its own."""

    def __init__(self, project, models, **event_times):
        self.project, self.plan = project, None
        project.write({f"models/{name}.sql": text for name, text in models.items()})
        project.write({"models/raw.yml": sources(**{"events": "ts", **event_times})})
        project.sql(f"""
            create table events as
            select ts, row_number() over (order by ts) as id, day(ts) % 3 as customer, 10 as v
            from range(timestamp '{FIRST}', timestamp '{END}', interval 6 hours) t(ts)""")

    def build(self, *args, end=END):
        self.project.dbt("build", "--event-time-start", FIRST, "--event-time-end", end, *args)

    def run_plan(self, *args, as_of="2026-07-12"):
        self.project.cascade("--target", "dev", "--as-of", as_of, *args)
        self.plan = self.project.read_json("target/zhao/dbt_plan.json")
        self.project.dbt(*self.plan["job"]["args"])

    def rebuild(self):
        self.build("--target", "other", "--target-path", "rebuilt")

    def wrong_days(self, table):
        """The days of July on which the table differs from the rebuild."""
        have, want = (
            Counter(self.project.sql(f"select day(day), * from {schema}.{table}"))
            for schema in ("app", "other")
        )
        return {row[0] for row in (have - want) + (want - have)}

    def planned_days(self, name):
        return _days(model for model in self.plan["models"] if model["name"] == name)

    def named_days(self, name):
        return _days(entry for entry in self.plan["stale"] if entry["name"] == name)

    @property
    def stale(self):
        return {entry["name"]: entry["reason"] for entry in self.plan["stale"]}


def days(first, last=None):
    return set(range(first, (last or first) + 1))


def _days(entries):
    found = set()
    for window in (window for entry in entries for window in entry["windows"]):
        start, end = (datetime.fromisoformat(window[key]) for key in ("start", "end"))
        found |= {(start + timedelta(n)).day for n in range((end - start).days)}
    return found
