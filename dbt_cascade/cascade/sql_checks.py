"""Mistakes that reading a microbatch model's SQL proves."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from dbt_cascade.cascade.batch_reads import is_enough
from dbt_cascade.cascade.edges import Read
from dbt_cascade.cascade.findings import Problem
from dbt_cascade.cascade.fitting import Need
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_sql import Way, as_written
from dbt_cascade.cascade.model_text import ModelText
from dbt_cascade.cascade.reach import Reach
from dbt_cascade.sql import EarlyTrim, MergeSafety, Reading
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import SAME, Relation

_TRIM = "select * from <the CTE that holds the query> where {{ dbt_cascade.in_batch() }}"
_BY_COMMAND = "`dbt-cascade check --fix` can do that."


def window_problem(graph: Graph, node: Node, parent: Node) -> Problem | None:
    """Whether a batch provably gets less of the parent than the SQL needs."""
    edge = graph.edge(node, parent)
    narrow = (read for read in edge.reads if _is_too_narrow(node, parent, read))
    if read := next(narrow, None):
        message = (
            f"{_alters(parent, read)}, but it declares {node.reach(parent)}. A run would write "
            "wrong rows."
        )
        fix = f"Widen meta.zhao to cover {_narrowest(read.link.relation, node.batch_size)}. {_BY_COMMAND}"
        return Problem("window_too_narrow", message, fix, True, _cause(graph, node, read))
    if read := next((r for r in edge.reads if _is_cut_early(node, parent, r)), None):
        message = f"{_alters(parent, read)}, but a filter on the batch removes those rows first."
        fix = f"Take that filter out, and end the model with `{_TRIM}`."
        return Problem("trim_misplaced", message, fix, True, _cause(graph, node, read))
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
    if read.way is Way.WHOLE:  # The plan follows the proof, so only the SQL's own filter can harm.
        given |= read.seen
    return not is_enough(given, link, node.batch_size)


def _is_cut_early(node: Node, parent: Node, read: Read) -> bool:
    """As by a trim in the CTE that feeds a window function."""
    link, reading, grain = read.link, read.reading, node.batch_size
    if read.way is not Way.WINDOW or not (link.is_proved and node.reach(parent)):
        return False
    if node.declaration.trimmed or reading.other_batch_use or _early_trim(reading, grain):
        return False
    return not is_enough(read.seen, link, grain)


@lru_cache(maxsize=256)
def _narrowest(needed: Relation, grain: Grain) -> Reach:
    return Need(needed, grain).narrowest()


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
    if (
        not found
        or sql.reads_itself
        or sql.read_by_name
        or any(q.hides_bounds for q in sql.queries)
    ):
        found.append(MergeSafety("unsure"))
    return min(found, key=lambda safety: ("unsafe", "unsure", "safe").index(safety.verdict))


def merge_problems(graph: Graph, node: Node) -> Iterator[Problem]:
    if node.batches_per_query > 1 and (safety := merge_safety(graph, node)).verdict == "unsafe":
        message = f"it sets merge_batches, but {safety.reason}, so merged batches give other rows."
        fragment = as_written(safety.fragment, graph.parents(node))
        yield Problem("merge_unsafe", message, "Set `merge_batches: 1` on it.", True, fragment)


def only_filters_by_batch(graph: Graph, node: Node) -> bool:
    """Whether the bounds that it writes by hand do nothing but keep a range of dates."""
    queries = graph.sql(node).queries
    return len(queries) == 1 and all(
        _filters_by_hand(query.reading)
        and not (query.hides_bounds or query.reading.other_batch_use)
        for query in queries
    )


def trim_problems(graph: Graph, node: Node, text: ModelText) -> Iterator[Problem]:
    readings = [query.reading for query in graph.sql(node).queries if not query.reading.failure]
    is_seen = not readings or any(r.other_batch_use or _filters_by_hand(r) for r in readings)
    if not (text.names_trim and is_seen):
        message = (
            "it reads beyond its batch and does not trim its output, which corrupts other batches."
        )
        yield Problem("untrimmed", message, f"End it with `{_TRIM}`.", True)
    for reading in readings:
        if trim := _early_trim(reading, node.batch_size):
            message = (
                "the trim filters a select that has an OVER, so the window sees only the batch."
            )
            fix = f"Take it out of there, and end the model with `{_TRIM}`."
            yield Problem(
                "trim_misplaced", message, fix, True, as_written(trim.window, graph.parents(node))
            )


def _early_trim(reading: Reading, grain: Grain) -> EarlyTrim | None:
    """A cut at either end of the batch, beside a window function that looks past that end."""
    for trim, side in product(reading.early_trims, (SAME.backward(), SAME.onward())):
        if side.covers(trim.batches, grain) and not side.covers(trim.link.limit, grain):
            return trim
    return None


def _filters_by_hand(reading: Reading) -> bool:
    return any(kept.table is None for kept in reading.batch_filters)
