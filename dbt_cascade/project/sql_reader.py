"""Render and read each model that the cascade asks about. No connection is opened."""

from __future__ import annotations

import gc
import json
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_sql import (
    THIS,
    ModelSql,
    SqlSource,
    TimeColumn,
    VarBounds,
    Way,
)
from dbt_cascade.cascade.repair import EPOCH, Repair, Var
from dbt_cascade.project import stored_sql
from dbt_cascade.project.cache import Cache, digest
from dbt_cascade.project.graphing import PACKAGE
from dbt_cascade.project.macro_texts import MacroTexts
from dbt_cascade.project.parent_tables import ParentTables, batch_filtered
from dbt_cascade.project.reading_key import project_key
from dbt_cascade.sql import Table, from_json, read_query, to_json
from dbt_cascade.time.ranges import ALWAYS

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

    from dbt_cascade.project.rendering.renderer import Renderer, Rendering

_NO_SQL = ModelSql(problem="is not a model")
_SNAPSHOT = ModelSql(problem="is a snapshot, which dates its rows by when it runs")
_NOT_SQL = ModelSql(problem="is a Python model")
_READINGS_BETWEEN_COLLECTIONS = 20
_PLAIN_NAME = re.compile(r"\w+")


class SqlReader(SqlSource):
    """Create it while dbt has `config` loaded. After that it needs none of dbt's global state.

    It calls no dbt command, so it also works inside one. With no `cache_folder` it writes nothing.
    """

    def __init__(self, manifest: Manifest, config: Any, cache_folder: Path | None = None) -> None:
        from dbt.adapters.factory import get_adapter

        self._manifest, self._adapter = manifest, get_adapter(config)
        with suppress(Exception):  # With no packages installed, each model says what it lacks.
            config.load_dependencies()
        self.has_our_macros = f"macro.{PACKAGE}.replace_rows" in manifest.macros
        self._env = dict(os.environ)
        self._cache_folder = cache_folder
        self._tables = ParentTables(manifest, Path(config.project_root))
        self._event_columns: dict[str, TimeColumn] = {}
        self._readings = count(1)
        self._turns = threading.RLock()

    def sql(self, graph: Graph, node: Node) -> ModelSql:
        if not node.is_model or node.kind is Kind.SNAPSHOT:
            return _SNAPSHOT if node.is_model else _NO_SQL
        if not node.code.text:
            return _NOT_SQL
        parents = graph.parents(node)
        tables = [self._tables.of(graph, parent) for parent in parents]
        key = digest(
            node.code.text,
            (node.runs_in_batches, node.event_time, node.grain, node.begin.isoformat()),
            node.declaration.speaks_of_time and [str(node.reach(parent)) for parent in parents],
            [table.key for table in tables],
            node.declaration.repair,
        )
        with self._turns:
            text = self._if_unchanged(node, key) or self._read(graph, node, key)
        return stored_sql.from_text(text)

    def texts(self, graph: Graph, node: Node) -> Iterator[str]:
        model: Any = self._manifest.nodes[node.unique_id]
        config = model.config
        own = model.raw_code, *(hook.sql for hook in (*config.pre_hook, *config.post_hook))
        for text in (*own, str(config.get("sql_header") or ""), repr(model.unrendered_config)):
            yield from self._macro_texts.with_called(text)
        for parent in graph.parents(node):
            if parent.kind is Kind.EPHEMERAL:
                yield from self.texts(graph, parent)

    def var_bounds(self, graph: Graph, node: Node) -> VarBounds:
        if not node.code.text or not any("var" in text for text in self.texts(graph, node)):
            return super().var_bounds(graph, node)
        times = graph.time_columns
        dated = (times.of(each) for each in (node, *graph.parents(node)))
        columns = sorted({column.name for column in dated if column})

        def find() -> object:
            from dbt_cascade.project.date_vars import find_date_vars

            def render(values: Mapping[str, Any]) -> Rendering:
                return self.rendering(graph, node, incremental=True, vars=values)

            return find_date_vars(render, self._adapter.type(), columns)

        found, is_plain = self.remember("vars", node, find, columns)
        return VarBounds(Repair("vars", tuple(Var(*var) for var in found)), is_plain)

    def goes_on_from_itself(self, graph: Graph, node: Node) -> bool:
        def find() -> bool:
            rendering = self.rendering(graph, node, incremental=True)
            own_name = self._manifest.nodes[node.unique_id].identifier
            names_itself = (THIS in s.sql or own_name in s.sql for s in rendering.statements)
            return rendering.asks_warehouse or any(names_itself)

        return not node.code.text or bool(self.remember("this", node, find))

    def high_water_test(self, graph: Graph, node: Node) -> str | None:
        column = graph.time_columns.of(node)

        def find() -> str | None:
            from dbt_cascade.sql.high_water import high_water_test

            statements = self.rendering(graph, node, incremental=True).statements
            if column is None or not statements:
                return None
            return high_water_test(statements[0].sql, self._adapter.type(), THIS, column.name)

        test: str | None = self.remember("high_water", node, find, column and column.name)
        return test

    def event_column(self, event_time: str) -> TimeColumn:
        if event_time not in self._event_columns:
            self._event_columns[event_time] = self._find_event_column(event_time)
        return self._event_columns[event_time]

    def remember(self, kind: str, node: Node, compute: Callable[[], Any], *inputs: object) -> Any:
        key = digest(node.code.text, *inputs)
        with self._turns:
            text = self._cache.get(kind, node.unique_id, key) or json.dumps(compute())
            self._cache.put(kind, node.unique_id, key, text)
        return json.loads(text)

    def save(self) -> None:
        with self._turns:
            if "_cache" in vars(self):
                self._cache.save({*self._manifest.nodes, *self._event_columns})

    @cached_property
    def _cache(self) -> Cache:
        path = self._cache_folder and self._cache_folder / "sql_readings.json"
        return Cache(path, project_key(self._manifest, self._adapter, self._env))

    @cached_property
    def _renderer(self) -> Renderer:
        from dbt_cascade.project.rendering.renderer import Renderer

        return Renderer(self._manifest, self._adapter, self._env)

    @cached_property
    def _macro_texts(self) -> MacroTexts:
        return MacroTexts(self._manifest)

    def rendering(self, graph: Graph, node: Node, **how: Any) -> Rendering:
        tables = (self._tables.of(graph, parent).table for parent in graph.parents(node))
        columns = [table.columns if table.is_complete else None for table in tables]
        return self._renderer.render(node, columns, spare_vars=_spare_vars(node), **how)

    def inputs(self, graph: Graph, node: Node, sql: str) -> dict[str, Table]:
        """What is known of each parent that rendered SQL names, by that name."""
        return {
            way.table(position): batch_filtered(
                graph, node, parent, self._tables.of(graph, parent).table, way
            )
            for position, parent in enumerate(graph.parents(node))
            for way in Way
            if way.table(position) in sql
        }

    def _if_unchanged(self, node: Node, key: str) -> str | None:
        """The last reading, if the Jinja would surely give the same SQL again."""
        used = self._cache.get("rendered", node.unique_id, key)
        if used is None or (used and used != self._env_stamp(json.loads(used)[0])):
            return None
        return self._cache.get("read", node.unique_id)

    def _env_stamp(self, names: list[str]) -> str:
        return json.dumps([names, digest([self._env.get(name) for name in names])]) if names else ""

    def _read(self, graph: Graph, node: Node, key: str) -> str:
        if next(self._readings) % _READINGS_BETWEEN_COLLECTIONS == 0:
            gc.collect(0)  # Syntax trees are cycles, and the command line runs with no collector.
        rendering = self.rendering(graph, node)
        id_, statements = node.unique_id, rendering.statements
        sql_key = digest(key, statements, rendering.problem, sorted(rendering.read_by_name))
        text = self._cache.get("read", id_, sql_key)
        text = text or stored_sql.to_text(
            node, rendering, self._adapter.type(), partial(self.inputs, graph, node)
        )
        self._cache.put("read", id_, sql_key, text)
        # SQL that depends on the clock or on dbt's graph is rendered every time.
        stamp = self._env_stamp(sorted(rendering.env_vars))
        self._cache.put("rendered", id_, key if rendering.is_steady else "", stamp)
        return text

    def _find_event_column(self, event_time: str) -> TimeColumn:
        if not _PLAIN_NAME.fullmatch(event_time):
            sql = f"select {event_time} as event_time from stored"
            with self._turns:
                text = self._cache.get("event_time", event_time) or json.dumps(
                    to_json(read_query(sql, self._adapter.type(), {"stored": Table()}))
                )
                self._cache.put("event_time", event_time, "", text)
            reading = from_json(json.loads(text))
            if len(origins := reading.origins("event_time")) == 1:
                name = min(origins).name
                return TimeColumn(name, reading.link("event_time", "stored", name))
        return TimeColumn(event_time.lower())


def _spare_vars(node: Node) -> dict[str, Any]:
    """A model may require the vars of its repair. Their dates do not matter here."""
    repair = node.declaration.repair
    return dict(repair.wide_values(ALWAYS, EPOCH)) if repair else {}
