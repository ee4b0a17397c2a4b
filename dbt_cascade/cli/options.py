"""The options that several commands share. Each is named as its Python keyword."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

_TAKE_SEVERAL = ("-s", "--select", "--exclude", "--changed", "--replace", "--repair")


class DbtStyleCommand(click.Command):
    """Reads `--select a b` as dbt does."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, spell_out(args))


def spell_out(args: list[str]) -> list[str]:
    words: list[str] = []
    for word in args:
        if not word.startswith("-") and len(words) > 1 and words[-2] in _TAKE_SEVERAL:
            words.append(words[-2])
        words.append(word)
    return words


def option(*names: str, **settings: Any) -> Decorator:
    """`"--flag VALUE"` gives the flag and the word for its value. One with no word is a switch."""
    flag, _, metavar = names[-2].partition(" ")
    kind: dict[str, Any] = {"metavar": metavar} if metavar else {"is_flag": True}
    return click.option(*names[:-2], flag, help=names[-1], **kind, **settings)


def together(*options: Decorator) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for decorator in reversed(options):
            function = decorator(function)
        return function

    return apply


selection_options = together(
    option("-s", "--select SELECTOR", "The models to consider, in dbt's syntax.", multiple=True),
    option("--exclude SELECTOR", "Models and tests to leave out.", multiple=True),
    option("--selector NAME", "A selector from selectors.yml."),
    option("--state DIR", "Earlier artifacts, for --modified and for selecting by state."),
    option(
        "--against REF",
        "Without --state, compare with the merge base of HEAD and REF. [master, else main]",
    ),
)
date_options = together(
    option("--event-time-start WHEN", "The first day, or a timestamp."),
    option("--event-time-end WHEN", "The last day, or an exclusive timestamp."),
)
as_of_option = option("--as-of WHEN", "Take this as the present. [now]")
project_dir_option = option("--project-dir DIR", "The dbt project. [here or above]")
project_options = together(
    project_dir_option,
    option("--profiles-dir DIR", "The folder of profiles.yml. [the project, here, ~/.dbt]"),
    option("-t", "--target NAME", "The profile's target."),
    option("--vars YAML", "Variables for dbt."),
    option("--manifest PATH", "Read this manifest.json and do not parse."),
    option("--dbt-args WORDS", "More options for dbt, carried into the job and the steps."),
    option("--dbt-command WORDS", "How the printed commands start, such as 'uv run dbt'. [dbt]"),
)
job_dir_option = option("--job-dir DIR", "The job's folder. [target/zhao/job]")
format_option = option(
    "--format text|json",
    "How to print the result.",
    type=click.Choice(["text", "json"]),
    default="text",
)
discard_option = option(
    "--discard-unfinished", "Let go of what a started job has left, and do not take it over."
)
repair_option = option(
    "--repair [MODEL=]HOW",
    "Rebuild old dates of ordinary incremental models by replace or full_refresh. Repeatable.",
    multiple=True,
)
plan_options = together(
    option(
        "--changed NAME[=RANGE]",
        "A model, seed or source:SRC.TABLE that changed, as in orders=2026-07-01..2026-07-03, "
        "orders=2026-09 or orders=-15d. With no dates, all of it. Repeatable.",
        multiple=True,
    ),
    option("--catch-up", "Bring the selection up to now: new days, late rows and unfinished work."),
    option(
        "--state-file PATH", "Where --catch-up keeps its marks. [.dbt-cascade/catch-up-TARGET.json]"
    ),
    option(
        "--modified", "Rebuild what edits to the code alter, against --state or the git merge base."
    ),
    option(
        "--history-from DATE",
        "With --modified: rebuild from this date, and name the rest as stale.",
    ),
    option(
        "--changed-since WHEN",
        "Take as changed the source rows loaded after a timestamp, or after an earlier sources.json.",
    ),
    option(
        "--fill-gaps", "Take as changed the batches that have no rows although their parents do."
    ),
    date_options,
    option("--anchor MODEL", "Give the dates to this model, and to its ancestors what it reads."),
    as_of_option,
    selection_options,
    project_options,
    option("--pretty", "Print a line for every model, with its dates and its parents."),
    option(
        "--format text|markdown",
        "Print the plan as a table, or as a comment for a pull request.",
        type=click.Choice(["text", "markdown"]),
    ),
    option("--timings PATH", "A run_results.json from which to take expected times."),
    option(
        "-o", "--output-file PATH", "The plan JSON, or - for stdout. [target/zhao/dbt_plan.json]"
    ),
    option("--html", "Also write a report to target/zhao/dbt-plan/."),
    job_dir_option,
    option("--script FILE", "Also write the plan as a shell script of dbt build commands."),
    option("--no-tests", "Leave tests out of the job and the steps."),
    option(
        "--verify all|none|DAYS",
        "How far back apply compares the batches that may be stale. [all; 7 in a daily plan]",
    ),
    repair_option,
    discard_option,
)
