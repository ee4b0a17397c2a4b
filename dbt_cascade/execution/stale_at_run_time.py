"""Stale ranges that no plan can know of: `apply` finds them in the project and the warehouse."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from shlex import quote

from dbt_cascade.cascade import advice
from dbt_cascade.cascade.code_change import CodeChange
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause, Reason, Stale
from dbt_cascade.cascade.start import Start, horizon_of
from dbt_cascade.cascade.walk import walk
from dbt_cascade.time.ranges import ALWAYS, NEVER, Ranges
from dbt_cascade.words import some_of


def by_replacing(node: Node) -> str:
    if node.keeps_history:
        return "it sets `full_refresh: false`, so alter the table yourself"
    if node.kind is Kind.INCREMENTAL:
        return (
            f"rebuild the table with `dbt-cascade apply --repair {quote(node.name)}=full_refresh`"
        )
    if node.kind is Kind.FULL_REFRESH:
        return f"rebuild the table with `dbt run -s {quote(node.selector)} --full-refresh`"
    return f"rebuild the table with `dbt-cascade apply --replace {quote(node.name)}`"


def of_misfits(graph: Graph, start: Start, misfits: Mapping[str, str]) -> Iterator[Stale]:
    for id_, why in misfits.items():
        repair = f"{why}. To fix that, {by_replacing(graph[id_])}"
        yield from with_readers(graph, start, id_, ALWAYS, "columns_differ", repair)


def past_horizon(
    graph: Graph, start: Start, now: datetime, built_there: Mapping[str, Ranges]
) -> Iterator[Stale]:
    later = replace(start, horizon=horizon_of(now))
    repair = "run `dbt-cascade apply` with a later --as-of"
    for node, ranges in _stored(graph, later, built_there).items():
        yield Stale(node, ranges, "past_horizon", repair)


def before_begin(graph: Graph, start: Start, stored: Mapping[str, Ranges]) -> Iterator[Stale]:
    for id_, ranges in stored.items():
        node = graph[id_]
        yield Stale(
            node, ranges, "before_begin", "set an earlier `begin`, and plan those dates again"
        )
        read = {c.unique_id: graph.edge(c, node).affected_by(ranges) for c in graph.children(node)}
        for reader, reached in _stored(graph, start, read).items():
            yield Stale(reader, reached, "reads_stale", advice.after_parent(node))


def of_edits(
    graph: Graph, start: Start, edited: Collection[str], planned: Mapping[str, Ranges]
) -> Iterator[Stale]:
    """The job runs the new SQL only for its own batches. The other batches may be stale."""
    names = sorted(graph[id_].name for id_ in edited)
    repair = (
        f"the code of {some_of(names)} changed after the plan was made. If that changes old "
        f"rows, plan with --changed {' '.join(map(quote, names))}"
    )
    other_batches = {
        node.unique_id: ranges
        - planned.get(node.unique_id, NEVER)
        - start.settled.get(node.unique_id, NEVER)
        for node, ranges in _stored(graph, start, dict.fromkeys(edited, ALWAYS)).items()
        if node.kind is Kind.MICROBATCH
    }
    for node, ranges in _stored(graph, start, other_batches).items():
        yield Stale(node, ranges, "edited", repair)


def of_suspects(graph: Graph, start: Start, suspect: Mapping[str, Ranges]) -> Iterator[Stale]:
    unsettled = {
        id_: ranges - start.settled.get(id_, NEVER)
        for id_, ranges in suspect.items()
        if id_ in graph
    }
    repair = "compare those dates with `dbt-cascade audit`"
    for node, ranges in _stored(graph, start, unsettled).items():
        yield Stale(node, ranges, "time_link_assumed", repair)


def with_readers(
    graph: Graph, start: Start, unique_id: str, ranges: Ranges, reason: Reason, repair: str
) -> Iterator[Stale]:
    for node, reached in _stored(graph, start, {unique_id: ranges}).items():
        if node.unique_id == unique_id:
            yield Stale(node, reached, reason, repair)
        else:
            yield Stale(node, reached, "reads_stale", advice.after_parent(graph[unique_id]))


def _stored(graph: Graph, start: Start, wrong: Mapping[str, Ranges]) -> dict[Node, Ranges]:
    """`wrong` and all that it reaches downstream, in the nodes that store rows."""
    causes = {id_: (Cause(None, ranges, "stale"),) for id_, ranges in wrong.items() if ranges}
    if not causes:
        return {}
    changes = walk(
        graph,
        replace(start, causes=causes, pinned=frozenset(), unchanged=frozenset(), code=CodeChange()),
    )
    reached = ((graph[id_], change.ranges) for id_, change in changes.items())
    return {node: ranges for node, ranges in reached if ranges and node.is_stored}
