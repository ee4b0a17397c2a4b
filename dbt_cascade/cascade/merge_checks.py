"""Whether a microbatch model gives the same rows when several batches run as one query."""

from __future__ import annotations

from collections.abc import Iterator

from dbt_cascade.cascade.findings import Problem
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_sql import as_written
from dbt_cascade.sql import MergeSafety
from dbt_cascade.time.relations import ALL_TIME


def merge_safety(graph: Graph, node: Node) -> MergeSafety:
    """Whether each batch gives exactly its own part of the result over all time."""
    sql, column = graph.sql(node), graph.time_columns.of(node)
    found = [q.reading.merge_safety(column.name, node.batch_size) for q in sql.queries if column]
    hides_bounds = any(query.hides_bounds for query in sql.queries)
    if not found or hides_bounds or sql.reads_itself or sql.read_by_name:
        found.append(MergeSafety("unsure"))
    return min(found, key=lambda safety: ("unsafe", "unsure", "safe").index(safety.verdict))


def merge_problems(graph: Graph, node: Node) -> Iterator[Problem]:
    if node.asks_to_merge and (safety := merge_safety(graph, node)).verdict == "unsafe":
        message = (
            f"it sets merge_batches, but it {safety.reason}, so merged batches would give "
            "different rows."
        )
        fragment = as_written(safety.fragment, graph.parents(node))
        yield Problem("merge_unsafe", message, "Set `merge_batches: 1` on it.", True, fragment)


def runs_as_one_batch(graph: Graph, node: Node) -> bool:
    """Whether one batch that spans all history would give the whole table.

    It would if the hand-written filters on the batch only limit the model's own dates or a declared
    window. It would not if they pick, for example, the prices that are valid during the batch.
    """
    queries, column = graph.sql(node).queries, graph.time_columns.of(node)
    if len(queries) != 1 or not column or queries[0].hides_bounds:
        return False
    reading = queries[0].reading
    if reading.other_batch_use or not reading.filters_in_sql:
        return False
    links = (kept.link_to(column.name) for kept in reading.filters_in_sql)
    return node.declaration.speaks_of_time or all(link.limit != ALL_TIME for link in links)
