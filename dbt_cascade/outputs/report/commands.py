"""The command that a reader may copy for one model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.steps import Step
from dbt_cascade.execution.tasks import Task
from dbt_cascade.outputs.report.rows import Row

StepsOf = Callable[[Sequence[Task]], Sequence[Step]]

_NOTES = {
    "window": "None: these windows are only for comparing.",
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


def command_for(row: Row, launch: Launch, steps_of: StepsOf) -> Command:
    if row.role in _NOTES:
        return Command(note=_NOTES[row.role])
    if row.model is None or row.role == "manual":
        return next((Command(e.command, _REPAIR_NOTE) for e in row.stale if e.command), Command())
    steps = steps_of([Task.of(row.model)])
    lines = [launch.command(step.args) for step in steps]
    return Command(" &&\n".join(lines), _BUILD_NOTE)
