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
  Plan and run in one go:
    dbt-cascade apply --changed source:raw.orders=2026-07-01
  Every night, or as often as you like:
    dbt-cascade apply --catch-up
  After a merge:
    dbt-cascade apply --modified --against HEAD~1

Exit status: 0 finished, 1 work is left, 2 bad input.
"""


@click.command("apply", cls=options.DbtStyleCommand, epilog=_EPILOG)
@options.plan_options
@option("--strict", "Exit 1 and build nothing on a warning, or if the work differs from the plan.")
@option("--max-minutes N", "Start no more work after this long. Apply again to go on.", type=float)
@option(
    "--replace MODEL",
    "Rebuild this microbatch model's table from its begin, with new columns. Repeatable.",
    multiple=True,
)
@click.pass_context
def apply_command(ctx: click.Context, /, **keywords: Any) -> None:
    """Build with dbt. It first checks the job against the project and the warehouse as they are
    now. After a failure or a stop, run it again to go on.

    With options that say what changed, it plans first.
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
        raise RequestError("dbt's log goes to stdout. Give --output-file a path.")
    run = Run.read(
        to.job_folder, keywords.pop("max_minutes"), keywords.pop("replace"), keywords["strict"]
    )
    try:
        asked = {**keywords, **to.given, "changed": keywords["changed"] or None}
        applied = run.of_options(asked, plan_and_save)
    except StrictError as refusal:
        say(str(refusal), "Nothing was built.")
        ctx.exit(FINDINGS)
    is_refused = keywords["strict"] and keywords["catch_up"] and applied.stale
    ctx.exit(0 if applied.is_finished and not is_refused else FINDINGS)
