"""Plan again from a job: to take over its unfinished work, or to match the current project."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone

from dbt_cascade.api.make_plan import assemble
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.workspace import Selected, Workspace
from dbt_cascade.cascade.start import Selection, Start
from dbt_cascade.errors import RequestError, UnsafeJobError
from dbt_cascade.execution.job import Job, Unfinished
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.tasks import amount_of
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.project.secrets import refuse_secrets
from dbt_cascade.time.text import as_utc
from dbt_cascade.words import counted, say


def save(plan: Plan, folder: JobFolder, discard_unfinished: bool) -> tuple[Plan, Job]:
    """Write the plan's job in place of the one in `folder`, and return what was written."""
    job = plan.to_job()  # A plan that cannot be run says so before the folder is touched.
    refuse_secrets(folder.path, job.launch.project_dir, job.launch.options["target"])
    with folder.locked():
        if not discard_unfinished and (taken := _taking_over(plan, folder)):
            plan, job = taken, taken.to_job()
        folder.replace_job(job)
    return plan, job


def _taking_over(plan: Plan, folder: JobFolder) -> Plan | None:
    """The plan, with all that the job in `folder` has left unfinished, if it has left any."""
    found = folder.unfinished_work(datetime.now(timezone.utc))
    if found is None:
        return None
    older, work = found
    workspace = plan._workspace
    if not _builds_where(older, workspace):
        raise UnsafeJobError(
            f"the job in {folder.path} is unfinished, and is for another target or database. "
            f"Finish it with `{folder.command('apply', older.launch)}`, give this plan its own "
            "--job-dir, or drop its work with --discard-unfinished."
        )
    pending = work.moved.pending_beside([task for task in work.tasks if task.ranges])
    left = amount_of(pending) if pending else f"comparing {counted(len(work.to_verify), 'model')}"
    say(f"note: this plan takes over what the last job left unfinished: {left}")
    selected = Selected(plan._selection, plan._tests, ())
    selected = widened(
        workspace,
        selected,
        [*work.to_verify, *work.moved.batches, *(task.unique_id for task in work.tasks)],
    )
    start = in_project(work.added_to(plan.origin.start), workspace)
    taken = assemble(workspace, selected, replace(plan.origin, start=start), plan._scope)
    warnings = tuple(dict.fromkeys((*plan.warnings, *taken.warnings)))
    outcome = replace(taken.outcome, warnings=warnings)
    return replace(
        taken, outcome=outcome, _inherited=work, _catch_up=plan._catch_up, _doubted=plan._doubted
    )


def select_again(workspace: Workspace, job: Job) -> Selected:
    """The job's selection as it is now. Its own tasks stay selected, even if their tags have changed."""
    selected = Selected(Selection(workspace.graph, frozenset()), (), ())
    if job.scope.criteria:
        with suppress(RequestError):  # What it named may have been renamed.
            selected = replace(workspace.select(job.scope.criteria, None, None), warnings=())
    if not job.scope.has_tests:
        selected = replace(selected, tests=())
    return widened(
        workspace, selected, [*job.built, *job.suspect, *(task.unique_id for task in job.tasks)]
    )


def start_again(workspace: Workspace, job: Job, as_of: datetime | None) -> Start:
    start = replace(job.moved.added_to(job.start), horizon=job.horizon_at(as_of))
    if any(id_ not in workspace.graph for id_ in start.causes):
        # The node that changed no longer exists, so the job's tasks count as the change.
        start = Unfinished(job.tasks, start.horizon, start.unchanged).added_to(start)
    return in_project(start, workspace)


def replan(workspace: Workspace, job: Job, selected: Selected, start: Start) -> Plan:
    now = datetime.now(timezone.utc).replace(microsecond=0)
    origin = Origin(
        generated_at=now,
        as_of=now,
        follows_clock=job.follows_clock,
        selection=str(job.scope.criteria or ""),
        anchor=None,
        start=start,
        manifest_path=None,
        manifest_generated_at=as_utc(workspace.dbt.manifest.metadata.generated_at),
        max_days=workspace.settings.max_days,
    )
    return assemble(workspace, selected, origin, job.scope)


def widened(workspace: Workspace, selected: Selected, unique_ids: Collection[str]) -> Selected:
    """Add these nodes and tests to the selection, if the project still has them."""
    graph = workspace.graph
    ids = selected.selection.ids.union(id_ for id_ in unique_ids if id_ in graph)
    tests = {test.unique_id: test for test in selected.tests}
    wanted = set(unique_ids)
    tests.update(
        (t.unique_id, replace(t, is_pending=True)) for t in workspace.tests if t.unique_id in wanted
    )
    return Selected(Selection(graph, ids), tuple(tests.values()), selected.warnings)


def in_project(start: Start, workspace: Workspace) -> Start:
    graph = workspace.graph
    causes = {id_: causes for id_, causes in start.causes.items() if id_ in graph}
    rewrites = {id_: each for id_, each in start.code.rewrites.items() if id_ in graph}
    code = replace(start.code, rewrites=rewrites)
    return replace(start, causes=causes, pinned=frozenset(start.pinned & causes.keys()), code=code)


def _builds_where(job: Job, workspace: Workspace) -> bool:
    if job.destination is None:
        return job.launch.options["target"] == workspace.dbt.target
    return job.destination.is_same_as(workspace.dbt.destination)
