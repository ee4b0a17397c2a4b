"""Compare dbt's results with the job, and find what is left."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from dateutil.parser import isoparse

from dbt_cascade.cascade.start import horizon_of
from dbt_cascade.errors import ResumeError
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.tasks import Task
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import NEVER, Ranges, Window
from dbt_cascade.time.text import as_utc, timestamp

_FINISHED = ("success", "pass", "warn", "no-op")


@dataclass(frozen=True)
class NodeResult:
    status: str
    batches: list[Window]
    """Those that succeeded: the latest attempt's first."""


def read_results(path: Path, job: Job) -> dict[str, NodeResult]:
    """Nothing, if the results are missing or older than the job."""
    try:
        document = json.loads(path.read_bytes())
        finished_at = as_utc(isoparse(document["metadata"]["generated_at"]))
        if job.mark in (document["args"].get("exclude") or ()):
            return {
                result["unique_id"]: NodeResult(
                    result["status"],
                    _windows((result.get("batch_results") or {}).get("successful", ())),
                )
                for result in document["results"]
            }
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ResumeError(
            f"{path} is not a whole run_results.json ({error!r}). "
            "Delete it and resume again: the whole job then counts as unfinished."
        ) from None
    if finished_at < job.created_at:
        return {}
    raise ResumeError(
        f"{path} is from another dbt run ({timestamp(finished_at)} UTC), not from this job. "
        "Name a copy of the job's results with --results, or plan again."
    )


def _windows(pairs: list[list[str]]) -> list[Window]:
    bounds = ([as_utc(isoparse(bound)) for bound in pair] for pair in pairs)
    return [Window(start, end) for start, end in bounds if start < end]


def remaining(job: Job, results: Mapping[str, NodeResult], as_of: datetime | None) -> Job:
    left: dict[str, Task] = {}
    for task in job.tasks:
        after = tuple(id_ for id_ in task.after if id_ in left)
        result = results.get(task.unique_id)
        # Whatever ran below an unfinished task was built on its hole.
        if after or result is None:
            left[task.unique_id] = replace(task, after=after)
        elif task.grain and (ranges := _unbuilt(task, result.batches)):
            left[task.unique_id] = replace(task, after=after, ranges=ranges)
        elif not task.grain and result.status not in _FINISHED:
            left[task.unique_id] = replace(task, after=after)
    rest = replace(job, tasks=tuple(left.values()))
    return rest if as_of is None else _caught_up(rest, as_of)


def _unbuilt(task: Task, built: list[Window]) -> Ranges:
    if not task.is_cumulative:
        return task.ranges - Ranges(built)
    # A batch counts only if it was built after the one before it. dbt lists a retried batch
    # ahead of those that it had built on the hole.
    sound_until = task.ranges.start
    for window in built:
        if window.start == sound_until:
            sound_until = window.end
    return task.ranges.clip(sound_until, task.ranges.end)


def _caught_up(job: Job, as_of: datetime) -> Job:
    """Other runs may have built later batches from rows that the job had yet to repair."""
    horizon = Grain.DAY.floor(as_of) if job.ends_at_midnight else horizon_of(as_of)
    tasks, has_moved = [], False
    for task in job.tasks:
        if task.grain:
            old_end, new_end = task.grain.ceil(job.horizon), task.grain.ceil(horizon)
            due = job.past_horizon.get(task.unique_id, NEVER).clip(old_end, new_end)
            has_moved |= bool(due)
            task = replace(task, ranges=task.ranges | due)
        tasks.append(task)
    return replace(job, tasks=tuple(tasks), horizon=horizon) if has_moved else job
