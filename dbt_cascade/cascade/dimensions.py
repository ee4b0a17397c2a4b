"""Distinguish dimensions, which hold only a current state, from parents that hold dated facts."""

from __future__ import annotations

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.node_memo import NodeMemo


class Dimensions:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._holds_facts = NodeMemo(self._children, self._find_holds_facts)
        self._is_below_facts = NodeMemo(self._parents, self._find_is_below_facts)
        self._is_below_dates = NodeMemo(self._parents, self._find_is_below_dates)

    def moves_on(self, node: Node, parent: Node) -> bool:
        """Whether the parent's daily changes are not meant to change the node's old dates.

        That holds for a snapshot, and for a lookup table that has no dates and is not built from
        facts. It holds for customers, but not for their lifetime value, which comes from orders.
        """
        if parent.kind is Kind.SNAPSHOT:
            return True
        if self._graph.time_columns.followed(parent) or self._graph.sql(node).is_unread:
            return False
        if self._graph.edge(node, parent).doubt is None:  # Such as a total over all dates.
            return not self._is_below_dates[parent]
        return not self._is_below_facts[parent]

    def _children(self, node: Node) -> list[Node]:
        return [] if node.runs_in_batches else self._graph.children(node)

    def _parents(self, node: Node) -> list[Node]:
        return [] if node.kind is Kind.SNAPSHOT else self._graph.parents(node)

    def _find_holds_facts(self, node: Node) -> bool:
        """Whether a microbatch model takes its time from the node."""
        if node.kind is Kind.SNAPSHOT:
            return False
        readers = (child for child in self._children(node) if self._holds_facts[child])
        return node.runs_in_batches or any(self._takes_time(child, node) for child in readers)

    def _takes_time(self, node: Node, parent: Node) -> bool:
        times = self._graph.time_columns
        column = times.followed(node)
        return self._graph.sql(node).is_unread or bool(
            column and times.taken_from(node, column.name, parent)
        )

    def _find_is_below_facts(self, node: Node) -> bool:
        return any(self._is_below_facts[p] or self._holds_facts[p] for p in self._parents(node))

    def _find_is_below_dates(self, node: Node) -> bool:
        followed = self._graph.time_columns.followed
        parents = (parent for parent in self._parents(node) if parent.kind is not Kind.SNAPSHOT)
        return any(self._is_below_dates[parent] or followed(parent) for parent in parents)
