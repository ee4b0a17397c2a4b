"""The cases in which warehouses give the same SQL different meanings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from dbt_cascade.adapters import adapter_of


@dataclass(frozen=True, slots=True)
class Dialect:
    """The defaults assume nothing, so they are safe for a warehouse that is not listed."""

    name: str
    """sqlglot's name for the dialect."""
    weeks_from_monday: bool = False
    """Whether a plain `week` starts on Monday, whatever the session's settings are."""
    plus_integer: Literal["dates", "days", "unknown"] = "unknown"
    """Whether `x + 1` adds a day only to dates (`dates`), or to timestamps too (`days`)."""
    counts_midnights: bool = False
    """Whether a difference in days counts midnights, rather than periods of 24 hours."""
    at_time_zone: Literal["to_local", "relabels", "by_type"] = "by_type"
    aliases: Literal["after_columns", "before_columns", "late_clauses"] = "after_columns"
    """Where a select can use its own aliases, and whether an alias hides a column of that name."""

    @property
    def repeats_names(self) -> bool:
        """Whether `select *` over a join can repeat a name, which then means the first column."""
        return self.name in ("clickhouse", "duckdb")

    @property
    def other_units(self) -> tuple[str, ...]:
        """Abbreviations that mean something else.

        In T-SQL, `y` is day of year and `w` is weekday.
        """
        return ("y", "w") if self.name in ("fabric", "tsql") else ()


_DIALECTS = {
    "athena": Dialect("athena", True, at_time_zone="relabels", aliases="late_clauses"),
    "bigquery": Dialect("bigquery", False, "days", at_time_zone="to_local", aliases="late_clauses"),
    "clickhouse": Dialect("clickhouse", True, counts_midnights=True, aliases="before_columns"),
    "databricks": Dialect("databricks", True, "dates", at_time_zone="to_local"),
    "duckdb": Dialect("duckdb", True, "dates", True),
    "postgres": Dialect("postgres", True, "dates", True, aliases="late_clauses"),
    "redshift": Dialect("redshift", True, "days", True),
    # WEEK_START is a parameter of the account or the session.
    "snowflake": Dialect("snowflake", False, "dates", True),
    "spark": Dialect("spark", True, "dates", at_time_zone="to_local"),
    "trino": Dialect("trino", True, at_time_zone="relabels", aliases="late_clauses"),
}


def dialect_of(adapter_type: str) -> Dialect:
    name = adapter_of(adapter_type).dialect
    return _DIALECTS.get(name) or Dialect(name)
