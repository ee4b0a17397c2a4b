"""What the cascade needs to know about a dbt project."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from dbt_cascade.adapters import Adapter
from dbt_cascade.cascade.node_memo import NodeMemo
from dbt_cascade.cascade.reach import Declaration, Reach
from dbt_cascade.errors import ProjectError, RequestError, suggestion
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN

if TYPE_CHECKING:
    from dbt_cascade.cascade.edges import Edge
    from dbt_cascade.cascade.model_sql import ModelSql, SqlSource


class Kind(Enum):
    MICROBATCH = "microbatch"
    TABLE = "table"
    VIEW = "view"
    EPHEMERAL = "ephemeral"
    SEED = "seed"
    SOURCE = "source"  # Also anything else that this project's runs do not build.
    INCREMENTAL = "incremental"  # Also custom materializations and unbatched microbatch models.
    SNAPSHOT = "snapshot"
    FULL_REFRESH = "full_refresh"  # A microbatch model whose table any window would replace.

    __hash__ = object.__hash__  # Enum's own is slow.


@dataclass(frozen=True, slots=True)
class Code:
    """A SQL model's text, and what the macros that it calls add to that."""

    text: str = ""
    through_macros: frozenset[str] = frozenset()
    """Our macros that it reaches through macros of the project, other than shims."""
    shims: frozenset[str] = frozenset()
    """Our macros that it can call by their bare names."""


@dataclass(frozen=True, slots=True)
class DbtTest:
    unique_id: str
    name: str
    selector: str
    parents: tuple[str, ...]
    is_unit_test: bool = False
    is_pending: bool = False
    """Whether it is pending in a job, and so runs even if nothing that it reads is built."""


@dataclass(frozen=True, eq=False)
class Node:
    unique_id: str
    name: str
    kind: Kind
    parents: tuple[str, ...] = ()
    override_keys: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    selector: str = ""
    """dbt selector syntax that matches this node and no other."""
    file: str = ""
    description: str = ""
    event_time: str | None = None
    grain: Grain | None = None
    begin: datetime = DAWN
    dbt_lookback: int = 1
    names_this: bool = False
    concurrent_batches: bool | None = None
    unique_key: tuple[str, ...] = ()
    has_own_write: bool = False
    """Hooks, static partitions or the project's own macros decide how a batch is written."""
    only_appends: bool = False
    """An ordinary incremental model whose strategy and hooks never remove a row."""
    has_own_strategy: bool = False
    """The project replaces the macros with which the adapter writes a batch."""
    keeps_history: bool = False
    """It sets `full_refresh: false`, so its old rows may be gone upstream."""
    code: Code = field(default_factory=Code)
    declaration: Declaration = field(default_factory=Declaration)
    fault: str | None = None
    """Why its `meta.zhao` is invalid. That matters only to a plan that passes through it."""

    @property
    def is_model(self) -> bool:
        return self.kind is not Kind.SOURCE and self.kind is not Kind.SEED

    @property
    def is_stored(self) -> bool:
        return self.is_model and self.kind is not Kind.VIEW and self.kind is not Kind.EPHEMERAL

    @property
    def runs_in_batches(self) -> bool:
        return self.kind in (Kind.MICROBATCH, Kind.FULL_REFRESH) and self.grain is not None

    @property
    def batch_size(self) -> Grain:
        """The grain of a microbatch model. Any other is repaired and compared by the day."""
        return self.grain or Grain.DAY

    @property
    def is_cumulative(self) -> bool:
        declared = self.declaration.cumulative
        return self.names_this if declared is None else declared

    @property
    def may_run_concurrently(self) -> bool:
        return not self.names_this if self.concurrent_batches is None else self.concurrent_batches

    @property
    def asks_to_merge(self) -> bool:
        return (self.declaration.merge_batches or 1) > 1

    def reach(self, parent: Node) -> Reach:
        return self.declaration.reach(parent.override_keys)


