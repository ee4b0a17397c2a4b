"""How many adjacent batches of a model run as one query."""

from __future__ import annotations

from collections.abc import Callable

from dbt_cascade.adapters import Write
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.merge_checks import merge_safety
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges

Pace = Callable[[Node], float | None]
"""The seconds that one batch of a model takes, where an earlier run has shown that."""

_BATCHES_IN_31_DAYS = {Grain.HOUR: 31 * 24, Grain.DAY: 31}
_SECONDS_FOR_A_QUERY = 120
_MOST_BATCHES = 100_000


def untimed(node: Node) -> None:
    return None


def batches_per_query(graph: Graph, node: Node, ranges: Ranges, pace: Pace) -> int:
    grain = node.batch_size
    if node.declaration.merge_batches:
        return most_batches(graph, node)
    has_neighbours = grain.count(ranges) > len(ranges.windows)
    if not has_neighbours or (most := most_batches(graph, node)) == 1:
        return 1
    if seconds := pace(node):
        return min(max(int(_SECONDS_FOR_A_QUERY / seconds), 1), most)
    return min(_BATCHES_IN_31_DAYS.get(grain, 1), most)


def most_batches(graph: Graph, node: Node) -> int:
    """The most batches in one query: `merge_batches`, or more than one if that is proved safe."""
    if node.is_cumulative:
        return 1
    if node.declaration.merge_batches:
        return node.declaration.merge_batches
    if _writes_alike(graph, node) and _gives_same_rows(graph, node):
        return graph.adapter.most_batches or _MOST_BATCHES
    return 1


def _gives_same_rows(graph: Graph, node: Node) -> bool:
    column = graph.time_columns.of(node)
    return (
        column is not None
        and column.to_event_time.limit.stays_within(node.batch_size)
        # Several queries mean that the SQL differs between batches.
        and len(graph.sql(node).queries) == 1
        and merge_safety(graph, node).verdict == "safe"
    )


def _writes_alike(graph: Graph, node: Node) -> bool:
    """Batch by batch, a key's later row replaces its earlier one. One query would hold both."""
    if node.has_own_write:
        return False
    if graph.adapter.write is not Write.REPLACES_KEYS or not node.unique_key:
        return True
    return str(node.event_time).lower() in (key.strip('" `').lower() for key in node.unique_key)
