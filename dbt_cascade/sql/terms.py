"""Turn the expressions of one select into values. Equal expressions get the same value."""

from __future__ import annotations

from collections.abc import Hashable

from sqlglot import exp

from dbt_cascade.sql import batches
from dbt_cascade.sql.context import Context
from dbt_cascade.sql.date_functions import read_move
from dbt_cascade.sql.function_kinds import (
    function_in,
    is_volatile,
    picks_a_value,
    possible_results,
    reads_other_rows,
)
from dbt_cascade.sql.moves import Move
from dbt_cascade.sql.names import Clause, Names
from dbt_cascade.sql.parsing import Node, bare
from dbt_cascade.sql.queries import Query, Source, every_column
from dbt_cascade.sql.values import CONSTANT, MARKS, VOLATILE, Choice, Owner, Value
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.steps import DAY


class Terms:
    """Also collects the aggregates, windows and subqueries that it finds, for their own rules."""

    def __init__(self, context: Context, names: Names) -> None:
        self.context, self.names, self.depth = context, names, names.depth
        self.clause: Clause = "early"
        self.many_rows = Owner()
        """The owner of every aggregate and window function."""
        self.aggregates: list[Node] = []
        self.picks: dict[Value, Value] = {}
        """From an aggregate such as `min(x)` to its `x`."""
        self.windows: list[tuple[Node, Value, Value | None]] = []
        self.subqueries: list[tuple[Node, Query]] = []
        self.unknown: list[Node] = []
        self._by_node: dict[int, tuple[Node, Value]] = {}
        self._by_meaning: dict[Hashable, Value] = {}

    def value(self, node: Node) -> Value:
        node = bare(node)
        if id(node) not in self._by_node:
            self._by_node[id(node)] = node, self._read(node)
        return self._by_node[id(node)][1]

    def has_read(self, node: Node) -> bool:
        return id(bare(node)) in self._by_node

    def first_of(self, options: list[Value]) -> Value:
        """Build COALESCE in pairs, so that `coalesce(a, b, c)` is linked to `coalesce(a, b)`."""
        value = options[0]
        for option in options[1:]:
            if ("first", value, option) not in self._by_meaning:
                self._by_meaning["first", value, option] = Choice("first", [value, option])
            value = self._by_meaning["first", value, option]
        return value

    def _read(self, node: Node) -> Value:
        if isinstance(node, exp.Column):
            return self._column(node)
        if isinstance(node, exp.Literal):
            is_bound = batches.is_mentioned(node.name)
            return self.context.batch.literal(node.name) if is_bound else self._opaque(node, [])
        if isinstance(node, exp.Query):
            return self._subquery(node)
        if isinstance(node, exp.Window):
            return self._window(node)
        if isinstance(function_in(node), exp.AggFunc):
            return self._aggregate(node)
        if isinstance(node, exp.Star | exp.Columns) and not isinstance(node.parent, exp.Count):
            return self.whole_rows(node, self.names.sources)
        if move := read_move(node, self.context.dialect):
            return self._moved(node, move)
        if reads_other_rows(node):
            self.unknown.append(node)
        return self._choice(node) or self._opaque(node, self._parts(node))

    def _parts(self, node: Node) -> list[Value]:
        parts = node.flatten() if isinstance(node, exp.Connector) else node.iter_expressions()
        leaves = exp.Identifier | exp.DataType | exp.Var
        return [self.value(part) for part in parts if not isinstance(part, leaves)]

    def _column(self, node: Node) -> Value:
        *path, name = [self.context.name(part) for part in node.parts]
        source = self.names.source(path[-1]) if path else None
        if node.is_star:
            return self.whole_rows(node, [source] if source else self.names.sources)
        if source and len(path) == 1:
            return self.names.qualified(source, name) or self.whole_rows(node, [source])
        if path:  # A field of a struct.
            source = self.names.source(path[0])
            names = self.names
            struct = names.qualified(source, path[1]) if source else names.unqualified(path[0])
            return self._opaque(node, [struct]) if struct else self.whole_rows(node, names.sources)
        is_column = any(source.has(name) for source in self.names.sources)
        is_alias = name in self.names.grouped_aliases and not is_column and _is_after_grouping(node)
        value = self.names.aliases[name]() if is_alias else None
        value = value or self.names.unqualified(name, self.clause)
        if not is_column and (source := self.names.source(name)):
            whole = self.whole_rows(node, [source])
            value = value or whole
            value.uses |= whole.uses
        return value or self.whole_rows(node, self.names.sources)

    def whole_rows(self, node: Node, sources: list[Source]) -> Value:
        columns = [value for source in sources for value in every_column(source)]
        value = Value(self.depth, inputs=columns)
        value.node = node
        return value

    def _moved(self, node: Node, move: Move) -> Value:
        operand, link = self.value(move.operand), move.link
        if move.needs_date and operand.depth != CONSTANT:
            operand.grain = DAY
        if not link.limit.stays_within(Grain.DAY):
            link = link._replace(evidence=(self.context.fragment(node),))
        if not link.margin:
            return operand.moved(link, move.grain)
        parts = self._parts(node)
        value = operand.moved(link, move.grain, (node, *parts))
        value.uses = value.uses.union(*(part.uses for part in parts))
        return value

    def _choice(self, node: Node) -> Value | None:
        if isinstance(node, exp.Coalesce):
            value = self.first_of([self.value(part) for part in (node.this, *node.expressions)])
            value.node = value.node or (node if isinstance(value, Choice) else None)
            return value
        results = possible_results(node)
        options = [self.value(result) for result in results if result]
        if not options:
            return None
        whole = self._opaque(node, self._parts(node))
        if whole not in self._by_meaning:
            value = Choice("any", options, or_null=len(options) < len(results), whole=whole)
            self._by_meaning[whole] = value
        return self._by_meaning[whole]

    def _opaque(self, node: Node, parts: list[Value], *owners: Owner) -> Value:
        key = (node, *parts)
        if key not in self._by_meaning:
            value = self._by_meaning[key] = Value(self.depth if owners else CONSTANT, owners, parts)
            value.node = node
            if is_volatile(node):
                value.uses |= {VOLATILE}
            if len(value.uses) == 1:
                value.origins = value.uses - MARKS
        return self._by_meaning[key]

    def _over_rows(self, node: Node, call: Node) -> tuple[Value, Value | None]:
        """The result of an aggregate or window function, and the argument that it picks from."""
        function, parts = function_in(call), []
        while call is not function:
            parts += [self.value(part) for part in call.iter_expressions() if part is not call.this]
            call = call.this
        whole = self._opaque(node, parts + self._parts(function), self.many_rows)
        if not picks_a_value(function):
            return whole, None
        picked = self.value(function.this)
        if ("pick", whole) not in self._by_meaning:
            value = self._by_meaning["pick", whole] = Value.like(picked, self.depth, whole.owners)
            value.uses = whole.uses
            value.may_be_null |= node.key not in ("min", "max")
        return self._by_meaning["pick", whole], picked

    def _aggregate(self, node: Node) -> Value:
        self.aggregates.append(function_in(node))
        value, picked = self._over_rows(node, node)
        if picked:
            self.picks[value] = picked
        return value

    def _window(self, node: Node) -> Value:
        value, picked = self._over_rows(node, node.this)
        for definition in window_definitions(node):
            for part in definition.iter_expressions():
                if part is not definition.this and not isinstance(part, exp.Identifier):
                    value.uses |= self.value(part).uses
        self.windows.append((node, value, picked))
        return value

    def _subquery(self, node: Node) -> Value:
        query = self.context.query(node, self.depth + 1, self.names)
        self.subqueries.append((node, query))
        value = Value(self.depth, [Owner()])
        value.node = node
        value.uses = value.uses.union(*(column.uses for column in every_column(query)))
        return value


def _is_after_grouping(node: Node) -> bool:
    before = exp.AggFunc, exp.Anonymous, exp.WithinGroup, exp.Where, exp.Group, exp.Join
    return isinstance(node.find_ancestor(exp.Select, *before), exp.Select)


def window_definitions(node: Node) -> list[Node]:
    """The OVER clause, and the named windows on which it builds."""
    select = node.find_ancestor(exp.Select)
    named = {
        window.name.lower(): window for window in (select and select.args.get("windows")) or ()
    }
    found = [node]
    while base := named.pop(found[-1].text("alias").lower(), None):
        found.append(base)
    return found
