"""Find the edits to a model's code, by comparing the SQL that it renders to."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from dbt_cascade.cascade.column_changes import NO_COLUMNS, Edit, has_other_columns
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_sql import PLACEHOLDER, THIS, Way
from dbt_cascade.project.edits.earlier import Earlier
from dbt_cascade.project.fingerprints import without_comments
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.macro_texts import MacroTexts
from dbt_cascade.project.sql_reader import SqlReader
from dbt_cascade.sql.differences import differing_columns
from dbt_cascade.words import some_of

_ROWS_MAY_DIFFER = Edit("its SQL has changed in a way that may affect any row")
_VAR = re.compile(r"""\bvar\s*\(\s*['"]([^'"]+)""")
_ASKS_FOR_PROPERTIES = re.compile(r"\bmeta|\bmodel\W+columns")
_ASKS_FOR_COLUMNS = re.compile(r"\b(star|union_relations|get_columns_in_relation)\s*\(")


@dataclass
class SqlComparison:
    earlier: Earlier
    project: DbtProject
    graph: Graph
    old_macros: MacroTexts
    macros: MacroTexts
    unseen_vars: set[str] = field(default_factory=set)
    """The vars that models read, but whose earlier values are not known."""

    def edits(self, old: Node, node: Node) -> Iterator[Edit]:
        if not node.code.text or not old.code.text:
            if not self._has_same_code(old, node):
                yield Edit("its code has changed")
            return
        if self.earlier.files is None and self._has_other_vars(old):
            yield Edit("a var that it reads has changed")
        if not self._has_same_inputs(old, node):
            yield from self._by_rendering(old, node)

    def _has_same_inputs(self, old: Node, node: Node) -> bool:
        return (
            (old.code.text, old.parents) == (node.code.text, node.parents)
            and self._renders_alike
            and _reads(self.earlier.graph, old) == _reads(self.graph, node)
            and _properties(self.earlier.project, old) == _properties(self.project, node)
        )

    def _by_rendering(self, old: Node, node: Node) -> Iterator[Edit]:
        was, now = _reads(self.earlier.graph, old), _reads(self.graph, node)
        before, after = (
            _reader(self.earlier.graph).rendering(self.earlier.graph, old),
            _reader(self.graph).rendering(self.graph, node),
        )
        is_known = before.statements and after.statements
        is_repeatable = is_known and before.is_steady and after.is_steady
        if not is_repeatable and was == now and self._has_same_code(old, node):
            return
        if not is_known or len(before.statements) != len(after.statements):
            yield Edit("its code has changed, and its SQL cannot be compared")
            return
        columns = NO_COLUMNS
        for first, second in zip(before.statements, after.statements, strict=True):
            old_sql = _renumbered(first.sql, old, node, was, now)
            tables = _reader(self.graph).inputs(self.graph, node, f"{old_sql} {second.sql}")
            differing = differing_columns(old_sql, second.sql, self.graph.adapter.name, tables)
            if differing is None:
                yield _ROWS_MAY_DIFFER
                return
            columns |= differing
        if columns:
            yield Edit(f"its columns have changed: {some_of(sorted(columns))}", columns)
        elif before.statements != after.statements and has_other_columns(
            self.earlier.graph, self.graph, node
        ):
            yield Edit("the order of its columns has changed", NO_COLUMNS)

    @cached_property
    def _renders_alike(self) -> bool:
        """Whether the same text gives the same SQL in both versions."""
        return _shared_by_models(self.earlier.project) == _shared_by_models(self.project)

    def _has_same_code(self, old: Node, node: Node) -> bool:
        return self._code(self.earlier.project, old) == self._code(self.project, node)

    def _code(self, project: DbtProject, node: Node) -> list[object]:
        """Its text, the macros that it may call and the vars that they name, without comments."""
        model: Any = project.manifest.nodes[node.unique_id]
        if getattr(model, "language", "sql") == "python":
            return [ast.dump(ast.parse(model.raw_code))]
        macros = self.old_macros if project is self.earlier.project else self.macros
        texts = [without_comments(text) for text in macros.with_called(model.raw_code)]
        values = _vars_of(project, model)
        read = [values.get(name) for text in texts for name in _VAR.findall(text)]
        reads_properties = any(map(_ASKS_FOR_PROPERTIES.search, texts))
        return [texts, read, reads_properties and _properties(project, node)]

    def _has_other_vars(self, old: Node) -> bool:
        """Whether the current vars give different SQL from the earlier manifest's compiled SQL."""
        model: Any = self.earlier.project.manifest.nodes[old.unique_id]
        text = " ".join(self.old_macros.with_called(model.raw_code))
        names = set(_VAR.findall(text)) & _vars_of(self.project, model).keys()
        if not names:
            return False
        graph, whole = self.earlier.graph, replace(old, kind=Kind.TABLE)
        renderings = [_reader(graph).rendering(graph, whole, incremental=i) for i in (False, True)]
        is_comparable = all(r.statements and r.is_steady for r in renderings)
        if not (model.compiled_code and is_comparable) or _ASKS_FOR_COLUMNS.search(text):
            self.unseen_vars |= names
            return False
        compiled = "".join(model.compiled_code.lower().split())
        return not any(_as_pattern(r.statements[0].sql).search(compiled) for r in renderings)


def _properties(project: DbtProject, node: Node) -> tuple[object, ...]:
    """The properties that Jinja can read. `zhao` is left out, as `_reads` compares its windows."""
    model: Any = project.manifest.nodes[node.unique_id]
    meta = {key: value for key, value in model.config.meta.items() if key != "zhao"}
    return meta, [(name, column.meta) for name, column in model.columns.items()]


def _reader(graph: Graph) -> SqlReader:
    assert isinstance(graph.source, SqlReader)
    return graph.source


def _reads(graph: Graph, node: Node) -> dict[str, tuple[object, object]]:
    """For each parent, what decides the rows that a batch reads with ref(), and with wref()."""
    if not node.runs_in_batches:
        return {}
    return {p.unique_id: (p.event_time, (p.event_time, node.reach(p))) for p in graph.parents(node)}


def _renumbered(sql: str, old: Node, node: Node, was: dict[str, Any], now: dict[str, Any]) -> str:
    """Give each read in the old SQL its placeholder in the new SQL, or `__gone__` if it changed."""

    def renamed(match: re.Match[str]) -> str:
        way, parent = Way(match[1].lower()), old.parents[int(match[2])]
        if parent not in node.parents:
            return "__gone__"
        place = int(way is Way.WINDOW)
        if way is not Way.WHOLE and (parent not in now or was[parent][place] != now[parent][place]):
            return "__gone__"
        return way.table(node.parents.index(parent))

    return PLACEHOLDER.sub(renamed, sql)


def _shared_by_models(project: DbtProject) -> tuple[object, ...]:
    config = project.config
    projects = config.dependencies or {config.project_name: config}
    macros = {id_: macro.macro_sql for id_, macro in project.manifest.macros.items()}
    return macros, config.dispatch, {name: each.vars.vars for name, each in projects.items()}


def _vars_of(project: DbtProject, model: Any) -> dict[str, Any]:
    config = project.config
    owners = (config.dependencies or {}).get(model.package_name, config), config
    scopes = (owner.vars.vars_for(model, config.credentials.type) for owner in owners)
    return {name: scope[name] for scope in scopes for name in scope}


def _as_pattern(sql: str) -> re.Pattern[str]:
    """A pattern for dbt's compiled SQL, which has real relations and inlines ephemeral models."""
    marked = PLACEHOLDER.sub(THIS, "".join(sql.lower().split()))
    parts = re.sub(r"^.*?with", "", marked, count=1) if re.search(r"(?i)\bwith\b", sql) else marked
    return re.compile(".+?".join(map(re.escape, parts.split(THIS))) + "$")
