"""`dbt-cascade apply`."""

from __future__ import annotations

import signal
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.options import option
from dbt_cascade.cli.terminal import FINDINGS, working
from dbt_cascade.errors import RequestError, StrictError
from dbt_cascade.words import say

if TYPE_CHECKING:
    from dbt_cascade.api.plan_result import Plan

_EPILOG = """\b
Examples:
  Run the job that you have planned and reviewed, or what is left of it:
    dbt-cascade apply
  Plan and run in one command:
    dbt-cascade apply --changed source:raw.orders=2026-07-01
  Bring the project up to date, every night or more often:
    dbt-cascade apply --catch-up
  Rebuild what the last merge has changed:
    dbt-cascade apply --modified --against HEAD~1

Exit status: 0 finished, 1 work is left, 2 bad input.
"""


@click.command("apply", cls=options.DbtStyleCommand, epilog=_EPILOG)
@options.plan_options
@option(
    "--strict",
    "Build nothing and exit 1 if there is a warning, or if the work differs from the saved plan.",
)
@option(
    "--max-minutes N", "Start no new work after N minutes. Run apply again to continue.", type=float
)
@option(
    "--replace MODEL",
    "Replace this microbatch model's table, and rebuild it from the model's `begin`. "
    "Use this when its columns have changed. Repeatable.",
    multiple=True,
)
@click.pass_context
def apply_command(ctx: click.Context, /, **keywords: Any) -> None:
    """Build the saved plan with dbt. Before it writes anything, it checks the plan against the
    current project and warehouse. If it fails or is stopped, run it again to continue.

    If you give options that say what changed, it makes a new plan first.
    """
    from dbt_cascade.api.applying import Run
    from dbt_cascade.api.shortcuts import plan
    from dbt_cascade.cli.plan_files import Destinations, deliver

    def plan_and_save(asked: Mapping[str, Any]) -> Plan:
        to.discard_older_work()
        with working("parsing the project"):
            planned = plan(**{k: v for k, v in asked.items() if k not in to.given})
        deliver(planned, to, runs_now=True)
        return planned

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that dbt cancels its queries.
    to = Destinations.take(keywords)
    to.refuse_contradictions()
    if to.output_file == "-":
        raise RequestError(
            "dbt's log goes to stdout, so the plan JSON cannot. Give --output-file a path."
        )
    run = Run.read(
        to.job_folder, keywords.pop("max_minutes"), keywords.pop("replace"), keywords["strict"]
    )
    try:
        asked = {**keywords, **to.given, "changed": keywords["changed"] or None}
        applied = run.of_options(asked, plan_and_save)
    except StrictError as refusal:
        say(str(refusal), "Nothing was built.")
        ctx.exit(FINDINGS)
    fails_strict = keywords["strict"] and keywords["catch_up"] and applied.stale
    ctx.exit(0 if applied.is_finished and not fails_strict else FINDINGS)
