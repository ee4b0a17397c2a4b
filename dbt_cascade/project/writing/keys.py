"""Remove what a merge on `unique_key` would leave: the rows whose key the SQL no longer gives."""

from __future__ import annotations

from dataclasses import dataclass

from dbt_cascade.project.writing.batch_table import BatchTable
from dbt_cascade.time.ranges import Window


@dataclass(frozen=True)
class Key:
    """A subquery calls the columns `key_1` and so on, so their own names mean the outer row's."""

    columns: tuple[str, ...]

    @property
    def aliases(self) -> str:
        return ", ".join(f"key_{i}" for i, _ in enumerate(self.columns, start=1))

    @property
    def selected(self) -> str:
        return ", ".join(f"{name} as key_{i}" for i, name in enumerate(self.columns, start=1))

    def is_in(self, query: str) -> str:
        """A condition on the outer row. As in dbt's merge, NULL matches nothing."""
        equal = (f"listed.key_{i} = {name}" for i, name in enumerate(self.columns, start=1))
        return (
            f"exists (select 1 from (select {self.aliases} from ({query}) as found) as listed "
            f"where {' and '.join(equal)})"
        )


def given_keys(table: BatchTable, key: Key, window: Window) -> str:
    return f"select {key.selected} from {table.given(window)}"


def tally(table: BatchTable, key: Key, given: str, window: Window) -> str:
    """For each key, how often the table holds it in `window`, and whether `given` has it."""
    return f"""
        select {key.aliases}, sum(is_stored) as times_stored, 1 - min(is_stored) as is_given
        from (
            select {key.aliases}, 0 as is_stored from ({given}) as given_rows
            union all
            select {key.selected}, 1 from {table.relation} where {table.between(*window)}
        ) as both_sides
        group by {key.aliases}
    """


def remove_keys(table: BatchTable, key: Key, window: Window, removable: Window) -> None:
    """A key that is stored twice goes too, as the merge would keep both. It then inserts one."""
    keys = tally(table, key, given_keys(table, key, window), window)
    kept = f"select * from ({keys}) as tally where is_given = 1 and times_stored = 1"
    table.delete(f"{table.between(*removable)} and not {key.is_in(kept)}")
