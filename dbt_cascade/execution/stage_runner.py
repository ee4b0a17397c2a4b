"""Run a job's stages through dbt, and keep the journal as it goes."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field

from dbt_cascade.execution.job import Job
from dbt_cascade.execution.journal import APPLY, Journal
from dbt_cascade.execution.stages import Stage, is_one_stage, stages
from dbt_cascade.execution.tasks import amount_of
from dbt_cascade.project.build_events import BuildListener, CleanStop
from dbt_cascade.project.building import build
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.options import DbtOptions
from dbt_cascade.project.runner import explain
from dbt_cascade.time.ranges import NEVER, Ranges, Window
from dbt_cascade.words import say, some_of

_SECONDS_BETWEEN_REPORTS = 15


@dataclass
class StageRunner:
    project: DbtProject
    job: Job
    journal: Journal
    deadline: float | None
    """By `time.monotonic`. Nothing starts after it."""
    failures: dict[str, str] = field(default_factory=dict)
    """dbt's message, by the unique id of the node or the hook, or by "dbt" itself."""

    def __post_init__(self) -> None:
        self._tasks = {task.unique_id: task for task in self.job.tasks}
        self._built: dict[str, Ranges] = {}
        self._failed_queries: set[tuple[str, Window]] = set()
        self._merged_failures: set[str] = set()
        self._turn = threading.Lock()
        self._reported_at = time.monotonic()

    def run(self) -> None:
        """Call it inside `as_guest`."""
        self.journal.start(APPLY)
        is_staged = not is_one_stage(self.job.tasks)
        all_stages = stages(self.job.tasks, self._built, self._failed_queries)
        for number, stage in enumerate(all_stages, start=1):
            if self.is_due() or "dbt" in self.failures:
                break
            label = f"stage {number}" if is_staged or number > 1 else "building"
            say(f"{label}: {amount_of([part.task for part in stage])}")
            if number == 1 and any(task.batch_count > len(queries) for task, queries in stage):
                say("note: dbt's log shows merged batches as one, under the first of their dates")
            self._run_stage(stage)

    def _run_stage(self, stage: Stage) -> None:
        batches = {task.unique_id: queries for task, queries in stage if queries}
        if split := [self._tasks[id_].name for id_ in batches if id_ in self._merged_failures]:
            say(f"note: a merged query of {some_of(split)} failed, so it runs again in pieces")
        listener = BuildListener(batches, self._record, self.journal.record_failed_test)
        error = build(
            self.project,
            DbtOptions(self.job.launch.options, frozenset()),
            [task.unique_id for task, _ in stage],
            batches,
            [task.unique_id for task, _ in stage if task.replaces_table],
            CleanStop(self.is_due, listener),
        )
        self._failed_queries |= listener.failed_queries
        self._merged_failures = {
            id_ for id_, query in listener.failed_queries if self._tasks[id_].is_merged(query)
        }
        self.failures.update(listener.failures)
        for id_ in batches:
            if self._built.get(id_) == self._tasks[id_].ranges:  # In smaller queries it worked.
                self.failures.pop(id_, None)
        if error:
            self.failures["dbt"] = explain(error)

    def is_due(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def _record(self, unique_id: str, batch: Window | None, seconds: float) -> None:
        if unique_id not in self._tasks:  # dbt reports ephemeral models too.
            return
        self.journal.record(unique_id, batch, seconds)
        with self._turn:
            done = Ranges([batch]) if batch else self._tasks[unique_id].ranges
            self._built[unique_id] = self._built.get(unique_id, NEVER) | done
            if time.monotonic() - self._reported_at > _SECONDS_BETWEEN_REPORTS:
                self._reported_at = time.monotonic()
                say(f"progress: {self._progress()}")

    def _progress(self) -> str:
        """dbt counts within one model and one stage. This counts the whole job."""
        tasks = self.job.tasks
        built = [(task, self._built.get(task.unique_id, NEVER)) for task in tasks]
        batches = sum(task.grain.count(ranges) for task, ranges in built if task.grain)
        nodes = sum(task.ranges == ranges for task, ranges in built)
        return (
            f"{batches:,} of {sum(task.batch_count for task in tasks):,} batches, "
            f"{nodes:,} of {len(tasks):,} models and tests"
        )
