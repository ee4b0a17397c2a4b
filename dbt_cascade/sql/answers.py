"""Reads a query into its answers."""

from __future__ import annotations

from collections.abc import Mapping

from dbt_cascade.sql.inputs import Table
from dbt_cascade.sql.links import Cause, Doubt
from dbt_cascade.sql.reading import Reading


def read(sql: str, dialect: str, tables: Mapping[str, Table]) -> Reading:
    return Reading(failure=Doubt(Cause.UNKNOWN_SYNTAX, sql[:80]))
