"""Make a `Start` from dates, from named changes, from the daily default or from an anchor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from dbt_cascade.cascade.advice import changed_flags
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause, PlanWarning
from dbt_cascade.cascade.start import (
    NAMED,
    OWN_LOOKBACK,
    YESTERDAY,
    Found,
    Selection,
    Start,
    horizon_of,
    writable,
)
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DUSK, Ranges, Window, union
from dbt_cascade.time.text import date_or_timestamp


def from_dates(selection: Selection, dates: Window, as_of: datetime) -> Start:
    asked = Ranges([dates])
    entries = selection.entries
    causes = {node.unique_id: (Cause(None, asked, "requested"),) for node in entries}
    warnings = [_entry_window(selection, node, asked) for node in entries]
    horizon = horizon_of(as_of, asked)
    start = Start("explicit", asked, horizon, causes, warnings=list(filter(None, warnings)))
    return _with_lookup_seeds(start, selection.graph)


def from_changes(
    selection: Selection,
    typed: Mapping[str, Ranges],
    as_of: datetime,
    found: Found,
) -> Start:
    causes = dict(found.causes)
    warnings = list(found.warnings)
    for id_, ranges in sorted(typed.items()):
        causes[id_] = (Cause(None, ranges, NAMED), *causes.get(id_, ()))
        node = selection.graph[id_]
        if id_ not in selection.ids and node.is_model:
            message = "it is outside the selection, so the plan assumes that it is rebuilt already"
            warnings.append(PlanWarning(node.name, message, "changed_not_selected"))
    asked = union(cause.ranges for given in causes.values() for cause in given)
    horizon = max(
        (horizon_of(as_of, ranges) for ranges in typed.values()), default=horizon_of(as_of)
    )
    return Start("changed", asked, horizon, causes, warnings=warnings)


def from_yesterday(selection: Selection, as_of: datetime) -> Start:
    today = Grain.DAY.floor(as_of)
    yesterday = Ranges.between(Grain.DAY.back(today, 1), today)
    inputs = [selection.graph[id_] for id_ in selection.above - selection.ids]
    inputs += [node for node in selection.nodes if node.kind is Kind.SOURCE]
    is_dated = selection.graph.time_columns.followed
    arrived = [node for node in inputs if not selection.layers[node.unique_id] and is_dated(node)]
    causes: dict[str, tuple[Cause, ...]] = {
        node.unique_id: (Cause(None, yesterday, YESTERDAY),)
        for node in [*arrived, *selection.entries]
    }
    for node in selection.nodes:
        if node.kind is Kind.MICROBATCH and node.dbt_lookback > 1:
            cause = own_lookback(node, as_of, as_of)
            causes[node.unique_id] = (*causes.get(node.unique_id, ()), cause)
    note = (
        f"no dates were given, so yesterday ({date_or_timestamp(yesterday.start)}, UTC) is assumed"
    )
    start = Start("default_yesterday", yesterday, today, causes, note=note)
    return _with_lookup_seeds(start, selection.graph)


def own_lookback(node: Node, last_run: datetime, as_of: datetime) -> Cause:
    """The earlier batches that `dbt build` would have rebuilt in its runs after `last_run`."""
    grain, count = node.batch_size, node.dbt_lookback
    current = grain.floor(as_of)
    first = min(grain.back(current, count), grain.back(grain.floor(last_run), count - 1))
    return Cause(None, Ranges.between(first, current), f"{OWN_LOOKBACK} of {count}")


def from_anchor(selection: Selection, anchor: Node, dates: Window, as_of: datetime) -> Start:
    """Walk upward from the anchor, giving each ancestor what the node below it reads."""
    graph, asked = selection.graph, Ranges([dates])
    horizon = horizon_of(as_of, asked)
    needs = {anchor.unique_id: [Cause(None, asked, "requested as the anchor")]}
    for node in reversed(graph):
        if node.unique_id not in needs:
            continue
        built = writable(node, union(cause.ranges for cause in needs[node.unique_id]), horizon)
        for parent in graph.parents(node):
            edge = graph.edge(node, parent)
            read = edge.read_by(built)
            causes = [Cause(None, read, f"read by {node.name} ({edge})")] if read else []
            needs.setdefault(parent.unique_id, []).extend(causes)
    pinned = frozenset(
        id_ for id_ in needs.keys() & selection.ids if graph[id_].kind is not Kind.SOURCE
    )
    start = Start("explicit", asked, horizon, {id_: tuple(needs[id_]) for id_ in pinned}, pinned)
    return _with_lookup_seeds(start, graph)


def _with_lookup_seeds(start: Start, graph: Graph) -> Start:
    """A seed with no event_time is reloaded but not treated as changed."""
    seeds = (graph[id_] for id_ in start.causes if graph[id_].kind is Kind.SEED)
    undated = (
        seed for seed in seeds if not seed.event_time and not seed.declaration.speaks_of_time
    )
    return replace(start, unchanged=frozenset(seed.unique_id for seed in undated))


def _entry_window(selection: Selection, node: Node, dates: Ranges) -> PlanWarning | None:
    graph, built = selection.graph, writable(node, dates, DUSK)
    inputs = [
        parent
        for parent in graph.parents(node)
        if graph.time_columns.followed(parent) or node.reach(parent)
        if writable(node, graph.edge(node, parent).affected_by(dates), DUSK) - built
        and not (parent.kind is Kind.SEED and parent.unique_id in selection.ids)
    ]
    if not inputs:
        return None
    flags = " ".join(changed_flags(parent, dates) for parent in inputs)
    message = (
        "it reads a window of its own inputs, but gets only the dates given. "
        f"If the inputs are what changed, plan with {flags}"
    )
    return PlanWarning(node.name, message, "entry_window")
