"""SQL text in, how dates and columns flow out. No I/O, no clock and no dbt.

Only `read_query` imports sqlglot, so a stored reading can be used without it.
"""

from __future__ import annotations

from collections.abc import Mapping

from dbt_cascade.sql.inputs import BATCH_END, BATCH_START, Table
from dbt_cascade.sql.links import Cause, Doubt, Link
from dbt_cascade.sql.reading import BatchFilter, Column, EarlyTrim, MergeSafety, Reading
from dbt_cascade.sql.storing import from_json, to_json

__all__ = [
    "BATCH_END",
    "BATCH_START",
    "BatchFilter",
    "Cause",
    "Column",
    "Doubt",
    "EarlyTrim",
    "Link",
    "MergeSafety",
    "Reading",
    "Table",
    "from_json",
    "read_query",
    "to_json",
]


def read_query(sql: str, dialect: str, tables: Mapping[str, Table]) -> Reading:
    """Read one select statement. This never raises: what cannot be read is unsure.

    `dialect` is the type of a dbt adapter, such as `postgres`. `tables` holds the inputs, by the
    plain identifiers that stand for them in `sql`. Any other table is taken never to change.
    """
    from dbt_cascade.sql.answers import read

    return read(sql, dialect, {name.lower(): table for name, table in tables.items()})
