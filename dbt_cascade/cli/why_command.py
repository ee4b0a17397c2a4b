"""`dbt-cascade why`."""

from __future__ import annotations

from typing import Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.terminal import working


@click.command("why")
@click.argument("model")
@click.argument("date", required=False)
@options.option(
    "--plan-file PATH", "With a DATE: the plan JSON to read. [default: target/zhao/dbt_plan.json]"
)
@options.project_options
@options.format_option
def why_command(model: str, date: str | None, format: str, **keywords: Any) -> None:
    """Show which dates of MODEL a change in each parent affects, and the SQL that shows this.

    With a DATE, show how the change in the saved plan reaches that batch.
    """
    import json

    from dbt_cascade.api.explaining import why

    with working("parsing the project"):
        answer = why(model, date, **keywords)
    click.echo(json.dumps(answer.to_dict(), indent=2) if format == "json" else str(answer))
