"""What wref() and in_batch() add to a batch.

The same model is written with the macros, and with ref() and a hand-made trim. Copies of both run
in one `dbt run` on DuckDB, where a batch is at its cheapest. We take the median CPU time of a
whole batch, compiling and writing, as other work on the machine hardly moves that.
"""

import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from time import process_time

from dbt.cli.main import dbtRunner

from benchmarks.timing import duration, header, row
from tests.harness import DbtProject, DuckDB, microbatch

SIZES = (20, 2000)
PAIRS = 7

PARENT = """
    {{ config(materialized='table', event_time='day') }}
    select date '2026-01-01' + range::int as day, range as x from range(365)
"""
ROLLING = """
    with rolled as (
        select day, sum(x) over (order by day range interval '6 days' preceding) as total
        from {read}
    )
    select * from rolled where {trim}
"""
WITH_REF = ROLLING.format(
    read="{{ ref('parent') }}",
    trim="{% if model.batch %} day >= '{{ model.batch.event_time_start }}' "
    "and day < '{{ model.batch.event_time_end }}' {% else %} true {% endif %}",
)
WITH_WREF = ROLLING.format(
    read="{{ dbt_cascade.wref('parent') }}", trim="{{ dbt_cascade.in_batch() }}"
)


def measure(sizes=SIZES):
    """`(label, seconds for a batch with ref, seconds for one with wref)` for each project size."""
    return [(f"{size:,} models", *_seconds_per_batch(size)) for size in sizes]


def _seconds_per_batch(size):
    # dbt runs these in name order, so the kinds alternate and share any drift in the machine.
    timed = {}
    for pair in range(PAIRS):
        timed[f"timed_{pair}_ref"] = microbatch(WITH_REF, concurrent_batches=False)
        timed[f"timed_{pair}_wref"] = microbatch(
            WITH_WREF, {"lookback": 6}, concurrent_batches=False
        )
    others = {
        f"other_{n}": "select * from {{ ref('parent') }}" for n in range(size - len(timed) - 1)
    }

    with tempfile.TemporaryDirectory() as folder:
        project = DbtProject(Path(folder, "project"), DuckDB(Path(folder)))
        project.connect(threads=1)
        project.write(
            {
                f"models/{name}.sql": sql
                for name, sql in {"parent": PARENT, **timed, **others}.items()
            }
        )
        seconds = _run(project, ["parent", *timed])
    return median(seconds["ref"]), median(seconds["wref"])


def _run(project, models):
    """The CPU seconds of each batch, by the last word of its model's name."""
    seconds, starts = defaultdict(list), []

    def clock(event):
        if event.info.name == "LogStartBatch":
            starts.append(process_time())
        elif event.info.name == "LogBatchResult":
            kind = event.data.node_info.node_name.rpartition("_")[2]
            seconds[kind].append(process_time() - starts.pop())

    folders = "--project-dir", str(project.dir), "--profiles-dir", str(project.dir)
    window = "--event-time-start", "2026-04-01", "--event-time-end", "2026-04-21"
    quiet = "--log-level", "none", "--no-send-anonymous-usage-stats"
    result = dbtRunner(callbacks=[clock]).invoke(["run", *folders, *window, *quiet, "-s", *models])
    if not result.success:
        raise RuntimeError("the benchmark's dbt run failed") from result.exception
    return seconds


def main():
    header("Project", "`ref()`", "`wref()` and `in_batch()`", "Difference")
    for label, plain, widened in measure():
        row(label, duration(plain), duration(widened), f"{widened / plain - 1:+.1%}")
