"""What one query was found to do. This is plain data, and it needs no sqlglot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dbt_cascade.sql.inputs import ANY_COLUMN
from dbt_cascade.sql.links import IDENTITY, UNAFFECTED, Cause, Doubt, Link
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import ALL_TIME, Relation


class Column(NamedTuple):
    """A column of an input. The name `*` stands for all of them."""

    table: str
    name: str


class Output(NamedTuple):
    origins: frozenset[Column]
    guesses: frozenset[Column]
    """The origins that their table may not have."""
    uses: frozenset[Column]
    is_date: bool
    batches: Relation
    beside: Mapping[str, Link]


class Flow(NamedTuple):
    """Where a change to some rows goes, when it is dated by one of their columns."""

    links: Mapping[str, Link]
    batches: Relation = ALL_TIME


class BatchFilter(NamedTuple):
    """A comparison of a date with a bound of the batch, or dbt's own filter on a table."""

    fragment: str
    table: str | None
    """The table, for dbt's filter. None for a filter that stands in the SQL."""
    batches: Relation
    """From the date to the batches that keep its row."""
    links: Mapping[str, Link]
    """From that date to each output column. `*` holds the link to any other."""

    def link_to(self, output: str) -> Link:
        return self.links.get(output) or self.links[ANY_COLUMN]


class EarlyTrim(NamedTuple):
    """A filter on the batch in the WHERE or HAVING of a select that has a window function."""

    filter: str
    window: str
    batches: Relation
    """From the filtered date to the batches that keep its row."""
    link: Link
    """From that date to the dates of the rows whose window holds it."""


class MergeSafety(NamedTuple):
    verdict: Literal["safe", "unsafe", "unsure"]
    reason: str = ""
    """The end of a sentence about the model, unless it is safe."""
    fragment: str = ""


