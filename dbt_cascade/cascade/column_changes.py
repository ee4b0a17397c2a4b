"""Follow code edits downstream, but only to the models that use a changed column or row."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_sql import Way
from dbt_cascade.sql.inputs import ANY_COLUMN

Columns = frozenset[str] | None
"""The columns that were added, removed or changed. None means that any row may differ."""

NO_COLUMNS: frozenset[str] = frozenset()
_ROWS = ""


class Edit(NamedTuple):
    why: str
    columns: Columns = None
    needs_new_table: bool = False


def with_readers(old: Graph, graph: Graph, edits: Mapping[str, Sequence[Edit]]) -> dict[str, Edit]:
    """The edited nodes, and every downstream node whose rows differ as a result."""
    reached: dict[str, Edit] = {}
    for node in graph:
        id_ = node.unique_id
        found = list(edits.get(id_, ()))
        for parent in graph.parents(node):
            if parent.unique_id in reached:
                found += _by_reading(old, graph, node, parent, reached[parent.unique_id])
        if not found:
            continue
        columns = None if any(edit.columns is None for edit in found) else NO_COLUMNS
        if columns is not None:
            columns = columns.union(*(edit.columns or () for edit in found))
            columns = None if columns and _may_change_rows(graph, node, columns) else columns
        needs_new_table = has_other_columns(old, graph, node) or any(
            edit.needs_new_table for edit in found
        )
        reached[id_] = Edit(found[0].why, columns, needs_new_table)
    return reached


def has_other_columns(old: Graph, graph: Graph, node: Node) -> bool:
    """Whether the names or the order of its columns differ from the old version's."""
    id_ = node.unique_id
    return id_ in old and columns_of(old, old[id_]) != columns_of(graph, node)


def columns_of(graph: Graph, node: Node) -> tuple[str, ...]:
    queries = graph.sql(node).queries
    return queries[0].reading.columns if queries else ()


def _by_reading(old: Graph, graph: Graph, node: Node, parent: Node, edit: Edit) -> list[Edit]:
    if parent.kind is Kind.SNAPSHOT and parent.unique_id in old:
        # A snapshot keeps its history. The rows that it records next are an ordinary change.
        return []
    if edit.columns is None:
        return [Edit(f"it reads {parent.name}, whose rows change")]
    if not edit.columns and (not edit.needs_new_table or parent.kind is Kind.SEED):
        return []
    id_, versions = node.unique_id, [_uses(graph, node, parent.unique_id)]
    if id_ in old and parent.unique_id in old[id_].parents:
        versions.append(_uses(old, old[id_], parent.unique_id))
    known = [uses for uses in versions if uses is not None]
    if len(known) < len(versions):
        return [Edit(f"it reads {parent.name}, and may use any of the changed columns")]
    used = sorted(
        {name for uses in known for each in uses.values() for name in each & edit.columns}
    )
    why = f"it uses {', '.join(used) or 'the order of the columns'} of {parent.name}"
    outputs = {output for uses in known for output, each in uses.items() if each & edit.columns}
    if edit.needs_new_table:  # A union takes columns by their position.
        first, last = known[0], known[-1]
        outputs |= {name for name in first.keys() & last.keys() if first[name] != last[name]}
    if outputs & {_ROWS, ANY_COLUMN} or ANY_COLUMN in known[0][_ROWS]:
        return [Edit(why)]
    is_changed = outputs or has_other_columns(old, graph, node)
    return [Edit(why, frozenset(outputs))] if is_changed else []


def _uses(graph: Graph, node: Node, parent_id: str) -> dict[str, set[str]] | None:
    """For each output column, and for `_ROWS`, the parent's columns that decide it."""
    sql, position = graph.sql(node), node.parents.index(parent_id)
    reads = list(sql.reads_of(position))
    if sql.is_unread or not reads or position in sql.read_by_name:
        return None
    uses: dict[str, set[str]] = {_ROWS: set()}
    for query, way, table in reads:
        outputs = {name: output.uses for name, output in query.reading.outputs.items()}
        for name, used in {**outputs, _ROWS: query.reading.row_uses}.items():
            uses.setdefault(name, set()).update(c.name for c in used if c.table == table)
        if way is not Way.WHOLE:
            uses[_ROWS].update(_time_columns(graph, graph[parent_id]))
    return uses


def _may_change_rows(graph: Graph, node: Node, columns: frozenset[str]) -> bool:
    """Whether dbt replaces rows by one of `columns`, or the model builds on its earlier rows."""
    if node.kind not in (Kind.MICROBATCH, Kind.INCREMENTAL):
        return False
    keys = {*(key.strip('" `').lower() for key in node.unique_key), *_time_columns(graph, node)}
    return node.is_cumulative or graph.sql(node).reads_itself or not keys.isdisjoint(columns)


def _time_columns(graph: Graph, node: Node) -> Iterator[str]:
    if node.event_time:
        yield graph.source.event_column(node.event_time).name
