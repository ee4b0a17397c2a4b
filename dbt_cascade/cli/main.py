"""`dbt-cascade` and `zhao-cascade`."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import suppress
from typing import Any

import click

from dbt_cascade import __version__
from dbt_cascade.cli.apply_command import apply_command
from dbt_cascade.cli.audit_command import audit_command
from dbt_cascade.cli.check_command import check_command
from dbt_cascade.cli.plan_command import plan_command
from dbt_cascade.cli.resume_command import resume_command
from dbt_cascade.cli.why_command import why_command
from dbt_cascade.errors import CascadeError, suggestion

BAD_INPUT = 2
INTERRUPTED = 130


class _PlanByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else "--help"
        if first.startswith("-") and first not in ("-V", "--version"):
            args = ["plan", *(args or [first])]
        elif not first.startswith("-") and first not in self.commands:
            hint = (
                suggestion(first, self.commands) or f" To plan that model, write --select {first}."
            )
            raise click.UsageError(f"there is no command '{first}'.{hint}", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CascadeError as error:
            _exit_with_error(ctx, str(error))
        except OSError as error:
            if error.filename is None:
                raise
            _exit_with_error(
                ctx,
                f"cannot use {error.filename}: {error.strerror}. Check the path and its permissions.",
            )
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


def _exit_with_error(ctx: click.Context, message: str) -> None:
    from dbt_cascade.project.secrets import scrub

    click.echo(f"error: {scrub(message)}", err=True)
    ctx.exit(BAD_INPUT)


@click.group(cls=_PlanByDefault, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", message="%(prog)s %(version)s")
def cli() -> None:
    """Plan exactly which dbt microbatches a change reaches."""


for command in (
    plan_command,
    apply_command,
    resume_command,
    check_command,
    why_command,
    audit_command,
):
    cli.add_command(command)


def main() -> None:
    """Run the program. The process is ours alone, so it saves time by never freeing dbt's objects."""
    gc.disable()
    # With the default interval, each of dbt's threads compiles the same macros at the same time.
    # That costs a tenth of a small run.
    sys.setswitchinterval(0.1)
    status = [1]
    # Registered first, so it runs after every other exit handler and skips only the teardown.
    atexit.register(lambda: _exit_now(status[0]))
    try:
        cli()
    except SystemExit as stop:
        status[0] = stop.code if isinstance(stop.code, int) else 1
        raise


def _exit_now(status: int) -> None:
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)
