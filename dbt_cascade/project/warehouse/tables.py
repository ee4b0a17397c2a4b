"""Look at a target's tables through dbt's adapter. It only reads, and needs no macro of ours."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from dbt_cascade.errors import WarehouseError
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.warehouse.column_types import can_hold, family_of
from dbt_cascade.project.warehouse.compiling import compiled_sql
from dbt_cascade.project.warehouse.session import Failure, connected
from dbt_cascade.time.ranges import Window

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

Answer = TypeVar("Answer")

_ANY_SQL = "select 1 as dbt_cascade_placeholder"


@contextmanager
def target_tables(project: DbtProject) -> Iterator[Tables]:
    """Make no other dbt call inside the block: each one replaces the adapter."""
    with connected(project) as (session, adapter):
        adapter.config.load_dependencies()  # Macros need them to dispatch.
        yield Tables(adapter, session.manifest)


def event_time_sql(node: Any, quote: Callable[[str], str]) -> str:
    name = str(node.config.event_time)
    return quote(name) if name in node.columns and node.columns[name].quote else name


class Tables:
    def __init__(self, adapter: Any, manifest: Manifest) -> None:
        self._adapter = adapter
        self._manifest = manifest
        self._schemas: dict[tuple[str, str], dict[str, list[Any]]] = {}

    def relation_types(self, unique_ids: Iterable[str]) -> dict[str, str | None]:
        """`table`, `view` and so on, or None where the node is not built."""
        types = {}
        with self._querying("list its tables"), self._adapter.connection_named("master"):
            for id_ in unique_ids:
                relation = self._relation(self._manifest.nodes[id_])
                types[id_] = str(relation.type) if relation else None
        return types

    def row_counts(self, spans: Mapping[str, Window]) -> dict[str, int]:
        """For each microbatch model, how many rows it has in its span.

        If the event_time column was renamed, any date column of the table may be the old one. The
        highest count among those columns is then given.
        """
        with self._querying("read its tables"):
            try:
                return self._each(self._row_count, spans)
            except Exception:
                if not any(self._each(self._lacks_event_time, spans).values()):
                    raise
            return self._each(self._highest_row_count, spans)

    def lacks_event_time(self, unique_id: str) -> bool:
        with self._querying("read its tables"):
            return self._each(self._lacks_event_time, {unique_id: None})[unique_id]

    def misfits(self, batches: Mapping[str, Window | None]) -> dict[str, str]:
        """For each microbatch model whose table cannot hold what its SQL gives, why not."""
        return {id_: why for id_, why in self._each(self._misfit, batches).items() if why}

    def _relation(self, node: Any) -> Any:
        """dbt's get_relation() goes through the whole schema for each name."""
        schema = node.database, node.schema
        if schema not in self._schemas:
            by_name = self._schemas[schema] = {}
            for relation in self._adapter.list_relations(*schema):
                by_name.setdefault(relation.identifier.lower(), []).append(relation)
        found = self._schemas[schema].get(node.identifier.lower(), [])
        if len(found) > 1:
            return self._adapter.get_relation(*schema, node.identifier)
        return found[0] if found else None

    def _each(
        self, ask: Callable[[Any, Any], Answer], windows: Mapping[str, Window | None]
    ) -> dict[str, Answer]:
        from dbt_common.utils.executor import executor

        nodes = self._manifest.nodes
        with executor(self._adapter.config) as pool:
            asked = {
                id_: pool.submit_connected(self._adapter, id_, ask, nodes[id_], window)
                for id_, window in windows.items()
            }
            try:
                return {id_: answer.result() for id_, answer in asked.items()}
            finally:
                for answer in asked.values():
                    answer.cancel()

    @contextmanager
    def _querying(self, doing: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each database driver has errors of its own.
            raise WarehouseError(
                f"target '{self._adapter.config.target_name}' could not {doing}: "
                f"{Failure.of(error).message}\nCheck that target with `dbt debug`."
            ) from None

    def _table(self, node: Any, **how: object) -> Any:
        return self._adapter.Relation.create_from(self._adapter.config, node, **how)

    def _row_count(self, node: Any, span: Window) -> int:
        return self._count_by(event_time_sql(node, self._adapter.quote), node, span)

    def _highest_row_count(self, node: Any, span: Window) -> int:
        if not self._lacks_event_time(node, span):
            return self._row_count(node, span)
        counts = [
            self._count_by(self._adapter.quote(column.name), node, span)
            for column in self._adapter.get_columns_in_relation(self._table(node))
            if family_of(str(column.dtype)) in ("date", "timestamp")
        ]
        return max(counts) if counts else self._count(self._table(node))

    def _count_by(self, column: str, node: Any, span: Window) -> int:
        from dbt.adapters.base.relation import EventTimeFilter

        return self._count(self._table(node, event_time_filter=EventTimeFilter(column, *span)))

    def _count(self, table: Any) -> int:
        _, rows = self._adapter.execute(f"select count(*) from {table}", fetch=True)
        return int(rows[0][0])

    def _lacks_event_time(self, node: Any, _: Window | None) -> bool:
        name = str(node.config.event_time).strip('"`').lower()
        return name.isidentifier() and name not in self._stored_columns(node)

    def _misfit(self, node: Any, batch: Window | None) -> str | None:
        """Most SQL renders as `dbt compile` renders it. A misfit is confirmed with a real batch."""
        on_schema_change = node.config.on_schema_change or "ignore"
        if node.language != "sql" or on_schema_change in ("fail", "sync_all_columns"):
            return None
        why = None
        for window in dict.fromkeys((None, batch)):
            try:
                stored = self._stored_columns(node)
                sql = compiled_sql(self._adapter, self._manifest, node.unique_id, window)
                why = _difference(node, stored, self._columns(sql))
                if why is None:
                    break
            except Exception:  # A parent may not be built yet. dbt's own run reports other errors.
                why = None
                self._adapter.release_connection()
                self._adapter.connections.set_connection_name(node.unique_id)
        return why

    @cached_property
    def _with_no_rows(self) -> str:
        """Made once, as dbt takes as long to call a macro as to compile a model."""
        arguments = {"select_sql": _ANY_SQL}
        return str(self._adapter.execute_macro("get_empty_subquery_sql", kwargs=arguments))

    def _stored_columns(self, node: Any) -> dict[str, str]:
        return self._columns(f"select * from {self._table(node)}")

    def _columns(self, sql: str) -> dict[str, str]:
        """Asking a query for both sides gives both the same names for types."""
        adapter = self._adapter
        empty = self._with_no_rows.replace(_ANY_SQL, f"{sql}\n")
        columns = adapter.get_column_schema_from_query(empty)
        types = {column.name.lower(): str(column.dtype) for column in columns}
        unscaled = {n for n, t in types.items() if family_of(t) == "decimal" and "(" not in t}
        if unscaled and hasattr(adapter.connections, "add_select_query"):  # dbt drops the scale.
            for column in adapter.connections.add_select_query(empty)[1].description:
                name, precision, scale = column[0].lower(), column[4], column[5]
                if name in unscaled and precision and scale is not None and precision <= 1000:
                    types[name] += f"({precision},{scale})"
        return types


def _difference(node: Any, stored: Mapping[str, str], given: Mapping[str, str]) -> str | None:
    found = []
    if node.config.on_schema_change != "append_new_columns":
        found += [f"the table has no column {name}" for name in given if name not in stored]
        found += [f"the SQL no longer gives {name}" for name in stored if name not in given]
    if not node.config.contract.enforced:  # A contract sets the types, also in a full rebuild.
        found += [
            f"{name} is {stored[name].lower()} in the table and {kind.lower()} in the SQL"
            for name, kind in given.items()
            if name in stored and not can_hold(stored[name], kind)
        ]
    return "; ".join(found) or None
