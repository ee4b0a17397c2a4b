"""How much work a plan is, and how much one wide dbt window would be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import lru_cache

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_sql import Way
from dbt_cascade.cascade.outcome import PlannedModel
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.relations import SAME, Relation

_DAY = timedelta(days=1)
_ANY_START = datetime(2024, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True)
class Totals:
    models: int
    batches: int
    queries: int
    days_read: int
    """The days of each dated parent that each query reads, added up."""
    wide_window_batches: int
    """What one dbt window wide enough for every planned batch would run, in a query each."""
    wide_window_days_read: int

    @classmethod
    def of(cls, models: Sequence[PlannedModel], graph: Graph) -> Totals:
        batched = [model for model in models if model.action == "batches"]
        wide = span(batched)
        windows = {grain: grain.cover(wide) for grain in {m.node.batch_size for m in batched}}
        counts = {grain: grain.count(window) for grain, window in windows.items()}
        read = wide_read = 0.0
        for model in batched:
            grain = model.node.batch_size
            for relation in _reads(graph, model.node):
                ends = None if relation.is_bounded else (model.node.begin, wide.end)
                read += _days(relation, grain, model.ranges, model.batches_per_query, ends)
                wide_read += _days(relation, grain, windows[grain], 1, ends)
        return cls(
            len(models),
            sum(model.batch_count for model in batched),
            sum(model.query_count for model in batched),
            _whole(read),
            sum(counts[model.node.batch_size] for model in batched),
            _whole(wide_read),
        )


def span(models: Sequence[PlannedModel]) -> Ranges:
    """The one window that holds the ranges of all `models`."""
    if not models:
        return Ranges()
    return Ranges.between(min(m.ranges.start for m in models), max(m.ranges.end for m in models))


def _reads(graph: Graph, node: Node) -> Iterator[Relation]:
    """For each dated parent, from its rows to the batches that scan them."""
    for parent in graph.parents(node):
        edge = graph.edge(node, parent)
        if edge.reads and all(read.way is not Way.WHOLE for read in edge.reads):
            yield edge.declared.read_relation if edge.declared else SAME
        elif graph.time_columns.of(parent):
            scanned = edge.doubt.limit if edge.doubt else edge.relation
            yield scanned | edge.declared.relation if edge.declared else scanned


@lru_cache(maxsize=1024)
def _days(
    relation: Relation,
    grain: Grain,
    ranges: Ranges,
    batches_per_query: int,
    ends: tuple[datetime, datetime] | None,
) -> float:
    """The days that the queries for `ranges` read. A read with no bound stops at `ends`."""
    if relation == SAME:
        return ranges.duration / _DAY
    if relation.is_alike_for_all(grain):
        sizes: Counter[int] = Counter()
        for window in ranges:
            whole_queries, rest = divmod(grain.count(Ranges([window])), batches_per_query)
            sizes[batches_per_query] += whole_queries
            sizes[rest] += 1
        return sum(n * _days_of_a_query(relation, grain, size) for size, n in sizes.items() if n)
    reads = (relation.read_by(Ranges([query])) for query in grain.split(ranges, batches_per_query))
    return sum((read.clip(*ends) if ends else read).duration / _DAY for read in reads)


@lru_cache(maxsize=1024)
def _days_of_a_query(relation: Relation, grain: Grain, batches: int) -> float:
    query = Ranges.between(_ANY_START, grain.forward(_ANY_START, batches))
    return relation.read_by(query).duration / _DAY


def _whole(days: float) -> int:
    return round(days) or int(days > 0)
