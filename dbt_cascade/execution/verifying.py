"""Which batches `apply` compares with their SQL."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import PlannedModel, Stale
from dbt_cascade.cascade.repair import Repair
from dbt_cascade.cascade.repair_choice import repair_of
from dbt_cascade.cascade.start import Selection, Start
from dbt_cascade.errors import RequestError
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, DAWN, DUSK, NEVER, Ranges

Verify = Literal["all", "none"] | int
"""A number is that many days before the horizon."""

_DAYS_IN_A_DAILY_PLAN = 7


def read_verify(given: str | int | None) -> Verify | None:
    text = str(given).strip().lower()
    if given is None:
        return None
    if text.isdecimal():
        return int(text) or "none"
    if text in ("all", "none"):
        return "all" if text == "all" else "none"
    raise RequestError(f"--verify takes all, none or a number of days, not '{given}'.")


def to_verify(
    stale: Iterable[Stale], selection: Selection, start: Start, verify: Verify | None
) -> dict[str, Ranges]:
    """The batches that may be stale. They are compared once the planned work is done."""
    verify = _or_default(verify, start)
    if verify == "none":
        return {}
    first = DAWN if verify == "all" else Grain.DAY.back(Grain.DAY.ceil(start.horizon), verify)
    doubted: dict[str, Ranges] = {}
    for entry in stale:
        if entry.unique_id in selection.ids and _is_worth_comparing(entry, selection.graph, start):
            batches = entry.node.batch_size.cover(entry.ranges.clip(first, DUSK))
            if entry.node.kind is Kind.INCREMENTAL and batches and batches.end >= start.horizon:
                batches |= Ranges.between(batches.end, DUSK)  # It may hold rows of later dates.
            doubted[entry.unique_id] = doubted.get(entry.unique_id, NEVER) | batches
    return {id_: ranges for id_, ranges in doubted.items() if ranges}


def guessed(models: Iterable[PlannedModel], start: Start, verify: Verify | None) -> set[str]:
    """The models that are planned in full only because an undated change met an unsure edge.

    They are compared before they are built, as most of their batches are probably right.
    """
    below: dict[str, PlannedModel] = {}
    for model in models if _or_default(verify, start) == "all" else ():
        if any(
            cause.parent.unique_id in below or (cause.edge.doubt and cause.ranges == ALWAYS)
            for cause in model.because
            if cause.parent and cause.edge
        ):
            below[model.unique_id] = model
    partly = (m for m in below.values() if not (m.repair and m.repair.method == "full_refresh"))
    return {model.unique_id for model in partly if _may_be_rebuilt(model.node, model.repair)}


def _or_default(verify: Verify | None, start: Start) -> Verify:
    """A daily plan compares its last days, and back to the oldest correction that it holds."""
    if verify or not start.is_daily:
        return verify or "all"
    corrections = filter(None, map(start.corrections, start.causes))
    oldest = min(start.asked.start, *(ranges.start for ranges in corrections), DUSK)
    days = (Grain.DAY.ceil(start.horizon) - Grain.DAY.floor(oldest)).days
    return "all" if oldest == DAWN else max(days, _DAYS_IN_A_DAILY_PLAN)


def _is_worth_comparing(entry: Stale, graph: Graph, start: Start) -> bool:
    """Many incremental models pick up late rows by themselves. Only a comparison shows that."""
    node = entry.node
    if start.is_daily and entry.reason == "manual" and node.kind is Kind.INCREMENTAL:
        return node.declaration.audit and graph.event_time(node) is not None
    return entry.is_doubt and _may_be_rebuilt(node, repair_of(graph, node, start))


def _may_be_rebuilt(node: Node, repair: Repair | None) -> bool:
    """Under `full_refresh: false`, old batches may differ because their sources are gone."""
    can_rebuild = repair is not None or (node.kind is Kind.MICROBATCH and not node.is_cumulative)
    return can_rebuild and node.declaration.audit and not node.keeps_history