class Graph:
    """Nodes by unique id. Iteration puts parents first, in an order that is always the same."""

    def __init__(
        self, nodes: Iterable[Node], source: SqlSource | None = None, adapter: Adapter | None = None
    ) -> None:
        # These work on a graph, so they import this module.
        from dbt_cascade.cascade import dimensions, model_sql, time_columns, verdicts

        by_id = {node.unique_id: node for node in nodes}
        sorter = TopologicalSorter({id_: by_id[id_].parents for id_ in sorted(by_id)})
        try:
            self._nodes = {id_: by_id[id_] for id_ in sorter.static_order()}
        except CycleError as error:
            cycle = " -> ".join(by_id[id_].name for id_ in error.args[1])
            raise ProjectError(
                f"models read each other in a cycle: {cycle}. Remove one of those refs."
            ) from None
        self.source = source or model_sql.SqlSource()
        self.adapter = adapter or Adapter()
        self.time_columns = time_columns.TimeColumns(self)
        self.dimensions = dimensions.Dimensions(self)
        self._judge = verdicts.judge
        self._sql = NodeMemo(self.parents, lambda node: self.source.sql(self, node))
        self._edges: dict[tuple[Node, Node], Edge] = {}

    def __iter__(self) -> Iterator[Node]:
        return iter(self._nodes.values())

    def __reversed__(self) -> Iterator[Node]:
        return reversed(self._nodes.values())

    def __contains__(self, unique_id: str) -> bool:
        return unique_id in self._nodes

    def __getitem__(self, unique_id: str) -> Node:
        return self._nodes[unique_id]

    def parents(self, node: Node) -> list[Node]:
        return [self._nodes[id_] for id_ in node.parents]

    def children(self, node: Node) -> list[Node]:
        return self._children.get(node.unique_id, [])

    def sql(self, node: Node) -> ModelSql:
        """A model's SQL is read when it is first asked for, after that of the models above it."""
        return self._sql[node]

    def edge(self, node: Node, parent: Node) -> Edge:
        edge = self._edges.get((node, parent))
        if edge is None:
            edge = self._edges[node, parent] = self._judge(self, node, parent)
        return edge

    def event_time(self, node: Node) -> str | None:
        """The SQL that dates the node's rows: its event_time, or the column that was traced."""
        column = self.time_columns.of(node)
        return node.event_time or (column.name if column else None)

    def ancestors(self, unique_ids: Collection[str]) -> set[str]:
        found: set[str] = set()
        for node in reversed(self):
            if node.unique_id in unique_ids or node.unique_id in found:
                found.update(node.parents)
        return found

    def nearest_above(self, among: Collection[str]) -> Mapping[str, tuple[str, ...]]:
        """For every node, the nearest nodes of `among` on each path upstream."""
        nearest: dict[str, tuple[str, ...]] = {}
        for node in self:
            found = (
                id_
                for parent in node.parents
                for id_ in ((parent,) if parent in among else nearest[parent])
            )
            nearest[node.unique_id] = tuple(dict.fromkeys(found))
        return nearest

    def find(self, name: str, option: str) -> Node:
        """The one node that a user means by `name`."""
        matches = self._by_alias.get(name, [])
        matches = [node for node in matches if node.name == name] or matches
        if len(matches) > 1:
            choices = " or ".join(sorted(node.name for node in matches))
            raise RequestError(f"{option}: '{name}' could mean {choices}. Name one of those.")
        if not matches:
            hint = suggestion(name, (node.name for node in self))
            raise RequestError(
                f"{option}: the project has no enabled model, seed or source '{name}'."
                + (hint or " Write a source as source:SOURCE.TABLE.")
            )
        return matches[0]

    @cached_property
    def _children(self) -> dict[str, list[Node]]:
        children: dict[str, list[Node]] = {}
        for node in self:
            for parent in node.parents:
                children.setdefault(parent, []).append(node)
        return children

    @cached_property
    def _by_alias(self) -> dict[str, list[Node]]:
        by_alias: dict[str, list[Node]] = {}
        for node in self:
            for alias in {node.name, node.unique_id, *node.aliases}:
                by_alias.setdefault(alias, []).append(node)
        return by_alias
