"""`dbt-cascade check`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from dbt_cascade.cli import options
from dbt_cascade.cli.options import option
from dbt_cascade.cli.terminal import FINDINGS, working
from dbt_cascade.errors import RequestError
from dbt_cascade.words import counted, say

if TYPE_CHECKING:
    from dbt_cascade.api.fixing import Fixes
    from dbt_cascade.cascade.findings import Finding


@click.command("check", cls=options.DbtStyleCommand)
@options.selection_options
@option("--fix", "Fix the models' files, wherever the SQL proves what the fix must be.")
@option("--diff", "Print what --fix would change, and write nothing.")
@options.project_options
@options.format_option
@click.pass_context
def check_command(
    ctx: click.Context, /, format: str, fix: bool, diff: bool, **keywords: Any
) -> None:
    """Find mistakes in how models read and write dates, such as a window that is too narrow or an
    output that is not trimmed to its batch. It checks the selection, or else the whole project,
    and runs no model.

    Exit status: 0 no mistakes (with --fix, none left), 1 mistakes, 2 bad input.
    """
    from dbt_cascade.api import shortcuts

    if fix and diff:
        raise RequestError(
            "--diff only shows the edits, and --fix writes them. Give one of the two."
        )
    if fix or diff:
        with working("parsing the project"):
            fixes = shortcuts.fix(**keywords, write=fix)
        _show_fixes(fixes, format, is_written=fix)
        unwritten = [*(finding for finding, _ in fixes.left), *(fixes.fixed if diff else ())]
        ctx.exit(FINDINGS if any(finding.is_mistake for finding in unwritten) else 0)

    with working("parsing the project"):
        findings = shortcuts.check(**keywords)
    if format == "json":
        _show_json(findings=[asdict(finding) for finding in findings])
    else:
        for finding in findings:
            click.echo("\n".join(_lines(finding)))
        say(counted(len(findings), "finding") if findings else "no findings")
    ctx.exit(FINDINGS if any(finding.is_mistake for finding in findings) else 0)


def _show_fixes(fixes: Fixes, format: str, is_written: bool) -> None:
    if format == "json":
        left = [{**asdict(finding), "not_fixed": reason} for finding, reason in fixes.left]
        _show_json(findings=left, fixed=list(map(asdict, fixes.fixed)), diff=fixes.diff)
        return
    if is_written:
        for finding in fixes.fixed:
            click.echo(f"{finding.file}: fixed [{finding.code}] {finding.model}")
    else:  # As bytes, so that no line ending is translated.
        click.echo(fixes.diff.encode(), nl=False)
    for finding, reason in fixes.left:
        click.echo("\n".join([*_lines(finding), f"  not fixed: {reason}"]), err=not is_written)
    count, files = counted(len(fixes.fixed), "finding"), counted(len(fixes.files), "file")
    totals = f"{'fixed' if is_written else '--fix would fix'} {count} in {files}"
    say(f"{totals}; {len(fixes.left):,} left" if fixes.fixed or fixes.left else "no findings")
    if is_written and fixes.fixed:
        say(
            "The fixes do not change stored rows. "
            "To find the batches that are wrong, run `dbt-cascade audit --plan`."
        )


def _lines(finding: Finding) -> Iterator[str]:
    level = "error" if finding.stops_run else "warning" if finding.is_mistake else "note"
    yield f"{finding.file}: {level} [{finding.code}] {finding.model}: {finding.message}"
    if finding.sql:
        yield f"  sql: {finding.sql}"
    yield f"  fix: {finding.fix}"


def _show_json(**document: object) -> None:
    import json

    click.echo(json.dumps(document, indent=2))
