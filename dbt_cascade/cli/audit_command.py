"""`dbt-cascade audit`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.options import option
from dbt_cascade.cli.terminal import FINDINGS
from dbt_cascade.errors import RequestError
from dbt_cascade.words import say

if TYPE_CHECKING:
    from dbt_cascade.outputs.audit_result import ModelAudit

_NEED_A_PLAN = (
    "pretty",
    "output_file",
    "html",
    "job_dir",
    "script",
    "no_tests",
    "repair",
    "discard_unfinished",
)


@click.command("audit", cls=options.DbtStyleCommand)
@options.selection_options
@options.date_options
@options.as_of_option
@option(
    "ignore_columns",
    "--ignore-column [MODEL.]NAME",
    "A column that is not compared, such as a load time. Repeatable.",
    multiple=True,
)
@option(
    "--tolerance FRACTION",
    "The relative difference that is allowed between floats. [default: 1e-9]",
    type=float,
    default=1e-9,
)
@option("--strict", "Also exit 1 if a model could not be compared.")
@options.format_option
@options.project_options
@option("--plan", "Also plan a rebuild of the wrong batches and of what they affect downstream.")
@option("--pretty", "With --plan: print a line for every model.")
@option(
    "-o",
    "--output-file PATH",
    "With --plan: where to write the plan JSON. [default: target/zhao/dbt_plan.json]",
)
@option("--html", "With --plan: also write an HTML report to target/zhao/dbt-plan/.")
@options.job_dir_option
@option("--script FILE", "With --plan: also write a shell script of dbt build commands.")
@option("--no-tests", "With --plan: do not include dbt tests in the plan.")
@options.repair_option
@options.discard_option
@click.pass_context
def audit_command(
    ctx: click.Context, /, format: str, plan: bool, strict: bool, **keywords: Any
) -> None:
    """Compare the table of each selected incremental model with the rows that its SQL gives, for
    each batch or day. The comparison runs in the warehouse, and writes nothing.

    If you give no dates, it compares from each model's `begin` to its last complete batch.

    Exit status: 0 no difference, 1 a difference, 2 bad input.
    """
    import json

    from dbt_cascade.api.request import read_repairs
    from dbt_cascade.api.shortcuts import audit
    from dbt_cascade.cli.plan_files import Destinations, deliver
    from dbt_cascade.outputs.audit_table import audit_totals

    given = {name: keywords[name] for name in _NEED_A_PLAN if keywords[name]}
    destinations = Destinations.take(keywords)
    planning = {name: keywords.pop(name) for name in ("no_tests", "repair")}
    if plan:
        destinations.discard_older_work()
    _refuse_contradictions(given, plan, format)
    read_repairs(planning["repair"])  # The audit can be slow, so report a mistyped value first.

    result = audit(**keywords, progress=_show_progress)
    click.echo(json.dumps(result.to_dict(), indent=2) if format == "json" else result)
    say(
        *(f"warning: {warning}" for warning in result.warnings),
        audit_totals(result.models, result.not_compared),
    )
    if plan:
        deliver(result.plan(**planning), destinations, owns_stdout=False)
    elif any(model.curable or model.has_no_table for model in result.models):
        say("To plan the repair, add --plan.")
    ctx.exit(FINDINGS if result.differing or (strict and result.not_judged) else 0)


def _refuse_contradictions(given: dict[str, Any], plan: bool, format: str) -> None:
    if given and not plan:
        raise RequestError(
            f"--{next(iter(given)).replace('_', '-')} only applies to a plan. Add --plan."
        )
    if given.get("output_file") == "-":
        raise RequestError(
            "the audit's result goes to stdout, so the plan JSON cannot. Give --output-file a path."
        )
    if "pretty" in given and format == "json":
        raise RequestError(
            "--pretty and --format json both print to stdout. Leave out one of them."
        )


def _show_progress(model: ModelAudit, done: int, total: int) -> None:
    from dbt_cascade.outputs.audit_table import verdict

    say(f"[{done}/{total}] {model.name}: {verdict(model)}")
