"""What is left of a job, given what its runs have finished."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from dbt_cascade.cascade.code_change import CodeChange, Rewrite
from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.start import Start
from dbt_cascade.cascade.walk import spread
from dbt_cascade.execution.job import Job, Unfinished
from dbt_cascade.execution.journal import Done
from dbt_cascade.execution.tasks import Task
from dbt_cascade.time.ranges import DAWN, NEVER, Ranges, Window, union


def built_by(job: Job, done: Iterable[Done]) -> dict[str, Ranges]:
    """All that the job has built so far. A node that is built whole has its task's ranges."""
    by_id: dict[str, list[Window | None]] = defaultdict(list)
    for unique_id, batch in done:
        by_id[unique_id].append(batch)
    built = dict(job.built)
    for task in job.tasks:
        if runs := by_id.get(task.unique_id):
            built[task.unique_id] = built.get(task.unique_id, NEVER) | _correctly_built(task, runs)
    return built


def remaining(job: Job, done: Iterable[Done], as_of: datetime | None) -> Job:
    """The job with only what is left, worked out without parsing the project.

    A task downstream of an unfinished one may have read incomplete data, so all of it runs again.
    Other runs may have built batches up to `as_of` from rows that the job had not yet repaired.
    """
    built, horizon = built_by(job, done), job.horizon_at(as_of)
    left: dict[str, Task] = {}
    for task in job.tasks:
        id_ = task.unique_id
        after = tuple(other for other in task.after if other in left)
        ranges = task.ranges if after else task.ranges - built.get(id_, NEVER)
        if task.grain:
            later = job.past_horizon.get(id_, NEVER)
            ranges |= later.clip(task.grain.ceil(job.start.horizon), task.grain.ceil(horizon))
        if ranges:
            left[id_] = _left(task, ranges, after, built)
    tasks = tuple(left.values())
    start = replace(job.start, horizon=horizon)
    return replace(job, tasks=tasks, start=start, built=without(built, tasks))


def unfinished(job: Job, done: Sequence[Done], as_of: datetime | None) -> Unfinished:
    """The work that a new plan takes over. That plan finds what was built from incomplete data."""
    built, rest = built_by(job, done), remaining(job, done, as_of)
    tasks = [replace(t, ranges=t.ranges - built.get(t.unique_id, NEVER)) for t in rest.tasks]
    last = max((task.ranges.end for task in rest.tasks if task.grain), default=DAWN)
    return Unfinished(
        tuple(tasks),
        min(rest.start.horizon, last),
        job.start.unchanged,
        job.to_verify,
        job.moved,
        _code_left(job.start, tasks, built),
    )


def _code_left(start: Start, tasks: Sequence[Task], built: Mapping[str, Ranges]) -> CodeChange:
    """If rows have changed as well as code, what is left counts as a change of rows downstream."""
    if start.causes.keys() - start.unchanged:
        return CodeChange()
    left = start.code.of({task.unique_id for task in tasks if task.ranges}).rewrites
    begun = (task for task in tasks if task.unique_id in left and built.get(task.unique_id))
    return CodeChange(
        {**left, **{t.unique_id: Rewrite(left[t.unique_id].why, t.ranges) for t in begun}}
    )


def still_to_run(
    tasks: Sequence[Task], built: Mapping[str, Ranges], graph: Graph, start: Start
) -> tuple[Task, ...]:
    """The part of a plan's tasks that is not built, and the built batches that may read that part."""
    if not built:
        return tuple(tasks)
    unbuilt = {t.unique_id: t.ranges - built.get(t.unique_id, NEVER) for t in tasks}
    will_change = dict(unbuilt)
    for node in graph:
        parents = (parent for parent in graph.parents(node) if will_change.get(parent.unique_id))
        read = union(graph.edge(node, p).may_affect(will_change[p.unique_id]) for p in parents)
        will_change[node.unique_id] = spread(node, read | unbuilt.get(node.unique_id, NEVER), start)
    left: dict[str, Task] = {}
    for task in tasks:
        id_ = task.unique_id
        after = tuple(other for other in task.after if other in left)
        ranges = task.ranges & will_change[id_]
        if (
            not ranges
            and (task.grain or task.repair) is None
            and any(not left[other].is_test for other in after)
        ):
            ranges = task.ranges
        if ranges:
            left[id_] = _left(task, ranges, after, built)
    return tuple(left.values())


def without(built: Mapping[str, Ranges], left: Iterable[Task]) -> dict[str, Ranges]:
    """What is to run again no longer counts as built."""
    again = {task.unique_id: task.ranges for task in left}
    rest = {id_: ranges - again.get(id_, NEVER) for id_, ranges in built.items()}
    return {id_: ranges for id_, ranges in rest.items() if ranges}


def _left(task: Task, ranges: Ranges, after: tuple[str, ...], built: Mapping[str, Ranges]) -> Task:
    replaces_table = task.replaces_table and not built.get(task.unique_id)
    return replace(task, ranges=ranges, after=after, replaces_table=replaces_table)


def _correctly_built(task: Task, runs: list[Window | None]) -> Ranges:
    if (task.grain or task.repair) is None:
        return task.ranges
    batches = [batch for batch in runs if batch]
    if not task.is_cumulative:
        return task.ranges & Ranges(batches)
    # A batch counts only if it was built after the one before it.
    correct_until = task.ranges.start
    for batch in batches:
        if batch.start == correct_until:
            correct_until = batch.end
    return task.ranges.clip(task.ranges.start, correct_until)
