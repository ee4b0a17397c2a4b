"""Read a FROM clause into its sources and the joins between them."""

from __future__ import annotations

from sqlglot import exp

from dbt_cascade.sql.batches import Cut
from dbt_cascade.sql.conditions import Condition, read_condition
from dbt_cascade.sql.from_items import is_bracketed_join, read_array, read_source
from dbt_cascade.sql.joins import Join
from dbt_cascade.sql.links import IDENTITY, Cause, Doubt
from dbt_cascade.sql.parsing import Node, clauses
from dbt_cascade.sql.queries import Source
from dbt_cascade.sql.rows import NO_FACTS, Blur, Rows
from dbt_cascade.sql.subqueries import with_subqueries
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import BATCH, Owner

_PLAIN_JOIN = {"this", "on", "using", "side", "kind", "method", "global", "hint", "match_condition"}
_KINDS = {"", "INNER", "OUTER", "CROSS", "SEMI", "ANTI", "ALL", "ASOF"}


class FromClause:
    def __init__(self, terms: Terms, *, is_summed: bool) -> None:
        self._terms, self._context, self._names = terms, terms.context, terms.names
        self._is_summed = is_summed
        self._before_comma: set[Owner] = set()
        self.joins: list[Join] = []

    def read(self, first: Node, joins: list[Node]) -> Rows:
        rows = self._item(first) if first else Rows()
        for node in joins:
            rows = self._join(rows, node)
        return rows

    def note_keys_in(self, where: Condition) -> None:
        """A join with no condition of its own may have one in WHERE."""
        for join in self.joins:
            for node, value in where.parts:
                if not join.doubt and all(value.owners & side.owners for side in join.inputs):
                    join.doubt = self._context.doubt(Cause.JOIN_BY_KEY, node)

    def _item(self, node: Node) -> Rows:
        node = node.this if isinstance(node, exp.Final) else node
        if is_bracketed_join(node) and clauses(node) <= {"this", "joins"}:
            rows = self._item(node.this)
        else:
            rows = read_source(node, self._terms)
        for join in node.args.get("joins") or ():
            rows = self._join(rows, join)
        return rows

    def _join(self, left: Rows, node: Node) -> Rows:
        if isinstance(node, exp.Lateral) or node.kind == "ARRAY":
            return self._unnested(left, node)
        names, before = self._names, list(self._names.sources)
        right = self._item(node.this)
        added = names.sources[len(before) :]
        # A comma binds less tightly than JOIN, so USING means a table after it.
        nearest = [s for s in reversed(before) if s in left.owners and s not in self._before_comma]
        condition = self._condition(node, nearest, added)
        is_after_comma = not self._before_comma.isdisjoint(left.owners)
        if clauses(node) == {"this"}:
            self._before_comma |= left.owners
        if node.kind in ("SEMI", "ANTI"):
            names.sources[:] = before
        kept, text = _kept_sides(node), self._context.fragment(_brief(node))
        sides = self._cut([left, right], kept, condition)
        join = Join(sides[0], sides[1], [sides[side] for side in kept], condition.facts, text)
        has_keys = node.args.get("using") or node.method == "NATURAL"
        if has_keys or any(value.owners for _, value in condition.parts):
            join.doubt = Doubt(Cause.JOIN_BY_KEY, text)
        elif any(source.is_computed for source in added):
            join.doubt = self._context.doubt(Cause.EXPRESSION, node.this)
        if _is_as_of(node) or node.kind == "ANY":
            join.nearest = Doubt(Cause.AS_OF_JOIN if _is_as_of(node) else Cause.JOIN_BY_KEY, text)
        self.joins.append(join)
        rows = with_subqueries(join, self._terms, in_join=True)
        # After a comma, a right or full join does not fill the earlier tables with NULL, but `Join`
        # would.
        if _is_understood(node) and not (is_after_comma and 1 in kept):
            return rows
        return Blur([rows], names.depth, Doubt(Cause.UNKNOWN_SYNTAX, text))

    def _unnested(self, left: Rows, node: Node) -> Rows:
        """Spark's LATERAL VIEW, and ClickHouse's ARRAY JOIN."""
        is_view = isinstance(node, exp.Lateral)
        for item in [node] if is_view else [node.this, *node.expressions]:
            source = (read_source if is_view else read_array)(item, self._terms)
            left = Join(left, source, [left], NO_FACTS, "")
            left.doubt = self._context.doubt(Cause.EXPRESSION, item)
        return left

    def _condition(self, node: Node, left: list[Source], right: list[Source]) -> Condition:
        names, terms = self._names, self._terms
        parts = [part for name in ("on", "match_condition") if (part := node.args.get(name))]
        condition = read_condition(parts, terms, is_summed=self._is_summed and not _is_as_of(node))
        for name in self._shared_names(node, left, right):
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

    def _shared_names(self, node: Node, left: list[Source], right: list[Source]) -> list[str]:
        if node.method != "NATURAL":
            return [self._context.name(name) for name in node.args.get("using") or ()]
        self._context.row_uses |= self._terms.whole_rows(node, left + right).uses
        one, other = ({name for s in side for name in s.query.sure} for side in (left, right))
        return sorted(one & other)

    def _cut(self, sides: list[Rows], kept: list[int], condition: Condition) -> list[Rows]:
        """A batch filter in ON removes rows from one side, unless an outer join keeps that side."""
        for value, relation, text in condition.limits:
            side = next((i for i in (0, 1) if value.owners <= sides[i].owners), None)
            if side is None or side in kept:
                self._context.row_uses.add(BATCH)
            else:
                sides[side] = cut = Cut(sides[side], value, relation, text)
                self._context.cuts.append(cut)
        return sides


def _kept_sides(node: Node) -> list[int]:
    """The sides that keep their rows when there is no match: 0 is the left, and 1 the right."""
    is_outer_apply = (
        isinstance(node.this, exp.Lateral) and node.this.args.get("cross_apply") is False
    )
    # Snowflake's ASOF JOIN, which has a MATCH_CONDITION, is a left join without the word LEFT.
    is_left = node.kind == "ANTI" or is_outer_apply or node.args.get("match_condition")
    return {"LEFT": [0], "RIGHT": [1], "FULL": [0, 1]}.get(node.side, [0] if is_left else [])


def _is_as_of(node: Node) -> bool:
    return "ASOF" in (node.method, node.kind)


def _is_understood(node: Node) -> bool:
    if clauses(node) - _PLAIN_JOIN or node.method not in ("", "NATURAL", "ASOF"):
        return False
    if node.kind == "ANY":  # An inner ANY join also drops rows on the left.
        return bool(node.side == "LEFT")
    is_one_sided = node.kind in ("SEMI", "ANTI") or _is_as_of(node)
    return node.kind in _KINDS and not (is_one_sided and node.side in ("RIGHT", "FULL"))


def _brief(node: Node) -> Node:
    """The join, with any subquery shortened to its alias, for use in messages."""
    if not node.this.find(exp.Select):
        return node
    brief = node.copy()
    brief.set("this", exp.Var(this=f"(...) {node.this.alias}".strip()))
    return brief
