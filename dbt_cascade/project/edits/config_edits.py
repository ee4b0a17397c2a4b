"""Find the config edits that change a node's rows, or the table that holds them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from dbt_cascade.cascade.column_changes import NO_COLUMNS, Edit
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.project.fingerprints import without_comments
from dbt_cascade.project.macro_texts import MacroTexts
from dbt_cascade.words import some_of

# A change to any other key counts as an edit, even if we do not know the key.
_HARMLESS_KEYS = {
    *("meta", "tags", "docs", "persist_docs", "description", "labels", "group", "access", "grants"),
    *("grant_access_to", "copy_grants", "secure", "enabled", "freshness", "static_analysis"),
    *("lookback", "concurrent_batches", "full_refresh", "on_schema_change", "quoting", "begin"),
    *("on_configuration_change", "query_tag", "snowflake_warehouse", "databricks_compute"),
    *("databricks_tags", "tmp_relation_type", "transient", "indexes", "cluster_by", "unlogged"),
    *("automatic_clustering", "liquid_clustered_by", "zorder", "sort", "sort_type", "dist", "bind"),
    *("require_partition_filter", "tblproperties", "latest_version_pointer", "on_error"),
}
_PLACES = ("database", "schema", "alias", "target_database", "target_schema")
_COMPARED_SEPARATELY = {*_PLACES, "pre-hook", "post-hook", "contract"}
_ONLY_FOR_INCREMENTALS = {"event_time", "batch_size", "unique_key", "incremental_strategy"}
_BUILT_WHOLE = (Kind.TABLE, Kind.VIEW, Kind.EPHEMERAL)
_WRITES_ROWS = re.compile(r"\b(insert|update|delete|merge|truncate|call|set)\b", re.IGNORECASE)
MOVED = "its table has a new name"
_GRANT = re.compile(r"\b(grant|revoke)\b[^;]*?\bon\b", re.IGNORECASE)


def config_edits(
    before: tuple[Node, Any, MacroTexts], after: tuple[Node, Any, MacroTexts], is_same_target: bool
) -> Iterator[Edit]:
    """`before` and `after` each hold our node, dbt's node, and the project's macros."""
    (old, old_dbt, old_macros), (node, dbt_node, macros) = before, after
    was, now = old_dbt.config.to_dict(omit_none=True), dbt_node.config.to_dict(omit_none=True)
    keys = {
        key for key in was.keys() | now.keys() if (was.get(key) or None) != (now.get(key) or None)
    }
    keys -= _HARMLESS_KEYS | _COMPARED_SEPARATELY
    if old.kind in _BUILT_WHOLE and node.kind in _BUILT_WHOLE:
        keys -= _ONLY_FOR_INCREMENTALS
        if "materialized" in keys:
            keys.remove("materialized")
            yield Edit(f"it is now materialized as {now['materialized']}", NO_COLUMNS)
    elif node.kind in (Kind.SEED, Kind.INCREMENTAL, Kind.SNAPSHOT) and node.kind is old.kind:
        keys -= {"event_time", "batch_size"}
    if keys:
        yield Edit(f"its config has changed: {some_of(sorted(keys))}", None, needs_new_table=True)
    if _hooks(old_dbt, old_macros) != _hooks(dbt_node, macros):
        yield Edit("a hook that may write rows has changed")
    if retyped := _retyped(old_dbt, dbt_node):
        yield Edit(f"its contract changes the type of {some_of(sorted(retyped))}", retyped, True)
    if place_of(old_dbt, is_same_target) != place_of(dbt_node, is_same_target):
        yield Edit(MOVED, NO_COLUMNS)


def place_of(dbt_node: Any, is_same_target: bool) -> object:
    """Where the node's table is.

    Every schema differs in a manifest from another target, so the unrendered config is used then.
    """
    if is_same_target:
        return dbt_node.database, dbt_node.schema, dbt_node.identifier
    if dbt_node.resource_type == "source":
        return dbt_node.unrendered_database, dbt_node.unrendered_schema, dbt_node.identifier
    # Even `unrendered_config` holds the rendered values of a config() call.
    return [
        re.findall(rf"\b{key}\s*=\s*([^,\n]*?)\s*[,)\n]", dbt_node.raw_code)
        or dbt_node.unrendered_config.get(key)
        for key in _PLACES
    ]


def _hooks(dbt_node: Any, macros: MacroTexts) -> list[list[str]]:
    hooks = (*dbt_node.config.pre_hook, *dbt_node.config.post_hook)
    texts = (list(map(without_comments, macros.with_called(hook.sql))) for hook in hooks)
    return [each for each in texts if _WRITES_ROWS.search(_statements(each))]


def _statements(texts: list[str]) -> str:
    """The hook's text without the words that only look like writes: Jinja tags and grants."""
    return _GRANT.sub("", re.sub(r"\{%-?\s*(set|call)\b", "", " ".join(texts)))


def _retyped(old: Any, new: Any) -> frozenset[str]:
    def types(dbt_node: Any) -> dict[str, str]:
        columns = dbt_node.columns if dbt_node.config.contract.enforced else {}
        return {name.lower(): str(column.data_type).lower() for name, column in columns.items()}

    was, now = types(old), types(new)
    return frozenset(name for name in was.keys() & now.keys() if was[name] != now[name])
