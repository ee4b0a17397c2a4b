"""The time that a plan expects, beside the time that `apply` then takes."""

import shutil
from datetime import date

from benchmarks.peers import Cascade, built
from benchmarks.rolling import FIRST, LAST
from benchmarks.timing import duration, header, row, run

WORK = {
    "a day": (date(2026, 7, 1), date(2026, 7, 1)),
    "a month": (date(2026, 3, 1), date(2026, 3, 31)),
    "the year": (FIRST, LAST),
}
ROWS_A_DAY = {"duckdb": 3_000, "postgres": 300}


def main():
    header("Warehouse", "Work", "Timings from", "Expected", "Real", "Ratio")
    for engine, keys in ROWS_A_DAY.items():
        with built(Cascade, engine, keys) as side:

            def compare(work, source, *flags, side=side, engine=engine):
                seconds = side.backfill(*WORK[work], *flags)
                expected = side.project.read_json("target/zhao/dbt_plan.json")["metadata"][
                    "expected_seconds"
                ]
                row(
                    engine,
                    work,
                    source,
                    duration(expected),
                    duration(seconds),
                    f"{expected / seconds:.2f}x",
                )

            side.backfill(date(2026, 9, 20), date(2026, 9, 20))
            compare("a day", "another day")
            compare("the year", "days")
            compare("a month", "days and the year")
            side.forget_timings()
            run(
                ["dbt", "build", "--event-time-start=2026-05-01", "--event-time-end=2026-05-03"],
                side.project.dir,
            )
            results = shutil.move(side.project.dir / "target/run_results.json", side.project.dir)
            for work in ("a day", "the year"):
                compare(work, "`dbt build` of two days", "--timings", results)
