"""Remove what an overwrite of partitions would leave: those for which the SQL gives no rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from dbt_cascade.cascade.graph import Node
from dbt_cascade.errors import WarehouseError
from dbt_cascade.project.writing.batch_table import BatchTable
from dbt_cascade.time.ranges import Ranges, Window

_CAN_DELETE_ROWS = ("delta", "hudi", "iceberg")
_TIME_TRANSFORM = re.compile(r"(years?|months?|days?|date|hours?|date_hour)\s*\(", re.IGNORECASE)
_OTHER_TRANSFORM = re.compile(r"\w+\s*\(\s*(?:\d+\s*,)?\s*(\w+)\s*(?:,\s*\d+\s*)?\)")

Partition = dict[str, str | None]
"""The value of each partition column, as text."""


def remove_bigquery_partitions(table: BatchTable, window: Window, removable: Window) -> None:
    """dbt-bigquery requires that each batch is one partition."""
    if empty := Ranges([removable]) - table.filled(window):
        table.delete(table.stored_within(empty))


def replacing_whole_batches(config: Any, node: Node, event_time: str) -> None:
    """Have dbt-clickhouse replace each batch that has new rows, whatever the model's own key.

    It deletes the batch's rows that share a key with a new row. With no key, it only appends.
    """
    config.unique_key = f"toStartOf{node.batch_size.word.title()}({event_time})"
    config["inserts_only"] = False


def remove_clickhouse_batches(table: BatchTable, window: Window, removable: Window) -> None:
    """dbt reads a batch in the column's zone, but deletes it in the session's zone too."""
    start, end = (f"toDateTime('{bound:%Y-%m-%d %H:%M:%S}')" for bound in window)
    left = [f"{table.event_time} < {start}", f"{table.event_time} >= {end}"]
    if empty := Ranges([removable]) - table.filled(window):
        left.append(table.within(empty))
    condition = f"{table.between(*removable)} and ({' or '.join(left)})"
    if table.has_rows(table.relation, condition):  # A delete is slow even if it finds nothing.
        table.delete(condition)


def remove_spark_partitions(table: BatchTable, window: Window, removable: Window) -> None:
    deletes_rows = table.config.get("file_format") in _CAN_DELETE_ROWS
    for batch, partition in _emptied(table, "partition_by", "string", window, removable):
        if deletes_rows:
            table.delete(" and ".join([table.between(*batch), *_matches(partition, "string")]))
        else:
            _refuse_shared(table, removable, partition, "string")
            values = ", ".join(f"{k} = {_literal(v, 'string')}" for k, v in partition.items())
            table.adapter.execute(
                f"alter table {table.relation} drop if exists partition ({values})"
            )


def remove_athena_partitions(table: BatchTable, window: Window, removable: Window) -> None:
    """Dropping a partition would leave its files. The adapter's method removes them too."""
    for _, partition in _emptied(table, "partitioned_by", "varchar", window, removable):
        _refuse_shared(table, removable, partition, "varchar")
        named = {k: "__HIVE_DEFAULT_PARTITION__" if v is None else v for k, v in partition.items()}
        expression = " and ".join(f"{k}={_literal(v, 'varchar')}" for k, v in named.items())
        table.adapter.clean_up_partitions(table.relation, expression)


def _emptied(
    table: BatchTable, setting: str, text_type: str, window: Window, removable: Window
) -> list[tuple[Window, Partition]]:
    """Each partition that a batch has rows in, and for which its SQL gives none."""
    columns = _partition_columns(table.config.get(setting))
    batches = list(table.node.batch_size.split(Ranges([removable])))
    # The prefix keeps dbt from reading a value such as 007 or 'null' as something else.
    values = (f"concat('=', cast({c} as {text_type})) as value_{i}" for i, c in enumerate(columns))
    selected = ", ".join([f"{table.batch_number(batches)} as batch_number", *values])
    rows = table.rows(
        f"select {selected} from {table.relation} where {table.between(*removable)}\n"
        f"except select {selected} from {table.given(window)}"
    )
    return [
        (batches[int(number)], {c: v and v[1:] for c, v in zip(columns, found, strict=True)})
        for number, *found in rows
    ]


def _partition_columns(setting: str | Sequence[str] | None) -> list[str]:
    """Iceberg's `days(ts)` is left out, as the batch covers it. `bucket(8, id)` becomes `id`."""
    parts = re.findall(r"(?:[^,(]|\(.*?\))+", setting) if isinstance(setting, str) else setting
    named = (part.strip() for part in parts or () if not _TIME_TRANSFORM.match(part.strip()))
    return [_OTHER_TRANSFORM.sub(r"\1", part) for part in named]


def _refuse_shared(table: BatchTable, window: Window, partition: Partition, text_type: str) -> None:
    elsewhere = [*_matches(partition, text_type), f"not {table.between(*window)}"]
    if table.has_rows(table.relation, " and ".join(elsewhere)):
        raise WarehouseError(
            f"the partition {partition} also holds rows of other batches, which dbt would "
            f"overwrite. Partition the table by the {table.node.batch_size.word} of its event_time."
        )


def _matches(partition: Partition, text_type: str) -> list[str]:
    return [
        f"{column} is null"
        if value is None
        else f"cast({column} as {text_type}) = {_literal(value, text_type)}"
        for column, value in partition.items()
    ]


def _literal(value: str | None, text_type: str) -> str:
    """Spark, whose text type is `string`, escapes with a backslash. Athena doubles the quote."""
    if value is None:
        return "null"
    is_spark = text_type == "string"
    escaped = re.sub(r"(['\\])", r"\\\1", value) if is_spark else value.replace("'", "''")
    return f"'{escaped}'"
