"""Turn dbt's Manifest into our small graph."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime, timezone
from functools import cached_property
from sys import intern
from typing import TYPE_CHECKING, Any

from dateutil.parser import isoparse

from dbt_cascade.adapters import adapter_of
from dbt_cascade.cascade.graph import Code, DbtTest, Graph, Kind, Node
from dbt_cascade.cascade.model_sql import SqlSource
from dbt_cascade.cascade.reach import Declaration, Reach, Side
from dbt_cascade.errors import ModelError, suggestion
from dbt_cascade.project import naming
from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.project.macro_texts import MacroTexts
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

PACKAGE = "dbt_cascade"

_KINDS = {
    "table": Kind.TABLE,
    "materialized_view": Kind.TABLE,
    "view": Kind.VIEW,
    "ephemeral": Kind.EPHEMERAL,
}
_NOT_MODELS = {
    "seed": Kind.SEED,
    "snapshot": Kind.SNAPSHOT,
    "source": Kind.SOURCE,
    "function": Kind.SOURCE,
}
_GRAINS = {grain.word: grain for grain in (Grain.HOUR, Grain.DAY, Grain.MONTH, Grain.YEAR)}
# A model with an invalid meta.zhao is assumed to read all dates.
_READS_EVERYTHING = Declaration(Reach(Side("all"), Side("all")), is_written=True)
_BATCH = re.compile(r"event_time_(start|end)|\.batch\b|\b(in_batch|window_start|window_end)\b")
_WRITES = re.compile(r"get_incremental_microbatch_sql$|^materialization_incremental_")
_DELETES = re.compile(r"\b(delete|truncate|drop\s+partition)\b", re.IGNORECASE)
_THIS = re.compile(r"this\b")  # dbt's own answer costs a parse of the Jinja.


class GraphReader:
    def __init__(self, manifest: Manifest, runs_batches: bool) -> None:
        self._manifest = manifest
        self._runs_batches = runs_batches
        functions = getattr(manifest, "functions", {})  # Since dbt 1.11.
        everything = {**manifest.nodes, **manifest.sources, **functions}
        self._members: dict[str, Any] = {
            id_: node
            for id_, node in everything.items()
            if node.resource_type == "model" or node.resource_type in _NOT_MODELS
        }
        others = (manifest.unit_tests, manifest.exposures, manifest.saved_queries, functions)
        self._selectors = naming.ExactSelectors(
            node for nodes in (manifest.nodes, *others) for node in nodes.values()
        )
        self._short_names = Counter(map(naming.short_name, self._members.values()))
        self._declarations: dict[str, tuple[Declaration, str | None]] = {}
        self._reached: dict[str, frozenset[str]] = {}
        self._shims: dict[str, frozenset[str]] = {}

    def graph(self, source: SqlSource) -> Graph:
        adapter = adapter_of(str(self._manifest.metadata.adapter_type))
        return Graph(map(self._node, self._members.values()), source, adapter)

    def tests(self, skipped_types: Collection[str]) -> Iterator[DbtTest]:
        nodes: dict[str, Any] = {**self._manifest.nodes, **self._manifest.unit_tests}
        for id_ in sorted(nodes):
            kind, test = id_.partition(".")[0], nodes[id_]
            is_run = kind in ("test", "unit_test") and kind not in skipped_types
            if is_run and (parents := self._parents(test)):
                yield DbtTest(
                    id_, test.name, self._selectors.of(test), parents, kind == "unit_test"
                )

    def _node(self, node: Any) -> Node:
        config, kind = node.config, self._kind(node)
        is_batched = kind is Kind.MICROBATCH
        name = naming.short_name(node)
        declaration, fault = self._declaration(node)
        grain = _GRAINS.get(str(getattr(config, "batch_size", None)))
        if is_batched and grain is None:
            kind, fault = Kind.INCREMENTAL, "batch_size must be hour, day, month or year."
        return Node(
            unique_id=intern(node.unique_id),
            name=name if self._short_names[name] == 1 else naming.full_name(node),
            kind=kind,
            parents=self._parents(node),
            override_keys=naming.override_keys(node),
            aliases=naming.aliases(node),
            selector=self._selectors.of(node),
            file=node.original_file_path,
            description=node.description or "",
            event_time=getattr(config, "event_time", None),
            grain=grain,
            begin=_begin(config.begin) if is_batched else DAWN,
            dbt_lookback=(config.lookback or 0) if is_batched else 1,
            names_this=is_batched and bool(_THIS.search(node.raw_code)) and node.has_this,
            concurrent_batches=config.concurrent_batches if is_batched else None,
            unique_key=_unique_key(config),
            has_own_write=is_batched and self._has_own_write(config),
            only_appends=kind is Kind.INCREMENTAL and only_appends(config, self._macro_texts),
            has_own_strategy=is_batched and self._overrides_writes,
            keeps_history=getattr(config, "full_refresh", None) is False,
            code=self._code(node)
            if node.resource_type == "model" and node.language == "sql"
            else Code(),
            declaration=declaration,
            fault=fault,
        )

    def _has_own_write(self, config: Any) -> bool:
        hooks = (*config.pre_hook, *config.post_hook)
        follows_batch = any(self._may_use_batch(hook.sql) for hook in hooks)
        return follows_batch or "partitions" in config._extra or self._overrides_writes

    def _may_use_batch(self, hook: str) -> bool:
        """A hook runs only in the first or the last batch, so merging batches changes its bounds."""
        return any(_BATCH.search(text) for text in self._macro_texts.with_called(hook))

    @cached_property
    def _macro_texts(self) -> MacroTexts:
        return MacroTexts(self._manifest)

    @cached_property
    def _overrides_writes(self) -> bool:
        return any(_WRITES.search(name) for name in self._macro_texts.names)

    def _parents(self, node: Any) -> tuple[str, ...]:
        ids = getattr(node, "depends_on_nodes", ())
        return tuple({intern(id_): None for id_ in ids if id_ in self._members})

    def _kind(self, node: Any) -> Kind:
        if node.resource_type != "model":
            return _NOT_MODELS[node.resource_type]
        if node.is_external_node:
            return Kind.SOURCE
        config = node.config
        is_microbatch = config.incremental_strategy == "microbatch" and self._runs_batches
        if config.materialized == "incremental" and is_microbatch:
            return Kind.FULL_REFRESH if config.full_refresh else Kind.MICROBATCH
        return _KINDS.get(config.materialized, Kind.INCREMENTAL)

    def _declaration(self, node: Any) -> tuple[Declaration, str | None]:
        meta = getattr(node.config, "meta", None) or node.meta or {}
        block = meta.get("zhao")
        if block is None:
            if "zhao" in node.config._extra:
                return _READS_EVERYTHING, "`zhao` is read only under `meta`. Move it there."
            if typed := [key for key in meta if key != "zhao" and str(key).lower() == "zhao"]:
                return _READS_EVERYTHING, f"meta.{typed[0]} must be written meta.zhao."
        # Most blocks recur, and validating one costs more than all else that we do for a model.
        key = repr(block)
        if key not in self._declarations:
            try:
                self._declarations[key] = self._with_known_overrides(read_declaration(block)), None
            except ModelError as error:
                self._declarations[key] = _READS_EVERYTHING, str(error)
        return self._declarations[key]

    def _with_known_overrides(self, declaration: Declaration) -> Declaration:
        for key in declaration.overridden:
            if key not in self._override_keys:
                side = "lookback" if key in declaration.back_overrides else "lookahead"
                raise ModelError(
                    f"meta.zhao.{side}_overrides names '{key}', which is no model, seed or source."
                    + (suggestion(key, self._override_keys) or " Use a parent's bare name.")
                )
        return declaration

    @cached_property
    def _override_keys(self) -> set[str]:
        return {key for node in self._members.values() for key in naming.override_keys(node)}

    def _code(self, node: Any) -> Code:
        shims = self._shims_for(node.package_name)
        macros = self._manifest.macros
        reached: frozenset[str] = frozenset()
        for macro in filter(None, map(macros.get, node.depends_on.macros)):
            if macro.package_name != PACKAGE and macro.name not in shims:
                reached |= self._reached_from(macro.unique_id)
        return Code(node.raw_code, reached, shims)

    def _shims_for(self, package: str) -> frozenset[str]:
        if package not in self._shims:
            visible = {package, self._manifest.metadata.project_name}
            ours = ("wref", "wsource", "in_batch", "window_start", "window_end")
            self._shims[package] = frozenset(
                name
                for name in ours
                if any(f"macro.{owner}.{name}" in self._manifest.macros for owner in visible)
            )
        return self._shims[package]

    def _reached_from(self, macro_id: str) -> frozenset[str]:
        macro = self._manifest.macros.get(macro_id)
        if macro is None or macro.package_name == PACKAGE:
            return frozenset([macro.name] if macro else [])
        if macro_id not in self._reached:
            self._reached[macro_id] = frozenset()  # Macros may call each other in a circle.
            self._reached[macro_id] = frozenset().union(
                *map(self._reached_from, macro.depends_on.macros)
            )
        return self._reached[macro_id]


def only_appends(config: Any, macros: MacroTexts) -> bool:
    """Without a unique_key, dbt's merge and delete+insert have nothing to match rows by."""
    strategy = config.incremental_strategy or "default"
    is_keyed = strategy in ("default", "merge", "delete+insert", "delete_insert")
    appends = strategy == "append" or (is_keyed and not config.unique_key)
    if config.materialized != "incremental" or not appends:
        return False
    hooks = (text for hook in config.pre_hook for text in macros.with_called(hook.sql))
    return not any(map(_DELETES.search, hooks))


def _unique_key(config: Any) -> tuple[str, ...]:
    key = getattr(config, "unique_key", None) or ()
    return (key,) if isinstance(key, str) else tuple(key)


def _begin(begin: object) -> datetime:
    """dbt drops an offset in `begin` without converting it."""
    parsed = begin if isinstance(begin, datetime) else isoparse(str(begin))
    return parsed.replace(tzinfo=timezone.utc)
