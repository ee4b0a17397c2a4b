"""The plan as plain `dbt build` commands, and as a shell script of them."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.project.unsafe_variables import UNSAFE_VARIABLES
from dbt_cascade.time.ranges import Window
from dbt_cascade.time.text import timestamp

_SCRIPT_HEADER = "#!/bin/sh\n# A dbt_cascade plan. It stops at the first step that fails.\n"


@dataclass(frozen=True)
class Step:
    id: int
    after: tuple[int, ...]
    models: tuple[str, ...]
    args: tuple[str, ...]


@dataclass(eq=False)
class _Group:
    """Tasks that share a window and a command. The groups of one stage are independent."""

    stage: int
    window: Window | None
    tasks: list[Task] = field(default_factory=list)
    after: set[_Group] = field(default_factory=set)


def build_steps(
    tasks: Sequence[Task], selectors: Mapping[str, str], launch: Launch
) -> tuple[Step, ...]:
    groups: dict[tuple[int, Window | None], _Group] = {}
    finished_in: dict[str, _Group] = {}
    for task in tasks:
        before = {finished_in[id_] for id_ in task.after}
        for window in task.ranges if task.kind is TaskKind.BATCHES else (None,):
            place = _place(window, before)
            group = groups.get(place) or groups.setdefault(place, _Group(*place))
            group.tasks.append(task)
            group.after |= before - {group}
            before = {group}
        finished_in[task.unique_id] = group
    ordered = sorted(groups.values(), key=lambda group: group.stage)
    ids = {group: number for number, group in enumerate(ordered, start=1)}
    return tuple(
        Step(
            ids[group],
            tuple(sorted(ids[other] for other in group.after)),
            tuple(task.name for task in group.tasks if not task.is_test),
            (*_build_args(group, selectors), *launch.step_flags),
        )
        for group in ordered
    )


def _place(window: Window | None, before: set[_Group]) -> tuple[int, Window | None]:
    """Join the last thing waited for if its window suits, since dbt keeps order within a step."""
    if not before:
        return 0, window
    stage = max(group.stage for group in before)
    last, *others = (group for group in before if group.stage == stage)
    if not others and window in (None, last.window):
        return stage, last.window
    return stage + 1, window


def _build_args(group: _Group, selectors: Mapping[str, str]) -> list[str]:
    args = ["build", "--select", *(selectors[task.unique_id] for task in group.tasks)]
    if group.window:
        args += ["--event-time-start", timestamp(group.window.start)]
        args += ["--event-time-end", timestamp(group.window.end)]
    return [*args, "--indirect-selection", "empty"]


def render_script(steps: Sequence[Step], launch: Launch) -> str:
    lines = [
        "set -eu",
        f"unset {' '.join(UNSAFE_VARIABLES)}",
        shlex.join(["cd", launch.project_dir]),
    ]
    lines += [launch.command(step.args) for step in steps]
    return _SCRIPT_HEADER + "\n".join(lines) + "\n"


def is_our_script(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(_SCRIPT_HEADER.encode())
