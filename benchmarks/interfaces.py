"""Every other thing that users call, at a usual size and at ten times that."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from datetime import date, datetime, timedelta
from statistics import median

from benchmarks.backfill import rebuild_in_one_query_each
from benchmarks.projects import DATES, DAY, generated, load_source, parents_and_blocks
from benchmarks.timing import duration, header, row, run, seconds_of
from dbt_cascade import Project, why
from tests.harness import microbatch
from tests.modified.repository import git

MEMORY_CAP_KB = 2_000_000
PLUGIN = """
import time, dbt.cli.main
began = time.perf_counter()
import dbt_cascade
dbt_cascade.plugins[0]("p")
print(time.perf_counter() - began)
"""
IMPORT = "import time; t = time.perf_counter(); import dbt_cascade; print(time.perf_counter() - t)"


def command(project, *args, statuses=(0,)):
    return median(run(["dbt-cascade", *args], project.dir, statuses).seconds for _ in range(3))


def modified(project, count):
    """Against the git merge base, with the comment for a pull request."""
    project.write({".gitignore": "target/\nlogs/\ndbt_packages/\n"})
    for args in (["init", "--initial-branch=main"], ["add", "--all"], ["commit", "--message=."]):
        git(project, *args)
    file = project.dir / f"models/m{count // 2}.sql"
    file.write_text(file.read_text().replace("1000003", "1000033"))
    return command(project, "--modified", "--format", "markdown")


def measure(count):
    with generated(parents_and_blocks(count, "deep", seed=2)) as project:
        request = ["--select", "tag:daily", *DATES]
        loaded, last = Project.load(project.dir), f"m{count - 1}"

        def after_planning(use):
            plans = [loaded.plan(changed={"m0": DAY}) for _ in range(3)]
            return seconds_of(lambda: use(plans.pop()))

        return {
            "`dbt-cascade`": command(project, *request),
            "`dbt-cascade --pretty --html --script`": command(
                project, *request, "--pretty", "--html", "--script", "run.sh"
            ),
            "`dbt-cascade resume`": command(project, "resume", statuses=(1,)),
            "`dbt-cascade check`": command(project, "check"),
            "`dbt-cascade why`": command(project, "why", last),
            "`dbt-cascade --modified`, one model edited": modified(project, count),
            "`project.check()`": seconds_of(lambda: Project.load(project.dir).check()),
            "`why()`": seconds_of(lambda: why(last, project_dir=project.dir)),
            "`plan.steps`": after_planning(lambda plan: plan.steps),
            "`plan.write_job()`": after_planning(lambda plan: plan.write_job()),
            "`plan.to_html()`": after_planning(lambda plan: plan.to_html()),
            "`plan.to_table()`": after_planning(lambda plan: plan.to_table()),
        }


def measure_warehouse(count):
    """These need tables, and dbt compiles each model, so the usual size is smaller."""
    models = list(parents_and_blocks(count, "wide", seed=2))
    with generated(models) as project:
        load_source(project, "2026-01-01", "2026-08-01")
        run(["dbt", "compile"], project.dir)
        rebuild_in_one_query_each(project, models)
        now, loaded = ["--as-of", "2026-08-01"], Project.load(project.dir)
        next_day = str(date.fromisoformat(DAY) + timedelta(days=1))
        build = ["dbt", "build", "--event-time-start", DAY, "--event-time-end", next_day]

        def apply_quietly():
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                loaded.plan(changed={"m0": DAY}, as_of=DAY).apply()

        return {
            "`dbt-cascade audit`": command(project, "audit", *now),
            "`dbt-cascade --fill-gaps`": command(project, "--fill-gaps", *now),
            "`dbt-cascade apply` of one day": command(
                project, "apply", "--select", "m0+", *DATES, "--as-of", DAY
            ),
            "stock `dbt build` of that day": seconds_of(lambda: run(build, project.dir)),
            "`dbt-cascade apply --catch-up`": command(project, "apply", "--catch-up", *now),
            "`project.audit()`": seconds_of(lambda: loaded.audit(as_of="2026-08-01")),
            "`plan.apply()` of one day": seconds_of(apply_quietly),
        }


def measure_sources(count):
    with generated(parents_and_blocks(20, "layered"), sources=count) as project:
        request = ["--changed", f"source:raw.t0={DAY}"]
        cold = run(["dbt-cascade", *request], project.dir).seconds
        return {
            "`dbt-cascade`, no target folder": cold,
            "`dbt-cascade`, nothing edited": command(project, *request),
        }


def many_ranges(count=20_000):
    """Separate changed hours, each with a flag of its own, through 50 views."""
    with generated([]) as project:
        parents = ["{{ source('raw', 't0') }}", *(f"{{{{ ref('v{n}') }}}}" for n in range(50))]
        views = {f"models/v{n}.sql": f"select * from {parents[n]}" for n in range(50)}
        last = microbatch(f"select * from {parents[-1]}", begin="2020-01-01")
        project.write({**views, "models/m.sql": last})
        starts = (
            datetime.fromisoformat("2022-01-01") + timedelta(hours=2 * n) for n in range(count)
        )
        hours = (f"{start:%FT%H:00}..{start:%FT%H:59}" for start in starts)
        timed = run(["dbt-cascade", *(f"--changed=source:raw.t0={h}" for h in hours)], project.dir)
    cost = f"{duration(timed.seconds)} and {timed.peak_mb:.0f} MB"
    return f"{count:,} `--changed` hours through 50 views: {cost}, parse included."


def plugin_cost():
    """What loading and creating the plugin adds to a dbt command that is not one of our jobs."""
    return median(float(run([sys.executable, "-c", PLUGIN], "/").stdout) for _ in range(5))


def refusal():
    with generated(parents_and_blocks(20, "layered")) as project:
        capped = f"ulimit -v {MEMORY_CAP_KB}; exec dbt-cascade --changed m0=2026-01-01..9000-01-01"
        refused = run(["sh", "-c", capped], project.dir, statuses=(2,))
    cost = f"{duration(refused.seconds)} and {refused.peak_mb:.0f} MB"
    return f"Under a 2 GB address cap, in {cost}, parse included: `{refused.stderr.strip()}`"


def main():
    for function, size, unit in [
        (measure, 200, "models"),
        (measure_warehouse, 20, "models"),
        (measure_sources, 1000, "sources"),
    ]:
        usual, large = function(size), function(size * 10)
        header("Work", f"{size:,} {unit}", f"{size * 10:,} {unit}")
        for work in usual:
            row(work, duration(usual[work]), duration(large[work]))
        print()
    imported = median(float(run([sys.executable, "-c", IMPORT], "/").stdout) for _ in range(9))
    helped = median(run(["dbt-cascade", "--help"]).seconds for _ in range(9))
    print(f"`import dbt_cascade`: {duration(imported)}. `dbt-cascade --help`: {duration(helped)}.")
    print(f"The plugin, in any other dbt command: {duration(plugin_cost())}.")
    print(many_ranges())
    print(refusal())
