"""Bring a job up to the project, the clock and the warehouse as they are. Nothing is written."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from dbt_cascade.api import new_tables
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.replanning import replan, select_again, start_again, widened
from dbt_cascade.api.workspace import Selected, Workspace
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause, Stale
from dbt_cascade.cascade.repair import Method
from dbt_cascade.cascade.start import Start, horizon_of
from dbt_cascade.errors import UnsafeJobError
from dbt_cascade.execution import preflight, stale_at_run_time
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.journal import Done
from dbt_cascade.execution.tasks import Task
from dbt_cascade.execution.verifying import guessed, to_verify
from dbt_cascade.execution.work_left import built_by, remaining, still_to_run, without
from dbt_cascade.project.warehouse.tables import Tables, target_tables
from dbt_cascade.time.ranges import ALWAYS, NEVER, Ranges
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import counted, say

_CAN_BE_CREATED = (Kind.MICROBATCH, Kind.TABLE, Kind.VIEW, Kind.SEED)
_TABLES_CHECKED_IN_A_MOMENT = 200
_REPLACED = "its table is replaced"


@dataclass(frozen=True)
class Prepared:
    plan: Plan
    """All that the change comes to now, the part that is done included."""
    job: Job
    """What is left of that."""
    stale: tuple[Stale, ...]
    created: tuple[Node, ...]
    guessed: frozenset[str]
    """The models to compare before they are built."""
    waiting: frozenset[str]
    """The models to check again once their parents are built."""
    notes: tuple[str, ...]
    differences: tuple[str, ...]
    """How the work differs from what the job had left."""
    newly_stale: tuple[Stale, ...]
    misfits: Mapping[str, str | None]
    """For each table whose columns were checked, why it cannot hold what its SQL gives, if so."""


def prepare(
    workspace: Workspace,
    job: Job,
    done: Sequence[Done],
    as_of: datetime | None,
    to_replace: Collection[str] = (),
    earlier: Prepared | None = None,
) -> Prepared:
    """`as_of` is the present, where the horizon is to move on. `earlier` is of the same run."""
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
        plan, missing = _plan_on_tables(workspace, job, selected, start, replaced, tables)
        start = plan.origin.start
        new_tables.refuse_to_lose_later_rows(replaced - missing.keys(), start, tables)

        anew = edited | {node.unique_id for node in (*missing, *replaced)}
        whole = plan.to_job()
        tasks = [_on_its_table(task, graph, replaced, missing) for task in whole.tasks]
        # A plain run of a model that has only now got a repair left its old dates as they were.
        anew |= {task.unique_id for task in tasks if task.repair} & job.unrepaired
        built = {id_: ranges for id_, ranges in built_by(job, done).items() if id_ not in anew}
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
        new_tables.refuse_to_lose_rows(unasked - missing.keys(), start, tables)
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
    # A job that does not know the whole plan cannot tell what other runs repair.
    stale = (
        *(entry for entry in plan.stale if named is not None or entry.name in plan),
        *stale_at_run_time.of_misfits(graph, start, misfits),
        *stale_at_run_time.past_horizon(graph, start, now, built_later),
        *stale_at_run_time.before_begin(graph, start, built_early),
        *stale_at_run_time.of_edits(graph, start, edited, {t.unique_id: t.ranges for t in tasks}),
        *stale_at_run_time.of_suspects(graph, start, job.suspect),
    )
    # A comparison does not defer, so it would take all that was left out for missing.
    verify = "none" if _defers(job) else job.scope.verify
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
        frozenset(guessed(plan, start, verify) - anew),
        frozenset(waiting),
        tuple(_notes(missing, _defers(job), start)),
        tuple(_differences(reviewed, prepared)),
        tuple(entry for entry in stale if entry.unique_id not in (named or ())),
        {id_: why for id_, why in checked.items() if id_ not in unsure},
    )


def _on_its_table(task: Task, graph: Graph, replaced: set[Node], missing: Collection[Node]) -> Task:
    if task.grain:
        return replace(
            task, replaces_table=task.replaces_table or graph[task.unique_id] in replaced
        )
    if task.repair is None or graph[task.unique_id] not in missing:
        return task
    method: Method = "vars" if task.repair.method == "vars" else "full_refresh"
    return replace(task, repair=replace(task.repair, method=method), moves_forward_first=False)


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


def _plan_on_tables(
    workspace: Workspace,
    job: Job,
    selected: Selected,
    start: Start,
    replaced: set[Node],
    tables: Tables,
) -> tuple[Plan, dict[Node, str]]:
    """A table that has to be created changes over all time, which may reach more such tables."""
    graph = workspace.graph
    new = dict.fromkeys(replaced, _REPLACED)
    missing: dict[Node, str] = {}
    asked: set[str] = set()
    while True:
        selected = widened(workspace, selected, [node.unique_id for node in new])
        start = _with_created(start, new)
        plan = replan(workspace, job, selected, start)
        ids = {model.unique_id for model in plan}
        if not _defers(job):
            above = graph.ancestors(ids)
            ids |= above if job.scope.is_whole_project else above & selected.selection.ids
        repairs = {model.unique_id: model.repair.method for model in plan if model.repair}
        nodes = [graph[id_] for id_ in sorted(ids - asked)]
        nodes = [n for n in nodes if n.kind in _CAN_BE_CREATED or n.unique_id in repairs]
        asked |= ids
        found = preflight.unbuilt(nodes, tables)
        missing.update(found)
        new = {
            n: why
            for n, why in found.items()
            if n.kind is Kind.MICROBATCH or repairs.get(n.unique_id) == "vars" or n.name not in plan
        }
        if _defers(job) or not new:
            return plan, missing


def _with_created(start: Start, nodes: Mapping[Node, str]) -> Start:
    """Creating a view, a table or a seed changes no rows of its readers. They had those before."""
    causes = dict(start.causes)
    nodes = {
        n: why
        for n, why in nodes.items()
        if why == _REPLACED or n.unique_id not in start.code.rewrites
    }
    for node, why in nodes.items():
        causes[node.unique_id] = (*causes.get(node.unique_id, ()), Cause(None, ALWAYS, why))
    whole = {
        node.unique_id for node in nodes if node.kind not in (Kind.MICROBATCH, Kind.INCREMENTAL)
    }
    return replace(start, causes=causes, unchanged=start.unchanged | whole)


def _defers(job: Job) -> bool:
    return bool(job.launch.options.get("defer"))


def _notes(missing: Mapping[Node, str], defers: bool, start: Start) -> Iterator[str]:
    for node, why in missing.items():
        how = "with only the planned dates, under --defer" if defers else "from its begin"
        if node.unique_id in start.code.rewrites.keys() & start.code.left.keys():
            how = "from --history-from"
        if node.kind is Kind.MICROBATCH:
            yield f"{node.name}: {why}, so it is built {how}"
        elif node.kind is Kind.INCREMENTAL:
            yield f"{node.name}: {why}, so it is built whole"


def _differences(reviewed: Job, now: Job) -> Iterator[str]:
    before = {task.unique_id: task for task in reviewed.tasks if not task.is_test}
    for task in (task for task in now.tasks if not task.is_test):
        old = before.pop(task.unique_id, None)
        if old is None or old.grain is not task.grain or old.kind is not task.kind:
            yield f"+ {task}"
        elif task.grain or task.repair:
            yield from _moved(task, "+", task.ranges - old.ranges)
            gone = old.ranges - task.ranges - now.built.get(task.unique_id, NEVER)
            yield from _moved(task, "-", gone)
    yield from (f"- {task}" for id_, task in before.items() if id_ not in now.built)


def _moved(task: Task, sign: str, ranges: Ranges) -> Iterator[str]:
    if ranges:
        yield f"{sign} {task.name} {describe_ranges(ranges, task.grain)}"
