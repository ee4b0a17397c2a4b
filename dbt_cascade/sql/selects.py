"""Build the steps of a query, in the order in which SQL evaluates its clauses."""

from __future__ import annotations

from functools import partial

from sqlglot import exp

from dbt_cascade.sql.batches import Cut
from dbt_cascade.sql.conditions import Condition, read_condition
from dbt_cascade.sql.context import Context
from dbt_cascade.sql.from_clause import FromClause
from dbt_cascade.sql.from_items import renamed
from dbt_cascade.sql.groups import read_group
from dbt_cascade.sql.links import IDENTITY, Cause, Doubt, Link
from dbt_cascade.sql.names import Names
from dbt_cascade.sql.parsing import Node, argument, clauses
from dbt_cascade.sql.queries import Query, every_column
from dbt_cascade.sql.reading import EarlyTrim
from dbt_cascade.sql.rows import Blur, Facts, Rows, deduce
from dbt_cascade.sql.select_list import SelectList
from dbt_cascade.sql.set_operations import SetOperation
from dbt_cascade.sql.subqueries import with_subqueries
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.windows import Window, Windows, read_windows
from dbt_cascade.time.relations import SAME

_LIMITS = ("limit", "offset", "sample")
_ORDERS = ("order", "sort", "cluster", "distribute")
_ANY_QUERY = {"with", "hint", "settings", "format", "locks", *_ORDERS, *_LIMITS}
_SELECT = {"expressions", "from", "joins", "laterals", "where", "prewhere", "group", "having"}
_SELECT |= {"windows", "qualify", "distinct", *_ANY_QUERY}
_SET_OPERATION = {"this", "expression", "distinct", "by_name", *_ANY_QUERY}
_SUBQUERY = {"this", "alias", "joins", *_ANY_QUERY}


def read(context: Context, node: Node, depth: int, outer: Names | None) -> Query:
    if isinstance(node, exp.CTE):
        query = read(context, node.this, depth, outer)
        columns = [context.name(column) for column in node.args["alias"].columns]
        return renamed(query, columns) if columns else query
    if isinstance(node, exp.Select) and clauses(node) <= _SELECT:
        query = _Select(context, node, depth, outer).read()
    elif isinstance(node, exp.SetOperation) and clauses(node) <= _SET_OPERATION:
        branches = [read(context, branch, depth, outer) for branch in _branches(node)]
        doubt = Doubt(Cause.UNION_BY_POSITION, f"{node.key.upper()} ... SELECT *")
        query = SetOperation(branches, depth, doubt, by_name=bool(node.args.get("by_name"))).query
        if node.args.get("distinct") or not isinstance(node, exp.Union):
            context.row_uses.update(*(value.uses for value in every_column(query)))
            query.is_key_list = True
    elif isinstance(node, exp.Subquery) and clauses(node) <= _SUBQUERY:
        query = read(context, node.this, depth, outer)
    else:
        return context.unknown(node, depth)
    return _limited(query, node, context)


def _branches(node: Node) -> list[Node]:
    """Flatten a chain of the same set operator into a list, to avoid deep recursion."""
    found, first = [node.expression], node.this
    while first.key == node.key and first.args.get("distinct") == node.args.get("distinct"):
        if node.args.get("by_name") or clauses(first) - {"this", "expression", "distinct"}:
            break
        found, first = [first.expression, *found], first.this
    return [first, *found]


def _limited(query: Query, node: Node, context: Context) -> Query:
    order = node.args.get("order")
    fill = order and order.find(exp.WithFill)
    limit = fill or next(filter(None, map(node.args.get, _LIMITS)), None)
    if limit is None:
        return query
    context.row_uses.update(*(value.uses for value in every_column(query)))
    hidden = [
        context.unknown(part, query.depth)
        for part in (order, limit)
        if part and part.find(exp.Query)
    ]
    doubt = context.doubt(Cause.UNKNOWN_SYNTAX if fill else Cause.LIMIT, limit)
    return query.over(Blur([query, *hidden], query.depth, doubt, keeps_rows=not fill))


