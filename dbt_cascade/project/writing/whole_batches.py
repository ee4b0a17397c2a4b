"""On Postgres, delete a batch and insert it again, where that has the same result as dbt's merge.

The merge joins each batch to the whole table, and finding the rows that it would leave runs the
model's SQL twice. So we give the merge a predicate that no row meets, and empty the batch first.
"""

from __future__ import annotations

import re
from typing import Any

from dbt_cascade.project.writing.batch_table import BatchTable
from dbt_cascade.project.writing.keys import Key
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import say

MATCHES_NO_ROW = "false /* dbt_cascade has deleted the old rows */"
_MERGE = re.compile(rf"using (.+) as DBT_INTERNAL_SOURCE\s+on \({re.escape(MATCHES_NO_ROW)}\)")
_MERGE_MACROS = re.compile(r"get_(incremental_)?merge_")


def is_merge_macro(name: str) -> bool:
    return bool(_MERGE_MACROS.search(name))


def new_rows_of(sql: str) -> str | None:
    """The temporary table that this statement inserts, if it is a merge with our predicate."""
    found = _MERGE.search(sql)
    return found[1] if found else None


def can_be_replaced(table: BatchTable) -> bool:
    """Whether a delete and an insert would have exactly the same effect as an update."""
    config = table.config
    keeps_columns = (
        config.get("merge_update_columns")
        or config.get("merge_exclude_columns")
        or config.on_schema_change == "append_new_columns"
    )
    if keeps_columns or table.node.keeps_history or _commits_each_statement(table.adapter):
        return False
    name = str(table.relation).replace("'", "''")
    # A foreign key counts as a trigger.
    return table.has_rows(
        "pg_class",
        f"oid = '{name}'::regclass and has_table_privilege(oid, 'delete') "
        "and not (relhastriggers or relhasrules or relrowsecurity or relhassubclass)",
    )


def delete_old_rows(table: BatchTable, key: Key, window: Window, new_rows: str) -> None:
    """dbt has run the model's SQL into the table `new_rows` by now, and begun its transaction."""
    if not table.has_rows(new_rows, f"not {table.between(*window)}"):
        table.delete(table.between(*window))
        return
    # Other batches may then have written rows into this one, so do only what the merge would.
    dates = describe_ranges(Ranges([window]), table.node.grain)
    say(
        f"warning: {table.node.name}: its SQL for {dates} gives rows of other dates, so old rows "
        "may stay in that batch. Trim the model with in_batch(), and use a UTC session"
    )
    with table.without_nested_loops():
        table.delete(key.is_in(f"select {key.selected} from {new_rows}"))


def _commits_each_statement(adapter: Any) -> bool:
    return bool(getattr(adapter.config.credentials, "autocommit", False))
