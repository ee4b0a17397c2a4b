"""Whole backfills on DuckDB, planning included, with the rows checked."""

import shutil
from datetime import date, timedelta

from benchmarks.projects import (
    DATES,
    DAY,
    SHAPES,
    generated,
    load_source,
    parents_and_blocks,
)
from benchmarks.timing import duration, header, row, run
from tests.harness import peer

PLAN = "target/zhao/dbt_plan.json"
# Named on both sides, as in production, so that every command shares one parse cache.
TARGET = ["--target", "dev"]


def plan_and_run(project, *request):
    return run(["dbt-cascade", "apply", *request], project.dir).seconds


def zhao_one_model_at_a_time(project, select="m0+", day=DAY):
    dates = ["--event-time-start", day, "--event-time-end", day]
    request = ["--select", select, *dates, "--dbt-args", " ".join(TARGET)]
    seconds = run([peer("zhao-dbt-plan"), *request], project.dir).seconds
    for model in project.read_json(PLAN)["models"]:
        end = date.fromisoformat(model["event_time_end"]) + timedelta(days=1)
        window = ["--event-time-start", model["event_time_start"], "--event-time-end", str(end)]
        seconds += run(
            ["dbt", "build", "--select", model["name"], *window, *TARGET], project.dir
        ).seconds
    return seconds


def rows_of(project, models):
    return {
        (name, *cells) for name, _, _ in models for cells in project.sql(f"select * from {name}")
    }


def rebuild_in_one_query_each(project, models):
    """Each model's SQL with no batch, as `dbt compile` gives it."""
    for name, _, _ in models:
        sql = (project.dir / f"target/compiled/p/models/{name}.sql").read_text()
        project.sql(f"create or replace table {name} as {sql}")
    return rows_of(project, models)


def missing_and_extra(project, models, right):
    stored = rows_of(project, models)
    return len(right - stored), len(stored - right)


def correction(shape):
    models = list(parents_and_blocks(20, shape))
    with generated(models) as project:
        load_source(project, "2026-05-01", "2026-09-01")
        run(["dbt", "compile", *TARGET], project.dir)
        rebuild_in_one_query_each(project, models)
        project.sql(f"update t0 set total = total + 1 where day = '{DAY}'")
        before = shutil.copytree(project.dir.parent, project.dir.parent / "before", symlinks=True)
        right = rebuild_in_one_query_each(project, models)

        def timed(repair):
            shutil.copy(before / project.warehouse.path.name, project.warehouse.path)
            shutil.rmtree(project.dir / "target")
            shutil.copytree(before / "project/target", project.dir / "target")
            return repair(project), missing_and_extra(project, models, right)

        def plan_ours(project):
            return plan_and_run(project, "--select", "m0+", *DATES, *TARGET)

        zhao, ours = timed(zhao_one_model_at_a_time), sorted(timed(plan_ours) for _ in range(3))[1]
        batches = project.read_json(PLAN)["metadata"]["totals"]["batches"]
    compared(f"one day through 20 models, {shape} ({batches} batches)", "zhao-dbt-plan", zhao, ours)


def compared(work, against, theirs, ours):
    """Each side is its seconds, and its missing and extra rows."""
    times = duration(theirs[0]), duration(ours[0]), f"{theirs[0] / ours[0]:.3g}x"
    row(work, against, *times, *("{:,} + {:,}".format(*side[1]) for side in (theirs, ours)))


def year():
    models = [("m0", [], None), *((f"m{n + 1}", [f"m{n}"], {"lookback": 6}) for n in range(5))]
    dates = [*TARGET, "--select", "m1+", "--event-time-start", "2026-01-01", "--event-time-end"]
    with generated(models) as project:
        load_source(project, "2026-01-01", "2027-01-01")
        run(["dbt", "compile", *TARGET], project.dir)
        right = rebuild_in_one_query_each(project, models)

        def timed(*command):
            for name, _, _ in models[1:]:
                project.sql(f"delete from {name}")
            return run(command, project.dir).seconds, missing_and_extra(project, models, right)

        ours = "dbt-cascade", "apply", *dates, "2026-12-31", "--as-of", "2026-12-31"
        runs = {"no timings": timed(*ours), "with timings": timed(*ours)}
        stock = timed("dbt", "build", *dates, "2027-01-01")
    for timings, timed_run in runs.items():
        compared(f"a year of 5 rolling models, {timings}", "stock `dbt build`", stock, timed_run)


def main():
    header("Work", "Against", "Theirs", "Ours", "Ratio", "Rows missing + extra: theirs", "ours")
    for shape in SHAPES:
        correction(shape)
    year()
