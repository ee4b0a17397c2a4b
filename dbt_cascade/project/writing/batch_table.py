"""A microbatch model's table and its SQL, for queries on the connection of a running batch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dbt_cascade.cascade.graph import Node
from dbt_cascade.project.warehouse.compiling import compiled_sql
from dbt_cascade.project.warehouse.tables import event_time_sql
from dbt_cascade.time.ranges import Ranges, Window

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

_CONDITION = r"(?is)\swhere\s(.*)\)"


class BatchTable:
    def __init__(self, adapter: Any, manifest: Manifest, node: Node) -> None:
        self.adapter, self.node = adapter, node
        self._manifest = manifest
        model: Any = manifest.nodes[node.unique_id]
        self.config = model.config
        self.relation = adapter.Relation.create_from(adapter.config, model)
        self.event_time = f"({event_time_sql(model, adapter.quote)})"
        self._compiled: dict[Window, str] = {}

    def exists(self) -> bool:
        name = self.relation
        found = self.adapter.get_relation(name.database, name.schema, name.identifier)
        return found is not None and bool(found.is_table)

    def given(self, window: Window) -> str:
        """The model's SQL for one batch, as a subquery. The line break ends any last comment."""
        if window not in self._compiled:
            sql = compiled_sql(self.adapter, self._manifest, self.node.unique_id, window)
            self._compiled[window] = f"(\n{sql}\n) as model_rows"
        return self._compiled[window]

    def between(self, start: datetime | None, end: datetime | None, column: str = "") -> str:
        """dbt's own filter. Adapters keep it private, but will render the subquery around it."""
        from dbt.adapters.base.relation import EventTimeFilter

        dated = EventTimeFilter(column or self.event_time, start, end)
        probe = self.adapter.Relation.create(identifier="probe", event_time_filter=dated)
        return f"({re.findall(_CONDITION, str(probe))[0]})"

    def within(self, windows: Iterable[Window], column: str = "") -> str:
        return f"({' or '.join(self.between(start, end, column) for start, end in windows)})"

    def stored_within(self, ranges: Ranges) -> str:
        """`within`, with the filter on the partition column that a BigQuery table may demand."""
        by = self.config.get("partition_by")
        if not isinstance(by, dict) or by.get("data_type", "date").lower() == "int64":
            return self.within(ranges)
        field = "_PARTITIONTIME" if by.get("time_ingestion_partitioning") else by["field"]
        return f"{self.within(ranges)} and {self.within(ranges, field)}"

    def batch_number(self, batches: Sequence[Window]) -> str:
        """SQL for the position of a row's batch among these."""
        cases = (f"when {self.between(*batch)} then {i}" for i, batch in enumerate(batches))
        return f"case {' '.join(cases)} end"

    def filled(self, window: Window) -> Ranges:
        """The batches of `window` for which the SQL gives rows."""
        batches = list(self.node.batch_size.split(Ranges([window])))
        numbers = self.rows(
            f"select distinct {self.batch_number(batches)} as batch_number "
            f"from {self.given(window)} where {self.between(*window)}"
        )
        return Ranges(batches[int(number)] for (number,) in numbers)

    def has_rows(self, source: object, condition: str) -> bool:
        return bool(self.rows(f"select 1 as found from {source} where {condition} limit 1"))

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self.adapter.execute(sql, fetch=True)[1]]

    @contextmanager
    def without_nested_loops(self) -> Iterator[None]:
        """A failure needs no reset, as it ends the batch and its connection."""
        is_postgres = self.adapter.type() == "postgres"
        if is_postgres:  # The cost that it then gives a nested loop would also switch on JIT.
            self.adapter.execute("set enable_nestloop = off; set jit = off")
        yield
        if is_postgres:
            self.adapter.execute("reset enable_nestloop; reset jit")

    def delete(self, condition: str) -> None:
        """Where there are transactions, this begins the one that dbt commits with the batch."""
        self.adapter.execute(f"delete from {self.relation} where {condition}", auto_begin=True)
