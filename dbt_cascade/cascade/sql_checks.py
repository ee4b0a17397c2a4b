"""Mistakes that reading a microbatch model's SQL proves."""

from __future__ import annotations

from collections.abc import Iterator

from dbt_cascade.cascade.batch_reads import is_enough
from dbt_cascade.cascade.edges import Read
from dbt_cascade.cascade.findings import Problem
from dbt_cascade.cascade.fitting import Need
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_sql import Way, as_written
from dbt_cascade.sql import BatchFilter, Link, MergeSafety, Reading
from dbt_cascade.sql.inputs import ANY_COLUMN
from dbt_cascade.time.relations import ALL_TIME, SAME

_BY_COMMAND = "`dbt-cascade check --fix` can do that."


def window_problem(graph: Graph, node: Node, parent: Node) -> Problem | None:
    """Whether a batch provably gets less of the parent than the SQL needs."""
    edge = graph.edge(node, parent)
    if edge.needs_window is None and not node.declaration.speaks_of_time:
        return None
    narrow = (read for read in edge.reads if _is_too_narrow(node, parent, read))
    if read := next(narrow, None):
        message = (
            f"{_alters(parent, read)}, but it declares {node.reach(parent)}. A run would write "
            "wrong rows."
        )
        needed = Need(read.link.relation, node.batch_size).narrowest()
        fix = f"Widen meta.zhao to cover {needed}. {_BY_COMMAND}"
        return Problem("window_too_narrow", message, fix, True, _cause(graph, node, read))
    if read := edge.needs_window:
        message = f"{_alters(parent, read)}, but a batch does not read that far."
        return Problem(
            "needs_window", message, _widen(parent, read), False, _cause(graph, node, read)
        )
    return None


def _is_too_narrow(node: Node, parent: Node, read: Read) -> bool:
    link, declaration = read.link, node.declaration
    if not (link.is_proved and parent.event_time and declaration.speaks_of(parent.override_keys)):
        return False
    if read.reading.other_batch_use or (read.way is Way.BATCH and not declaration.audit):
        return False
    given = node.reach(parent).relation
    if read.way is not Way.WINDOW:  # The plan also follows all that such a read really sees.
        given |= read.seen if read.way is Way.WHOLE else SAME
    return not is_enough(given, link, node.batch_size)


def _alters(parent: Node, read: Read) -> str:
    return f"its SQL lets a row of {parent.name} alter {read.link.relation}"


def _widen(parent: Node, read: Read) -> str:
    if read.way is Way.WHOLE:
        return "Widen its filter on the batch."
    macro = "wsource" if parent.kind is Kind.SOURCE else "wref"
    return (
        f"Declare the window in meta.zhao, read with dbt_cascade.{macro}() and trim with "
        f"in_batch(). {_BY_COMMAND}"
    )


def _cause(graph: Graph, node: Node, read: Read) -> str:
    return as_written("; ".join(read.link.evidence), graph.parents(node))


def merge_safety(graph: Graph, node: Node) -> MergeSafety:
    """Whether each batch gives just its own part of what the SQL gives over all time."""
    sql, column = graph.sql(node), graph.time_columns.of(node)
    found = [q.reading.merge_safety(column.name, node.batch_size) for q in sql.queries if column]
    hides_bounds = any(query.hides_bounds for query in sql.queries)
    if not found or hides_bounds or sql.reads_itself or sql.read_by_name:
        found.append(MergeSafety("unsure"))
    return min(found, key=lambda safety: ("unsafe", "unsure", "safe").index(safety.verdict))


def merge_problems(graph: Graph, node: Node) -> Iterator[Problem]:
    if node.asks_to_merge and (safety := merge_safety(graph, node)).verdict == "unsafe":
        message = f"it sets merge_batches, but {safety.reason}, so merged batches give other rows."
        fragment = as_written(safety.fragment, graph.parents(node))
        yield Problem("merge_unsafe", message, "Set `merge_batches: 1` on it.", True, fragment)


def runs_as_one_batch(graph: Graph, node: Node) -> bool:
    """Whether its SQL, for one batch that spans all history, is meant to give the whole table.

    That is so if the bounds that it writes by hand only cut its own dates, or a declared window.
    It is not where they pick, say, the prices that hold during the batch.
    """
    queries, column = graph.sql(node).queries, graph.time_columns.of(node)
    if len(queries) != 1 or not column or queries[0].hides_bounds:
        return False
    reading = queries[0].reading
    if reading.other_batch_use or not filters_by_hand(reading):
        return False
    links = (link_to(kept, column.name) for kept in filters_by_hand(reading))
    return node.declaration.speaks_of_time or all(link.limit != ALL_TIME for link in links)


def filters_by_hand(reading: Reading) -> list[BatchFilter]:
    """The filters on the batch that stand in the SQL, in_batch() among them."""
    return [kept for kept in reading.batch_filters if kept.table is None]


def link_to(kept: BatchFilter, column: str) -> Link:
    return kept.links.get(column) or kept.links[ANY_COLUMN]
