"""Which tables a run makes anew, and when that or building into the old one must be refused."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from dbt_cascade.api.plan_result import Plan
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.repair import EPOCH
from dbt_cascade.cascade.start import NAMED, Start
from dbt_cascade.errors import RequestError, UnsafeJobError, WarehouseError
from dbt_cascade.execution import stale_at_run_time
from dbt_cascade.execution.tasks import Task
from dbt_cascade.project.warehouse.tables import Tables
from dbt_cascade.time.ranges import DUSK, Window


def to_be_replaced(
    graph: Graph, names: Collection[str], left: Sequence[Task], start: Start
) -> set[Node]:
    """Those named now, and those that an earlier run was to replace and did not get to."""
    pending = (task.unique_id for task in left if task.replaces_table)
    nodes = [graph.find(name, "--replace") for name in names]
    nodes += [graph[id_] for id_ in pending if id_ in graph and not start.code.replaces(id_)]
    return set(map(_replaceable, nodes))


def outgrown(graph: Graph, start: Start, misfits: Collection[str]) -> set[str]:
    """The tables that cannot hold what new code gives, and whose whole history is rebuilt anyway."""
    whole = (graph[id_] for id_ in misfits if start.code.rebuilds_all_of(id_))
    return {n.unique_id for n in whole if n.kind is Kind.MICROBATCH and not n.keeps_history}


def waiting_for_columns(tasks: Sequence[Task], start: Start) -> set[str]:
    """Whether these fit their tables shows only once the parents have their new columns."""
    rewritten = {task.unique_id: task for task in tasks if task.unique_id in start.code.rewrites}
    reshaped = {id_ for id_, task in rewritten.items() if not task.writes_into_table}
    return {
        id_
        for id_, task in rewritten.items()
        if task.writes_into_table and reshaped & {*task.after}
    }


def refuse_to_lose_rows(nodes: Collection[Node], start: Start, tables: Tables) -> None:
    """For the tables that new code replaces unasked. They may hold what no batch would put back."""
    for node in nodes:
        begin, end = node.batch_size.floor(node.begin), node.batch_size.ceil(start.horizon)
        outside = {
            "before its begin. Move `begin` back, or give --replace": (min(EPOCH, begin), begin),
            "after the horizon. Give an --as-of that covers them, or delete them from": (end, DUSK),
        }
        for words, (first, last) in outside.items():
            if first < last and _has_rows(node, Window(first, last), tables):
                raise UnsafeJobError(
                    f"{node.name} needs a new table, which would lose its rows {words} {node.name}."
                )


def _has_rows(node: Node, span: Window, tables: Tables) -> bool:
    try:
        return bool(tables.row_counts({node.unique_id: span})[node.unique_id])
    except WarehouseError as error:
        if str(node.event_time).lower() in str(error).lower():  # The old table lacks that column.
            return False
        raise


def _replaceable(node: Node) -> Node:
    if node.kind is not Kind.MICROBATCH:
        raise RequestError(f"--replace: {node.name} is not a microbatch model. Leave it out.")
    if node.keeps_history:
        raise RequestError(
            f"--replace: {node.name} sets `full_refresh: false`, so its history may be gone "
            "upstream. Alter the table yourself, or remove that setting."
        )
    return node


def refuse_to_lose_later_rows(replaced: set[Node], start: Start, tables: Tables) -> None:
    spans = {node.unique_id: Window(node.batch_size.ceil(start.horizon), DUSK) for node in replaced}
    counts = tables.row_counts(spans)
    if names := sorted(node.name for node in replaced if counts[node.unique_id]):
        raise UnsafeJobError(
            f"--replace: {names[0]} has rows after the horizon, which would be lost. "
            "Give an --as-of that covers them."
        )


def refuse_changed_misfits(misfits: Mapping[str, str], plan: Plan) -> None:
    """Where the model itself is the change, its new columns are the point of the run."""
    graph, causes = plan._selection.graph, plan.origin.start.causes
    if stops := [
        f"the table of {graph[id_].name} cannot hold what its SQL gives: {why}. "
        f"To go on, {stale_at_run_time.by_replacing(graph[id_])}."
        for id_, why in misfits.items()
        if (id_ in plan.origin.start.code.rewrites and graph[id_].kind is Kind.MICROBATCH)
        or any(cause.setting == NAMED for cause in causes.get(id_, ()))
    ]:
        raise UnsafeJobError("\n".join(stops))
