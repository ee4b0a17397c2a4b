"""The options that several commands share. Each has the same name as its Python keyword."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

_TAKE_SEVERAL = ("-s", "--select", "--exclude", "--changed", "--replace", "--repair")


class DbtStyleCommand(click.Command):
    """Accepts several values after one flag, such as `--select a b`, as dbt does."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, _with_flag_before_each_value(args))


def _with_flag_before_each_value(args: list[str]) -> list[str]:
    words: list[str] = []
    for word in args:
        if not word.startswith("-") and len(words) > 1 and words[-2] in _TAKE_SEVERAL:
            words.append(words[-2])
        words.append(word)
    return words


def option(*names: str, **settings: Any) -> Decorator:
    """The last two of `names` are `"--flag VALUE"` and its help. With no VALUE, it is a switch."""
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
    option(
        "-s",
        "--select SELECTOR",
        "The models to include, in dbt's selection syntax.",
        multiple=True,
    ),
    option("--exclude SELECTOR", "Models and tests to leave out.", multiple=True),
    option("--selector NAME", "A selector from selectors.yml."),
    option(
        "--state DIR", "A folder of earlier dbt artifacts, for --modified and for state: selectors."
    ),
    option(
        "--against REF",
        "Without --state, compare with the merge base of HEAD and REF. [default: master, else main]",
    ),
)
date_options = together(
    option("--event-time-start WHEN", "The first day, or the timestamp at which to start."),
    option(
        "--event-time-end WHEN",
        "The last day, which is included, or the timestamp before which to stop.",
    ),
)
as_of_option = option("--as-of WHEN", "Use this as the current time. [default: now]")
project_dir_option = option(
    "--project-dir DIR", "The dbt project's folder. [default: the nearest at or above this one]"
)
project_options = together(
    project_dir_option,
    option(
        "--profiles-dir DIR",
        "The folder of profiles.yml. [default: the project's, else this one, else ~/.dbt]",
    ),
    option("-t", "--target NAME", "The target in profiles.yml."),
    option("--vars YAML", "Variables for dbt."),
    option("--manifest PATH", "Read this manifest.json instead of parsing the project."),
    option(
        "--dbt-args WORDS",
        "More options of dbt build, such as '--threads 8'. They also apply when the plan runs.",
    ),
    option(
        "--dbt-command WORDS",
        "How to call dbt in the printed commands, such as 'uv run dbt'. [default: dbt]",
    ),
)
job_dir_option = option(
    "--job-dir DIR", "The folder in which the job is saved. [default: target/zhao/job]"
)
format_option = option(
    "--format text|json",
    "How to print the result.",
    type=click.Choice(["text", "json"]),
    default="text",
)
discard_option = option(
    "--discard-unfinished",
    "Drop the unfinished work of an earlier job, instead of adding it to this plan.",
)
repair_option = option(
    "--repair [MODEL=]HOW",
    "How to rebuild the old dates of incremental models that are not microbatch: "
    "replace or full_refresh. Repeatable.",
    multiple=True,
)
plan_options = together(
    option(
        "--changed NAME[=RANGE]",
        "A model, seed or source:SRC.TABLE that changed, as in orders=2026-07-01..2026-07-03, "
        "orders=2026-09 or orders=-15d. With no range, all its dates have changed. Repeatable.",
        multiple=True,
    ),
    option(
        "--catch-up",
        "Bring the selection up to date: build new days, late rows and unfinished work.",
    ),
    option(
        "--state-file PATH",
        "The file in which --catch-up records its progress. [default: .dbt-cascade/catch-up-TARGET.json]",
    ),
    option(
        "--modified",
        "Rebuild what your code changes affect, compared with --state or the git merge base.",
    ),
    option(
        "--history-from DATE",
        "With --modified: rebuild from this date, and report earlier dates as stale.",
    ),
    option(
        "--changed-since WHEN",
        "Find the source rows that were loaded after a timestamp, or after an earlier "
        "sources.json, and treat their dates as changed.",
    ),
    option(
        "--fill-gaps",
        "Find the batches that are empty although their parents have rows, and build them.",
    ),
    date_options,
    option(
        "--anchor MODEL",
        "Apply the dates to this model. Its upstream models get the dates that it reads.",
    ),
    as_of_option,
    selection_options,
    project_options,
    option("--pretty", "Print a line for every model, with its dates and its parents."),
    option(
        "--format text|markdown",
        "Print the plan as a table, or as a comment for a pull request.",
        type=click.Choice(["text", "markdown"]),
    ),
    option("--timings PATH", "A run_results.json from which to estimate how long the plan takes."),
    option(
        "-o",
        "--output-file PATH",
        "Where to write the plan JSON, or - for stdout. [default: target/zhao/dbt_plan.json]",
    ),
    option("--html", "Also write an HTML report to target/zhao/dbt-plan/."),
    job_dir_option,
    option("--script FILE", "Also write the plan as a shell script of dbt build commands."),
    option("--no-tests", "Do not include dbt tests in the plan."),
    option(
        "--verify all|none|DAYS",
        "How far back apply checks the batches that may be stale, by comparing them with their "
        "SQL. [default: all, or 7 in a daily plan]",
    ),
    repair_option,
    discard_option,
)
