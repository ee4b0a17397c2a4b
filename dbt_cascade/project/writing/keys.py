"""Remove what a merge on `unique_key` would leave: the rows whose key the SQL no longer gives.

Postgres has no statistics for a recent batch, and assumes that it has one row. It would then join
two batches with a nested loop, for hours. So each query here has no join, or has a full join, which
Postgres never runs as a nested loop, or runs inside `without_nested_loops`.
"""

from __future__ import annotations

from dataclasses import dataclass

from dbt_cascade.project.writing.batch_table import BatchTable
from dbt_cascade.time.ranges import Window

DUPLICATE = 1
"""A key is stored twice or is NULL, so there would be two rows for it after a merge."""
GONE = 2
"""A key is stored, but the SQL no longer gives it."""


@dataclass(frozen=True)
class Key:
    """Subqueries alias the columns as `key_1` and so on, so the real names refer to the outer row."""

    columns: tuple[str, ...]

    @property
    def aliases(self) -> str:
        return self.each("{alias}", ", ")

    @property
    def selected(self) -> str:
        return self.each("{name} as {alias}", ", ")

    def each(self, template: str, between: str = " and ") -> str:
        numbered = enumerate(self.columns, start=1)
        return between.join(template.format(name=name, alias=f"key_{i}") for i, name in numbered)

    def is_in(self, query: str) -> str:
        """A condition on the outer row. As in dbt's merge, NULL matches nothing."""
        return (
            f"exists (select 1 from (select {self.aliases} from ({query}) as found) as listed "
            f"where {self.each('listed.{alias} = {name}')})"
        )


def given_keys(table: BatchTable, key: Key, window: Window) -> str:
    return f"select {key.selected} from {table.given(window)}"


def key_counts(table: BatchTable, key: Key, given: str, window: Window) -> str:
    """For each key, how often the table holds it in `window`, and whether `given` has it."""
    return f"""(
        select {key.aliases}, sum(is_stored) as times_stored, 1 - min(is_stored) as is_given
        from (
            select {key.aliases}, 0 as is_stored from ({given}) as given_rows
            union all
            select {key.selected}, 1 from {table.relation} where {table.between(*window)}
        ) as both_sides
        group by {key.aliases}
    ) as key_counts"""


def worst_leftover(key: Key) -> str:
    """An aggregate over `key_counts`: `GONE`, `DUPLICATE`, or NULL if no old row would stay."""
    return f"""max(case
        when times_stored = 0 then null
        when {key.each("{alias} is null", " or ")} then {DUPLICATE}
        when is_given = 0 then {GONE}
        when times_stored > 1 then {DUPLICATE}
    end)"""


def has_leftovers(table: BatchTable, key: Key, window: Window) -> bool:
    keys = key_counts(table, key, given_keys(table, key, window), window)
    return any(kind for (kind,) in table.rows(f"select {worst_leftover(key)} as kind from {keys}"))


def remove_keys(table: BatchTable, key: Key, window: Window, removable: Window) -> None:
    """If a key is stored twice, both rows are deleted, and the merge then inserts one."""
    keys = key_counts(table, key, given_keys(table, key, window), window)
    kept = f"select * from {keys} where is_given = 1 and times_stored = 1"
    with table.without_nested_loops():
        table.delete(f"{table.between(*removable)} and not {key.is_in(kept)}")
