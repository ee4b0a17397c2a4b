"""Reads FROM: its tables, subqueries and table functions, and the joins between them."""

from __future__ import annotations

import re

from sqlglot import exp

from dbt_cascade.sql.batches import Cut
from dbt_cascade.sql.conditions import Condition, read_condition
from dbt_cascade.sql.joins import Join
from dbt_cascade.sql.links import IDENTITY, Cause, Doubt
from dbt_cascade.sql.parsing import Node, clauses, function_name
from dbt_cascade.sql.queries import Query, Source
from dbt_cascade.sql.rows import Blur, Rows
from dbt_cascade.sql.subqueries import with_subqueries
from dbt_cascade.sql.terms import Terms, every_column
from dbt_cascade.sql.values import BATCH, Value

_PLAIN_TABLE = {"this", "db", "catalog", "alias", "joins", "hints", "only"}
_PLAIN_JOIN = {"this", "on", "using", "side", "kind", "method", "global", "hint", "match_condition"}
_KINDS = {"", "INNER", "OUTER", "CROSS", "SEMI", "ANTI", "ALL", "ASOF"}
_ROW_MAKER = re.compile(
    r"unnest|(pos)?explode(outer)?|inline(outer)?|stack|values|flatten|(exploding)?generate\w+|range"
    r"|jsonb?(each|tree|tuple|table|array|object|to|populate)\w*|(regexp)?(split|string|strtoksplit)totable"
)


