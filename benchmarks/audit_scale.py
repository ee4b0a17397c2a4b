"""How `dbt-cascade audit` grows with a table: its wall time, and its own process's peak memory.

It needs the Postgres server that `make postgres` starts.
"""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import duration, header, row
from tests.harness import DbtProject, Postgres, microbatch

SIZES = (1_000_000, 10_000_000)
DAYS = 100
LAST_DAY = "2026-04-10"

SOURCE = {"name": "raw", "schema": "app", "tables": [{"name": "events"}]}
QUERY = "select day, id, customer, amount * 1.2 as gross from {}"
# A process starts with its parent's peak memory, so a small one stands between.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def measure(sizes: Sequence[int] = SIZES) -> dict[int, dict[str, float]]:
    """For each number of rows, `seconds` and `peak_rss_mb`."""
    return {rows: _measure(rows) for rows in sizes}


def _measure(rows: int) -> dict[str, float]:
    warehouse = Postgres()
    try:
        with TemporaryDirectory() as folder:
            project = DbtProject(Path(folder), warehouse)
            _fill(project, rows)
            _audit(project, "--as-of=2025-01-01")  # No batch yet: it only warms the parse cache.
            result, figures = _audit(project, f"--as-of={LAST_DAY}")
    finally:
        warehouse.drop()
    if (result["batch_count"], result["missing_rows"], result["extra_rows"]) != (DAYS, 1, 1):
        raise RuntimeError(f"the audit did not find exactly the one wrong row: {result}")
    return figures


def _fill(project: DbtProject, rows: int) -> None:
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


def _audit(project: DbtProject, *args: str) -> tuple[dict, dict[str, float]]:
    command = [sys.executable, "-m", "dbt_cascade", "audit", "--format=json", *args]
    began = time.perf_counter()
    finished = subprocess.run(
        [sys.executable, "-c", METER, *command], cwd=project.dir, capture_output=True, text=True
    )
    seconds = time.perf_counter() - began
    if not finished.stdout:
        raise RuntimeError(finished.stderr)
    megabytes = int(finished.stderr.split()[-1]) / (2**20 if sys.platform == "darwin" else 2**10)
    return json.loads(finished.stdout)["models"][0], {"seconds": seconds, "peak_rss_mb": megabytes}


def main():
    header("Rows on Postgres", "`dbt-cascade audit`", "Python's peak memory")
    for rows, figures in measure().items():
        row(f"{rows:,}", duration(figures["seconds"]), f"{figures['peak_rss_mb']:.0f} MB")
