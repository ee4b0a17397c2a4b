"""The column of the graph in which each row is drawn. Every edge leads to a later column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.outputs.report.rows import Row


class Column(NamedTuple):
    layer: int
    steps_after: int = 0
    """Above 0 for nodes outside the plan that lie between two of its layers."""

    @property
    def title(self) -> str:
        if self.steps_after:
            return "Not planned"
        return "Inputs" if self.layer < 0 else f"Layer {self.layer}"


def columns_of(rows: Sequence[Row], graph: Graph) -> dict[str, Column]:
    layers = {r.node.unique_id: r.model.layer for r in rows if r.model and r.node.is_model}
    feeds_the_plan = graph.ancestors(layers)
    shown = {row.node.unique_id for row in rows}
    parents = graph.nearest_above(shown)
    columns: dict[str, Column] = {}
    for id_ in (node.unique_id for node in graph if node.unique_id in shown):
        last = max((columns[parent] for parent in parents[id_]), default=None)
        if id_ in layers:
            columns[id_] = Column(layers[id_])
        elif last is None:
            columns[id_] = Column(-1)
        elif id_ in feeds_the_plan:
            columns[id_] = Column(last.layer, last.steps_after + 1)
        else:
            columns[id_] = Column(last.layer + 1)
    return columns
