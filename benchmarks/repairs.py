"""Repairs of an ordinary incremental model, and what one more stage costs in a large project."""

from datetime import date, timedelta
from statistics import median

from benchmarks.projects import generated, load_source, parents_and_blocks
from benchmarks.timing import duration, header, row, run
from benchmarks.wrong_rows import wrong_rows
from tests.repairing.chain import AFTER_THE_LAST, BETWEEN, BY_DAYS, incremental

AS_OF = "--as-of", "2026-12-31"
ROWS_PER_DAY = 40_000
SQL = "select day, total as id, md5(total::text) as v from {} where true"
BY_DAY = {"event_time": "day", "incremental_strategy": "delete+insert", "unique_key": "day"}
STAGES = 4


def write_model(project, new_rows, repair):
    text = incremental(SQL.format("{{ source('raw', 't0') }}"), new_rows, repair, **BY_DAY)
    project.write({"models/repaired.sql": text})


def three_days():
    header("Way", "Time", "Beside the full refresh", "Rows missing + extra")
    with generated([]) as project:
        load_source(project, "2025-01-01", "2027-01-01", ROWS_PER_DAY)

        def timed(*command):
            project.sql(
                "update t0 set total = total + 1 where day between '2026-07-01' and '2026-07-03'"
            )
            return run(command, project.dir).seconds

        write_model(project, AFTER_THE_LAST, None)
        run(["dbt", "parse"], project.dir)
        whole = median(timed("dbt", "run", "--full-refresh") for _ in range(3))
        row("`dbt run --full-refresh`", duration(whole), "", "")
        changed = "--changed", "source:raw.t0=2026-07-01..2026-07-03"
        for way, new_rows, repair in [
            ("vars", BETWEEN, BY_DAYS),
            ("replace", AFTER_THE_LAST, "replace"),
        ]:
            write_model(project, new_rows, repair)
            seconds = median(timed("dbt-cascade", "apply", *changed, *AS_OF) for _ in range(3))
            wrong = wrong_rows(project.warehouse, "repaired", SQL.format("t0"))
            ratio = f"{whole / seconds:.3g}x"
            row(f"`apply`, by `{way}`", duration(seconds), ratio, "{} + {}".format(*wrong))


def stage(count):
    """Each range of a repair by vars is a stage of its own."""
    with generated(parents_and_blocks(count, "layered")) as project:
        load_source(project, "2026-01-01", "2027-01-01")
        write_model(project, BETWEEN, BY_DAYS)
        run(["dbt", "run", "--select", "repaired"], project.dir)

        def timed(ranges):
            days = ",".join(str(date(2026, 2, 1) + timedelta(days=30 * n)) for n in range(ranges))
            request = "--select", "repaired", "--changed", f"source:raw.t0={days}"
            return run(["dbt-cascade", "apply", *request, *AS_OF], project.dir).seconds

        timed(1)
        one = timed(1)
        row(f"{count:,}", duration(one), duration((timed(1 + STAGES) - one) / STAGES))


def main():
    three_days()
    print()
    header("Models in the project", "A job of one stage", "Each further stage")
    for count in (20, 2000):
        stage(count)
