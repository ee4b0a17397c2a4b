"""Work out how dates and columns flow through a SQL query. No I/O, no clock and no dbt.

Only `read_query` imports sqlglot, so a cached reading can be used without that slow import.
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
    """Analyse one select statement. This never raises: SQL that cannot be read gives a doubt.

    `dialect` is the type of a dbt adapter, such as `postgres`. `tables` holds the inputs, keyed by
    their unqualified names in `sql`. Any other table is assumed never to change.
    """
    from dbt_cascade.sql.answers import read

    return read(sql, dialect, {name.lower(): table for name, table in tables.items()})
