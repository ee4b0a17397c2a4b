"""Whether the rows that a batch's SQL gives are all that the table should hold in that batch.

SQL for a warehouse that merges may rely on the merge, and so give only some of them.
"""

from __future__ import annotations

import re

from dbt_cascade.cascade.edges import Read
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_sql import Way
from dbt_cascade.sql import Cause

_HIGH_WATER_MARK = re.compile(r"\bmax\s*\(", re.IGNORECASE)
_ANOTHER_DATE = (Cause.OTHER_COLUMN, Cause.EXPRESSION, Cause.NO_SUCH_COLUMN)


def gives_whole_batches(graph: Graph, node: Node) -> bool:
    """False where it may skip rows that are stored already, as after `max()` of `this`."""
    if node.declaration.cumulative is not None:
        return True
    sql, text = graph.sql(node), node.code.text
    if "is_incremental" in text:
        return False
    if node.names_this:  # It is taken for a running total, unless it looks for a high-water mark.
        return not _HIGH_WATER_MARK.search(text)
    return not sql.reads_itself and len(sql.queries) <= 1


def stays_in_its_batch(graph: Graph, node: Node) -> bool:
    """False where another batch may have written some of the rows that lie in this one."""
    sql, column = graph.sql(node), graph.time_columns.of(node)
    if node.declaration.trimmed or "in_batch" in node.code.text:
        return True
    if sql.is_unread or column is None:
        return False
    readings = [query.reading for query in sql.queries]
    if all(r.batches_writing(column.name).stays_within(node.batch_size) for r in readings):
        return True
    edges = [graph.edge(node, parent) for parent in graph.parents(node)]
    dating = [read for edge in edges for read in edge.reads if _gives_event_time(read, column.name)]
    return not any(edge.needs_window for edge in edges) and all(map(_keeps_dates, dating))


def _gives_event_time(read: Read, column: str) -> bool:
    return any(origin.table == read.table for origin in read.reading.origins(column))


def _keeps_dates(read: Read) -> bool:
    """A read that no batch limits gives every batch all the rows."""
    is_limited = read.way is not Way.WHOLE or read.seen.is_bounded
    return not (is_limited and read.link.doubt and read.link.doubt.cause in _ANOTHER_DATE)
