"""Decide which tables a run replaces, and stop a run that would lose rows or store wrong ones."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from dbt_cascade.api.plan_result import Plan
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.repair import EPOCH
from dbt_cascade.cascade.start import NAMED, Start
from dbt_cascade.errors import RequestError, UnsafeJobError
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


def refuse_to_lose_early_rows(nodes: Collection[Node], tables: Tables) -> None:
    """Stop if new code would replace a table that has rows before the model's `begin`."""
    for node in nodes:
        begin = node.batch_size.floor(node.begin)
        if begin > EPOCH:
            fix = f"Move `begin` back, or give --replace {node.name}."
            _refuse_to_lose(node, Window(EPOCH, begin), "before its begin", fix, tables)


def refuse_to_lose_later_rows(nodes: Collection[Node], start: Start, tables: Tables) -> None:
    """Stop if a table that is replaced has rows after the last batch that the run builds."""
    for node in nodes:
        end = node.batch_size.ceil(start.horizon)
        if end < DUSK:
            fix = "Give an --as-of that covers them, or delete them first."
            _refuse_to_lose(node, Window(end, DUSK), "after the horizon", fix, tables)


def _refuse_to_lose(node: Node, span: Window, when: str, fix: str, tables: Tables) -> None:
    if not tables.row_counts({node.unique_id: span})[node.unique_id]:
        return
    if tables.lacks_event_time(node.unique_id):
        raise UnsafeJobError(
            f"{node.name} needs a new table, which may lose its rows {when}. Its table has no "
            f"column {node.event_time} to tell by. Rename the old event_time column to "
            f"{node.event_time} in the warehouse, or drop the table, and run this again."
        )
    raise UnsafeJobError(f"{node.name} needs a new table, which would lose its rows {when}. {fix}")


def _replaceable(node: Node) -> Node:
    if node.kind is not Kind.MICROBATCH:
        raise RequestError(f"--replace: {node.name} is not a microbatch model. Leave it out.")
    if node.keeps_history:
        raise RequestError(
            f"--replace: {node.name} sets `full_refresh: false`, so the upstream data for "
            "its history may be gone. Alter the table yourself, or remove that setting."
        )
    return node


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
