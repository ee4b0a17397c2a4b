"""`dbt-cascade resume`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.terminal import FINDINGS, resume_command_for, say


@click.command("resume")
@options.project_dir_option
@options.job_dir_option
@options.option("--results PATH", "The run_results.json of the job's run. [where dbt wrote it]")
@options.as_of_option
@click.pass_context
def resume_command(ctx: click.Context, /, **keywords: Any) -> None:
    """Report what the job's last run finished, and write the job for what is left.

    Exit status: 0 all is done, 1 work is left, 2 bad input.
    """
    from dbt_cascade.api.resuming import resume
    from dbt_cascade.outputs.summary import aligned
    from dbt_cascade.words import counted, some_of

    resumed = resume(**keywords)
    models = [task for task in resumed.left if not task.is_test]
    for task in models:
        click.echo(task)
    if resumed.failed_tests:
        note = "failed and will run again. If you mend a model or its rows, plan again instead"
        say([f"note: {some_of(resumed.failed_tests)} {note}"])
    rows = {"done": some_of(resumed.done) or "nothing", "left": "nothing"}
    if not resumed.is_finished:
        batches = sum(task.batch_count for task in models)
        counts = (
            (len(models), "model"),
            (batches, "batch"),
            (len(resumed.left) - len(models), "test"),
        )
        rows["left"] = ", ".join(counted(*count) for count in counts)
        rows["if it fails"] = resume_command_for(Path(resumed.args[2]))
        rows["run it with"] = resumed.job.launch.command(resumed.args)
    say(aligned(rows))
    ctx.exit(0 if resumed.is_finished else FINDINGS)
