"""The plan as plain dbt commands, and as a shell script of them."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from dbt_cascade.cascade.repair import Values
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.repair_runs import runs_of, with_vars
from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.project.repairing import replace_arguments
from dbt_cascade.project.unsafe_variables import UNSAFE_VARIABLES
from dbt_cascade.time.ranges import Ranges, Window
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
    """Tasks that share a command. The groups of one stage are independent."""

    stage: int
    setting: _Setting
    tasks: list[Task] = field(default_factory=list)
    after: set[_Group] = field(default_factory=set)


class _Setting(NamedTuple):
    """What a command needs besides its selection."""

    window: Window | None = None
    values: Values = ()
    is_full_refresh: bool = False
    replaced: tuple[str, Ranges] | None = None
    """The model and its days, for an operation in place of `dbt build`."""


_PLAIN = _Setting()
_STAGE = attrgetter("stage")


class Replacing(NamedTuple):
    """What the operation for `repair: replace` needs to know about a model."""

    event_time: str
    vars: Mapping[str, Any]


def build_steps(
    tasks: Sequence[Task],
    selectors: Mapping[str, str],
    launch: Launch,
    today: datetime,
    replacing: Callable[[str], Replacing],
) -> tuple[Step, ...]:
    groups: dict[tuple[int, _Setting], _Group] = {}
    finished_in: dict[str, _Group] = {}
    for task in tasks:
        before = {finished_in[id_] for id_ in task.after}
        for number, setting in enumerate(_settings(task, today)):
            place = _place(setting, before, task.is_test, follows_itself=number > 0)
            group = groups.get(place) or groups.setdefault(place, _Group(*place))
            group.tasks.append(task)
            group.after |= before - {group}
            before = {group}
        finished_in[task.unique_id] = group
    ordered = sorted(groups.values(), key=_STAGE)
    ids = {group: number for number, group in enumerate(ordered, start=1)}
    return tuple(
        Step(
            ids[group],
            tuple(sorted(ids[other] for other in group.after)),
            tuple(task.name for task in group.tasks if not task.is_test),
            _replace_args(group.setting, launch, replacing)
            if group.setting.replaced
            else _build_args(group, selectors, launch),
        )
        for group in ordered
    )


def _settings(task: Task, today: datetime) -> list[_Setting]:
    if task.is_test:
        return [_PLAIN]
    if task.kind is TaskKind.BATCHES:
        first, *rest = task.ranges
        return [_Setting(first, is_full_refresh=task.replaces_table), *map(_Setting, rest)]
    return [
        _Setting(
            values=run.values,
            is_full_refresh=run.method == "full_refresh",
            replaced=(task.unique_id, run.days) if run.method == "replace" else None,
        )
        for run in (runs_of(task, today) if task.repair else ())
    ] or [_Setting(is_full_refresh=task.replaces_table)]


def _place(
    setting: _Setting, before: set[_Group], is_test: bool, follows_itself: bool
) -> tuple[int, _Setting]:
    """Join the last group that the task waits for if its setting fits: dbt keeps order in a step."""
    if not before:
        return 0, setting
    last = max(before, key=_STAGE)
    stage = last.stage
    is_tied = len(before) > 1 and sum(group.stage == stage for group in before) > 1
    theirs = last.setting
    is_indifferent = not theirs.replaced if is_test else theirs == _Setting(theirs.window)
    suits = setting == theirs or (setting == _PLAIN and is_indifferent)
    return (stage, theirs) if suits and not (is_tied or follows_itself) else (stage + 1, setting)


def _build_args(group: _Group, selectors: Mapping[str, str], launch: Launch) -> tuple[str, ...]:
    window, values, is_full_refresh, _ = group.setting
    args = ["build", "--select", *(selectors[task.unique_id] for task in group.tasks)]
    if window:
        args += ["--event-time-start", timestamp(window.start)]
        args += ["--event-time-end", timestamp(window.end)]
    args += ["--full-refresh"] if is_full_refresh else []
    return (*args, "--indirect-selection", "empty", *_flags(launch, dict(values)))


def _replace_args(
    setting: _Setting, launch: Launch, replacing: Callable[[str], Replacing]
) -> tuple[str, ...]:
    assert setting.replaced is not None
    unique_id, days = setting.replaced
    event_time, own_vars = replacing(unique_id)
    arguments = json.dumps({"unique_id": unique_id, **replace_arguments(event_time, days)})
    flags = _flags(launch, {**own_vars, **dict(setting.values)})
    return ("run-operation", "dbt_cascade.replace_rows", "--args", arguments, *flags)


def _flags(launch: Launch, values: Mapping[str, Any]) -> tuple[str, ...]:
    """dbt takes the last `--vars` that it is given."""
    return (*launch.step_flags, *(("--vars", with_vars(launch, values)) if values else ()))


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
