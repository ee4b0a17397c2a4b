"""The state that all selects of one statement share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from sqlglot import exp
from sqlglot.optimizer.scope import traverse_scope

from dbt_cascade.sql import batches
from dbt_cascade.sql.batches import Batch, Cut
from dbt_cascade.sql.dialects import Dialect
from dbt_cascade.sql.inputs import Table
from dbt_cascade.sql.links import Cause, Doubt
from dbt_cascade.sql.parsing import Node, fold_names, fragment, quietly, spelling
from dbt_cascade.sql.queries import Query
from dbt_cascade.sql.reading import Column, EarlyTrim, MergeSafety
from dbt_cascade.sql.rows import Blur
from dbt_cascade.sql.tables import Scan
from dbt_cascade.sql.values import BATCH, Value

if TYPE_CHECKING:
    from dbt_cascade.sql.names import Names

Reader = Callable[["Context", Node, int, "Names | None"], Query]


class Context:
    def __init__(self, tree: Node, dialect: Dialect, tables: Mapping[str, Table], reader: Reader):
        self.dialect, self.tables, self._reader = dialect, tables, reader
        self.batch = Batch()
        self.scans: dict[str, Scan] = {}
        self.cuts: list[Cut] = []
        self.early_trims: list[Callable[[], EarlyTrim]] = []
        """Call these only after the whole statement has been read."""
        self.batch_uses: list[MergeSafety] = []
        self.row_uses: set[Column] = set()
        self.labels: dict[int, Column] = {}
        """Labels for select items, by node id. Each is added to the `uses` of its item's value."""
        self.identifiers = list(tree.find_all(exp.Identifier))
        self._names = fold_names(self.identifiers, dialect)
        self._fragments: dict[int, tuple[Node, str]] = {}
        self._ctes: dict[str, list[Node]] = {}
        self._visited: set[int] = set()
        self._cte_queries: dict[int, Query] = {}
        for identifier in self.identifiers:
            cte = identifier.parent.parent if identifier.parent else None
            if (
                isinstance(cte, exp.CTE)
                and identifier.arg_key == "this"
                and identifier.parent.arg_key == "alias"
            ):
                self._ctes.setdefault(identifier.name.lower(), []).append(cte)
        self._definitions = self._resolve_ctes(tree) if self._ctes else {}

    @property
    def names(self) -> set[str]:
        return set(self._names.values())

    def name(self, identifier: Node) -> str:
        if not isinstance(identifier, exp.Identifier):
            return str(identifier.name).lower() if identifier else ""
        text = identifier.name
        return self._names.get(spelling(text, identifier.quoted)) or str(text).lower()

    def fragment(self, node: Node) -> str:
        if id(node) not in self._fragments:
            self._fragments[id(node)] = node, fragment(node, self.dialect)
        return self._fragments[id(node)][1]

    def doubt(self, cause: Cause, node: Node) -> Doubt:
        return Doubt(cause, self.fragment(node))

    def query(self, node: Node, depth: int, outer: Names | None) -> Query:
        return self._reader(self, node, depth, outer)

    def table(self, node: Node) -> Query:
        """Resolve a name in FROM to a CTE, an input, or a table that never changes."""
        name = node.name.lower()
        self._visited.add(id(node.this))
        if cte := self._definitions.get(id(node)):
            if id(cte) not in self._cte_queries:
                self._cte_queries[id(cte)] = self.query(cte, 0, None)
            return self._cte_queries[id(cte)]
        if name in self.tables and name not in self._ctes:
            return self.scan(name).query
        return self.unknown(node, 0, Cause.RECURSION if name in self._ctes else None)

    def scan(self, name: str) -> Scan:
        if name not in self.scans:
            self.scans[name] = Scan(name, self.tables[name], self.batch, self.fragment)
            self.cuts += self.scans[name].cuts
        return self.scans[name]

    def unknown(self, node: Node, depth: int, cause: Cause | None = None) -> Query:
        """Rows about which we only know that they depend on the inputs that `node` names."""
        names = sorted(set(self._inputs_in(node, set())))
        self.row_uses.update(Column(name, "*") for name in names)
        doubt = Doubt(cause or Cause.UNKNOWN_SYNTAX, self.fragment(node) if names else "")
        rows = Blur([self.scan(name).query for name in names], 0, doubt)

        def column(name: str) -> Value:
            value = Value(depth)
            value.node = node
            value.origins = frozenset(Column(table, name) for table in names)
            return value

        return Query([rows], depth, [], column)

    def unread_tables(self) -> list[Node]:
        """Uses of an input or a CTE that no rule has visited, such as ClickHouse's `x in table`."""
        found = []
        for identifier in self.identifiers:
            parent, name = identifier.parent, identifier.name.lower()
            if batches.is_mentioned(name):
                self.row_uses.add(BATCH)
            if identifier.arg_key != "this" or id(identifier) in self._visited:
                continue
            is_table = isinstance(parent, exp.Table) or parent.arg_key == "field"
            is_input = name in self.tables and isinstance(parent, exp.Table | exp.Column)
            if (is_input or (is_table and name in self._ctes)) and not self._is_unused(parent):
                found.append(parent)
        return found

    def _is_unused(self, node: Node) -> bool:
        cte = node.find_ancestor(exp.CTE)
        return cte is not None and not cte.args.get("scalar") and id(cte) not in self._cte_queries

    def _inputs_in(self, node: Node, seen: set[str]) -> Iterator[str]:
        if self.labels:
            self.row_uses.update(self.labels[id(p)] for p in node.walk() if id(p) in self.labels)
        for part in node.find_all(exp.Identifier, exp.Literal):
            self._visited.add(id(part))
            if batches.is_mentioned(part.name):
                self.row_uses.add(BATCH)
            yield from set(re.findall(r"\w+", part.name.lower())) & self.tables.keys()
            name = part.name.lower()
            if name in self._ctes and name not in seen:
                seen.add(name)
                for cte in self._ctes[name]:
                    yield from self._inputs_in(cte, seen)

    def _resolve_ctes(self, tree: Node) -> dict[int, Node]:
        """The CTE that each table node refers to, by node id. Recursive uses are left out."""
        for identifier in self.identifiers:
            is_table = isinstance(identifier.parent, exp.Table | exp.TableAlias)
            if is_table and identifier.name.lower() in self._ctes:
                # sqlglot's scopes are case-sensitive.
                identifier.set("this", self.name(identifier))
        with quietly():
            scopes = traverse_scope(tree)
        found = {}
        for scope in scopes:
            for table in scope.tables:
                source = None if table.db else scope.cte_sources.get(table.name)
                cte = source and source.expression.find_ancestor(exp.CTE)
                if cte and cte.alias == table.name and not _is_recursive(table, cte):
                    found[id(table)] = cte
        return found


def _is_recursive(table: Node, cte: Node) -> bool:
    """Whether `table` is inside `cte`, or inside a recursive CTE of the same name."""
    around = table.find_ancestor(exp.CTE)
    while around:
        if around is cte or (around.alias == table.name and around.parent.args.get("recursive")):
            return True
        around = around.find_ancestor(exp.CTE)
    return False
