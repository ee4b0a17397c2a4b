"""The step that reads an input table. Every change starts here."""

from __future__ import annotations

from collections.abc import Callable

from dbt_cascade.sql.batches import Batch, Cut
from dbt_cascade.sql.inputs import Table
from dbt_cascade.sql.links import IDENTITY, Cause, Link
from dbt_cascade.sql.parsing import Node
from dbt_cascade.sql.queries import Query
from dbt_cascade.sql.reading import Column
from dbt_cascade.sql.rows import Change, Facts, Filter, Rows, Seed
from dbt_cascade.sql.values import Owner, Value
from dbt_cascade.time.steps import DAY


class Scan(Rows):
    def __init__(self, name: str, table: Table, batch: Batch, fragment: Callable[[Node], str]):
        super().__init__()
        self.origins = frozenset([name])
        self.owners = frozenset([Owner()])
        self.values: dict[str, Value] = {}
        self.cuts: list[Cut] = []
        self._name, self._fragment = name, fragment
        self._dates = {column.lower() for column in table.dates}
        rows: Rows = self
        names = [column.lower() for column in table.columns]
        if table.batch_column:
            value, facts = self._column(table.batch_column.lower()), Facts()
            facts.add(value, batch.instant, Link.proved(table.batch_window))
            cut = Cut(rows, value, table.batch_window, name)
            cut.table, self.cuts, rows = name, [cut], Filter(cut, facts)
            names += [] if table.is_complete else [table.batch_column.lower()]
        slots = [(column, self._column(column)) for column in dict.fromkeys(names)]
        self.query = Query([rows], 0, slots, None if table.is_complete else self._column)
        self.query.layout = name

    def _column(self, name: str) -> Value:
        if name not in self.values:
            value = self.values[name] = Value.of_table(Column(self._name, name), self.owners)
            value.grain = DAY if name in self._dates else 0
        return self.values[name]

    def _changes(self, seed: Seed) -> list[Change]:
        return [Change({seed.value: IDENTITY} if seed.value else {}, self._untraced)]

    def _untraced(self, value: Value) -> Link:
        if value.node is not None:
            return Link.unsure(Cause.EXPRESSION, self._fragment(value.node))
        return Link.unsure(Cause.OTHER_COLUMN, ", ".join(sorted({c.name for c in value.origins})))
