"""`dbt-cascade plan`, the default command."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.options import option
from dbt_cascade.cli.terminal import FINDINGS, working
from dbt_cascade.errors import CascadeError, StrictError

_EPILOG = """\b
Examples:
  One day of a source was corrected:
    dbt-cascade --changed source:raw.orders=2026-07-01 --pretty
  Backfill a week, and all that it affects downstream:
    dbt-cascade -s orders+ --event-time-start 2026-07-01 --event-time-end 2026-07-07
  The nightly run:
    dbt-cascade apply --catch-up
  What a pull request would rebuild:
    dbt-cascade --modified --format markdown

\b
Other commands, each with its own --help:
  apply   Build the plan with dbt, or continue after a failure.
  resume  Show what a failed or stopped run has left, and save that as the job.
  why     Show which dates a model reads, or why a batch is in the plan.
  check   Find mistakes in how models read and write dates.
  audit   Compare the stored tables with their SQL, batch by batch.

Exit status: 0 done, 1 findings, 2 bad input.
"""


class _PlanCommand(options.DbtStyleCommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError:
            # A mistyped flag also makes planning fail, so the older job must not stay runnable.
            from dbt_cascade.cli.plan_files import Destinations

            given = self.make_context(
                ctx.info_name, args, resilient_parsing=True, ignore_unknown_options=True
            ).params
            with suppress(CascadeError):
                Destinations.take(given).discard_older_work()
            raise


@click.command("plan", cls=_PlanCommand, epilog=_EPILOG)
@options.plan_options
@option("--strict", "If there is a warning or a stale model, exit 1 and write no job.")
@option("--compat zhao", "Show the windows that zhao-dbt-plan would give. They cannot be run.")
@click.pass_context
def plan_command(ctx: click.Context, /, **keywords: Any) -> None:
    """Work out which batches of which dbt microbatch models a change reaches, and write the
    job that rebuilds them. Nothing is built until you run `dbt-cascade apply`.

    Name the change with --changed, or let --catch-up or --modified find it. You can also select
    models and give dates. If you give no dates, it plans yesterday (UTC).
    """
    from dbt_cascade.api.shortcuts import plan
    from dbt_cascade.cli.plan_files import Destinations, deliver

    destinations = Destinations.take(keywords)
    destinations.discard_older_work()
    destinations.refuse_contradictions()
    keywords["changed"] = keywords["changed"] or None
    try:
        with working("parsing the project"):
            planned = plan(**keywords)
    except StrictError as refusal:
        deliver(refusal.plan, destinations, may_run=False)
        ctx.exit(FINDINGS)
    deliver(planned, destinations)
