"""Carry a change down the graph, in one pass with parents first."""

from __future__ import annotations

from dataclasses import dataclass

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.cascade.start import Start, writable
from dbt_cascade.time.ranges import DUSK, NEVER, Ranges, union


@dataclass(frozen=True, slots=True)
class Change:
    """What happens to one node that the change reaches."""

    given: Ranges
    """What the request itself gave it."""
    affected: Ranges
    """What its parents' changes reach. A pinned node may get less."""
    ranges: Ranges
    """What is rebuilt, or would be if the node were selected. Its readers follow this."""
    because: tuple[Cause, ...]


def walk(graph: Graph, start: Start) -> dict[str, Change]:
    changes: dict[str, Change] = {}
    handed_on: dict[str, Ranges] = {}
    for node in graph:
        own = start.causes.get(node.unique_id, ())
        inherited, affected = [], NEVER
        for parent_id in node.parents:
            if ranges := handed_on.get(parent_id):
                parent = graph[parent_id]
                reach = node.reach(parent)
                inherited.append(Cause(parent, ranges, reach))
                affected |= reach.affected_by(ranges)
        if not own and not inherited:
            continue
        change = changes[node.unique_id] = _change(node, start, own, inherited, affected)
        handed_on[node.unique_id] = _handed_on(node, change, start)
    return changes


def spread(node: Node, ranges: Ranges, start: Start) -> Ranges:
    """The node's own ranges that differ when its input differs over `ranges`."""
    ranges = writable(node, ranges, start.horizon)
    if ranges and node.is_cumulative:
        return writable(node, Ranges.between(ranges.start, DUSK), start.horizon)
    return ranges


def _change(
    node: Node, start: Start, own: tuple[Cause, ...], inherited: list[Cause], affected: Ranges
) -> Change:
    given = spread(node, union(cause.ranges for cause in own), start) if own else NEVER
    affected = spread(node, affected, start)
    if node.unique_id in start.pinned and node.kind is Kind.MICROBATCH:
        ranges, because = given, own
    else:
        ranges, because = given | affected, (*own, *inherited)
    if ranges and node.is_cumulative:
        because = (*because, Cause(None, ranges, "cumulative, so it runs to the horizon"))
    return Change(given, affected, ranges, because)


def _handed_on(node: Node, change: Change, start: Start) -> Ranges:
    return change.affected if node.unique_id in start.unchanged else change.ranges


def _keeps_dates(node: Node) -> bool:
    return bool(node.event_time) or node.declaration.is_written


def may_mix_dates(node: Node, change: Change, start: Start) -> bool:
    """Whether the node hands on a change that may really reach every date below it."""
    return bool(_handed_on(node, change, start)) and not _keeps_dates(node)
