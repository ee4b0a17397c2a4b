"""The commands that a reader may copy: for the whole plan, and for one model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from dbt_cascade.cascade.outcome import Outcome
from dbt_cascade.execution.steps import Step
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.report.rows import Row
from dbt_cascade.outputs.report.running import Running

_NOTES = {
    "window": "There is no command, as these windows are only for comparing.",
    "inline": "There is no command, as dbt compiles an ephemeral model into the models that read it.",
}
_KEEP_UNSET = "Keep DBT_FULL_REFRESH, DBT_EMPTY and DBT_SAMPLE unset."


class Command(NamedTuple):
    text: str = ""
    note: str = ""


def chained(commands: Iterable[str]) -> str:
    """One shell command, which stops at the first failure."""
    return " &&\n".join(commands)


def apply_command(running: Running) -> Command | None:
    if not running.folder:
        return None
    note = "This runs the saved job. If you have planned again since, it runs that newer plan."
    return Command(running.apply_saved_job(), note)


def dbt_commands(origin: Origin, outcome: Outcome, running: Running) -> Command:
    """Plain dbt commands. They need no saved job, so they still run this plan after a newer one."""
    notes = ["These dbt commands run exactly this plan, and need no saved job."]
    if not running.folder:
        notes = ["No job was saved with this page, so these are plain dbt commands."]
    if any(entry.is_doubt for entry in outcome.stale):
        notes.append("Unlike `dbt-cascade apply`, they do not compare the dates that may be stale.")
    if origin.start.source == "catch_up":
        notes.append("They do not record the catch-up, so the next one repeats this work.")
    if running.left_by_dbt_alone:
        notes.append(f"Take care: {running.left_by_dbt_alone}.")
    return Command(_text_of(running.steps, running), " ".join([*notes, _KEEP_UNSET]))


def command_for(row: Row, running: Running) -> Command:
    if row.role in _NOTES:
        return Command(note=_NOTES[row.role])
    task = running.tasks.get(row.node.unique_id)
    if task is None:
        return Command()
    notes = ["Builds this model alone, without its parents or tests."]
    if task.replaces_table:
        notes.append("It needs a new table, so `--full-refresh` drops the old one.")
    steps = running.steps_of([replace(task, after=())])
    return Command(_text_of(steps, running), " ".join([*notes, _KEEP_UNSET]))


def _text_of(steps: Sequence[Step], running: Running) -> str:
    return chained(running.launch.command(step.args) for step in steps)
