"""The command that a reader may copy for one model."""

from __future__ import annotations

from typing import NamedTuple

from dbt_cascade.cascade.tasks import Task
from dbt_cascade.outputs.job import shell_command
from dbt_cascade.outputs.record import Launch
from dbt_cascade.outputs.report.rows import Row
from dbt_cascade.outputs.steps import build_steps

_NOTES = {
    "compat": "None: zhao's windows leave rows stale, so they cannot be run.",
    "inline": "None: dbt compiles an ephemeral model into the models that read it.",
}
_BUILD_NOTE = (
    "Builds this model alone, without its parents or tests. "
    "Keep DBT_FULL_REFRESH, DBT_EMPTY and DBT_SAMPLE unset."
)
_REPAIR_NOTE = "Replaces the whole table. The plan does not do this for you."


class Command(NamedTuple):
    text: str = ""
    note: str = ""


def command_for(row: Row, launch: Launch) -> Command:
    if row.role in _NOTES:
        return Command(note=_NOTES[row.role])
    if row.model is None or row.role == "manual":
        return next((Command(e.command, _REPAIR_NOTE) for e in row.stale if e.command), Command())
    task = Task(row.node.unique_id, row.node.name, row.node.selector, (), row.model)
    lines = [shell_command(step.args, launch) for step in build_steps([task], launch)]
    return Command(" &&\n".join(lines), _BUILD_NOTE)
