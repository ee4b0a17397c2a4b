"""`dbt-cascade resume`."""

from __future__ import annotations

from typing import Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.terminal import FINDINGS
from dbt_cascade.words import say, some_of


@click.command("resume")
@options.project_dir_option
@options.job_dir_option
@options.option(
    "--results PATH", "The run_results.json of the job's run. [default: where dbt wrote it]"
)
@options.as_of_option
@click.pass_context
def resume_command(ctx: click.Context, /, **keywords: Any) -> None:
    """Report what the job's last run finished, and save the remaining work as the job.

    Exit status: 0 all is done, 1 work is left, 2 bad input.
    """
    from dbt_cascade.api.resuming import resume
    from dbt_cascade.execution.tasks import amount_of
    from dbt_cascade.outputs.summary import aligned, ways_to_run

    resumed = resume(**keywords)
    for task in resumed.left:
        if not task.is_test:
            click.echo(task)
    if resumed.failed_tests:
        note = "failed and will run again. If you fix a model or its rows, make a new plan instead"
        say(f"note: {some_of(resumed.failed_tests)} {note}")
    rows = {"done": some_of(resumed.done) or "nothing", "left": amount_of(resumed.left)}
    if not resumed.is_finished:
        rows.update(ways_to_run(resumed.folder, resumed.job))
    say(*aligned(rows))
    ctx.exit(0 if resumed.is_finished else FINDINGS)
