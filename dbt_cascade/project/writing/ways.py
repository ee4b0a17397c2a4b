"""How dbt writes the batches of one model, and whether we may remove the rows that it leaves."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dbt_cascade.adapters import Write
from dbt_cascade.cascade.batch_rows import gives_whole_batches, stays_in_its_batch
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import PlanWarning

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

_NAME = re.compile(r'\w+|"[^"]+"')


@dataclass(frozen=True)
class WayOfWriting:
    write: Write
    key: tuple[str, ...] = ()
    """The columns on which dbt merges, over the whole table."""
    key_moves: bool = False
    """Whether the key lacks the event time, so that it can come back in another batch."""
    obstacle: str | None = None
    """Why we cannot remove the rows that dbt leaves. It is printed after "because"."""

    @property
    def needs_removal(self) -> bool:
        return self.write in (Write.REPLACES_KEYS, Write.REPLACES_PARTITIONS) and not self.obstacle


def way_of(manifest: Manifest, graph: Graph, node: Node) -> WayOfWriting:
    adapter = graph.adapter
    if node.kind is not Kind.MICROBATCH or adapter.write is Write.REPLACES_RANGE:
        return WayOfWriting(Write.REPLACES_RANGE)
    if adapter.write is Write.UNKNOWN or node.has_own_strategy:
        return WayOfWriting(Write.UNKNOWN)
    model: Any = manifest.nodes[node.unique_id]
    write = Write.REPLACES_PARTITIONS if _is_hive(adapter.name, model.config) else adapter.write
    key = node.unique_key if write is Write.REPLACES_KEYS and adapter.keys_span_batches else ()
    if not all(map(_NAME.fullmatch, key)):
        return WayOfWriting(write, obstacle="its unique_key is not a list of columns")
    names = {column.strip('"').lower() for column in key}
    key_moves = bool(key) and str(node.event_time).strip('"').lower() not in names
    return WayOfWriting(write, key, key_moves, _obstacle(manifest, graph, node, write))


def obstacle_warning(node: Node, way: WayOfWriting) -> PlanWarning:
    rows = "rows that its SQL no longer gives may stay"
    if way.key_moves and not node.is_cumulative:
        rows += ", and an old batch may overwrite a key's newer row"
    return PlanWarning(
        node.name, f"{rows}, even with `apply`, because {way.obstacle}", "rows_may_stay"
    )


def left_by_dbt(ways: Sequence[WayOfWriting], adapter_name: str) -> str | None:
    """One line on what these models keep if dbt builds them without `apply`."""
    writes = {way.write for way in ways}
    if Write.REPLACES_KEYS in writes:
        left = "rows that the SQL no longer gives"
        if any(way.key_moves for way in ways):
            left += ", and lets an old batch overwrite a key's newer row"
        return f"dbt alone keeps {left}. Use `apply` to avoid that"
    if Write.REPLACES_PARTITIONS in writes:
        return (
            "dbt alone keeps partitions for which the SQL no longer gives rows. "
            "Use `apply` to avoid that"
        )
    if Write.UNKNOWN in writes:
        return (
            f"we do not know how this project writes a batch on {adapter_name}, so rows that the "
            "SQL no longer gives may stay. `dbt-cascade audit` finds them"
        )
    return None


def _is_hive(adapter_name: str, config: Any) -> bool:
    table_type = config.get("table_type") or ("iceberg" if config.get("catalog_name") else "hive")
    return adapter_name == "athena" and table_type.lower() == "hive"


def _obstacle(manifest: Manifest, graph: Graph, node: Node, write: Write) -> str | None:
    model: Any = manifest.nodes[node.unique_id]
    config, merges = model.config, write is Write.REPLACES_KEYS
    if model.language != "sql":
        return "it is a Python model"
    if config.get("sql_header"):
        return "its SQL may need its sql_header"
    if merges and (config.get("incremental_predicates") or config.get("predicates")):
        return "its incremental_predicates limit the rows that it replaces"
    if not gives_whole_batches(graph, node):
        return (
            "its SQL depends on what its table holds. If each batch still gives all of its rows, "
            "set `cumulative` to true or false in meta.zhao"
        )
    # Only a merge needs this check. A row outside its batch has already overwritten its partition.
    if merges and not stays_in_its_batch(graph, node):
        return (
            "a batch may give rows of other dates. If it does not, set `trimmed: true` in meta.zhao"
        )
    return None
