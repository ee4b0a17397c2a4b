"""Where a catch-up starts, given how far each node was built and what is still unfinished."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.make_start import own_lookback
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.cascade.start import SINCE_LAST_RUN, Selection, Start
from dbt_cascade.cascade.walk import walk
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, DAWN, NEVER, Ranges, RangesById, Window, joined

_UNFINISHED = "left unfinished by an earlier run"
_ADD_NEW_DATES = (Kind.MICROBATCH, Kind.INCREMENTAL, Kind.SNAPSHOT)


@dataclass(frozen=True)
class Backlog:
    """Work that has been found and is not known to be done."""

    pending: RangesById = field(default_factory=dict)
    doubted: RangesById = field(default_factory=dict)
    """Batches that are yet to be compared with their SQL."""
    since: datetime | None = None
    """Where the new dates in this work begin, as opposed to corrections of older dates."""

    def __or__(self, other: Backlog) -> Backlog:
        since = min(filter(None, (self.since, other.since)), default=None)
        return Backlog(
            joined(self.pending, other.pending), joined(self.doubted, other.doubted), since
        )

    def of(self, unique_ids: Collection[str]) -> Backlog:
        pending, doubted = (
            {id_: ranges for id_, ranges in each.items() if id_ in unique_ids}
            for each in (self.pending, self.doubted)
        )
        return Backlog(pending, doubted, self.since if pending else None)


def sources_of(selection: Selection) -> list[Node]:
    nodes = (selection.graph[id_] for id_ in sorted(selection.ids | selection.above))
    return [node for node in nodes if node.kind is Kind.SOURCE]


def catching_up(
    selection: Selection,
    changes: Start,
    built_until: Mapping[str, datetime],
    backlog: Backlog,
    timed_sources: Collection[str],
    as_of: datetime,
) -> Start:
    """`changes`, plus the time that has passed since each node was built.

    The load times of `timed_sources` show which rows are new. Every other source is assumed to have
    new rows for the dates since the last run.
    """
    graph, causes = selection.graph, {id_: [*given] for id_, given in changes.causes.items()}
    yesterday = Grain.DAY.back(Grain.DAY.floor(as_of), 1)
    last_runs = {
        node: min(built_until.get(node.unique_id, yesterday), as_of)
        for node in selection.nodes
        if node.kind is not Kind.SOURCE
    }
    known = (when for node, when in last_runs.items() if node.unique_id in built_until)
    first = min(known, default=yesterday)

    def add(node: Node, cause: Cause) -> None:
        causes.setdefault(node.unique_id, []).append(cause)

    def since(when: datetime) -> Cause:
        return Cause(None, Ranges.between(Grain.HOUR.floor(when), changes.horizon), SINCE_LAST_RUN)

    dated = filter(graph.time_columns.followed, sources_of(selection))
    assumed = [source for source in dated if source.unique_id not in timed_sources]
    for source in assumed:
        add(source, since(first))
    below_assumed = graph.nearest_above({source.unique_id for source in assumed})
    for node, last_run in last_runs.items():
        if node.kind in _ADD_NEW_DATES or not selection.layers[node.unique_id]:
            add(node, since(last_run))
        if node.kind is Kind.MICROBATCH and node.unique_id not in built_until:
            add(node, own_lookback(node, as_of, as_of))
        elif node.dbt_lookback > 1 and below_assumed[node.unique_id]:
            add(node, own_lookback(node, last_run, as_of))
    for id_, ranges in backlog.pending.items():
        add(graph[id_], Cause(None, ranges, _UNFINISHED))
    seeds = {node.unique_id for node in selection.nodes if node.kind is Kind.SEED}
    return replace(
        changes,
        source="catch_up",
        asked=since(first).ranges,
        causes={id_: tuple(given) for id_, given in causes.items()},
        unchanged=frozenset(seeds - changes.causes.keys() - backlog.pending.keys()),
        unfinished_since=backlog.since,
    )


def first_new_date(
    graph: Graph, start: Start, node: Node, last: datetime, skips_ties: bool
) -> datetime:
    """The first date that a plain run builds, for a model that continues from its `last` row.

    The day of that row counts as new, unless it has late rows that the model's filter will skip.
    """
    day = Grain.DAY.floor(last)
    is_day_closed = skips_ties and last == day

    def is_skipped(window: Window) -> bool:
        is_in_days = all(Grain.DAY.floor(bound) == bound for bound in window)
        open_from = day if is_in_days else Grain.HOUR.floor(last)
        return window.start < (Grain.DAY.forward(day, 1) if is_day_closed else open_from)

    above = graph.ancestors({node.unique_id})
    if not any(is_skipped(window) for id_ in above for window in start.corrections(id_)):
        return min(day, Grain.DAY.floor(start.asked.start))
    return Grain.DAY.forward(day, 1) if is_day_closed else last


def pending_elsewhere(
    selection: Selection, start: Start, built_until: Mapping[str, datetime]
) -> dict[str, Ranges]:
    """What the changes reach in the models that a catch-up with another selection builds."""
    graph = selection.graph
    others = [id_ for id_ in built_until.keys() - selection.ids if id_ in graph]
    if not others:
        return {}
    corrections = ((id_, start.corrections(id_)) for id_ in start.causes)
    causes = {id_: (Cause(None, ranges, _UNFINISHED),) for id_, ranges in corrections if ranges}
    changes = walk(graph, replace(start, causes=causes))
    reached = (id_ for id_ in others if id_ in changes and graph[id_].is_stored)
    return joined({id_: changes[id_].affected.clip(DAWN, built_until[id_]) for id_ in reached})


def read_by(graph: Graph, failed: RangesById) -> dict[str, Ranges]:
    """The failed ranges, and all that they read upstream. The bad rows may be anywhere in that."""
    read = dict(failed)
    for node in reversed(graph):
        parents: Iterable[Node] = graph.parents(node) if read.get(node.unique_id) else ()
        for parent in parents:
            edge = graph.edge(node, parent)
            more = ALWAYS if edge.doubt else edge.read_by(read[node.unique_id])
            read[parent.unique_id] = read.get(parent.unique_id, NEVER) | more
    return read
