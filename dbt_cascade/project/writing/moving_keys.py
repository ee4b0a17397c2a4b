"""Handle a `unique_key` without the event time, so that the same key can appear in several batches.

dbt's merge keeps the row that it wrote last. After a full rebuild that is the row of the key's last
batch. To get the same result, an old batch must not overwrite a newer row, and we must find the
other batches that change when a key moves.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from dbt_cascade.project.writing.batch_table import BatchTable
from dbt_cascade.project.writing.keys import GONE, Key, given_keys, key_counts, worst_leftover
from dbt_cascade.time.ranges import DAWN, DUSK, NEVER, Ranges, Window
from dbt_cascade.time.text import as_utc, parse_utc

_BATCHES_IN_A_QUERY = 31


def skipping_newer_keys(code: str, key: Key, event_time: str) -> str:
    """The model's code, without the rows whose key its table holds in a later batch."""
    later = f"{{'field_name': {f'({event_time})'!r}, 'start': model.batch.event_time_end}}"
    return f"""select model_rows.* from (\n{code}\n) as model_rows
{{% if is_incremental() %}}
full join (
    select {key.selected} from {{{{ this.incorporate(event_time_filter={later}) }}}}
    where {key.each("{name} is not null")}
) as newer on {key.each("newer.{alias} = model_rows.{name}")}
where newer.key_1 is null
{{% endif %}}"""


class Effects(NamedTuple):
    """How writing one batch affects the batches that are not in the plan."""

    vacated: Ranges
    """The earlier batches from which it takes a key's row."""
    wrong: Ranges
    """The batches to rebuild: they must get a key back, or hold one that their SQL no longer gives."""
    has_leftovers: bool


@dataclass(frozen=True)
class MovingKeys:
    table: BatchTable
    key: Key
    planned: Ranges
    """These are built newest first, so a key has left a later batch before an earlier one runs."""
    can_merge: bool
    """Whether one wide batch gives the same rows as its parts."""

    def effects_of(self, window: Window, removable: Window | None) -> Effects:
        """This takes one query, unless a key has left the batch or is stored in a later one."""
        table, key = self.table, self.key
        # The `case` in the where clause keeps Postgres from turning this into an inner join.
        rows = table.rows(f"""
            with given_keys as ({given_keys(table, key, window)})
            select distinct stored_at, 0 as leftover
            from given_keys
            full join (
                select {key.selected}, {table.event_time} as stored_at
                from {table.relation} where not {table.between(*window)}
            ) as elsewhere on {key.each("elsewhere.{alias} = given_keys.{alias}")}
            where case when elsewhere.key_1 = given_keys.key_1 then 1 end = 1
            union all
            select null, {worst_leftover(key)}
            from {key_counts(table, key, "select * from given_keys", window)}
        """)
        elsewhere = self._batches(stored_at for stored_at, _ in rows) - self.planned
        leftover = max(int(kind or 0) for _, kind in rows) if removable else 0
        later, wrong = elsewhere.clip(window.end, DUSK), NEVER
        if later or leftover == GONE:
            with table.without_nested_loops():
                wrong = self._no_longer_giving(window, later)
                if leftover == GONE:
                    wrong |= self._with_earlier_versions(window) - self.planned
        return Effects(elsewhere.clip(DAWN, window.start), wrong, bool(leftover))

    def _no_longer_giving(self, window: Window, later: Ranges) -> Ranges:
        """The `later` batches that store a key of `window`, although their SQL no longer gives it."""
        table, key = self.table, self.key
        return self._batches(
            stored_at
            for ranges, versions in self._versions(later)
            for (stored_at,) in table.rows(
                f"select distinct {table.event_time} as stored_at from {table.relation} "
                f"where {table.within(ranges)} and {key.is_in(given_keys(table, key, window))} "
                f"and not {key.is_in(versions)}"
            )
        )

    def _with_earlier_versions(self, window: Window) -> Ranges:
        """For each key that leaves `window`, the last batch before it that gives the key."""
        table, key = self.table, self.key
        keys = key_counts(table, key, given_keys(table, key, window), window)
        gone = f"select {key.aliases} from {keys} where is_given = 0"
        history = Ranges.between(table.node.batch_size.floor(table.node.begin), window.start)
        last: dict[tuple[Any, ...], Any] = {}
        for _, versions in self._versions(history):
            for *values, given_at in table.rows(
                f"select {key.aliases}, max(given_at) as given_at from ({versions}) as versions "
                f"join ({gone}) as gone using ({key.aliases}) group by {key.aliases}"
            ):
                last[tuple(values)] = given_at
        return self._batches(last.values())

    def _versions(self, ranges: Ranges) -> Iterator[tuple[Ranges, str]]:
        """Queries for the keys that the SQL gives in `ranges`, oldest first, and what each covers."""
        table = self.table
        if self.can_merge and ranges:
            windows = [Window(ranges.start, ranges.end)]
        else:
            windows = list(table.node.batch_size.split(ranges))
        for first in range(0, len(windows), _BATCHES_IN_A_QUERY):
            some = windows[first : first + _BATCHES_IN_A_QUERY]
            columns = f"{self.key.selected}, {table.event_time} as given_at"
            selects = (f"select {columns} from {table.given(window)}" for window in some)
            yield ranges & Ranges(some), "\nunion all\n".join(selects)

    def _batches(self, times: Iterable[object]) -> Ranges:
        grain = self.table.node.batch_size
        starts = {grain.floor(_stored_time(time)) for time in times if time is not None}
        return Ranges(Window(start, grain.forward(start, 1)) for start in starts)


def _stored_time(time: object) -> datetime:
    """An adapter may return an event time as a datetime, a date or text."""
    return as_utc(time) if isinstance(time, datetime) else parse_utc(str(time))
