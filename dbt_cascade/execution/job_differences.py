"""How the work of a job that was planned again differs from what the user reviewed."""

from __future__ import annotations

from collections.abc import Iterator

from dbt_cascade.execution.job import Job
from dbt_cascade.execution.tasks import Task
from dbt_cascade.time.ranges import NEVER, Ranges
from dbt_cascade.time.text import describe_ranges


def differences(reviewed: Job, now: Job) -> Iterator[str]:
    """Lines such as `+ orders 2026-07-02` and `- orders_7d`."""
    before = {task.unique_id: task for task in reviewed.tasks if not task.is_test}
    for task in (task for task in now.tasks if not task.is_test):
        old = before.pop(task.unique_id, None)
        if old is None or old.grain is not task.grain or old.kind is not task.kind:
            yield f"+ {task}"
        elif task.grain or task.repair:
            yield from _line(task, "+", task.ranges - old.ranges)
            gone = old.ranges - task.ranges - now.built.get(task.unique_id, NEVER)
            yield from _line(task, "-", gone)
    yield from (f"- {task}" for id_, task in before.items() if id_ not in now.built)


def _line(task: Task, sign: str, ranges: Ranges) -> Iterator[str]:
    if ranges:
        yield f"{sign} {task.name} {describe_ranges(ranges, task.grain)}"
