import re
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import pytest
import yaml

from dbt_cascade.sql import Table, read_query
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.text import as_utc
from tests.harness import Postgres
from tests.sql.support import ranges

CASES = yaml.load(Path(__file__).with_name("date_functions.yml").read_text(), yaml.BaseLoader)
INPUTS = {"ts": "2026-07-15 21:30:00", "d": "2026-07-15", "month_end": "2026-06-30"}
ROW = "select timestamp '{ts}' as ts, date '{d}' as d, date '{month_end}' as month_end".format(
    **INPUTS
)


def second(text):
    start = as_utc(datetime.fromisoformat(text))
    return Ranges.between(start, start + timedelta(seconds=1))


@pytest.mark.parametrize(("dialect", "expression"), [(d, e) for d in CASES for e in CASES[d]])
def test_a_date_function_reaches_its_result_and_no_other_day(dialect, expression):
    column = re.search(r"(?<![%'])\b(ts|d|month_end)\b", expression)[1]
    reading = read_query(f"select {expression} as result from t", dialect, {"t": Table()})
    link = reading.link("result", "t", column)
    value, _, days = CASES[dialect][expression].partition(", ")
    assert reading.failure is None
    assert link.is_proved == (value != "unsure")
    if link.is_proved:
        reach = link.relation.affected_by(second(INPUTS[column]))
        assert not second(value) - reach
        assert Grain.DAY.cover(reach) == ranges(days or value[:10])


def assert_engine_agrees(dialect, run):
    for expression, expected in CASES[dialect].items():
        if expected != "unsure":
            [(value,)] = run(f"select cast({expression} as timestamp) from ({ROW}) t")
            assert value == datetime.fromisoformat(expected.partition(",")[0]), expression


def test_duckdb_gives_the_listed_values():
    database = duckdb.connect()
    database.execute("set TimeZone = 'UTC'")
    assert_engine_agrees("duckdb", lambda sql: database.execute(sql).fetchall())


@pytest.mark.postgres
def test_postgres_gives_the_listed_values():
    database = Postgres()
    try:
        assert_engine_agrees("postgres", database.sql)
    finally:
        database.drop()
