"""How `dbt-cascade audit` grows with a table: its wall time, and its own process's peak memory.

It needs the Postgres server that `make postgres` starts.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import duration, header, row, run
from tests.harness import DbtProject, Postgres, microbatch

SIZES = (1_000_000, 10_000_000)
DAYS = 100
LAST_DAY = "2026-04-10"

SOURCE = {"name": "raw", "schema": "app", "tables": [{"name": "events"}]}
QUERY = "select day, id, customer, amount * 1.2 as gross from {}"


def _measure(rows):
    warehouse = Postgres()
    try:
        with TemporaryDirectory() as folder:
            project = DbtProject(Path(folder), warehouse)
            _fill(project, rows)
            _audit(project, "2025-01-01")  # No batch yet: it only warms the parse cache.
            timed = _audit(project, LAST_DAY)
    finally:
        warehouse.drop()
    (result,) = json.loads(timed.stdout)["models"]
    if (result["batch_count"], result["missing_rows"], result["extra_rows"]) != (DAYS, 1, 1):
        raise RuntimeError(f"the audit did not find exactly the one wrong row: {result}")
    return timed


def _fill(project, rows):
    sql = QUERY.format("{{ source('raw', 'events') }}")
    project.write(
        {
            "models/sources.yml": {"sources": [SOURCE]},
            "models/orders.sql": microbatch(sql, unique_key="id"),
        }
    )
    project.sql(f"""
        create unlogged table events as
        select
            date '2026-01-01' + cast(id * {DAYS} / {rows} as integer) as day,
            id,
            'customer ' || id % 5000 as customer,
            cast(id % 997 as double precision) / 7 as amount
        from generate_series(cast(0 as bigint), {rows - 1}) as id;
        create unlogged table orders as {QUERY.format("events")};
        update orders set gross = gross + 1 where id = {rows // 2};
    """)
    project.sql("vacuum analyze")


def _audit(project, as_of):
    return run(["dbt-cascade", "audit", "--format=json", "--as-of", as_of], project.dir, (0, 1))


def main():
    header("Rows on Postgres", "`dbt-cascade audit`", "Python's peak memory")
    for rows in (DAYS, *SIZES):
        timed = _measure(rows)
        row(f"{rows:,}", duration(timed.seconds), f"{timed.peak_mb:.0f} MB")