class _Select:
    def __init__(self, context: Context, node: Node, depth: int, outer: Names | None) -> None:
        self._context, self._node = context, node
        self._terms = Terms(context, Names(context.dialect, depth, outer))
        self._outputs = SelectList(node.expressions, self._terms)
        self._is_summed = _is_summed(node)

    def read(self) -> Query:
        # Every clause is read before any step is built: each can hold aggregates and windows.
        terms, group = self._terms, self._node.args.get("group")
        rows, where = self._from_and_where()
        self._outputs.read()
        terms.clause = "late"
        having, qualify = self._condition("having"), self._condition("qualify")
        distinct_on = self._distinct_on()
        terms.clause = "early"

        first_cut, has_subtotals = len(self._context.cuts), False
        rows = where.filtered(with_subqueries(rows, terms), terms)
        if group or terms.aggregates or having.parts:
            rows, has_subtotals = read_group(rows, group, terms, self._outputs)
        if has_subtotals:  # In a subtotal, a key can be NULL while a function of it is not.
            having.facts, qualify.facts = Facts(), Facts()
        rows = having.filtered(rows, terms)
        if terms.windows:
            rows = read_windows(rows, terms)
            self._note_early_trims(rows, self._context.cuts[first_cut:], [where, having])
        rows = qualify.filtered(rows, terms)
        if distinct_on:
            rows = Windows(rows, terms.depth, [distinct_on])

        query = self._outputs.query(self._with_unknowns(rows))
        query.has_subtotals, query.is_key_list = has_subtotals, self._is_key_list()
        is_distinct = self._node.args.get("distinct") and not distinct_on
        if is_distinct or (group and group.args.get("all") and query.is_open):
            self._context.row_uses.update(*(value.uses for value in every_column(query)))
        return query

    def _is_key_list(self) -> bool:
        sources = self._terms.names.sources
        passes_on = (
            len(sources) == 1 and sources[0].query.is_key_list and not self._terms.aggregates
        )
        return passes_on or bool(clauses(self._node) & {"group", "distinct"})

    def _from_and_where(self) -> tuple[Rows, Condition]:
        node, source = self._node, argument(self._node, "from")
        from_clause = FromClause(self._terms, is_summed=self._is_summed)
        joins = [*(node.args.get("joins") or ()), *(node.args.get("laterals") or ())]
        if self._context.dialect.aliases == "before_columns":
            self._outputs.declare_aliases(node)
        rows = from_clause.read(source and source.this, joins)
        self._outputs.declare_aliases(node)
        where = self._condition("prewhere", "where")
        from_clause.note_keys_in(where)
        return rows, where

    def _condition(self, *names: str) -> Condition:
        nodes = [clause.this for name in names if (clause := self._node.args.get(name))]
        return read_condition(nodes, self._terms, is_summed=self._is_summed)

    def _distinct_on(self) -> Window | None:
        """Read DISTINCT ON as a window: like `row_number() = 1`, it keeps each key's first row."""
        distinct, order = self._node.args.get("distinct"), self._node.args.get("order")
        on = distinct and distinct.args.get("on")
        if not on and not any(map(self._node.args.get, _LIMITS)):
            return None
        sorting = [(self._outputs.key(o.this), o) for o in (order.expressions if order else ())]
        keys = tuple(filter(None, map(self._outputs.key, on.expressions or [on]))) if on else ()
        self._context.row_uses.update(*(v.uses for v in (*keys, *(v for v, _ in sorting)) if v))
        if not on:
            return None
        doubt = self._context.doubt(Cause.WINDOW_BY_KEY, distinct)
        for value, ordered in sorting:
            if value not in keys:
                limit = SAME.backward() if ordered.args.get("desc") else SAME.onward()
                return Window(keys, doubt, value, Link(SAME, limit, doubt))
        return Window(keys, doubt)

    def _with_unknowns(self, rows: Rows) -> Rows:
        context, depth, group = self._context, self._terms.depth, self._node.args.get("group")
        unknown = self._terms.unknown + ([group] if group and group.args.get("totals") else [])
        # A subquery that appears only in GROUP BY is found too late to get its own step.
        unknown += [node for node, _ in self._terms.subqueries]
        if not unknown:
            return rows
        hidden = [context.unknown(node, depth) for node in unknown]
        return Blur([rows, *hidden], depth, context.doubt(Cause.UNKNOWN_SYNTAX, unknown[0]))

    def _note_early_trims(
        self, step: Windows, cuts: list[Cut], conditions: list[Condition]
    ) -> None:
        def early_trim(cut: Cut, window: Window) -> EarlyTrim:
            facts = next(c.facts for c in conditions if any(v is cut.value for v, _, _ in c.limits))
            kept = self._context.batch.holding(deduce({cut.value: IDENTITY}, (), facts))
            changes = step.inputs[0].changes(cut.seed)
            link = step.spread(changes[0], window).link(cut.value)
            return EarlyTrim(cut.fragment, window.doubt.fragment, kept, link)

        self._context.early_trims += [partial(early_trim, c, w) for c in cuts for w in step.windows]


def _is_summed(select: Node) -> bool:
    """Whether the select adds rows up, rather than picking one as an as-of join does."""
    kinds = {
        function.key
        for item in select.expressions
        for function in item.find_all(exp.AggFunc)
        if function.find_ancestor(exp.Window, exp.Select) is select
    }
    return bool(kinds & {"sum", "count", "avg"}) and not kinds & {"argmax", "argmin", "max", "min"}
