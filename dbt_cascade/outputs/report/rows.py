"""The nodes that a report shows: what changed, what is planned and what is left stale."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.outcome import Action, Cause, Outcome, PlannedModel, Stale
from dbt_cascade.outputs.record import Origin
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import NEVER, Ranges, union

Role = Action | Literal["changed", "stale", "compat"]


@dataclass(frozen=True, slots=True)
class Row:
    node: Node
    role: Role
    ranges: Ranges
    """What the plan does to it, or the request says of it. Empty if it is only stale."""
    because: tuple[Cause, ...]
    stale: tuple[Stale, ...]
    model: PlannedModel | None = None

    @property
    def grain(self) -> Grain | None:
        return Grain.DAY if self.role == "compat" else self.node.grain

    @property
    def surely_stale(self) -> Ranges:
        return union(entry.ranges for entry in self.stale if not entry.is_doubt)

    @property
    def maybe_stale(self) -> Ranges:
        return union(entry.ranges for entry in self.stale if entry.is_doubt) - self.surely_stale


def report_rows(origin: Origin, outcome: Outcome, graph: Graph) -> list[Row]:
    """Changed inputs, then the planned models by layer, then those that are only stale."""
    stale: dict[str, tuple[Stale, ...]] = {}
    for entry in outcome.stale:
        stale[entry.unique_id] = (*stale.get(entry.unique_id, ()), entry)
    planned = [
        Row(
            model.node,
            "compat" if origin.compat else model.action,
            model.ranges,
            model.because,
            stale.pop(model.unique_id, ()),
            model,
        )
        for model in outcome.models
    ]
    planned_ids = {model.unique_id for model in outcome.models}
    named = origin.start.causes if origin.start.source == "changed" else {}
    changed = [
        Row(graph[id_], "changed", union(c.ranges for c in causes), causes, stale.pop(id_, ()))
        for id_, causes in sorted(named.items())
        if id_ in graph and id_ not in planned_ids
    ]
    left = [Row(entries[0].node, "stale", NEVER, (), entries) for entries in stale.values()]
    return [*changed, *planned, *left]


def known_graph(outcome: Outcome) -> Graph:
    """The part of the project's graph that the outcome tells of."""
    nodes = [cause.parent for model in outcome.models for cause in model.because if cause.parent]
    nodes += [entry.node for entry in (*outcome.models, *outcome.stale)]
    by_id = {node.unique_id: node for node in nodes}
    ids = {model.name: model.unique_id for model in outcome.models}
    above = {model.unique_id: [ids[name] for name in model.depends_on] for model in outcome.models}
    return Graph(
        replace(node, parents=tuple(p for p in (*node.parents, *above.get(id_, ())) if p in by_id))
        for id_, node in by_id.items()
    )
