"""Where engines give the same SQL different meanings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from dbt_cascade.adapters import adapter_of


@dataclass(frozen=True, slots=True)
class Dialect:
    """The defaults claim nothing, so they are safe for an engine that is not listed."""

    name: str
    """sqlglot's name for it."""
    weeks_from_monday: bool = False
    """A bare `week` starts on Monday, whatever the session says."""
    plus_integer: Literal["dates", "days", "unknown"] = "unknown"
    """`x + 1` adds a day, either only to dates or to timestamps too."""
    counts_midnights: bool = False
    """A difference in days counts the midnights between two times, and not the hours."""
    at_time_zone: Literal["to_local", "relabels", "by_type"] = "by_type"
    aliases: Literal["after_columns", "before_columns", "late_clauses"] = "after_columns"
    """Where a select can name its own aliases, and whether one hides a column of that name."""

    @property
    def repeats_names(self) -> bool:
        """`select *` over a join may give a name twice, which then means the first."""
        return self.name in ("clickhouse", "duckdb")

    @property
    def other_units(self) -> tuple[str, ...]:
        """Short units with another meaning. In T-SQL, `y` and `w` are the day of the year and week."""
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
