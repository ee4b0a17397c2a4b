"""Run a job that has passed its checks: build, compare what is in doubt, and rebuild what differs."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dbt_cascade.api.catching_up import record_end, record_start
from dbt_cascade.api.preparing import Prepared, prepare
from dbt_cascade.api.repair_check import RepairCheck
from dbt_cascade.api.settling import Settler
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.graph import Kind
from dbt_cascade.cascade.outcome import Stale
from dbt_cascade.execution import preflight, stale_at_run_time
from dbt_cascade.execution.expected import on_threads
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.journal import History
from dbt_cascade.execution.stage_runner import StageRunner
from dbt_cascade.execution.tasks import Task
from dbt_cascade.execution.work_left import remaining
from dbt_cascade.outputs.summary import applied_lines
from dbt_cascade.project.timings import START
from dbt_cascade.project.warehouse.session import release_database
from dbt_cascade.project.warehouse.tables import target_tables
from dbt_cascade.time.ranges import NEVER
from dbt_cascade.words import say


@dataclass(frozen=True)
class Applied:
    built: tuple[Task, ...] = ()
    """The tests that this run passed, and the models that it built, with their batches."""
    left: tuple[Task, ...] = ()
    to_compare: tuple[str, ...] = ()
    """The doubted models that are yet to be compared with their SQL."""
    stale: tuple[Stale, ...] = ()
    failures: Mapping[str, str] = field(default_factory=dict)
    """dbt's message for each model, test or hook that failed, by name."""

    @property
    def done(self) -> tuple[str, ...]:
        """The names of the models and tests that this run finished."""
        left = {task.unique_id for task in self.left}
        return tuple(task.name for task in self.built if task.unique_id not in left)

    @property
    def is_finished(self) -> bool:
        return not (self.left or self.to_compare or self.failures)


def work_through(
    workspace: Workspace,
    folder: JobFolder,
    prepared: Prepared,
    deadline: float | None,
    began: float | None,
) -> Applied:
    """Run the job in rounds. It prints a summary at the end, even after Ctrl-C."""
    settler, applied = Settler(workspace), Applied(left=prepared.job.tasks)
    check = RepairCheck(workspace, prepared.job.defers)
    try:
        while True:
            job = prepared.job
            folder.write(job)  # Before the build, so that it records which tables were missing.
            record_start(prepared)
            journal = folder.journal(job)
            ready = settler.ready(prepared)
            runner = StageRunner(
                workspace.dbt, workspace.graph, replace(job, tasks=ready), journal, deadline, check
            )
            try:
                runner.run()
            finally:
                history = journal.read()
                workspace.timings.keep(
                    [*history.timed, *_start_up(workspace, ready, history, began)]
                )
                began = None
                rest = replace(remaining(job, history.done, None), moved=history.moved)
                record_end(prepared, rest, history.done, runner.failures)
                applied = _with_round(applied, prepared, rest, runner.failures, workspace)
                applied = replace(applied, stale=(*applied.stale, *check.stale(job.start)))
            is_held_up = not {t.unique_id for t in ready}.isdisjoint(
                t.unique_id for t in rest.tasks
            )
            if is_held_up or runner.failures or applied.is_finished or runner.is_due():
                break
            settler.saw_built(ready)
            if rest.moved:
                say(*rest.moved.in_words(workspace.graph, rest.named_stale is not None))
                job = rest
            elif rest.tasks:
                job = settler.narrow_next(rest, prepared.guessed)
            else:
                job = settler.compare_next(rest)
            prepared = prepare(workspace, job, (), None, earlier=prepared)
        if not rest.tasks:
            misfits = _misfits_below_new_parents(workspace, prepared, applied.built)
            applied = replace(applied, stale=(*applied.stale, *misfits))
        if runner.is_due() and not applied.is_finished:
            say("note: --max-minutes have passed, so no more work was started")
    finally:
        release_database()
        go_on = folder.command("apply", prepared.job.launch)
        parts = applied.built, applied.left, applied.to_compare, applied.stale
        say(*applied_lines(*parts, applied.failures, go_on, bool(prepared.job.catch_up)))
    return applied


def _start_up(
    workspace: Workspace, tasks: Sequence[Task], history: History, began: float | None
) -> Iterator[tuple[str, None, float]]:
    """The time that the first round took apart from its queries, if that round finished."""
    seconds: dict[str, float] = defaultdict(float)
    for unique_id, _, took in history.timed:
        seconds[unique_id] += took
    if began is not None and tasks and all(task.unique_id in seconds for task in tasks):
        queries = on_threads(tasks, seconds, workspace.dbt.threads)
        yield START, None, max(time.monotonic() - began - queries, 0.1)


def _with_round(
    before: Applied,
    prepared: Prepared,
    rest: Job,
    failures: Mapping[str, str],
    workspace: Workspace,
) -> Applied:
    built = {task.unique_id: task for task in before.built}
    for task in prepared.job.tasks:
        id_ = task.unique_id
        if ranges := task.ranges & rest.built.get(id_, NEVER):
            built[id_] = replace(
                task, ranges=ranges | built[id_].ranges if id_ in built else ranges
            )
    names = {task.unique_id: task.name for task in prepared.job.tasks}
    return Applied(
        tuple(built.values()),
        rest.moved.pending_beside(rest.tasks),
        tuple(workspace.graph[id_].name for id_ in rest.to_verify),
        tuple(entry if rest.to_verify else _left_in_doubt(entry) for entry in prepared.stale),
        {names.get(id_, id_): message for id_, message in failures.items()},
    )


def _left_in_doubt(entry: Stale) -> Stale:
    """The plan's advice was to run `apply`, which will now compare nothing more."""
    if entry.doubt is None:
        return entry
    return replace(entry, repair=f"{entry.doubt}. `dbt-cascade audit --plan` compares those dates")


def _misfits_below_new_parents(
    workspace: Workspace, prepared: Prepared, built: Sequence[Task]
) -> Iterator[Stale]:
    """Check the columns again where a model takes them from a parent that this run has replaced."""
    graph = workspace.graph
    known = {entry.unique_id for entry in prepared.stale if entry.reason == "columns_differ"}
    reshaped = {task.unique_id for task in built if task.replaces_table or not task.grain}
    reshaped |= {node.unique_id for node in prepared.created}
    for node in graph:
        if node.kind in (Kind.EPHEMERAL, Kind.VIEW) and not reshaped.isdisjoint(node.parents):
            reshaped.add(node.unique_id)
    readers = [
        task
        for task in built
        if task.grain
        and task.unique_id not in known
        and not reshaped.isdisjoint(graph[task.unique_id].parents)
    ]
    if readers:
        with target_tables(workspace.dbt) as tables:
            misfits = preflight.column_misfits(readers, tables)
        yield from stale_at_run_time.of_misfits(graph, prepared.job.start, misfits)
