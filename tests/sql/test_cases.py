"""Each case gets its verdict, and DuckDB's rows bear the verdict out."""

from datetime import datetime, timedelta, timezone
from pathlib import Path

import duckdb
import pytest
import yaml

from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.text import describe_ranges
from tests.sql.support import TIME_OF, ranges, reach, read

CASES = yaml.load(Path(__file__).with_name("cases.yml").read_text(), yaml.BaseLoader)
CHANGED = "2026-07-15"
EDITS = ["update {table} set v = v + 1000 where {rows}", "delete from {table} where {rows}"]


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("""
            set TimeZone = 'UTC';
            create table spine as
                select d::date as d from range(date '2025-01-01', date '2028-01-01', interval 1 day) t(d);
            create table dims as select k, 'key ' || k as label from range(3) t(k);
            create table daily as select d, k, (1 + hash(d, k) % 97)::int as v from spine, dims order by d, k;
            create table events as
                select timestamp '2026-06-01' + to_minutes(20 * id) as ts, id, id % 3 as k,
                    (1 + hash(id) % 97)::int as v
                from range(6000) t(id);
        """)
        yield connection


def days_that_differ(database, sql, table):
    days = set()
    for edit in EDITS:
        database.execute(f"begin; create temp table earlier as {sql}")
        database.execute(edit.format(table=table, rows=f"{TIME_OF[table]}::date = '{CHANGED}'"))
        database.execute(f"create temp table later as {sql}")
        for one, other in (("earlier", "later"), ("later", "earlier")):
            found = database.execute(
                f"select distinct d::date from (from {one} except all from {other})"
            )
            days |= {day for (day,) in found.fetchall() if day}
        database.execute("rollback")
    starts = (datetime(day.year, day.month, day.day, tzinfo=timezone.utc) for day in days)
    return Ranges(Window(start, start + timedelta(days=1)) for start in starts)


@pytest.mark.parametrize("name", CASES)
def test_case(name, database):
    case = CASES[name]
    reading = read(case["sql"])
    tables = [table for table in TIME_OF if table in reading.flows]
    assert tables
    for table in tables:
        link = reading.link("d", table, TIME_OF[table])
        limit = Grain.DAY.cover(link.limit.affected_by(ranges(CHANGED)))
        differing = days_that_differ(database, case["sql"], table)
        assert not differing - limit
        if "proved" in case:
            assert (link.doubt, reach(link.relation)) == (None, case["proved"])
            assert "wider" in case or differing == limit.clip(
                *ranges("2025-01-01..2027-12-31").windows[0]
            )
        else:
            assert link.doubt.cause.name == case["unsure"]
            assert link.doubt.fragment
            assert describe_ranges(limit) == case.get("within", "all time")
