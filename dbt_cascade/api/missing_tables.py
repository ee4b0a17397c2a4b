"""Add to a plan the tables that the warehouse lacks, and those that `--replace` names."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.replanning import replan, widened
from dbt_cascade.api.workspace import Selected, Workspace
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.cascade.repair import Method
from dbt_cascade.cascade.start import Start
from dbt_cascade.execution import preflight
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.tasks import Task
from dbt_cascade.project.warehouse.tables import Tables
from dbt_cascade.time.ranges import ALWAYS

_CAN_BE_CREATED = (Kind.MICROBATCH, Kind.TABLE, Kind.VIEW, Kind.SEED)
_REPLACED = "its table is replaced"


def plan_with_new_tables(
    workspace: Workspace,
    job: Job,
    selected: Selected,
    start: Start,
    replaced: set[Node],
    tables: Tables,
) -> tuple[Plan, dict[Node, str]]:
    """Return the plan, and for each node that has no table yet, the reason in words.

    A table that is created changes over all dates. That can reach more missing tables, so this
    plans again until it finds no more.
    """
    graph = workspace.graph
    new = dict.fromkeys(replaced, _REPLACED)
    missing: dict[Node, str] = {}
    asked: set[str] = set()
    while True:
        selected = widened(workspace, selected, [node.unique_id for node in new])
        start = _with_created(start, new)
        plan = replan(workspace, job, selected, start)
        ids = {model.unique_id for model in plan}
        if not job.defers:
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
        if job.defers or not new:
            return plan, missing


def _with_created(start: Start, nodes: Mapping[Node, str]) -> Start:
    """A view, table or seed that is only created again does not change the models downstream."""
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


def notes(missing: Mapping[Node, str], defers: bool, start: Start) -> Iterator[str]:
    for node, why in missing.items():
        how = "with only the planned dates, under --defer" if defers else "from its begin"
        if node.unique_id in start.code.rewrites.keys() & start.code.left.keys():
            how = "from --history-from"
        if node.kind is Kind.MICROBATCH:
            yield f"{node.name}: {why}, so it is built {how}"
        elif node.kind is Kind.INCREMENTAL:
            yield f"{node.name}: {why}, so it is built whole"


def fitted_to_table(
    task: Task, graph: Graph, replaced: set[Node], missing: Collection[Node]
) -> Task:
    """The task as it must run if its table is replaced or does not exist."""
    if task.grain:
        return replace(
            task, replaces_table=task.replaces_table or graph[task.unique_id] in replaced
        )
    if task.repair is None or graph[task.unique_id] not in missing:
        return task
    method: Method = "vars" if task.repair.method == "vars" else "full_refresh"
    return replace(task, repair=replace(task.repair, method=method), moves_forward_first=False)
