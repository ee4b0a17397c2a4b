"""Planning beside the real zhao-dbt-plan, each in its own copy of one project."""

import itertools
import shutil
from statistics import median

from benchmarks.projects import DATES, DAY, SHAPES, generated, parents_and_blocks
from benchmarks.timing import duration, header, row, run, seconds_of
from dbt_cascade import Project
from tests.harness import peer

SIZES = (20, 200, 2000)
REPEATS = 3
REQUEST = ["--select", "tag:daily", *DATES]


def remove_target(project):
    shutil.rmtree(project.dir / "target", ignore_errors=True)


def edit_a_model(project):
    with (project.dir / "models/m7.sql").open("a") as file:
        file.write("\n-- edited")


CASES = {
    "no target folder": remove_target,
    "nothing edited": lambda _: None,
    "one model edited": edit_a_model,
}


def compare(count, shape):
    models = list(parents_and_blocks(count, shape))
    with generated(models) as theirs, generated(models) as ours:
        zhao_seconds = {}
        for case, prepare in CASES.items():
            zhao, cascade = [], []
            for _ in range(1 if prepare is remove_target else REPEATS):
                prepare(theirs)
                zhao.append(run([peer("zhao-dbt-plan"), *REQUEST], theirs.dir))
                prepare(ours)
                cascade.append(run(["dbt-cascade", *REQUEST], ours.dir))
            zhao_seconds[case] = median(timed.seconds for timed in zhao)
            seconds, peak = (
                median(timed.seconds for timed in cascade),
                max(t.peak_mb for t in cascade),
            )
            report(count, shape, case, zhao_seconds[case], seconds, f"{peak:.0f} MB")

        loaded, numbers = Project.load(ours.dir), itertools.count(1)
        dates = {"event_time_start": DAY, "event_time_end": DAY}
        loaded.plan("tag:daily", **dates)
        for case, select in {
            "loaded Project, same selection": lambda: "tag:daily",
            "loaded Project, new selection": lambda: f"tag:daily m{next(numbers)}",
        }.items():
            seconds = seconds_of(lambda select=select: loaded.plan(select(), **dates), 5)
            report(count, shape, case, zhao_seconds["nothing edited"], seconds, "")


def report(count, shape, case, zhao, ours, peak):
    row(
        f"{count:,}",
        shape,
        case,
        duration(zhao),
        duration(ours),
        f"{zhao / ours:.3g}x" if zhao < 1000 * ours else f"{zhao / ours:,.0f}x",
        peak,
    )


def main():
    header("Models", "Shape", "Case", "zhao-dbt-plan", "dbt_cascade", "Ratio", "Our peak memory")
    for count, shape in itertools.product(SIZES, SHAPES):
        compare(count, shape)
