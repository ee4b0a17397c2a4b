"""What we know of each dbt adapter: its SQL dialect, and how it writes batches.

The facts come from each adapter's source. docs/warehouses.md says which were also tested.
"""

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

    name: str = ""
    """Its `type` in profiles.yml."""
    dialect: str = ""
    """sqlglot's name for its SQL."""
    write: Write = Write.UNKNOWN
    most_batches: int | None = 1
    """How many batches one query may cover. None where the engine sets no limit."""
    keys_span_batches: bool = False
    """Whether a new row also replaces a row with the same key in another batch."""

    @property
    def drops_dependent_views(self) -> bool:
        """Whether dbt drops relations with `cascade`, which also drops the views that read them."""
        return self.dialect in ("postgres", "redshift")


_ADAPTERS = (
    Adapter("alloydb", "postgres"),
    # Athena replaces keys in Iceberg tables. In Hive tables it replaces partitions.
    Adapter("athena", "athena", Write.REPLACES_KEYS, 1, keys_span_batches=True),
    # One job may modify 4,000 partitions.
    Adapter("bigquery", "bigquery", Write.REPLACES_PARTITIONS, 4000),
    # 100 is the default of max_partitions_per_insert_block. With no unique_key, it only appends.
    Adapter("clickhouse", "clickhouse", Write.REPLACES_KEYS, 100),
    Adapter("databricks", "databricks", Write.REPLACES_RANGE, None),
    Adapter("duckdb", "duckdb", Write.REPLACES_RANGE, None),
    # Fabric replaces the range, or merges if the model has a unique_key.
    Adapter("fabric", "fabric"),
    Adapter("fabricspark", "spark"),
    Adapter("glue", "spark"),
    Adapter("greenplum", "postgres"),
    Adapter("postgres", "postgres", Write.REPLACES_KEYS, None, keys_span_batches=True),
    Adapter("redshift", "redshift", Write.REPLACES_RANGE, None),
    Adapter("snowflake", "snowflake", Write.REPLACES_RANGE, None),
    Adapter("spark", "spark", Write.REPLACES_PARTITIONS, None),
    Adapter("sqlserver", "tsql", Write.REPLACES_RANGE, None),
    Adapter("synapse", "tsql"),
    Adapter("timescaledb", "postgres"),
    # 100 is the default of max-partitions-per-writer, for Iceberg and for Delta Lake.
    Adapter("trino", "trino", Write.REPLACES_RANGE, 100),
)
_BY_NAME = {adapter.name: adapter for adapter in _ADAPTERS}


def adapter_of(adapter_type: str) -> Adapter:
    name = adapter_type.lower()
    return _BY_NAME.get(name) or Adapter(name, dialect=name)
