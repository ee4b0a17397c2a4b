"""The verdict on each edge into a model, and its evidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dbt_cascade.cascade.edges import Edge, in_words
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_sql import Way, as_written
from dbt_cascade.outputs.document import doubt_document

_WAYS = {
    Way.BATCH: "through dbt's filter on the batch",
    Way.WINDOW: "through the declared window",
    Way.WHOLE: "with no filter from dbt",
}


@dataclass(frozen=True)
class ModelEdges:
    model: str
    time_column: str | None
    edges: Mapping[str, Edge]
    """By the parent's name."""
    _graph: Graph
    _node: Node

    @classmethod
    def of(cls, graph: Graph, node: Node) -> ModelEdges:
        edges = {parent.name: graph.edge(node, parent) for parent in graph.parents(node)}
        return cls(node.name, _time_column(graph, node), edges, graph, node)

    def to_dict(self) -> dict[str, Any]:
        edges = [
            {
                "parent": parent.name,
                "time_column": _time_column(self._graph, parent),
                "verdict": edge.verdict,
                "setting": str(edge),
                "doubt": doubt_document(edge.doubt),
                "evidence": list(self._evidence(edge)),
            }
            for parent, edge in self._by_parent()
        ]
        return {"model": self.model, "time_column": self.time_column, "edges": edges}

    def __str__(self) -> str:
        lines = [self._heading(self._node)]
        for parent, edge in self._by_parent():
            lines += ["", f"from {self._heading(parent)}", f"  {edge.verdict}: {edge}"]
            lines += [f"  {line}" for line in self._evidence(edge)]
        return "\n".join(lines if self.edges else [*lines, "It has no parents."])

    def __repr__(self) -> str:
        return (
            f"<ModelEdges {self.model} { ({name: e.verdict for name, e in self.edges.items()}) }>"
        )

    def _by_parent(self) -> Iterator[tuple[Node, Edge]]:
        return zip(self._graph.parents(self._node), self.edges.values(), strict=True)

    def _heading(self, node: Node) -> str:
        column = _time_column(self._graph, node)
        dated = f"dated by {column}" if column else "no time column"
        traced = ", traced from the SQL" if column and not node.event_time else ""
        return f"{node.name} ({node.kind.value}, {dated}{traced})"

    def _evidence(self, edge: Edge) -> Iterator[str]:
        parents = self._graph.parents(self._node)
        for way, read in {read.way: read for read in edge.reads}.items():
            link = read.link
            if self._node.runs_in_batches:
                yield f"It is read {_WAYS[way]}."
            if link.doubt and not edge.doubt:
                fragment = as_written(link.doubt.fragment, parents)
                yield f"The SQL alone sets no bound: it {link.doubt.cause.value} (`{fragment}`)."
            elif link.is_proved:
                if link.relation != edge.relation:
                    yield f"By the SQL alone, {in_words(link.relation)}."
                yield from (f"`{as_written(piece, parents)}`" for piece in link.evidence)
        if edge.doubt:
            yield f"{edge.doubt}."
        if edge.needs_window:
            yield "A batch does not read that far. `dbt-cascade check` says how to fix it."


def _time_column(graph: Graph, node: Node) -> str | None:
    column = graph.time_columns.of(node)
    return node.event_time or (column.name if column else None)