@dataclass(frozen=True)
class Reading:
    """Ask through the methods. Names go in in any case, and come out in lower case.

    A question about a column of a table takes it as given that the table has that column. In the
    mappings, `*` stands for each column that passes through `select *` and that the SQL never names.
    """

    failure: Doubt | None = None
    """Set if the SQL could not be read at all. Then every answer is unsure."""
    columns: tuple[str, ...] = ()
    """The output columns that are sure to exist."""
    is_complete: bool = False
    """`columns` are all of them, in their order."""
    row_uses: frozenset[Column] = frozenset()
    """The columns that decide which rows there are: those of filters, joins and groupings."""
    volatile_columns: tuple[str, ...] = ()
    """The output columns that come of the clock or of chance, and so differ from run to run."""
    has_volatile_rows: bool = False
    """The clock or chance also stands in a filter, a join or a grouping."""
    batch_filters: tuple[BatchFilter, ...] = ()
    early_trims: tuple[EarlyTrim, ...] = ()
    other_batch_use: MergeSafety | None = None
    """Set if a bound of the batch is used for more than to filter a range of dates."""
    outputs: Mapping[str, Output] = field(default_factory=dict)
    flows: Mapping[str, Mapping[str, Flow]] = field(default_factory=dict)
    """By table and column. The column "" has the links that hold whatever dates the change."""
    named: frozenset[str] = frozenset()
    """The names for which `*` does not stand."""

    def link(self, output: str, table: str, column: str | None) -> Link:
        """How `output` relates to `column` in the rows of `table` that can alter its row.

        The rows may be inserted, deleted, or updated in any column. Pass None for a table with no
        date. The link is that of the SQL over all time: no filter on the batch narrows it.
        """
        flows = self.flows.get(table.lower())
        if self.failure or flows is None:
            doubt = self.failure or Doubt(Cause.NOT_IN_SQL, table)
            return Link.unsure(doubt.cause, doubt.fragment)
        if not flows:
            return UNAFFECTED
        key, column_key = self._key(output), self._key(column) if column else ""
        if key not in self.outputs:
            return Link.unsure(Cause.NO_SUCH_COLUMN, output)
        if key == column_key == ANY_COLUMN and output.lower() != (column or "").lower():
            column_key = ""
        flow = flows.get(column_key)
        return (flow.links.get(key) if flow else None) or flows[""].links[key]

    def row_link(self, output: str, other: str) -> Link | None:
        """From `output` to `other` in the same row, as from `ordered_at` to `order_date`."""
        if output.lower() == other.lower():
            return IDENTITY
        found = self.outputs.get(self._key(output))
        return found.beside.get(self._key(other)) if found else None

    def origins(self, output: str, *, sure: bool = False) -> frozenset[Column]:
        """The columns from which `output` takes its time. A table with none is only looked up.

        Where an unqualified name could belong to several tables, each is listed, unless `sure`.
        """
        found = self.outputs.get(self._key(output))
        if found is None:
            return frozenset()
        return self._named(found.origins - found.guesses if sure else found.origins, output)

    def uses(self, output: str) -> frozenset[Column]:
        """The columns from which the value of `output` is computed. See also `row_uses`."""
        found = self.outputs.get(self._key(output))
        return self._named(found.uses, output) if found else self.row_uses

    @property
    def dates(self) -> tuple[str, ...]:
        """The output columns that hold whole days, if they hold times at all."""
        return tuple(name for name, output in self.outputs.items() if output.is_date)

    def batches_reading(self, table: str, column: str) -> Relation:
        """From changed rows to the batches whose result they can alter, by the filters alone.

        That takes in hand-written filters and `Table.batch_window`. With neither it is `ALL_TIME`.
        """
        flow = self.flows.get(table.lower(), {}).get(self._key(column))
        return flow.batches if flow else ALL_TIME

    def batches_writing(self, output: str) -> Relation:
        """From a value of `output` to the batches that can give a row with it.

        The output is trimmed to the batch if this `stays_within` the grain.
        """
        found = self.outputs.get(self._key(output))
        return found.batches if found else ALL_TIME

    @property
    def filters_in_sql(self) -> list[BatchFilter]:
        """The filters on the batch that the model itself writes, including in_batch()."""
        return [kept for kept in self.batch_filters if kept.table is None]

    def merge_safety(self, output: str, grain: Grain) -> MergeSafety:
        """Whether adjacent batches give the same rows in one query as they do one by one.

        They do if each batch gives just its own part of what the SQL gives over all time: no filter
        takes away a row that the batch needs, and no row of another date is left. The caller must
        rule out a model that reads itself.
        """
        if self.failure:
            return MergeSafety("unsure", self.failure.cause.value, self.failure.fragment)
        found = [self.other_batch_use] if self.other_batch_use else []
        for kept in self.batch_filters:
            link = kept.link_to(self._key(output))
            if not kept.batches.covers(link.limit, grain):
                found.append(_cut_short(kept, link))
        if not self.batches_writing(output).stays_within(grain):
            found.append(MergeSafety("unsure", "may give rows outside its batch", output))
        return min(found, key=lambda f: f.verdict != "unsafe", default=MergeSafety("safe"))

    def _key(self, name: str) -> str:
        return name.lower() if name.lower() in self.named else ANY_COLUMN

    def _named(self, columns: frozenset[Column], output: str) -> frozenset[Column]:
        if self._key(output) != ANY_COLUMN:
            return columns
        return frozenset(Column(column.table, output.lower()) for column in columns)


def _cut_short(kept: BatchFilter, link: Link) -> MergeSafety:
    if link.doubt:
        is_sure = link.doubt.cause in (Cause.GROUP_BY_KEY, Cause.LIMIT)
        return MergeSafety(
            "unsafe" if is_sure else "unsure", link.doubt.cause.value, link.doubt.fragment
        )
    reason = f"lets a row alter {link.relation}, but reads less than that"
    return MergeSafety("unsure" if link.is_loose else "unsafe", reason, kept.fragment)
