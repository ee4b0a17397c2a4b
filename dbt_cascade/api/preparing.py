"""Plan a job again on the current project, clock and warehouse. Nothing is written."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from dbt_cascade.api import missing_tables, new_tables
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.replanning import select_again, start_again
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.graph import Node
from dbt_cascade.cascade.outcome import Stale
from dbt_cascade.cascade.start import horizon_of
from dbt_cascade.errors import UnsafeJobError
from dbt_cascade.execution import preflight, stale_at_run_time
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_differences import differences
from dbt_cascade.execution.journal import Done
from dbt_cascade.execution.tasks import Task
from dbt_cascade.execution.verifying import guessed, to_verify
from dbt_cascade.execution.work_left import built_by, remaining, still_to_run, without
from dbt_cascade.project.warehouse.tables import Tables, target_tables
from dbt_cascade.time.ranges import NEVER
from dbt_cascade.words import counted, say

_TABLES_CHECKED_IN_A_MOMENT = 200


@dataclass(frozen=True)
class Prepared:
    plan: Plan
    """All the work that the change needs now, including the part that is done."""
    job: Job
    """The work that is still to do."""
    stale: tuple[Stale, ...]
    created: tuple[Node, ...]
    guessed: frozenset[str]
    """The models whose dates are a guess. They are compared with their SQL before they are built."""
    waiting: frozenset[str]
    """The models to check again once their parents are built."""
    notes: tuple[str, ...]
    differences: tuple[str, ...]
    """How the work differs from what the job had left."""
    newly_stale: tuple[Stale, ...]
    misfits: Mapping[str, str | None]
    """For each table whose columns were checked, why its SQL does not fit them, or None."""


def prepare(
    workspace: Workspace,
    job: Job,
    done: Sequence[Done],
    as_of: datetime | None,
    to_replace: Collection[str] = (),
    earlier: Prepared | None = None,
) -> Prepared:
    """`as_of` moves the horizon forward. `earlier` is this run's previous result, if it has one."""
    graph, now = workspace.graph, datetime.now(timezone.utc)
    destination = workspace.dbt.destination
    if elsewhere := preflight.other_destination(job, destination, graph, workspace.fingerprints):
        raise UnsafeJobError(
            f"{elsewhere}. Give this run the plan's profile, vars and environment, or plan again."
        )
    reviewed = remaining(job, done, None)
    edited = _edited(workspace, job)
    replaced = new_tables.to_be_replaced(graph, to_replace, reviewed.tasks, job.start)
    selected, start = select_again(workspace, job), start_again(workspace, job, as_of)
    if replaced and job.follows_clock:  # The daily default would drop the rows of today.
        start = replace(start, horizon=max(start.horizon, horizon_of(now)))
    with target_tables(workspace.dbt) as tables:
        plan, missing = missing_tables.plan_with_new_tables(
            workspace, job, selected, start, replaced, tables
        )
        start = plan.origin.start

        to_redo = edited | {node.unique_id for node in (*missing, *replaced)}
        whole = plan.to_job()
        tasks = [
            missing_tables.fitted_to_table(task, graph, replaced, missing) for task in whole.tasks
        ]
        # If a model got its repair after it had run, that run did not rebuild its old dates.
        to_redo |= {task.unique_id for task in tasks if task.repair} & job.unrepaired
        built = {id_: ranges for id_, ranges in built_by(job, done).items() if id_ not in to_redo}
        built = job.moved.unbuilt(built)
        left = still_to_run(tasks, built, graph, start)
        if job.moved.vacated:
            left, built = job.moved.without_vacated(left, built, reviewed.tasks)

        existing = [
            task
            for task in tasks
            if task.writes_into_table and graph[task.unique_id] not in missing
        ]
        checked = _column_checks(existing, tables, earlier.misfits if earlier else {})
        misfits = {id_: why for id_, why in checked.items() if why}
        outgrown = new_tables.outgrown(graph, start, misfits)
        if not outgrown:
            new_tables.refuse_changed_misfits(misfits, plan)
        unasked = {graph[t.unique_id] for t in left if t.replaces_table and t.grain} - replaced
        new_tables.refuse_to_lose_early_rows(unasked - missing.keys(), tables)
        new_tables.refuse_to_lose_later_rows((unasked | replaced) - missing.keys(), start, tables)
        later = {} if job.follows_clock else whole.past_horizon
        built_later = preflight.built_past_horizon(later, now, graph, tables)
        new = {task.unique_id for task in tasks if task.replaces_table}
        early = {id_: at for id_, at in plan.outcome.before_begin.items() if id_ not in new}
        built_early = preflight.built_before_begin(early, graph, tables)

    if outgrown:
        return prepare(
            workspace, reviewed.with_new_tables(outgrown), (), as_of, to_replace, earlier
        )
    waiting = new_tables.waiting_for_columns(left, start)
    unsure = start.code.rewrites.keys() & {task.unique_id for task in left}
    edited |= {id_ for id_ in job.edited if id_ in graph}
    named = job.named_stale
    # An orchestrator's task holds part of the plan, and other tasks may repair the rest.
    stale = (
        *(entry for entry in plan.stale if named is not None or entry.name in plan),
        *stale_at_run_time.of_misfits(graph, start, misfits),
        *stale_at_run_time.past_horizon(graph, start, now, built_later),
        *stale_at_run_time.before_begin(graph, start, built_early),
        *stale_at_run_time.of_edits(graph, start, edited, {t.unique_id: t.ranges for t in tasks}),
        *stale_at_run_time.of_suspects(graph, start, job.suspect),
    )
    # A comparison cannot defer, so it would report the rows of deferred parents as missing.
    verify = "none" if job.defers else job.scope.verify
    doubted = to_verify(stale, plan._selection, start, verify)
    doubted = {id_: ranges - job.compared.get(id_, NEVER) for id_, ranges in doubted.items()}
    prepared = replace(
        whole,
        tasks=left,
        built=without(built, left),
        edited=frozenset(edited),
        was_started=True,
        to_verify={id_: ranges for id_, ranges in doubted.items() if ranges},
        compared=job.compared,
        suspect=job.suspect,
        catch_up=job.catch_up,
        named_stale=None if named is None else frozenset(entry.unique_id for entry in stale),
    )
    return Prepared(
        plan,
        prepared,
        stale,
        tuple(missing),
        frozenset(guessed(plan, start, verify) - to_redo),
        frozenset(waiting),
        tuple(missing_tables.notes(missing, job.defers, start)),
        tuple(differences(reviewed, prepared)),
        tuple(entry for entry in stale if entry.unique_id not in (named or ())),
        {id_: why for id_, why in checked.items() if id_ not in unsure},
    )


def _column_checks(
    tasks: Sequence[Task], tables: Tables, known: Mapping[str, str | None]
) -> dict[str, str | None]:
    unknown = [task for task in tasks if task.unique_id not in known]
    if len(unknown) > _TABLES_CHECKED_IN_A_MOMENT:
        say(f"checking: the columns of {counted(len(unknown), 'table')}")
    misfits = preflight.column_misfits(unknown, tables)
    return {**known, **{task.unique_id: misfits.get(task.unique_id) for task in unknown}}


def _edited(workspace: Workspace, job: Job) -> set[str]:
    return {
        id_
        for id_, fingerprint in job.fingerprints.items()
        if id_ in workspace.graph and workspace.fingerprints.of(id_).code != fingerprint.code
    }
