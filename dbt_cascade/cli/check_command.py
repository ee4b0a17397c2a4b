"""`dbt-cascade check`."""

from __future__ import annotations

from typing import Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.terminal import FINDINGS, working
from dbt_cascade.words import say


@click.command("check", cls=options.DbtStyleCommand)
@options.selection_options
@options.project_options
@options.format_option
@click.pass_context
def check_command(ctx: click.Context, /, format: str, **keywords: Any) -> None:
    """Find mistakes in windows and trims, in the selection or the whole project, without running
    anything.

    Exit status: 0 no findings, 1 findings, 2 bad input.
    """
    import json
    from dataclasses import asdict

    from dbt_cascade.api.shortcuts import check
    from dbt_cascade.words import counted

    with working("parsing the project"):
        findings = check(**keywords)
    if format == "json":
        click.echo(json.dumps({"findings": [asdict(finding) for finding in findings]}, indent=2))
    else:
        for finding in findings:
            level = "error" if finding.stops_run else "warning"
            click.echo(
                f"{finding.file}: {level} [{finding.code}] {finding.model}: {finding.message}"
            )
            click.echo(f"  fix: {finding.fix}")
        say(counted(len(findings), "finding") if findings else "no findings")
    ctx.exit(FINDINGS if findings else 0)
