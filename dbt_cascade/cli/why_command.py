"""`dbt-cascade why`."""

from __future__ import annotations

from typing import Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.terminal import working


@click.command("why")
@click.argument("model")
@click.argument("date", required=False)
@options.option("--plan-file PATH", "The plan JSON, for a DATE. [target/zhao/dbt_plan.json]")
@options.project_options
@options.format_option
def why_command(model: str, date: str | None, format: str, **keywords: Any) -> None:
    """Show the verdict on each edge into MODEL, and its evidence.

    With a DATE, show the chain from the change to that batch in the saved plan.
    """
    import json

    from dbt_cascade.api.explaining import why

    with working("parsing the project"):
        answer = why(model, date, **keywords)
    click.echo(json.dumps(answer.to_dict(), indent=2) if format == "json" else str(answer))
