from dbt_cascade.sql import Table, read_query
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.text import describe_ranges, parse_range

TIME_OF = {"daily": "d", "events": "ts"}
TABLES = {
    "daily": Table(("d",)),
    "events": Table(("ts",)),
    "spine": Table(dates=("d",)),
    "dims": Table(),
}


def ranges(text):
    return Ranges(parse_range(part.strip(), "test") for part in text.split(","))


def read(sql, dialect="duckdb", **tables):
    return read_query(sql, dialect, TABLES | tables)


def reach(relation, change="2026-07-15"):
    return describe_ranges(relation.affected_by(ranges(change)))
