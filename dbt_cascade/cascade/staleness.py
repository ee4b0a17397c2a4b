"""Find what the change reaches and the plan does not repair."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from dbt_cascade.cascade import repairs
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import ACTIONS, Reason, Stale
from dbt_cascade.cascade.outlines import Outlines
from dbt_cascade.cascade.start import Selection, Start
from dbt_cascade.cascade.walk import UNTOUCHED, Change, spread
from dbt_cascade.time.ranges import NEVER, Ranges, union


def left_stale(
    selection: Selection,
    start: Start,
    changes: Mapping[str, Change],
    as_command: repairs.AsCommand,
    outlines: Outlines,
) -> Iterator[Stale]:
    """Ranges that are not rebuilt, and ranges that are rebuilt from those."""
    graph = selection.graph
    wrong: dict[str, Ranges] = {}
    origins: dict[str, Node] = {}
    for node in graph:
        id_, inherited = node.unique_id, NEVER
        for parent_id in node.parents:
            if parent_id in wrong:
                inherited |= graph.edge(node, graph[parent_id]).affected_by(wrong[parent_id])
                origins.setdefault(id_, origins[parent_id])
        change = changes.get(id_, UNTOUCHED)
        reason, own = _unrepaired(node, selection, change, start)
        cut_short = _cut_short(graph, node, change, start) if id_ in selection.ids else None
        own |= cut_short[0] if cut_short else NEVER
        ranges = own | spread(node, inherited, start)
        if not ranges:
            continue
        wrong[id_], ranges = ranges, outlines.of_node(node, ranges)
        if own:
            origins[id_] = node
        if cut_short and node.kind is Kind.MICROBATCH:
            yield Stale(node, ranges, "needs_window", cut_short[1])
        elif own and ACTIONS[node.kind] == "manual":
            args = repairs.whole_rebuild(node)
            command = as_command(args) if args else None
            yield Stale(node, ranges, reason, repairs.by_hand(node, ranges, command), command)
        elif own:
            yield Stale(node, ranges, reason, repairs.by_planning(node, ranges))
        elif node.is_stored or (node.kind is Kind.VIEW and id_ in selection.ids):
            yield Stale(node, ranges, "reads_stale", repairs.after_parent(origins[id_]))


def _cut_short(graph: Graph, node: Node, change: Change, start: Start) -> tuple[Ranges, str] | None:
    """The batches of a model that needs more of a changed parent than dbt's filter gives it."""
    found = [
        (cause.parent, read.link.relation, cause.ranges)
        for cause in change.because
        if cause.parent and cause.edge and (read := cause.edge.needs_window)
    ]
    if change.given and node.kind is Kind.MICROBATCH:
        edges = ((parent, graph.edge(node, parent)) for parent in graph.parents(node))
        found += [(p, e.needs_window.link.relation, NEVER) for p, e in edges if e.needs_window]
    if not found:
        return None
    needed = union(relation.affected_by(ranges) for _, relation, ranges in found)
    return change.ranges | spread(node, needed, start), repairs.by_widening(*found[0][:2])


def _unrepaired(
    node: Node, selection: Selection, change: Change, start: Start
) -> tuple[Reason, Ranges]:
    has_moved_on = change.is_new_day and node.kind is Kind.SNAPSHOT
    if not node.is_stored or has_moved_on or selection.trusts(node, start):
        return "reads_stale", NEVER
    if node.unique_id not in selection.ids:
        # What the request says of it has happened already, but before anything that the plan builds.
        is_below_work = selection.layers[node.unique_id] > 0
        return "not_selected", change.affected if is_below_work else change.affected - change.given
    if ACTIONS[node.kind] == "manual":
        return "manual", change.ranges
    return "anchor", change.affected - change.ranges
