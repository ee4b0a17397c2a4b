"""Carry a change down the graph, in one pass with parents first."""

from __future__ import annotations

from typing import NamedTuple

from dbt_cascade.cascade.code_change import Rewrite
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.cascade.start import Start, writable
from dbt_cascade.time.ranges import ALWAYS, DAWN, DUSK, NEVER, Ranges, union


class Change(NamedTuple):
    """What happens to one node that the change reaches."""

    given: Ranges
    """The dates that the request itself names for the node."""
    affected: Ranges
    """What its parents' changes reach. A pinned node may get less."""
    ranges: Ranges
    """What is rebuilt, or would be if the node were selected."""
    because: tuple[Cause, ...]
    passed_on: Ranges
    """What counts as changed for the models downstream."""
    is_new_day: bool = False
    """Whether it is due only to a daily plan's new dates, and to no correction of older ones."""
    passes_horizon: bool = False
    """Whether the change would reach more dates with a later horizon."""
    rewritten: Ranges = NEVER
    """What a change of code gives it. That is part of `affected`, but not of `passed_on`."""
    before_begin: Ranges = NEVER
    """What it reaches before a microbatch model's `begin`, where dbt builds nothing."""


UNTOUCHED = Change(NEVER, NEVER, NEVER, (), NEVER)
CUMULATIVE = "cumulative, so it runs to the horizon"


def walk(graph: Graph, start: Start) -> dict[str, Change]:
    changes: dict[str, Change] = {}
    for node in graph:
        own = start.causes.get(node.unique_id, ())
        inherited, affected, is_new_day = [], NEVER, start.is_new_day_for(node)
        for parent_id in node.parents:
            above = changes.get(parent_id, UNTOUCHED)
            if above.passed_on and (reached := follow(graph, node, graph[parent_id], above, start)):
                parent = graph[parent_id]
                inherited.append(Cause(parent, above.passed_on, graph.edge(node, parent)))
                affected |= reached
                is_new_day &= above.is_new_day
        if own or inherited or node.unique_id in start.code.rewrites:
            changes[node.unique_id] = _change(node, start, own, inherited, affected, is_new_day)
    return changes


def follow(graph: Graph, node: Node, parent: Node, change: Change, start: Start) -> Ranges:
    """The node's dates that count as changed after the parent's `change`."""
    edge = graph.edge(node, parent)
    if change.is_new_day and edge.is_open_ended and graph.dimensions.moves_on(node, parent):
        return start.asked
    return edge.affected_by(change.passed_on)


def spread(node: Node, ranges: Ranges, start: Start) -> Ranges:
    """The node's own ranges that differ when its input differs over `ranges`."""
    ranges = writable(node, ranges, start.horizon)
    if ranges and node.is_cumulative:
        return writable(node, Ranges.between(ranges.start, DUSK), start.horizon)
    return ranges


def _change(
    node: Node,
    start: Start,
    own: tuple[Cause, ...],
    inherited: list[Cause],
    affected: Ranges,
    is_new_day: bool,
) -> Change:
    asked = union(cause.ranges for cause in own) if own else NEVER
    passes = node.is_cumulative or any(r and r.end > start.horizon for r in (asked, affected))
    early = _before_begin(node, asked | affected)
    # If its old upstream data has expired, rebuilding all its history would delete that history.
    is_spared = node.keeps_history and start.is_found_unasked and affected == ALWAYS
    given, affected = spread(node, asked, start), spread(node, affected, start)
    if (is_spared or node.unique_id in start.pinned) and node.kind is Kind.MICROBATCH:
        ranges, because = given, own
    else:
        ranges, because = given | affected, (*own, *inherited)
    if ranges and node.is_cumulative:
        because = (*because, Cause(None, ranges, CUMULATIVE))
    passed_on = affected if node.unique_id in start.unchanged else ranges
    change = Change(given, affected, ranges, because, passed_on, is_new_day, passes, NEVER, early)
    rewrite = start.code.rewrites.get(node.unique_id)
    return _rewritten(change, node, rewrite, start) if rewrite else change


def _rewritten(change: Change, node: Node, rewrite: Rewrite, start: Start) -> Change:
    history = spread(node, rewrite.ranges, start)
    return change._replace(
        affected=change.affected | history,
        ranges=change.ranges | history,
        because=(Cause(None, rewrite.ranges, rewrite.why), *change.because),
        passes_horizon=True,
        rewritten=history,
        before_begin=change.before_begin | _before_begin(node, rewrite.ranges),
    )


def _before_begin(node: Node, ranges: Ranges) -> Ranges:
    if node.kind is not Kind.MICROBATCH or not ranges or ranges.start >= node.begin:
        return NEVER
    return node.batch_size.cover(ranges).clip(DAWN, node.batch_size.floor(node.begin))
