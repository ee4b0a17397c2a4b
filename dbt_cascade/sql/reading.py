"""The result of analysing one query. It is plain data, and does not need sqlglot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dbt_cascade.sql.inputs import ANY_COLUMN
from dbt_cascade.sql.links import IDENTITY, UNAFFECTED, Cause, Doubt, Link
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import ALL_TIME, Relation


class Column(NamedTuple):
    """A column of an input. The name `*` means all of its columns."""

    table: str
    name: str


class Output(NamedTuple):
    """What is known about one output column. The methods of `Reading` explain the other fields."""

    origins: frozenset[Column]
    guesses: frozenset[Column]
    """The origins that may not exist in their table."""
    uses: frozenset[Column]
    is_date: bool
    batches: Relation
    row_links: Mapping[str, Link]


class Flow(NamedTuple):
    """The output dates and batches that changed rows affect, when one column gives their date."""

    links: Mapping[str, Link]
    batches: Relation = ALL_TIME


class BatchFilter(NamedTuple):
    """A comparison of a date with a bound of the batch, or dbt's own filter on a table."""

    fragment: str
    table: str | None
    """The table that dbt filters, or None if the filter is written in the SQL."""
    batches: Relation
    """From the date to the batches that keep its row."""
    links: Mapping[str, Link]
    """From the filtered date to each output column. `*` has the link for unlisted columns."""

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
    """Completes "The model ...". It is empty if merging is safe."""
    fragment: str = ""


@dataclass(frozen=True)
class Reading:
    """How dates and columns flow through one query.

    The methods accept names in any case and return them in lower case. They assume that a table has
    any column that they are asked about. In the mappings, `*` means each column that passes through
    `select *` and that the SQL never names.
    """

    failure: Doubt | None = None
    """Set if the SQL could not be read at all. Then every answer is unsure."""
    columns: tuple[str, ...] = ()
    """The output columns that are known to exist."""
    is_complete: bool = False
    """Whether `columns` lists every column, in order."""
    row_uses: frozenset[Column] = frozenset()
    """The columns that decide which rows exist: those in filters, joins and groupings."""
    volatile_columns: tuple[str, ...] = ()
    """The output columns that use the current time or a random value, and so vary between runs."""
    has_volatile_rows: bool = False
    """Whether a filter, a join or a grouping uses the current time or a random value."""
    batch_filters: tuple[BatchFilter, ...] = ()
    early_trims: tuple[EarlyTrim, ...] = ()
    other_batch_use: MergeSafety | None = None
    """Set if the SQL uses the batch's start or end for anything but filtering a date range."""
    outputs: Mapping[str, Output] = field(default_factory=dict)
    flows: Mapping[str, Mapping[str, Flow]] = field(default_factory=dict)
    """By table, then by column. The column "" has the links that apply to a change of any date."""
    named: frozenset[str] = frozenset()
    """The column names that have their own entries, and so are not covered by `*`."""

    def link(self, output: str, table: str, column: str | None) -> Link:
        """The link from `column` in changed rows of `table` to `output` in the affected rows.

        The rows may be inserted, deleted, or updated in any column. Pass None for a table with no
        date. The link describes the SQL over all time, so no filter on the batch narrows it.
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
        return found.row_links.get(self._key(other)) if found else None

    def origins(self, output: str, *, sure: bool = False) -> frozenset[Column]:
        """The columns from which `output` takes its time.

        A table that has none of them is a lookup. If an unqualified name could belong to several
        tables, each is listed, unless `sure` is set.
        """
        found = self.outputs.get(self._key(output))
        if found is None:
            return frozenset()
        return self._named(found.origins - found.guesses if sure else found.origins, output)

    @property
    def dates(self) -> tuple[str, ...]:
        """The output columns that hold whole days, if they hold times at all."""
        return tuple(name for name, output in self.outputs.items() if output.is_date)

    def batches_reading(self, table: str, column: str) -> Relation:
        """The batches whose filters let in a changed row of `table`, dated by `column`.

        Both hand-written filters and `Table.batch_window` count. With neither, this is `ALL_TIME`.
        """
        flow = self.flows.get(table.lower(), {}).get(self._key(column))
        return flow.batches if flow else ALL_TIME

    def batches_writing(self, output: str) -> Relation:
        """The batches that can write a row with a given value of `output`.

        The output is trimmed to the batch if the result `stays_within` the batch size.
        """
        found = self.outputs.get(self._key(output))
        return found.batches if found else ALL_TIME

    @property
    def filters_in_sql(self) -> list[BatchFilter]:
        """The filters on the batch that the model itself writes, including in_batch()."""
        return [kept for kept in self.batch_filters if kept.table is None]

    def merge_safety(self, output: str, grain: Grain) -> MergeSafety:
        """Whether adjacent batches give the same rows in one query as they do one by one.

        They do if each batch gives exactly its own part of the full result: no filter removes a row
        that the batch needs, and no row of another date is written. The caller must rule out a
        model that reads itself.
        """
        if self.failure:
            return MergeSafety("unsure", self.failure.cause.value, self.failure.fragment)
        found = [self.other_batch_use] if self.other_batch_use else []
        for kept in self.batch_filters:
            link = kept.link_to(self._key(output))
            if not kept.batches.covers(link.limit, grain):
                found.append(_reads_too_little(kept, link))
        if not self.batches_writing(output).stays_within(grain):
            found.append(MergeSafety("unsure", "may give rows outside its batch", output))
        return min(found, key=lambda f: f.verdict != "unsafe", default=MergeSafety("safe"))

    def _key(self, name: str) -> str:
        return name.lower() if name.lower() in self.named else ANY_COLUMN

    def _named(self, columns: frozenset[Column], output: str) -> frozenset[Column]:
        if self._key(output) != ANY_COLUMN:
            return columns
        return frozenset(Column(column.table, output.lower()) for column in columns)


def _reads_too_little(kept: BatchFilter, link: Link) -> MergeSafety:
    if link.doubt:
        is_sure = link.doubt.cause in (Cause.GROUP_BY_KEY, Cause.LIMIT)
        return MergeSafety(
            "unsafe" if is_sure else "unsure", link.doubt.cause.value, link.doubt.fragment
        )
    reason = f"reads fewer dates than it needs (a changed row affects {link.relation})"
    return MergeSafety("unsure" if link.is_loose else "unsafe", reason, kept.fragment)
