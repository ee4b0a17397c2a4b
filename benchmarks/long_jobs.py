"""Many unmerged batches through `apply`, beside stock `dbt build`, and how soon Ctrl-C stops it."""

import signal
import subprocess
import time
from datetime import datetime, timedelta

from benchmarks.projects import generated
from benchmarks.timing import PROGRAMS, duration, header, row, run
from tests.harness import microbatch

BEGIN = "2026-01-01"
HOURS = (744, 8760)
BATCHES_BEFORE_CTRL_C = 75
SQL = "select day, sum(total) as total from {{ source('raw', 't0') }} group by 1"


def prepare(project, hours):
    """An empty hourly table, and the flags that select its first `hours`."""
    model = microbatch(SQL, {"merge_batches": 1}, batch_size="hour", begin=BEGIN)
    project.write({"models/hourly.sql": model})
    project.sql(
        f"create or replace table t0 as select timestamp '{BEGIN}' + n * interval 1 hour as day, "
        f"n as total from range({hours}) t(n);"
        "create or replace table hourly as select day, sum(total) as total from t0 where false group by 1"
    )
    run(["dbt", "parse", "--target", "dev"], project.dir)
    end = (datetime.fromisoformat(BEGIN) + timedelta(hours=hours)).isoformat()
    dates = ["--event-time-start", BEGIN, "--event-time-end", end]
    return ["--target", "dev", "--select", "hourly", *dates]


def build(command, hours):
    with generated([]) as project:
        timed = run([*command, *prepare(project, hours)], project.dir)
        assert project.sql("select count(*) from hourly") == [(hours,)]
    return timed


def ctrl_c():
    with generated([]) as project:
        command = [PROGRAMS / "dbt-cascade", "apply", *prepare(project, max(HOURS))]
        # A shell starts background jobs with SIGINT ignored, and their children inherit that.
        with subprocess.Popen(
            command,
            cwd=project.dir,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            finished = (line for line in process.stdout if "OK created batch" in line)
            for _ in range(BATCHES_BEFORE_CTRL_C):
                next(finished)
            process.send_signal(signal.SIGINT)
            sent = time.perf_counter()
            process.communicate()
        return time.perf_counter() - sent


def main():
    header("Batches", "`dbt build`", "`apply`", "Ratio", "Memory: `dbt build`", "`apply`", "Ratio")
    for hours in HOURS:
        stock, ours = build(["dbt", "build"], hours), build(["dbt-cascade", "apply"], hours)
        times = (
            duration(stock.seconds),
            duration(ours.seconds),
            f"{ours.seconds / stock.seconds:.2f}x",
        )
        peaks = (
            f"{stock.peak_mb:.0f} MB",
            f"{ours.peak_mb:.0f} MB",
            f"{ours.peak_mb / stock.peak_mb:.2f}x",
        )
        row(f"{hours:,}", *times, *peaks)
    print(f"\nCtrl-C ends a job of {max(HOURS):,} batches in {duration(ctrl_c())}.")
