"""Remove the rows that dbt's write of a batch would leave, as the first step of that batch.

If the removal fails, the batch fails and downstream models wait. So a batch that the journal records
as done has no old rows. On Postgres the removal and the write are one transaction. On other
warehouses, rows that must be deleted anyway are deleted a moment before the write.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.merge_checks import merge_safety
from dbt_cascade.project.macro_texts import MacroTexts
from dbt_cascade.project.warehouse.session import Failure
from dbt_cascade.project.warehouse.tables import event_time_sql
from dbt_cascade.project.writing import partitions, whole_batches
from dbt_cascade.project.writing.batch_table import BatchTable
from dbt_cascade.project.writing.keys import Key, has_leftovers, remove_keys
from dbt_cascade.project.writing.moving_keys import MovingKeys, skipping_newer_keys
from dbt_cascade.project.writing.ways import way_of
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import say

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

_AROUND_A_WRITE = ("LogStartBatch", "NodeExecuting", "SQLQuery", "LogBatchResult")
_REMOVE_PARTITIONS = {
    "athena": partitions.remove_athena_partitions,
    "bigquery": partitions.remove_bigquery_partitions,
    "clickhouse": partitions.remove_clickhouse_batches,
    "spark": partitions.remove_spark_partitions,
}


class Leftovers:
    """A callback for one dbt invocation, which calls it on each batch's thread and connection."""

    def __init__(
        self,
        manifest: Manifest,
        graph: Graph,
        batches: Mapping[str, tuple[Window, ...]],
        replaced: Sequence[str],
        on_moved: Callable[[str, Ranges, Ranges], object],
    ) -> None:
        """`on_moved` is called before a write, with its `Effects.vacated` and `Effects.wrong`."""
        self._manifest, self._graph, self._on_moved = manifest, graph, on_moved
        ways = {id_: way_of(manifest, graph, graph[id_]) for id_ in batches if id_ not in replaced}
        self._ways = {id_: way for id_, way in ways.items() if way.needs_removal}
        # A cumulative model runs in order up to the horizon, so its last batch writes last.
        self._moving = {
            id_ for id_, way in self._ways.items() if way.key_moves and not graph[id_].is_cumulative
        }
        self.batches = {
            id_: windows[::-1] if id_ in self._moving else windows
            for id_, windows in batches.items()
        }
        """In the order in which dbt is to build them."""
        self._tables: dict[str, BatchTable | None] = {}
        self._running: dict[tuple[int, str], Window] = {}
        """The batch that each thread is building."""
        self._to_replace_whole: dict[str, Any] = {}
        """The configs of the models whose batches can perhaps be deleted and inserted again."""

    def adjust(self, nodes: Mapping[str, Any]) -> None:
        """Edit the copies of the models that this invocation builds."""
        has_plain_merge = self._graph.adapter.name == "postgres" and not any(
            map(whole_batches.is_merge_macro, MacroTexts(self._manifest).names)
        )
        for id_, way in self._ways.items():
            model = nodes[id_]
            if id_ in self._moving:
                event_time = event_time_sql(model, _double_quoted)
                model.raw_code = skipping_newer_keys(model.raw_code, Key(way.key), event_time)
            elif has_plain_merge and way.key and not way.key_moves:
                self._to_replace_whole[id_] = model.config
            elif self._graph.adapter.name == "clickhouse":
                event_time = event_time_sql(model, _double_quoted)
                partitions.replacing_whole_batches(model.config, self._graph[id_], event_time)

    def __call__(self, event: Any) -> None:
        if not self._ways or (name := event.info.name) not in _AROUND_A_WRITE:
            return
        id_ = event.data.node_info.unique_id
        if id_ not in self._ways:
            return
        here = threading.get_ident(), id_
        window = self._running.get(here)
        if name == "LogStartBatch":
            self._running[here] = self.batches[id_][event.data.batch_index - 1]
        elif name == "LogBatchResult":
            self._running.pop(here, None)
        elif name == "NodeExecuting":
            with self._errors_fail_the_batch(id_):
                if window:
                    self._before_batch(id_, window)
                else:
                    self._before_model(id_)
        elif window and (new_rows := whole_batches.new_rows_of(event.data.sql)):
            with self._errors_fail_the_batch(id_):
                self._before_merge(id_, window, new_rows)

    def _before_model(self, unique_id: str) -> None:
        """dbt copies the model's config for each batch after this."""
        if unique_id not in self._to_replace_whole:
            return
        table = self._table(unique_id)
        if table and whole_batches.can_be_replaced(table):
            config = self._to_replace_whole[unique_id]
            config["incremental_predicates"] = [whole_batches.MATCHES_NO_ROW]
        else:
            del self._to_replace_whole[unique_id]

    def _before_batch(self, unique_id: str, window: Window) -> None:
        if unique_id not in self._to_replace_whole and (table := self._table(unique_id)):
            self._remove(table, window)

    def _before_merge(self, unique_id: str, window: Window, new_rows: str) -> None:
        if table := self._table(unique_id):
            whole_batches.delete_old_rows(table, Key(self._ways[unique_id].key), window, new_rows)

    @contextmanager
    def _errors_fail_the_batch(self, unique_id: str) -> Iterator[None]:
        from dbt_common.exceptions import DbtRuntimeError

        try:
            yield
        except Exception as error:  # Each database driver has errors of its own.
            message = f"{Failure.of(error).message} (while removing the batch's old rows)"
            say(f"error: {self._graph[unique_id].name}: {message}")  # dbt would print only ERROR.
            raise DbtRuntimeError(message) from error

    def _table(self, unique_id: str) -> BatchTable | None:
        """None for a table that this invocation creates. dbt runs the first batch by itself."""
        from dbt.adapters.factory import FACTORY

        if unique_id not in self._tables:
            adapter = next(iter(FACTORY.adapters.values()))
            table = BatchTable(adapter, self._manifest, self._graph[unique_id])
            self._tables[unique_id] = table if table.exists() else None
        return self._tables[unique_id]

    def _remove(self, table: BatchTable, window: Window) -> None:
        id_, removable = table.node.unique_id, _removable(table, window)
        key = Key(self._ways[id_].key)
        if not key.columns:
            if removable and (remove := _REMOVE_PARTITIONS.get(self._graph.adapter.name)):
                remove(table, window, removable)
            return
        if id_ in self._moving:
            can_merge = merge_safety(self._graph, table.node).verdict == "safe"
            moving = MovingKeys(table, key, Ranges(self.batches[id_]), can_merge)
            vacated, wrong, must_remove = moving.effects_of(window, removable)
            if vacated or wrong:
                self._on_moved(id_, vacated, wrong)
        else:
            must_remove = has_leftovers(table, key, window)
        if removable and must_remove:
            remove_keys(table, key, window, removable)


def _removable(table: BatchTable, window: Window) -> Window | None:
    """The part of `window` from which old rows may be removed.

    Under `full_refresh: false`, the batches before the first row that the SQL still gives are kept.
    """
    node = table.node
    if not node.keeps_history:
        return window
    filled = table.filled(window)
    first = filled.start if filled else window.end
    empty = Ranges.between(window.start, first)
    if not empty or not table.has_rows(table.relation, table.stored_within(empty)):
        return window
    before = Window(node.batch_size.floor(node.begin), window.start)
    if before.start < before.end and table.has_rows(table.given(before), table.between(*before)):
        return window
    say(
        f"warning: {node.name}: its rows of {describe_ranges(empty, node.grain)} stay, although "
        "its SQL gives no rows up to those dates. It sets `full_refresh: false`, so the source "
        "rows may have been deleted"
    )
    return Window(first, window.end) if filled else None


def _double_quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