class FromClause:
    def __init__(self, terms: Terms, *, is_summed: bool) -> None:
        self._terms, self._context, self._names = terms, terms.context, terms.names
        self._is_summed = is_summed
        self.joins: list[Join] = []

    def read(self, first: Node, joins: list[Node]) -> Rows:
        rows = self._item(first) if first else Rows()
        for node in joins:
            rows = self._join(rows, node)
        return rows

    def blame(self, where: Condition) -> None:
        """A join with no condition of its own may have one in WHERE."""
        for join in self.joins:
            for node, value in where.parts:
                if not join.doubt and all(value.owners & side.owners for side in join.inputs):
                    join.doubt = self._context.doubt(Cause.JOIN_BY_KEY, node)

    def _item(self, node: Node) -> Rows:
        node = node.this if isinstance(node, exp.Final) else node
        inner = node.this if isinstance(node, exp.Subquery) else None
        is_bracket = isinstance(inner, exp.Table) or (
            isinstance(inner, exp.Subquery) and bool(clauses(inner) & {"alias", "joins"})
        )
        if is_bracket and clauses(node) <= {"this", "joins"}:
            rows = self._item(inner)
        else:
            rows = self._source(node, is_bracket=is_bracket)
        for join in node.args.get("joins") or ():
            rows = self._join(rows, join)
        return rows

    def _source(self, node: Node, *, is_bracket: bool = False) -> Source:
        context, depth = self._context, self._names.depth
        alias = node.args.get("alias")
        body = node.this if isinstance(node, exp.Lateral | exp.TableFromRows) else node
        is_name = isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier)
        body = node.this if isinstance(node, exp.Table) and not is_name else body
        if is_name and clauses(node) <= _PLAIN_TABLE:
            query = context.table(node)
        elif isinstance(body, exp.Subquery) and not is_bracket and not node.args.get("pivots"):
            # DuckDB needs no LATERAL to let a subquery name the items before it.
            query = context.query(body, depth + 1, self._names)
            alias = alias or body.args.get("alias")
        else:
            query = self._made(node, body)
        if pivots := node.args.get("pivots"):
            alias = pivots[-1].args.get("alias") or alias
        columns = (
            [context.name(c) for c in alias.columns] if isinstance(alias, exp.TableAlias) else []
        )
        query = renamed(query, columns) if columns else query
        name = alias.this if isinstance(alias, exp.TableAlias) else alias
        source = Source(query, context.name(name or (node.this if is_name else None)), depth)
        source.is_lateral = not is_name and (
            not isinstance(node, exp.Subquery) or not query.origins
        )
        self._names.sources.append(source)
        return source

    def _made(self, node: Node, body: Node) -> Query:
        """The rows of UNNEST, of a table function, or of a table with PIVOT or the like."""
        depth = self._names.depth
        query = self._context.unknown(node, depth + 1)
        columns = [] if query.origins else list(node.find_all(exp.Column))
        self._context.row_uses.update(*(self._terms.value(column).uses for column in columns))
        if columns and not _ROW_MAKER.fullmatch(function_name(body)):
            self._terms.unknown.append(node)  # It may keep state from one row to the next.
        return query

    def _join(self, left: Rows, node: Node) -> Rows:
        context, names, before = self._context, self._names, list(self._names.sources)
        if isinstance(node, exp.Lateral) or node.kind == "ARRAY":
            return self._unnested(left, node)
        right = self._item(node.this)
        added = names.sources[len(before) :]
        condition = self._condition(node, [s for s in before if s in left.owners], added)
        kept = {"LEFT": [0], "RIGHT": [1], "FULL": [0, 1]}.get(node.side, [])
        if node.kind in ("SEMI", "ANTI"):
            names.sources[:] = before
        is_apply = isinstance(node.this, exp.Lateral) and node.this.args.get("cross_apply") is False
        # Snowflake's ASOF JOIN keeps the left rows without saying so.
        if not kept and (node.kind == "ANTI" or is_apply or node.args.get("match_condition")):
            kept = [0]
        sides = self._cut([left, right], kept, condition)
        text = context.fragment(_brief(node))
        join = Join(sides[0], sides[1], [sides[side] for side in kept], condition.facts, text)
        if (
            node.args.get("using")
            or node.method == "NATURAL"
            or any(value.owners for _, value in condition.parts)
        ):
            join.doubt = Doubt(Cause.JOIN_BY_KEY, text)
        elif any(source.is_lateral for source in added):
            join.doubt = context.doubt(Cause.EXPRESSION, node.this)
        if _is_as_of(node) or node.kind == "ANY":
            join.nearest = Doubt(Cause.AS_OF_JOIN if _is_as_of(node) else Cause.JOIN_BY_KEY, text)
        self.joins.append(join)
        rows = with_subqueries(join, self._terms, in_join=True)
        if _is_understood(node):
            return rows
        return Blur([rows], names.depth, Doubt(Cause.UNKNOWN_SYNTAX, text))

    def _unnested(self, left: Rows, node: Node) -> Rows:
        """Spark's LATERAL VIEW, and ClickHouse's ARRAY JOIN, whose names hide the arrays."""
        context, names = self._context, self._names
        items = [node] if isinstance(node, exp.Lateral) else [node.this, *node.expressions]
        for item in items:
            query = self._made(item, exp.Unnest())
            if isinstance(item, exp.Lateral):
                alias = item.args.get("alias")
                query = renamed(
                    query, [context.name(column) for column in alias.columns] if alias else []
                )
            source = Source(query, item.alias.lower(), names.depth)
            if not isinstance(item, exp.Lateral):
                names.merged.append(
                    (item.alias_or_name.lower(), source.own(Value(query.depth)), {source})
                )
            names.sources.append(source)
            left = Join(left, source, [left], Condition().facts, "")
            left.doubt = context.doubt(Cause.EXPRESSION, item)
        return left

    def _condition(self, node: Node, left: list[Source], right: list[Source]) -> Condition:
        names, terms = self._names, self._terms
        parts = [part for name in ("on", "match_condition") if (part := node.args.get(name))]
        is_summed = self._is_summed and not _is_as_of(node)
        condition = read_condition(parts, terms, is_summed=is_summed)
        shared = [self._context.name(name) for name in node.args.get("using") or ()]
        if node.method == "NATURAL":
            sure = [
                {name for source in side for name in source.query.sure} for side in (left, right)
            ]
            shared = sorted(sure[0] & sure[1])
            self._context.row_uses.update(
                *(terms.whole_rows(node, side).uses for side in (left, right))
            )
        for name in shared:
            one, other = names.column(name, left), names.column(name, right)
            if one and other:
                self._context.row_uses |= one.uses | other.uses
                if not _is_as_of(node):
                    condition.facts.add(one, other, IDENTITY)
                    condition.facts.add(other, one, IDENTITY)
                    condition.facts.not_null |= {one, other}
                choices = {"RIGHT": [other], "FULL": [one, other]}.get(node.side, [one])
                joined = left if node.kind in ("SEMI", "ANTI") else left + right
                names.merged.append((name, terms.first_of(choices), set(joined)))
        return condition

    def _cut(self, sides: list[Rows], kept: list[int], condition: Condition) -> list[Rows]:
        """A filter on the batch in ON takes rows from a side, unless the join keeps them."""
        for value, relation, text in condition.limits:
            side = next((i for i in (0, 1) if value.owners <= sides[i].owners), None)
            if side is None or side in kept:
                self._context.row_uses.add(BATCH)
            else:
                sides[side] = cut = Cut(sides[side], value, relation, text)
                self._context.cuts.append(cut)
        return sides


def renamed(query: Query, names: list[str]) -> Query:
    """`as t(a, b)`, which names columns by their position."""
    if query.is_in_order:
        slots = [
            (names[i] if i < len(names) else name, v) for i, (name, v) in enumerate(query.slots)
        ]
        return Query([query], query.depth, slots)

    def unplaced(name: str) -> Value:
        value = Value(query.depth, inputs=every_column(query))
        value.node = exp.column(name)
        return value

    return Query([query], query.depth, [(name, unplaced(name)) for name in names], unplaced)


def _is_as_of(node: Node) -> bool:
    return "ASOF" in (node.method, node.kind)


def _is_understood(node: Node) -> bool:
    if clauses(node) - _PLAIN_JOIN or node.method not in ("", "NATURAL", "ASOF"):
        return False
    if node.kind == "ANY":  # An inner one also drops rows on the left.
        return bool(node.side == "LEFT")
    is_one_sided = node.kind in ("SEMI", "ANTI") or _is_as_of(node)
    return node.kind in _KINDS and not (is_one_sided and node.side in ("RIGHT", "FULL"))


def _brief(node: Node) -> Node:
    """The join, with a subquery's alias in place of the subquery."""
    if not node.this.find(exp.Select):
        return node
    brief = node.copy()
    brief.set("this", exp.Var(this=f"(...) {node.this.alias}".strip()))
    return brief
