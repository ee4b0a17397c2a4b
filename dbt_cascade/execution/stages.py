"""Cut a job into stages. Each is one dbt invocation, and there are as few as the work allows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from dbt_cascade.cascade.repair import Values
from dbt_cascade.execution.repair_runs import Run, runs_of
from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.time.ranges import NEVER, Ranges, Window

MOST_QUERIES = 400
"""The limit for one model in one stage. dbt gets slower for each batch as the list grows."""
_PIECES = 8
"""A merged query that fails is cut into this many. Halves would take many more stages."""


class Part(NamedTuple):
    """What one stage holds of a task."""

    task: Task
    queries: tuple[Window, ...] = ()
    run: Run | None = None
    """Set for a repair."""

    @property
    def vars(self) -> Values:
        return self.run.values if self.run else ()


Stage = tuple[Part, ...]


def is_one_stage(tasks: Iterable[Task]) -> bool:
    return not any(
        task.batch_count > MOST_QUERIES and any(islice(task.queries(), MOST_QUERIES, None))
        for task in tasks
    )


def stages(
    tasks: Sequence[Task],
    built: Mapping[str, Ranges],
    failed_queries: Collection[tuple[str, Window]],
    finished_runs: Collection[tuple[str, Run]],
    today: datetime,
) -> Iterator[Stage]:
    """The caller runs each stage, and adds to the three collections before the next.

    As in dbt, a failure holds back only what is below it.
    """
    waiting = {
        task.unique_id: _Pending(task, list(task.queries()), runs_of(task, today)) for task in tasks
    }
    failed: set[str] = set()
    while stage := _next_stage(waiting, failed):
        yield stage
        skipped: set[str] = set()
        for part in stage:
            id_, pending = part.task.unique_id, waiting[part.task.unique_id]
            holders = (skipped,) if part.task.kind is TaskKind.UNIT_TEST else (waiting, failed)
            if any(other in ids for ids in holders for other in part.task.after):
                skipped.add(id_)
                continue
            if part.run:
                pending.saw_run((id_, part.run) in finished_runs)
            else:
                pending.saw(part, built.get(id_, NEVER), failed_queries)
            if pending.has_failed:
                failed.add(id_)
            if not (pending.queries or pending.runs):
                del waiting[id_]


@dataclass
class _Pending:
    task: Task
    queries: list[Window]
    runs: list[Run]
    has_failed: bool = False
    _bad_in_a_row: int = 0

    @property
    def next_part(self) -> Part:
        if not self.queries:
            return Part(self.task, run=next(iter(self.runs), None))
        queries = tuple(self.queries[:MOST_QUERIES])
        return Part(replace(self.task, ranges=Ranges(queries)), queries)

    @property
    def ends_in_next_part(self) -> bool:
        return len(self.queries) <= MOST_QUERIES and len(self.runs) <= 1

    def saw_run(self, has_finished: bool) -> None:
        self.has_failed = not has_finished
        self.runs = self.runs[1:] if has_finished else []

    def saw(
        self, part: Part, built: Ranges, failed_queries: Collection[tuple[str, Window]]
    ) -> None:
        task = self.task
        if task.grain is None:
            self.has_failed = not built
            return
        unbuilt = [query for query in part.queries if Ranges([query]) - built]
        bad = {query for query in unbuilt if (task.unique_id, query) in failed_queries}
        pieces = {query: self._pieces(query) for query in bad}
        self.queries[: len(part.queries)] = [p for q in unbuilt for p in pieces.get(q, [q])]
        self.task = replace(task, replaces_table=task.replaces_table and not built)
        has_bad_batch = [] in pieces.values()
        is_stuck = len(unbuilt) == len(part.queries)
        self._bad_in_a_row = self._bad_in_a_row + has_bad_batch if is_stuck else 0
        self.has_failed |= has_bad_batch
        if (unbuilt and not bad) or self._is_hopeless(built):
            self.has_failed, self.queries = True, []

    def _pieces(self, query: Window) -> list[Window]:
        grain = self.task.grain
        assert grain is not None
        count = grain.count(Ranges([query]))
        return list(grain.split(Ranges([query]), -(-count // _PIECES))) if count > 1 else []

    def _is_hopeless(self, built: Ranges) -> bool:
        """dbt skips a model's other batches once the first has failed. A merged model keeps trying."""
        if self.task.is_cumulative:
            return self.has_failed
        chances = 1 if self.task.batches_per_query == 1 else _PIECES if built else 2
        return self._bad_in_a_row >= chances


def _next_stage(waiting: Mapping[str, _Pending], failed: set[str]) -> Stage:
    """Work that needs no vars of its own goes first, so that more repairs can share a stage."""
    ready = (
        pending.next_part
        for pending in waiting.values()
        if not any(id_ in waiting or id_ in failed for id_ in pending.task.after)
    )
    values = min(
        (part.vars for part in ready if part.task.kind is not TaskKind.UNIT_TEST),
        key=bool,
        default=(),
    )
    stage: dict[str, Part] = {}
    unready = set(failed)
    for id_, pending in waiting.items():
        task = pending.task
        if task.kind is TaskKind.UNIT_TEST:
            if not stage.keys().isdisjoint(task.after):  # dbt runs it just before its model.
                stage[id_] = Part(task)
        elif unready.isdisjoint(task.after):
            part = pending.next_part
            if part.vars == values or task.is_test:
                stage[id_] = part
        if id_ not in stage or not pending.ends_in_next_part:
            unready.add(id_)
    # All that can remain is a unit test whose model an earlier run has built.
    return tuple(stage.values()) or tuple(
        Part(pending.task)
        for pending in waiting.values()
        if pending.task.kind is TaskKind.UNIT_TEST and not pending.task.after
    )
