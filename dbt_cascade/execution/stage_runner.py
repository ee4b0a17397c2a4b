"""Run a job's stages through dbt, and keep the journal as it goes."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field
from datetime import datetime, timezone

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.journal import APPLY, Journal
from dbt_cascade.execution.repair_runs import Run
from dbt_cascade.execution.repair_stage import CheckRepairs, RepairStage
from dbt_cascade.execution.stages import Stage, is_one_stage, stages
from dbt_cascade.execution.tasks import amount_of
from dbt_cascade.project.build_events import BuildListener, CleanStop
from dbt_cascade.project.building import build
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.runner import explain
from dbt_cascade.project.writing.leftovers import Leftovers
from dbt_cascade.time.ranges import NEVER, Ranges, Window
from dbt_cascade.words import say, some_of

_SECONDS_BETWEEN_REPORTS = 15


@dataclass
class StageRunner:
    project: DbtProject
    graph: Graph
    job: Job
    journal: Journal
    deadline: float | None
    """By `time.monotonic`. Nothing starts after it."""
    check_repairs: CheckRepairs
    failures: dict[str, str] = field(default_factory=dict)
    """dbt's message, by the unique id of the node or the hook, or by "dbt" itself."""

    def __post_init__(self) -> None:
        self._tasks = {task.unique_id: task for task in self.job.tasks}
        self._built: dict[str, Ranges] = {}
        self._failed_queries: set[tuple[str, Window]] = set()
        self._merged_failures: set[str] = set()
        self._finished_runs: set[tuple[str, Run]] = set()
        self._seconds: dict[str, float] = {}
        self._turn = threading.Lock()
        self._reported_at = time.monotonic()

    def run(self) -> None:
        """Call it inside `as_guest`."""
        self.journal.start(APPLY)
        tasks, today = self.job.tasks, self.job.start.today(datetime.now(timezone.utc))
        is_staged = not is_one_stage(tasks) or any(task.repair for task in tasks)
        all_stages = stages(tasks, self._built, self._failed_queries, self._finished_runs, today)
        for number, stage in enumerate(all_stages, start=1):
            if self.is_due() or "dbt" in self.failures:
                break
            label = f"stage {number}" if is_staged or number > 1 else "building"
            self._repairs = RepairStage(stage, self.graph)
            with_vars = f", with {self._repairs}" if str(self._repairs) else ""
            say(f"{label}: {amount_of([part.task for part in stage])}{with_vars}")
            if number == 1 and any(p.task.batch_count > len(p.queries) for p in stage):
                say("note: dbt's log shows merged batches as one, under the first of their dates")
            self._run_stage(stage)

    def _run_stage(self, stage: Stage) -> None:
        batches = {task.unique_id: queries for task, queries, _ in stage if queries}
        if split := [self._tasks[id_].name for id_ in batches if id_ in self._merged_failures]:
            say(f"note: a merged query of {some_of(split)} failed, so it runs again in pieces")
        replaced = [task.unique_id for task, *_ in stage if task.replaces_table]
        project, options = self._repairs.set_up(self.project, self.job.launch)
        leftovers = Leftovers(
            project.manifest, self.graph, batches, replaced, self.journal.record_moved
        )
        batches = leftovers.batches
        listener = BuildListener(
            batches, self._record, self.journal.record_failed_test, self._record_also_replaced
        )
        error = build(
            project,
            options,
            [task.unique_id for task, *_ in stage],
            batches,
            {**self._repairs.configs, **{id_: {"full_refresh": True} for id_ in replaced}},
            leftovers,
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
        repaired, wrong = self._repairs.checked(self.check_repairs)
        self.failures.update(wrong)
        for id_, run in repaired.items():
            if wrong.keys().isdisjoint(self.graph.ancestors({id_}) if wrong else ()):
                self._record_run(id_, run)

    def is_due(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def _record(self, unique_id: str, batch: Window | None, seconds: float) -> None:
        if unique_id not in self._tasks:  # dbt reports ephemeral models too.
            return
        self._seconds[unique_id] = seconds
        if unique_id not in self._repairs.runs:
            self._record_built(unique_id, batch, seconds)
        elif run := self._repairs.saw_run(unique_id):
            self._record_run(unique_id, run)

    def _record_also_replaced(self, unique_id: str, days: Ranges) -> None:
        self.journal.record_moved(unique_id, vacated=days, wrong=NEVER)

    def _record_run(self, unique_id: str, run: Run) -> None:
        self._finished_runs.add((unique_id, run))
        is_whole = run.method == "full_refresh"
        seconds = self._seconds[unique_id] / (1 if is_whole else len(run.days.windows) or 1)
        for window in run.days:
            self._record_built(unique_id, window, seconds, is_whole)

    def _record_built(
        self, unique_id: str, batch: Window | None, seconds: float, is_whole: bool = False
    ) -> None:
        self.journal.record(unique_id, batch, seconds, is_whole)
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
        nodes = sum(not task.ranges - ranges for task, ranges in built)
        return (
            f"{batches:,} of {sum(task.batch_count for task in tasks):,} batches, "
            f"{nodes:,} of {len(tasks):,} models and tests"
        )
