"""Write a plan's files, and tell the user what to do next."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.replanning import save
from dbt_cascade.errors import CascadeError, OutputError, ProjectError, RequestError, ResumeError
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.steps import is_our_script
from dbt_cascade.files import nearby, write_whole
from dbt_cascade.outputs import summary
from dbt_cascade.outputs.document import DEFAULT_FILE
from dbt_cascade.outputs.plan_text import render_table
from dbt_cascade.project.settings import absolute, with_home
from dbt_cascade.words import say

_STDOUT = "-"
_READABLE_MODELS = 500


@dataclass(frozen=True)
class Destinations:
    """Where a plan's files go, and how the plan is printed."""

    project_dir: str | None = None
    output_file: str | None = None
    job_dir: str | None = None
    script: str | None = None
    pretty: bool = False
    format: str | None = None
    html: bool = False
    discard_unfinished: bool = False

    @classmethod
    def take(cls, keywords: dict[str, Any]) -> Destinations:
        """Take the output options out of a command's `keywords`."""
        names = [name for name in cls.__dataclass_fields__ if name in keywords]
        taken = {name: keywords.pop(name) for name in names if name != "project_dir"}
        return cls(keywords.get("project_dir"), **taken)

    def refuse_contradictions(self) -> None:
        if self.format == "markdown" and (self.pretty or self.output_file == _STDOUT):
            other = "--pretty" if self.pretty else "--output-file -"
            raise RequestError(
                f"--format markdown and {other} both print to stdout. Leave out one of them."
            )

    @property
    def given(self) -> dict[str, Any]:
        """The options that apply only to a new plan, and not to a saved job."""
        return {k: v for k, v in vars(self).items() if k not in ("project_dir", "job_dir")}

    @property
    def job_folder(self) -> JobFolder:
        return JobFolder.find(self.job_dir, self.project_dir)

    def discard_older_work(self) -> None:
        """Remove the older script and job, so that nobody runs them by mistake if planning fails.

        A job with unfinished work is kept until a new plan includes that work.
        """
        if self.script and is_our_script(absolute(self.script)):
            with suppress(PermissionError):  # Writing the new script will report this.
                absolute(self.script).unlink()
        with suppress(ProjectError, ResumeError):
            self.job_folder.discard_unless_unfinished()


def deliver(
    plan: Plan,
    to: Destinations,
    may_run: bool = True,
    runs_now: bool = False,
    owns_stdout: bool = True,
) -> None:
    """Save the job and the other files, then print the plan, its warnings and its totals."""
    folder, job, rows = to.job_folder, None, {}
    try:
        if may_run and plan.outcome.can_run:
            plan, job = save(plan, folder, to.discard_unfinished)
        if to.script and may_run:
            plan.write_script(to.script)
            rows["script"] = to.script
        if to.html:
            rows["report"] = _write_report(plan, folder.path if job else None)
        ours = {"job": {"args": folder.retry_args(job.launch)}} if job else {}
        rows.update(_write_json({**plan.to_dict(), **ours}, plan, to))
    except BaseException:
        with suppress(CascadeError):
            to.discard_older_work()
        raise
    _print_plan(plan, to, owns_stdout)
    if job and not runs_now:
        if plan.left_by_dbt_alone:
            rows["take care"] = plan.left_by_dbt_alone
        rows.update(summary.ways_to_run(folder, job))
    elif not may_run:
        rows["no job"] = "--strict refuses a plan with warnings"
    if note := plan.origin.start.note:
        say(f"note: {note}")
    warnings = summary.warning_lines(plan.warnings, () if runs_now else plan.stale)
    say(*map(plan.launch.from_here, warnings))
    totals = summary.totals_rows(plan.outcome, plan.totals, plan.expected)
    say(*summary.aligned({**totals, **summary.verify_row(plan.to_verify), **rows}))


def _print_plan(plan: Plan, to: Destinations, owns_stdout: bool) -> None:
    if to.format == "markdown":
        click.echo(plan.to_markdown(), nl=False)
        return
    if not (to.pretty or plan.outcome.can_run):
        return
    if text := str(plan) if to.pretty else render_table(plan.outcome, plan.expected):
        click.echo(text, err=to.output_file == _STDOUT or not (to.pretty or owns_stdout))


def _write_report(plan: Plan, job_dir: Path | None) -> str:
    name = f"dbt_plan_{plan.origin.generated_at:%Y%m%d%H%M%S}.html"
    path = Path(plan.launch.project_dir, "target", "zhao", "dbt-plan", name)
    write_whole(path, plan.to_html(job_dir))
    return nearby(path)


def _write_json(document: dict[str, Any], plan: Plan, to: Destinations) -> dict[str, str]:
    # Indenting is several times slower, and nobody reads a large plan as JSON.
    indent = 2 if len(plan) <= _READABLE_MODELS else None
    text = json.dumps(document, indent=indent, check_circular=False)
    if to.output_file == _STDOUT:
        click.echo(text)
        return {}
    default = Path(plan.launch.project_dir, DEFAULT_FILE)
    path = with_home(to.output_file) if to.output_file else default
    target_dir = Path(plan.launch.results_path).parent
    files_of_dbt = (
        target_dir / "manifest.json",
        target_dir / "run_results.json",
        plan.origin.manifest_path,
    )
    if str(path.resolve()) in map(str, (*files_of_dbt, to.job_folder.file)):
        raise OutputError(f"{path} is dbt's own file. Give --output-file another path.")
    write_whole(path, f"{text}\n")
    return {"plan JSON": nearby(path)}
