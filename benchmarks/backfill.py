"""Whole backfills on DuckDB, planning included, with the rows checked."""

import shutil
from datetime import date, timedelta

from benchmarks.projects import (
    DATES,
    DAY,
    SHAPES,
    generated,
    load_source,
    model_text,
    parents_and_blocks,
)
from benchmarks.timing import duration, header, row, run
from tests.harness import peer

PLAN = "target/zhao/dbt_plan.json"
# Named on both sides, as in production, so that every command shares one parse cache.
TARGET = ["--target", "dev"]


def plan_and_run(project, *request):
    return run(["dbt-cascade", "apply", *request], project.dir).seconds


def zhao_one_model_at_a_time(project):
    request = ["--select", "m0+", *DATES, "--dbt-args", " ".join(TARGET)]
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
            return repair(project), len(right - rows_of(project, models))

        def plan_ours(project):
            return plan_and_run(project, "--select", "m0+", *DATES, *TARGET)

        zhao, zhao_wrong = timed(zhao_one_model_at_a_time)
        measured = [("by the day", *timed(plan_ours))]
        batches = project.read_json(PLAN)["metadata"]["totals"]["batches"]
        for name, parents, zhao_block in models:
            block = {**zhao_block, "merge_batches": 31} if zhao_block else {"merge_batches": 31}
            project.write({f"models/{name}.sql": model_text(name, parents, block)})
        run(["dbt", "parse", *TARGET, "--target-path", before / "project/target"], project.dir)
        measured.append(("`merge_batches: 31`", *timed(plan_ours)))
    for how, ours, wrong in measured:
        work = f"one day through 20 models, {shape} ({batches} batches), {how}"
        compared(work, "zhao, one model at a time", zhao, ours, f"{zhao_wrong} / {wrong}")


def compared(work, against, theirs, ours, wrong):
    row(work, against, duration(theirs), duration(ours), f"{theirs / ours:.1f}x", wrong)


def year():
    window = {"lookback": 6, "merge_batches": 92}
    models = [("m0", [], None), *((f"m{n + 1}", [f"m{n}"], window) for n in range(5))]
    rolling = models[1:]
    with generated(models) as stock, generated(models) as project:
        for each in (stock, project):
            load_source(each, "2026-01-01", "2027-01-01")
            run(["dbt", "compile", *TARGET], each.dir)
            right = rebuild_in_one_query_each(each, models)
            for name, _, _ in rolling:
                each.sql(f"delete from {name}")
        dates = [*TARGET, "--select", "m1+", "--event-time-start", "2026-01-01", "--event-time-end"]
        theirs = run(["dbt", "build", *dates, "2027-01-01"], stock.dir).seconds
        ours = plan_and_run(project, *dates, "2026-12-31", "--as-of", "2026-12-31")
        wrong = " / ".join(str(len(right ^ rows_of(each, models))) for each in (stock, project))
    work = "a year of 5 rolling models, `merge_batches: 92`"
    compared(work, "stock `dbt build`", theirs, ours, wrong)


def main():
    header("Work", "Against", "Theirs", "Ours", "Ratio", "Wrong rows, theirs / ours")
    for shape in SHAPES:
        correction(shape)
    year()
