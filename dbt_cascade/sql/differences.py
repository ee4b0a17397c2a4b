"""Find the output columns that differ between two versions of a query.

If anything but the select lists differs, the rows may differ. Otherwise each select item gets a
label made from its text. An output column is unchanged if it uses the same labels in both versions.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import ErrorLevel
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from dbt_cascade.sql import selects
from dbt_cascade.sql.answers import read_tree
from dbt_cascade.sql.context import Context
from dbt_cascade.sql.dialects import Dialect, dialect_of
from dbt_cascade.sql.inputs import ANY_COLUMN, Table
from dbt_cascade.sql.parsing import Node, bare, grammar, parse, quietly
from dbt_cascade.sql.reading import Column, Reading
from dbt_cascade.sql.select_list import is_many_columns

_LABEL_TABLE = ""
"""A label is tracked like an input column, under this table name."""


def differing_columns(
    old: str, new: str, adapter_type: str, tables: Mapping[str, Table]
) -> frozenset[str] | None:
    """The columns that were added, removed or changed, or None if the rows may differ.

    This never raises.
    """
    if old == new:
        return frozenset()
    try:
        dialect = dialect_of(adapter_type)
        return _compare(_Version.of(old, dialect), _Version.of(new, dialect), tables)
    except Exception:  # sqlglot also raises Python's own errors on some text.
        return None


@dataclass
class _Version:
    tree: Node
    dialect: Dialect
    lists: list[list[Node]]
    """For each select, the items that produce exactly one column."""

    @classmethod
    def of(cls, sql: str, dialect: Dialect) -> _Version:
        tree = normalize_identifiers(parse(sql, dialect), grammar(dialect.name))
        return cls(tree, dialect, [_single_columns(select) for select in _selects(tree)])

    def text(self, node: Node) -> str:
        rules = grammar(self.dialect.name)
        with quietly():
            return str(node.sql(rules, comments=False, unsupported_level=ErrorLevel.IGNORE))

    def skeleton(self) -> tuple[Node, str]:
        """The query without the items in `lists`, as a tree and as text.

        Both are compared, since trees ignore some differences of case and the text may omit syntax.
        """
        tree = self.tree.copy()
        for select in _selects(tree):
            kept = [item for item in select.expressions if is_many_columns(item)]
            is_total = not select.args.get("group") and _may_aggregate(select)
            select.set("expressions", [*kept, exp.Literal.number(int(is_total))])
        return tree, self.text(tree)

    def labels(self) -> list[list[str]]:
        return [
            [f"{item.alias_or_name} {hash(bare(item))} {self.text(bare(item))}" for item in items]
            for items in self.lists
        ]

    def reading(self, tables: Mapping[str, Table]) -> Reading:
        labels, context = self.labels(), Context(self.tree, self.dialect, tables, selects.read)
        context.labels = {
            id(item): Column(_LABEL_TABLE, f"{number} {label}")
            for number, items in enumerate(self.lists)
            for item, label in zip(items, labels[number], strict=True)
        }
        return read_tree(context, self.tree)


def _compare(old: _Version, new: _Version, tables: Mapping[str, Table]) -> frozenset[str] | None:
    if old.skeleton() != new.skeleton():
        return None
    if old.labels() == new.labels():
        return frozenset()
    if _goes_by_position(new.tree) and any(map(_is_reordered, old.labels(), new.labels())):
        return None
    before, after = old.reading(tables), new.reading(tables)
    if _labels_in(before.row_uses) != _labels_in(after.row_uses):
        return None

    def labels_of(reading: Reading, name: str) -> frozenset[Column] | None:
        output = reading.outputs.get(name) or reading.outputs.get(ANY_COLUMN)
        return _labels_in(output.uses) if output else None

    names = before.outputs.keys() | after.outputs.keys()
    differing = frozenset(n for n in names if labels_of(before, n) != labels_of(after, n))
    return None if ANY_COLUMN in differing else differing


def _selects(tree: Node) -> list[Node]:
    """The selects outside any select list. One inside a list is part of that item's text."""

    def is_item(node: Node) -> bool:
        return isinstance(node.parent, exp.Select) and node.arg_key == "expressions"

    found = tree.dfs(prune=is_item)
    return [node for node in found if isinstance(node, exp.Select) and not is_item(node)]


def _single_columns(select: Node) -> list[Node]:
    return [item for item in select.expressions if not is_many_columns(item)]


def _may_aggregate(select: Node) -> bool:
    """Whether the select may aggregate all rows into one. A plain column rules that out."""
    if any(isinstance(bare(item), exp.Column | exp.Star) for item in select.expressions):
        return False
    calls = (c for item in select.expressions for c in item.find_all(exp.AggFunc, exp.Anonymous))
    return any(call.find_ancestor(exp.Window, exp.Select) is select for call in calls)


def _goes_by_position(tree: Node) -> bool:
    """Whether column order matters, so that swapping two items can change the result."""
    ordinals = (o for o in tree.find_all(exp.Ordered) if isinstance(o.this, exp.Literal))
    renames = (alias for alias in tree.find_all(exp.TableAlias) if alias.columns)
    whole_rows = (
        s
        for s in tree.find_all(exp.Star)
        if isinstance(s.find_ancestor(exp.Select, exp.Func), exp.Func)
        and not isinstance(s.parent, exp.Count)
    )
    others = tree.find_all(exp.SetOperation, exp.Tuple, exp.Rollup, exp.Cube, exp.GroupingSets)
    return any(next(found, None) is not None for found in (ordinals, renames, whole_rows, others))


def _is_reordered(old: list[str], new: list[str]) -> bool:
    return [label for label in old if label in new] != [label for label in new if label in old]


def _labels_in(uses: frozenset[Column]) -> frozenset[Column]:
    return frozenset(column for column in uses if column.table == _LABEL_TABLE)
