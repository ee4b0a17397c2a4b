"""The nodes that a report shows: what changed, what is planned and what is left stale."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.outcome import Action, Cause, Outcome, PlannedModel, Stale
from dbt_cascade.cascade.outlines import Outlines
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import NEVER, Ranges, union

Role = Action | Literal["changed", "stale", "window"]


@dataclass(frozen=True, slots=True)
class Row:
    node: Node
    role: Role
    ranges: Ranges
    """The dates that are planned, or that the request names as changed. Empty if only stale."""
    because: tuple[Cause, ...]
    stale: tuple[Stale, ...]
    model: PlannedModel | None = None

    @property
    def grain(self) -> Grain | None:
        return self.node.grain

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
            model.action if outcome.can_run else "window",
            model.ranges,
            model.because,
            stale.pop(model.unique_id, ()),
            model,
        )
        for model in outcome.models
    ]
    planned_ids = {model.unique_id for model in outcome.models}
    named = origin.start.causes if origin.start.source in ("changed", "catch_up") else {}
    outlines = Outlines()
    changed = [
        Row(
            graph[id_],
            "changed",
            outlines.of(union(c.ranges for c in causes)),
            outlines.of_causes(causes),
            stale.pop(id_, ()),
        )
        for id_, causes in sorted(named.items())
        if id_ in graph and id_ not in planned_ids
    ]
    left = [Row(entries[0].node, "stale", NEVER, (), entries) for entries in stale.values()]
    return [*changed, *planned, *left]
