"""What we know of each dbt adapter: how it writes a batch, and how many one query may hold."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Write(Enum):
    REPLACES_RANGE = "replaces the batch's range"
    REPLACES_PARTITIONS = "replaces the partitions that the batch has rows for"
    REPLACES_KEYS = "replaces the rows that have the keys of the batch's rows"
    UNKNOWN = "writes a batch in a way that we do not know"


@dataclass(frozen=True, slots=True)
class Adapter:
    """The defaults are the cautious answers, for an adapter that is not listed."""

    write: Write = Write.UNKNOWN
    most_batches: int | None = 1
    """How many batches one query may cover. None where the engine sets no limit."""


_ADAPTERS = {
    "athena": Adapter(Write.REPLACES_KEYS, 1),
    "bigquery": Adapter(Write.REPLACES_PARTITIONS, 4000),
    "clickhouse": Adapter(Write.REPLACES_KEYS, 100),
    "databricks": Adapter(Write.REPLACES_RANGE, None),
    "duckdb": Adapter(Write.REPLACES_RANGE, None),
    "postgres": Adapter(Write.REPLACES_KEYS, None),
    "redshift": Adapter(Write.REPLACES_RANGE, None),
    "snowflake": Adapter(Write.REPLACES_RANGE, None),
    "spark": Adapter(Write.REPLACES_PARTITIONS, None),
    "sqlserver": Adapter(Write.REPLACES_RANGE, None),
    "trino": Adapter(Write.REPLACES_RANGE, 100),
}


def adapter_of(adapter_type: str) -> Adapter:
    return _ADAPTERS.get(adapter_type.lower(), Adapter())
