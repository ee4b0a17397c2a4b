"""Decide which tables a run replaces, and stop a run that would lose rows or store wrong ones."""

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
    """The models named with `--replace`, and those that an earlier run has not replaced yet."""
    pending = (task.unique_id for task in left if task.replaces_table)
    nodes = [graph.find(name, "--replace") for name in names]
    nodes += [graph[id_] for id_ in pending if id_ in graph and not start.code.replaces(id_)]
    return set(map(_replaceable, nodes))


def outgrown(graph: Graph, start: Start, misfits: Collection[str]) -> set[str]:
    """The tables that do not fit the new code's columns, and whose whole history is rebuilt anyway."""
    whole = (graph[id_] for id_ in misfits if start.code.rebuilds_all_of(id_))
    return {n.unique_id for n in whole if n.kind is Kind.MICROBATCH and not n.keeps_history}


def waiting_for_columns(tasks: Sequence[Task], start: Start) -> set[str]:
    """The models whose columns can be checked only after their parents have been rebuilt."""
    rewritten = {task.unique_id: task for task in tasks if task.unique_id in start.code.rewrites}
    reshaped = {id_ for id_, task in rewritten.items() if not task.writes_into_table}
    return {
        id_
        for id_, task in rewritten.items()
        if task.writes_into_table and reshaped & {*task.after}
    }


def refuse_to_lose_rows(nodes: Collection[Node], start: Start, tables: Tables) -> None:
    """Stop if a table that new code replaces has rows that no batch would write again."""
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
        if str(node.event_time).lower() in str(error).lower():  # It has no event_time column.
            return False
        raise


def _replaceable(node: Node) -> Node:
    if node.kind is not Kind.MICROBATCH:
        raise RequestError(f"--replace: {node.name} is not a microbatch model. Leave it out.")
    if node.keeps_history:
        raise RequestError(
            f"--replace: {node.name} sets `full_refresh: false`, so the upstream data for "
            "its history may be gone. Alter the table yourself, or remove that setting."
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
    """Stop if a model that is itself the change no longer fits its table.

    The run is meant to add its new columns, so it is not enough to report the model as stale.
    """
    graph, causes = plan._selection.graph, plan.origin.start.causes
    if stops := [
        f"the table of {graph[id_].name} cannot hold what its SQL gives: {why}. "
        f"To go on, {stale_at_run_time.by_replacing(graph[id_])}."
        for id_, why in misfits.items()
        if (id_ in plan.origin.start.code.rewrites and graph[id_].kind is Kind.MICROBATCH)
        or any(cause.setting == NAMED for cause in causes.get(id_, ()))
    ]:
        raise UnsafeJobError("\n".join(stops))
