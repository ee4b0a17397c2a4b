"""Check that a model that reads beyond its batch trims its output, and does so late enough."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from dbt_cascade.cascade.batch_reads import is_enough
from dbt_cascade.cascade.findings import Problem
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_sql import Way, as_written
from dbt_cascade.cascade.model_text import ModelText
from dbt_cascade.sql import Reading
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import SAME

_TRIM = "select * from <the CTE that holds the query> where {{ dbt_cascade.in_batch() }}"
_UNTRIMMED = (
    "it reads beyond its batch but does not trim its output, so it would corrupt other batches."
)
_MISPLACED = (
    "it trims to the batch too early, which removes rows that a window function or a join needs."
)
_ENDS = SAME.backward(), SAME.onward()


def trim_problems(graph: Graph, node: Node, text: ModelText) -> Iterator[Problem]:
    readings = [query.reading for query in graph.sql(node).queries if not query.reading.failure]
    # The trim may be inside a SQL comment, so check the parsed SQL too.
    is_in_sql = not readings or any(r.other_batch_use or r.filters_in_sql for r in readings)
    if not (text.names_trim and is_in_sql):
        yield Problem("untrimmed", _UNTRIMMED, f"End the model with `{_TRIM}`.", True)
    column = graph.source.event_column(str(node.event_time)).name
    cut_short = [sql for r in readings for sql in windows_after_trims(r, column, node.batch_size)]
    if cut_short := cut_short or list(_reads_cut_by_trims(graph, node)):
        fix = f"Remove that trim, and end the model with `{_TRIM}`."
        fragment = as_written(cut_short[0], graph.parents(node))
        yield Problem("trim_misplaced", _MISPLACED, fix, True, fragment)


def windows_after_trims(reading: Reading, column: str, grain: Grain) -> Iterator[str]:
    """The window functions that need rows that a trim in the same select has removed."""
    for trim, end in product(reading.early_trims, _ENDS):
        if end.covers(trim.batches, grain) and not end.covers(trim.link.limit, grain):
            # `day + 6 >= START` is also a trim, but it keeps every row that a trailing week needs.
            same = [kept for kept in reading.filters_in_sql if kept.fragment == trim.filter]
            keeps_enough = (k.batches.covers(k.link_to(column).limit, grain) for k in same)
            if not (same and all(keeps_enough)):
                yield trim.window


def _reads_cut_by_trims(graph: Graph, node: Node) -> Iterator[str]:
    """The frames and joins that need rows which wref() reads but an earlier filter removes."""
    grain = node.batch_size
    for parent in graph.parents(node):
        for read in graph.edge(node, parent).reads if node.reach(parent) else ():
            link = read.link
            if read.way is not Way.WINDOW or not link.is_proved or read.reading.other_batch_use:
                continue
            is_declared = is_enough(node.reach(parent).relation, link, grain)
            if is_declared and not is_enough(read.seen, link, grain):
                yield "; ".join(link.evidence)
