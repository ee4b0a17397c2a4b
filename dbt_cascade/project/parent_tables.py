"""What is known of a node's columns, for reading the SQL of the models below it."""

from __future__ import annotations

import csv
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_sql import Way
from dbt_cascade.sql import Table
from dbt_cascade.time.relations import SAME

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest


class Parent(NamedTuple):
    table: Table
    key: str
    """Everything about the parent that the reading of a downstream model depends on."""


class ParentTables:
    def __init__(self, manifest: Manifest, root: Path) -> None:
        self._manifest, self._root = manifest, root
        self._known: dict[Node, Parent] = {}

    def of(self, graph: Graph, node: Node) -> Parent:
        if node not in self._known:
            self._known[node] = self._find(graph, node)
        return self._known[node]

    def _find(self, graph: Graph, node: Node) -> Parent:
        id_ = node.unique_id
        dbt_node: Any = self._manifest.nodes.get(id_) or self._manifest.sources.get(id_)
        readings = [query.reading for query in graph.sql(node).queries]
        columns: tuple[str, ...] = ()
        is_complete, dates = False, _declared_dates(dbt_node)
        if node.kind is Kind.SEED and (header := self._header(dbt_node)):
            columns, is_complete = header, True
        elif readings and all(other.columns == readings[0].columns for other in readings):
            columns, is_complete = readings[0].columns, all(r.is_complete for r in readings)
            dates |= set.intersection(*(set(reading.dates) for reading in readings))
        if node.event_time and not is_complete:
            columns = tuple(
                dict.fromkeys((*columns, graph.source.event_column(node.event_time).name))
            )
        table = Table(columns, is_complete, tuple(sorted(dates)))
        names = getattr(dbt_node, "identifier", None), getattr(dbt_node, "latest_version", None)
        return Parent(table, repr((id_, names, node.event_time, columns, is_complete, table.dates)))

    def _header(self, seed: Any) -> tuple[str, ...]:
        path = Path(seed.root_path or self._root, seed.original_file_path)
        with suppress(OSError, ValueError, csv.Error), path.open(encoding="utf-8-sig") as file:
            names = next(csv.reader(file, delimiter=seed.config.delimiter or ","), [])
            return tuple(name.lower() for name in names)
        return ()


def batch_filtered(graph: Graph, node: Node, parent: Node, table: Table, way: Way) -> Table:
    """`table`, with the filter that dbt or wref() puts on this read of it."""
    if way is Way.WHOLE or not parent.event_time:
        return table
    column = graph.source.event_column(parent.event_time)
    window = node.reach(parent).read_relation if way is Way.WINDOW else SAME
    return replace(
        table, batch_column=column.name, batch_window=column.to_event_time.limit.then(window)
    )


def _declared_dates(dbt_node: Any) -> set[str]:
    """dbt enforces a seed's `column_types` and a contract. A source's types are trusted."""
    config = getattr(dbt_node, "config", None)
    types = getattr(config, "column_types", None) or {}
    is_source = getattr(dbt_node, "resource_type", None) == "source"
    if is_source or getattr(getattr(config, "contract", None), "enforced", False):
        types = {name: column.data_type for name, column in dbt_node.columns.items()}
    return {name.lower() for name, type_ in types.items() if str(type_).lower() == "date"}
