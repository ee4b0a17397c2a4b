"""Find what the change reaches and the plan does not repair."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from dbt_cascade.cascade import advice
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import ACTIONS, Reason, Stale
from dbt_cascade.cascade.outlines import Outlines
from dbt_cascade.cascade.repair_checks import how_to_add
from dbt_cascade.cascade.repair_choice import Choice
from dbt_cascade.cascade.start import Selection, Start
from dbt_cascade.cascade.walk import UNTOUCHED, Change, spread
from dbt_cascade.time.ranges import NEVER, Ranges, union


def left_stale(
    selection: Selection,
    start: Start,
    changes: Mapping[str, Change],
    choices: Mapping[str, Choice],
    as_command: advice.AsCommand,
    outlines: Outlines,
) -> Iterator[Stale]:
    """Ranges that are not rebuilt, and ranges that are rebuilt from those."""
    graph = selection.graph
    wrong: dict[str, Ranges] = {}
    wrong_by_data: dict[str, Ranges] = {}  # Without the ranges that only old code made wrong.
    origins: dict[str, Node] = {}

    def read_from(above: Mapping[str, Ranges], node: Node) -> Ranges:
        read = NEVER
        for parent_id in node.parents:
            if above.get(parent_id):
                read |= graph.edge(node, graph[parent_id]).affected_by(above[parent_id])
                origins.setdefault(node.unique_id, origins[parent_id])
        return spread(node, read, start)

    for node in graph:
        id_ = node.unique_id
        change = changes.get(id_, UNTOUCHED)
        reason, own = _unrepaired(node, selection, change, choices.get(id_), start)
        no_window = _missing_window(graph, node, change, start) if id_ in selection.ids else None
        own |= no_window[0] if no_window else NEVER
        by_data = read_from(wrong_by_data, node)
        ranges = wrong_by_data[id_] = own | by_data
        old_code = NEVER
        if start.code.reaches(id_):
            old_code = _built_by_old_code(node, change, choices.get(id_), start)
            wrong_by_data[id_] = (own & change.passed_on) | by_data
            own |= old_code
            ranges = own | read_from(wrong, node)
        if not ranges:
            continue
        wrong[id_], ranges = ranges, outlines.of_node(node, ranges)
        if own:
            origins[id_] = node
        if node.kind is Kind.SNAPSHOT:  # It is never stale itself, but its readers may be.
            continue
        if no_window and node.kind is Kind.MICROBATCH:
            yield Stale(node, ranges, "needs_window", no_window[1])
        elif old_code:
            yield Stale(node, ranges, "old_code", advice.by_rewriting(node, start.code.advice))
        elif own and ACTIONS[node.kind] == "manual" and not _has_repair(choices.get(id_)):
            yield _by_hand(graph, Stale(node, ranges, reason, ""), as_command)
        elif own and reason == "keeps_history":
            yield Stale(node, ranges, reason, advice.by_planning_what_is_left(node))
        elif own:
            yield Stale(node, ranges, reason, advice.by_planning(node, ranges))
        elif node.is_stored or (node.kind is Kind.VIEW and id_ in selection.ids):
            yield Stale(node, ranges, "reads_stale", advice.after_parent(origins[id_]))


def _built_by_old_code(node: Node, change: Change, choice: Choice | None, start: Start) -> Ranges:
    is_whole = choice and choice.repair and choice.repair.method == "full_refresh"
    if is_whole or (node.kind is Kind.TABLE and change.ranges):
        return NEVER
    return start.code.left.get(node.unique_id, NEVER) - change.ranges


def _has_repair(choice: Choice | None) -> bool:
    return choice is not None and choice.repair is not None


def _by_hand(graph: Graph, entry: Stale, as_command: advice.AsCommand) -> Stale:
    node, args = entry.node, advice.whole_rebuild(entry.node)
    command = as_command(args) if args else None
    ways = [how_to_add(graph, node)] if node.kind is Kind.INCREMENTAL else []
    ways.append(advice.by_hand(node, entry.ranges, command))
    return replace(entry, repair=". Or ".join(ways), command=command)


def _missing_window(
    graph: Graph, node: Node, change: Change, start: Start
) -> tuple[Ranges, str] | None:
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
    return change.ranges | spread(node, needed, start), advice.by_widening(*found[0][:2])


def _unrepaired(
    node: Node, selection: Selection, change: Change, choice: Choice | None, start: Start
) -> tuple[Reason, Ranges]:
    if node.kind in (Kind.VIEW, Kind.SEED) and node.unique_id not in selection.ids:
        return "not_selected", change.rewritten
    if not node.is_stored or node.kind is Kind.SNAPSHOT or selection.trusts(node, start):
        return "reads_stale", NEVER
    if node.unique_id not in selection.ids:
        # A change that the user named is already in its table, unless the plan builds above it.
        is_below_work = selection.layers[node.unique_id] > 0
        return "not_selected", change.affected if is_below_work else change.affected - change.given
    if choice:
        return "manual", NEVER if choice.repair else choice.old_dates
    if ACTIONS[node.kind] == "manual":
        return "manual", change.ranges
    reason: Reason = "anchor" if node.unique_id in start.pinned else "keeps_history"
    return reason, change.affected - change.ranges
