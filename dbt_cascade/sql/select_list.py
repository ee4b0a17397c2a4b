"""The output columns of a select, with `*` expanded as far as the columns are known."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial

from sqlglot import exp

from dbt_cascade.sql.function_kinds import makes_rows
from dbt_cascade.sql.intervals import integer
from dbt_cascade.sql.parsing import Node, argument, bare, clauses
from dbt_cascade.sql.queries import Query, Slot, Source
from dbt_cascade.sql.rows import Rows
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import CONSTANT, Value


class SelectList:
    def __init__(self, items: list[Node], terms: Terms) -> None:
        self._items, self._terms, self._names = items, terms, terms.names
        self._name = terms.context.name
        self.slots: list[Slot] = []
        self._stars: list[tuple[list[Source], set[str]]] = []
        self._layout: list[Hashable] = []
        self._is_in_order = True
        self._unknown: Value | None = None
        self._reading: set[int] = set()

    def declare_aliases(self, select: Node) -> None:
        for name, cte, is_own in _scalar_ctes(select):
            # In an inner select, the name could also mean a column.
            self._names.aliases.setdefault(
                name, partial(self._value if is_own else self._unsure, cte.this)
            )
        aliases = [item for item in self._items if isinstance(item, exp.Alias)]
        for item in reversed(aliases):
            self._names.aliases[self._name(item.args["alias"])] = partial(self._value, item)
        has_star = any(isinstance(item, exp.Star) and not clauses(item) for item in self._items)
        group = select.args.get("group")
        for item in aliases:
            name = self._name(item.args["alias"])
            if has_star and name not in _names_in(item):
                self._names.sole_aliases.add(name)
            if (
                group
                and self._terms.context.dialect.aliases == "after_columns"
                and _hides_no_key(item, group, self._items)
            ):
                self._names.grouped_aliases.add(name)

    def read(self) -> None:
        for item in self._items:
            star = item.this if isinstance(item, exp.Column) else item
            if isinstance(star, exp.Star):
                self._star(item, star)
            elif is_many_columns(item):
                self._unknown = self._terms.value(item)
            else:
                self._add(self._output_name(item), self._value(item) or self._terms.value(item))
        if self._terms.context.dialect.aliases == "before_columns":
            self.slots = [(name, self._unless_repeated(name, value)) for name, value in self.slots]

    def _unless_repeated(self, name: str, value: Value) -> Value:
        """In ClickHouse, an alias may or may not replace the column of `*` that has its name."""
        alias = self._names.aliases[name]() if name in self._names.aliases else None
        return (
            Value(self._terms.depth, inputs=[value, alias])
            if alias and alias is not value
            else value
        )

    def _value(self, item: Node) -> Value | None:
        if id(item) in self._reading:
            return None
        self._reading.add(id(item))
        clause, self._terms.clause = self._terms.clause, "early"
        value = self._terms.value(item)
        self._terms.clause = clause
        self._reading.remove(id(item))
        return self._labelled(item, value)

    def _labelled(self, item: Node, value: Value) -> Value:
        context = self._terms.context
        if label := context.labels.get(id(item)):
            value = Value(value.depth, inputs=[value])
            value.uses |= {label}
        if any(map(makes_rows, item.find_all(exp.Func))):
            context.row_uses |= value.uses
        return value

    def _unsure(self, item: Node) -> Value | None:
        value = self._value(item)
        return value and (
            value if value.depth == CONSTANT else self._terms.whole_rows(item, self._names.sources)
        )

    def _output_name(self, item: Node) -> str:
        if isinstance(item, exp.Alias):
            return self._name(item.args["alias"])
        names_casts = self._terms.context.dialect.name in ("postgres", "redshift")
        while names_casts and isinstance(item, exp.Cast):
            item = item.this
        return self._name(bare(item).this) if isinstance(bare(item), exp.Column) else ""

    def _add(self, name: str, value: Value) -> None:
        # If a name appears twice, DuckDB gives it to the first column, which may come from `*`.
        twin = self._other(name) if name and self._stars else None
        if twin and twin is not value and twin.uses & value.uses:
            value = Value(self._terms.depth, inputs=[value])
        self.slots.append((name, value))
        self._layout.append(name)

    def _star(self, item: Node, star: Node) -> None:
        names, terms = self._names, self._terms
        source = names.source(self._name(item.args.get("table"))) if item is not star else None
        sources, merged = ([source], {}) if source else (names.sources, names.using(names.sources))
        dropped = argument(star, "except") or []
        is_plain = clauses(star) <= {"except", "replace", "rename"} and not any(
            c.args.get("table") for c in dropped
        )
        if (item is not star and not source) or not is_plain:
            self._unknown = terms.whole_rows(item, names.sources)
            return
        left_out = {column.name.lower() for column in dropped}
        replaced = {r.alias.lower(): terms.value(r) for r in star.args.get("replace") or ()}
        new_names = {r.this.name.lower(): r.alias.lower() for r in star.args.get("rename") or ()}
        found = list(merged.items())
        for position, each in enumerate(sources):
            for name, inner in each.query.slots:
                if name not in merged:
                    earlier = self._open_sources(name) + sources[:position]
                    found.append((name, names.starred(name, each.own(inner), earlier)))
        for name in sorted((replaced.keys() | new_names.keys()) - dict(found).keys()):
            found += [(name, value) for value in [names.column(name, sources)] if value]
        for name, value in found:
            if name not in left_out:
                self.slots.append((new_names.get(name, name), replaced.get(name, value)))
        self._layout += [source.query.layout for source in sources]
        if left_out or merged or new_names:
            self._layout.append(
                (len(sources), frozenset(left_out), tuple(merged), tuple(new_names.items()))
            )
        self._is_in_order &= not merged and all(source.query.is_in_order for source in sources)
        if open_sources := [source for source in sources if source.query.is_open]:
            self._stars.append((open_sources, left_out | new_names.keys()))

    def key(self, node: Node, *, is_group: bool = False) -> Value | None:
        """An item of GROUP BY, ORDER BY or DISTINCT ON, which may be a position or an alias."""
        if isinstance(node, exp.Literal):
            position = integer(node) or 0
            is_known = self._is_in_order and not self._unknown and 0 < position <= len(self.slots)
            return self.slots[position - 1][1] if is_known else None
        if isinstance(node, exp.Column) and not node.table:
            name = self._name(node.this)
            alias = self._names.aliases[name]() if name in self._names.aliases else None
            # Even if GROUP BY means a column of that name, the alias is constant in each group.
            if alias and not (is_group and self._terms.many_rows in alias.owners):
                return alias
        return self._terms.value(node)

    def subtotal_key(self, node: Node) -> Value | None:
        """With `coalesce(d, x) as d`, `rollup (d)` sets the column to NULL, and not the alias."""
        key = self.key(node, is_group=True)
        if key is None or key.base.is_column or not isinstance(node, exp.Column):
            return key
        group = node.find_ancestor(exp.Group)
        aliases = (item for item in self._items if item.alias.lower() == node.name.lower())
        is_alias = all(_hides_no_key(alias, group, self._items) for alias in aliases)
        return key if is_alias else self._terms.value(node)

    def plain(self) -> list[Value]:
        """The outputs that are not aggregates."""
        return [value for _, value in self.slots if self._terms.many_rows not in value.owners]

    def query(self, rows: Rows) -> Query:
        is_open = bool(self._stars or self._unknown)
        query = Query([rows], self._terms.depth, self.slots, self._other if is_open else None)
        query.is_in_order &= self._is_in_order
        if not self._unknown:
            query.layout = self._layout[0] if len(self._layout) == 1 else tuple(self._layout)
        return query

    def _open_sources(self, name: str) -> list[Source]:
        return [s for sources, left_out in self._stars if name not in left_out for s in sources]

    def _other(self, name: str) -> Value | None:
        sources = self._open_sources(name)
        if len(sources) > 1 and self._terms.context.dialect.repeats_names:
            last = next(filter(None, (source.column(name) for source in reversed(sources))), None)
            return self._names.starred(name, last, sources) if last else self._unknown
        return self._names.column(name, sources) or self._unknown


def _names_in(node: Node) -> set[str]:
    return {column.name.lower() for column in node.find_all(exp.Column)}


def _hides_no_key(alias: Node, group: Node, items: list[Node]) -> bool:
    """Whether the alias's name cannot mean a grouped column, as the SQL would then be invalid."""
    if group.args.get("all") or any(item.is_star for item in items):
        return False
    positions = {integer(key) for key in group.find_all(exp.Literal)}
    named = _names_in(group)
    placed = set().union(*(_names_in(item) for n, item in enumerate(items, 1) if n in positions))
    if alias.alias.lower() not in named:
        others = (item for item in items if item.alias.lower() in named)
        return alias.alias.lower() not in placed.union(*map(_names_in, others))
    # If that key were a column, the alias would be made of columns that are not grouped.
    others = (item for item in items if item is not alias and item.alias.lower() in named)
    grouped = (named | placed).union(*map(_names_in, others))
    return not alias.find(exp.AggFunc, exp.Anonymous, exp.Query) and bool(
        _names_in(alias) - grouped
    )


def _scalar_ctes(select: Node) -> Iterator[tuple[str, Node, bool]]:
    """Each ClickHouse `with <expression> as name` in scope, and whether `select` defines it."""
    around = select
    while around:
        ctes = argument(around, "with")
        for cte in ctes.expressions if ctes else ():
            if cte.args.get("scalar") and select.find_ancestor(exp.CTE) is not cte:
                yield cte.alias.lower(), cte, around is select
        around = around.parent


def is_many_columns(item: Node) -> bool:
    if isinstance(item, exp.Aliases | exp.Explode | exp.Unnest) or item.is_star:
        return not isinstance(item, exp.Query)
    return item.key == "apply" or item.find(exp.Columns) is not None
