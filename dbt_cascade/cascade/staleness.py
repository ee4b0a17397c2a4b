"""Find what the change reaches and the plan does not repair."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from dbt_cascade.cascade import repairs
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.cascade.outcome import ACTIONS, Reason, Stale
from dbt_cascade.cascade.start import Selection, Start, writable
from dbt_cascade.cascade.walk import Change, may_mix_dates, spread
from dbt_cascade.time.ranges import ALWAYS, NEVER, Ranges

_UNTOUCHED = Change(NEVER, NEVER, NEVER, ())


def left_stale(
    selection: Selection, start: Start, changes: Mapping[str, Change], as_command: repairs.AsCommand
) -> Iterator[Stale]:
    """Ranges that are not rebuilt, and ranges that are rebuilt from those."""
    graph = selection.graph
    wrong: dict[str, Ranges] = {}
    origins: dict[str, Node] = {}
    for node in graph:
        id_, inherited = node.unique_id, NEVER
        for parent_id in node.parents:
            if parent_id in wrong:
                inherited |= node.reach(graph[parent_id]).affected_by(wrong[parent_id])
                origins.setdefault(id_, origins[parent_id])
        reason, own = _unrepaired(node, selection, changes.get(id_, _UNTOUCHED))
        ranges = own | spread(node, inherited, start)
        if not ranges:
            continue
        wrong[id_] = ranges
        if own:
            origins[id_] = node
        if own and ACTIONS[node.kind] == "manual":
            args = repairs.whole_rebuild(node)
            command = as_command(args) if args else None
            yield Stale(node, ranges, reason, repairs.by_hand(node, ranges, command), command)
        elif own:
            yield Stale(node, ranges, reason, repairs.by_planning(node, ranges))
        elif node.is_stored or (node.kind is Kind.VIEW and id_ in selection.ids):
            yield Stale(node, ranges, "reads_stale", repairs.after_parent(origins[id_]))


def possibly_stale(
    selection: Selection, start: Start, changes: Mapping[str, Change]
) -> Iterator[Stale]:
    """The other batches below a node with no dates, and the stored models that read those."""
    untimed_above: dict[str, Node] = {}
    doubted: set[str] = set()
    for node in selection.graph:
        id_ = node.unique_id
        change = changes.get(id_, _UNTOUCHED)
        untimed = next((untimed_above[p] for p in node.parents if p in untimed_above), None)
        if untimed is None:
            if may_mix_dates(node, change, start):
                untimed_above[id_] = node
            continue
        untimed_above[id_] = untimed
        if node.kind is Kind.MICROBATCH:
            ranges = writable(node, ALWAYS, start.horizon) - change.ranges
        else:
            ranges = NEVER if doubted.isdisjoint(node.parents) else ALWAYS
        if ranges:
            doubted.add(id_)
            if node.is_stored:
                yield Stale(node, ranges, "time_link_assumed", repairs.by_declaring(untimed))


def _unrepaired(node: Node, selection: Selection, change: Change) -> tuple[Reason, Ranges]:
    if not node.is_stored:
        return "reads_stale", NEVER
    if node.unique_id not in selection.ids:
        # What the request says of it has happened already, but before anything that the plan builds.
        is_below_work = selection.layers[node.unique_id] > 0
        return "not_selected", change.affected if is_below_work else change.affected - change.given
    if ACTIONS[node.kind] == "manual":
        return "manual", change.ranges
    return "anchor", change.affected - change.ranges
