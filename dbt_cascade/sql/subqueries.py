"""The rule for a subquery in an expression: a change in it affects the outer rows that use it."""

from __future__ import annotations

from sqlglot import exp

from dbt_cascade.sql.links import Cause, Link
from dbt_cascade.sql.parsing import Node, bare
from dbt_cascade.sql.queries import Query
from dbt_cascade.sql.rows import Change, Rows, Seed, always, deduce, parameters
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import Bounds
from dbt_cascade.time.relations import ALL_TIME


def with_subqueries(rows: Rows, terms: Terms, *, in_join: bool = False) -> Rows:
    """Add a step to `rows` for each subquery that `terms` has found since the last call."""
    while terms.subqueries:
        rows = _Subquery(rows, *terms.subqueries.pop(0), terms, in_join)
    return rows


class _Subquery(Rows):
    def __init__(self, rows: Rows, node: Node, query: Query, terms: Terms, in_join: bool) -> None:
        super().__init__(rows)
        self.origins |= query.origins
        self._query, self._terms, self._in_join = query, terms, in_join
        is_any = isinstance(node.parent, exp.Any) and isinstance(node.parent.parent, exp.EQ)
        test = node.parent.parent if is_any else node.parent
        is_in = is_any or (isinstance(test, exp.In) and node.arg_key == "query")
        self._node = test if is_in or isinstance(test, exp.Exists) else node
        self._is_total = not is_in and _is_total(node, terms)
        self._pairs = []
        if is_in and query.is_in_order:
            sought = bare(test.this)
            sought = sought.expressions if isinstance(sought, exp.Tuple) else [sought]
            if len(sought) == len(query.slots):
                self._pairs = [
                    (v, terms.value(s)) for (_, v), s in zip(query.slots, sought, strict=True)
                ]
        self._must_hold = is_in and not test.args.get("negate") and _must_hold(test)

    def _changes(self, seed: Seed) -> list[Change]:
        changes = super()._changes(seed)
        for bounds, _ in self._query.changes(seed):
            # In ON, the subquery also decides which rows get NULLs, so nothing is proved.
            seen = {} if self._in_join else deduce(self._outer(bounds), self.inputs)
            changes.append(Change(seen, always(self._reason())))
        return changes

    def _outer(self, bounds: Bounds) -> Bounds:
        outer = parameters(bounds, self._query.depth)
        for found, sought in self._pairs:
            link = bounds.get(found)
            if link is None or (link.may_be_null and not self._must_hold):
                continue  # One NULL in the list makes NOT IN false for every row.
            link = link._replace(may_be_null=sought.may_be_null and not self._must_hold)
            outer[sought] = outer[sought].both(link) if sought in outer else link
        return outer

    def _reason(self) -> Link:
        fragment = self._terms.context.fragment(self._node)
        return (
            Link.proved(ALL_TIME, fragment)
            if self._is_total
            else Link.unsure(Cause.SUBQUERY, fragment)
        )


def _must_hold(test: Node) -> bool:
    """Whether a row is dropped unless `test` is true, so that NULL and false are alike."""
    around = test.parent
    while isinstance(around, exp.And | exp.Paren):
        around = around.parent
    return isinstance(around, exp.Where) and isinstance(around.parent, exp.Select)


def _is_total(node: Node, terms: Terms) -> bool:
    """Whether the subquery gives every row the same value, like the total in a percentage."""
    if node.find_ancestor(exp.Where, exp.Having, exp.Qualify, exp.Join, exp.Select).key != "select":
        return False
    inner = {table.alias_or_name.lower() for table in node.find_all(exp.Table, exp.Subquery)}
    outer = {column.table.lower() for column in node.find_all(exp.Column)} - inner
    return not any(terms.names.source(alias) for alias in outer if alias)
