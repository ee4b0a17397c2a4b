"""What the warehouse tests share."""

import json
from datetime import date, timedelta

from tests.harness import microbatch


def model(project, sql, zhao=None, key=("day",), **config):
    return microbatch(sql, zhao, **project.keyed_by(*key), **config)


def sources(*tables, **settings):
    """The text of a source `raw` in the schema `app`."""
    return {"sources": [{"name": "raw", "schema": "app", "tables": list(tables), **settings}]}


def days(first, last):
    """SQL for a row with a `day` for each day of January 2026 from `first` to `last`."""
    series = f"timestamp '2026-01-{first:02}', timestamp '2026-01-{last:02}', interval '1 day'"
    return f"(select cast(d as date) as day from generate_series({series}) as t (d)) as days"


def build(project, last_day, *args):
    end = date(2026, 1, last_day) + timedelta(days=1)
    project.dbt("run", "--event-time-start", "2026-01-01", "--event-time-end", end, *args)


def run_job(project):
    return project.dbt("retry", "--state", "target/zhao/job")


def planned(project):
    """`{model: [(start, end), ...]}` of the last plan, with January's midnights as day numbers."""
    models = project.read_json("target/zhao/dbt_plan.json")["models"]
    return {m["name"]: [(_day(w["start"]), _day(w["end"])) for w in m["windows"]] for m in models}


def audited(project, *args, status):
    """`{model: its result}`, from the command's JSON."""
    finished = project.cascade("audit", "--format", "json", *args, status=status)
    return {result["name"]: result for result in json.loads(finished.stdout)["models"]}


def wrong(result):
    """`{batch: (missing rows, extra rows)}`."""
    batches = result["wrong_batches"]
    return {_day(b["start"]): (b["missing_rows"], b["extra_rows"]) for b in batches}


def differing_rows(project, table, truth):
    stored = f"select * from {table}"
    return project.sql(
        f"(({stored}) except all ({truth})) union all (({truth}) except all ({stored}))"
    )


def _day(timestamp):
    is_plain = timestamp.startswith("2026-01-") and timestamp.endswith("T00:00:00")
    return int(timestamp[8:10]) if is_plain else timestamp
