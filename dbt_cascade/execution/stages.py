"""Cut a job into stages. Each is one dbt invocation, and there are as few as the work allows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.time.ranges import NEVER, Ranges

MOST_QUERIES = 400
"""For one model in one stage, since each of its batches costs dbt more as the list grows."""

Stage = tuple[Task, ...]


def is_one_stage(tasks: Iterable[Task]) -> bool:
    return all(_first_part(task) is task for task in tasks)


def stages(tasks: Sequence[Task], built: Mapping[str, Ranges]) -> Iterator[Stage]:
    """The caller runs each stage, and adds what that finished to `built` before the next.

    As in dbt, a failure holds back only what is below it, and a model's other batches go on
    unless it is cumulative or none has succeeded.
    """
    waiting = {task.unique_id: task for task in tasks}
    failed: set[str] = set()
    while stage := _next_stage(waiting, failed):
        yield stage
        for part in stage:
            id_ = part.unique_id
            rest, done = waiting[id_].ranges - part.ranges, part.ranges & built.get(id_, NEVER)
            if done != part.ranges:
                failed.add(id_)
            if rest and done and not (id_ in failed and part.is_cumulative):
                waiting[id_] = replace(waiting[id_], ranges=rest, replaces_table=False)
            else:
                del waiting[id_]


def _next_stage(waiting: Mapping[str, Task], failed: set[str]) -> Stage:
    stage: dict[str, Task] = {}
    unready = set(failed)
    for id_, task in waiting.items():
        if task.kind is TaskKind.UNIT_TEST:
            if not stage.keys().isdisjoint(task.after):  # dbt runs it just before its model.
                stage[id_] = task
        elif unready.isdisjoint(task.after):
            stage[id_] = _first_part(task)
        if stage.get(id_) is not task:
            unready.add(id_)
    # What may remain is a unit test whose model an earlier run has built.
    return tuple(stage.values()) or tuple(
        task for task in waiting.values() if task.kind is TaskKind.UNIT_TEST and not task.after
    )


def _first_part(task: Task) -> Task:
    if task.batch_count <= MOST_QUERIES:
        return task
    part = Ranges(islice(task.queries(), MOST_QUERIES))
    return task if part == task.ranges else replace(task, ranges=part)
