"""How much work a plan is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dbt_cascade.cascade.outcome import PlannedModel
from dbt_cascade.time.ranges import Ranges


@dataclass(frozen=True)
class Totals:
    models: int
    batches: int
    queries: int
    wide_window_batches: int
    """What one dbt window wide enough for every planned batch would run."""

    @classmethod
    def of(cls, models: Sequence[PlannedModel]) -> Totals:
        batched = [model for model in models if model.action == "batches"]
        wide = span(batched)
        grains = [model.node.batch_size for model in batched]
        counts = {grain: grain.count(grain.cover(wide)) for grain in set(grains)}
        return cls(
            len(models),
            sum(model.batch_count for model in batched),
            sum(model.query_count for model in batched),
            sum(counts[grain] for grain in grains),
        )


def span(models: Sequence[PlannedModel]) -> Ranges:
    """The one window that holds the ranges of all `models`."""
    if not models:
        return Ranges()
    return Ranges.between(min(m.ranges.start for m in models), max(m.ranges.end for m in models))
