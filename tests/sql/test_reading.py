"""Columns, names, storage, and SQL that cannot be read."""

import json
import subprocess
import sys

import pytest

from dbt_cascade.sql import Cause, Column, Table, from_json, to_json
from tests.sql.support import ranges, reach, read

JOINED = "select a.d, upper(label) as label, v * 2 as v from daily a join dims b on a.k = b.k where a.v > 0"


def names(columns):
    return sorted(f"{table}.{name}" for table, name in columns)


def test_a_column_that_the_sql_never_names_is_traced_through_stars():
    reading = read("with a as (select * exclude (v) from events) select a.*, 1 as one from a")
    assert reach(reading.link("Loaded_At", "events", "loaded_at").relation) == "2026-07-15"
    assert reading.link("loaded_at", "events", "loaded_at").is_proved
    assert reading.origins("loaded_at") == {Column("events", "loaded_at")}
    assert not reading.link("loaded_at", "events", "sent_at").is_proved
    assert reading.link("v", "events", "v").doubt.cause is Cause.NO_SUCH_COLUMN
    assert not reading.is_complete


def test_a_lookup_is_unsure_and_the_driving_table_is_proved():
    reading = read(JOINED)
    assert reading.link("d", "daily", "d").is_proved
    for column in (None, "updated_at"):
        doubt = reading.link("d", "dims", column).doubt
        assert (doubt.cause, doubt.fragment) == (Cause.JOIN_BY_KEY, "JOIN dims AS b ON a.k = b.k")
    assert names(reading.origins("d")) == ["daily.d"]


def test_which_columns_each_output_and_the_rows_use():
    reading = read(JOINED, daily=Table(("d", "k", "v"), True), dims=Table(("k", "label"), True))
    assert (reading.columns, reading.is_complete) == (("d", "label", "v"), True)
    assert [names(output.uses) for output in reading.outputs.values()] == [
        ["daily.d"],
        ["dims.label"],
        ["daily.v"],
    ]
    assert names(reading.row_uses) == ["daily.k", "daily.v", "dims.k"]


@pytest.mark.parametrize(
    ("sql", "uses", "row_uses"),
    [
        (
            "select sum(v) over w as x from daily window w as (partition by k order by d)",
            "d k v",
            "",
        ),
        ("select sum(v) filter (where k = 1) as x from daily group by d", "k v", "d"),
        ("select case when k = 1 then d end as x from daily", "d k", ""),
        ("select count(*) as x from daily group by k having sum(v) > 1", "", "k v"),
        ("select x from (select distinct d as x, k from daily)", "d", "d k"),
        ("select d as x from daily order by v limit 1", "d", "d v"),
        ("select to_json(a) as x from daily a", "* a d", ""),
        ("select (select max(b.v) from daily b where b.k = a.k) as x from daily a", "v", "k"),
    ],
)
def test_uses_of_each_construct(sql, uses, row_uses):
    reading = read(sql)
    assert sorted(name for _, name in reading.outputs["x"].uses) == uses.split()
    assert sorted(name for _, name in reading.row_uses) == row_uses.split()


def test_an_unqualified_name_is_not_a_sure_origin_of_either_table():
    reading = read("select sold_at from spine join dims using (k)")
    assert names(reading.origins("sold_at")) == ["dims.sold_at", "spine.sold_at"]
    assert not reading.origins("sold_at", sure=True)
    assert reading.link("sold_at", "dims", "sold_at").is_proved


def test_columns_and_rows_that_differ_from_run_to_run():
    inner = (
        "select d, now() as at, uuid() as id, v * random() as v, current_date - d as age from daily"
    )
    reading = read(f"select * from ({inner})")
    assert (reading.volatile_columns, reading.has_volatile_rows) == (
        ("at", "id", "v", "age"),
        False,
    )
    assert names(reading.outputs["age"].uses) == ["daily.d"]
    assert read(f"select d from ({inner}) where age < 30").has_volatile_rows


def test_two_columns_of_one_row():
    reading = read("select ts, date_trunc('month', ts) as month, id from events")
    assert reach(reading.row_link("ts", "month").relation) == "2026-07-01"
    assert reach(reading.row_link("month", "ts").relation, "2026-07-01") == "2026-07-01..2026-07-31"
    assert reading.row_link("ts", "id") is None
    assert reading.dates == ("month",)


def test_a_strict_bound_has_a_margin_unless_the_column_is_known_to_hold_dates():
    sql = "select s.d from spine s join events e on e.ts >= s.d and e.ts < s.d + interval 3 day"
    known, unknown = (
        read(sql, spine=t).link("d", "events", "ts") for t in (Table(dates=("d",)), Table())
    )
    assert (reach(known.relation), known.is_loose) == ("2026-07-13..2026-07-15", False)
    assert (reach(unknown.relation), unknown.is_loose) == ("2026-07-12..2026-07-15", True)


def test_a_star_over_a_join_leaves_a_name_to_the_first_table_that_may_have_it():
    def is_proved(tables, dialect="duckdb", **known):
        return (
            read(f"select * from {tables} using (k)", dialect, **known)
            .link("d", "daily", "d")
            .is_proved
        )

    assert is_proved("daily join dims")
    assert not is_proved("dims join daily")
    assert not is_proved("dims join daily", daily=Table())
    assert is_proved("dims join daily", dims=Table(("k", "label"), True))
    assert is_proved("dims join daily", "postgres")


def test_a_greater_timestamp_can_be_in_the_same_second():
    link = read("select a.ts from events a join daily b on a.ts > b.d").link("ts", "daily", "d")
    assert link.limit.affected_by(ranges("2026-07-15")).start == ranges("2026-07-15").start


def test_a_lateral_alias_is_proved_once_the_columns_are_known():
    sql = "select ts::date as d, sum(v) over (partition by d) as v from events"
    assert read(sql, events=Table(("ts", "v"), True)).link("d", "events", "ts").is_proved
    assert not read(sql, events=Table(("ts", "d", "v"), True)).link("d", "events", "ts").is_proved


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", 'select d from (select d + 1 as "D", d + 2 as d from daily) a', "2026-07-17"),
        ("snowflake", "WITH A AS (SELECT D + 1 AS D FROM DAILY) SELECT a.d FROM a", "2026-07-16"),
        (
            "clickhouse",
            "select addDays(a.d, 1) as d, addDays(d, 1) as e from daily a",
            "2026-07-16",
        ),
        (
            "clickhouse",
            "select e as d from (select addDays(a.d, 1) as d, addDays(d, 1) as e from daily a)",
            "2026-07-17",
        ),
        (
            "clickhouse",
            "select e as d from (with addDays(a.d, 1) as d select d as e from daily a)",
            "2026-07-16",
        ),
        (
            "clickhouse",
            "select d from daily final left any join dims using k array join tags as tag",
            "2026-07-15",
        ),
        (
            "clickhouse",
            "select toDate(d) as d, sum(v) over (order by d range 2 preceding) from daily",
            "2026-07-15..2026-07-17",
        ),
        (
            "bigquery",
            "select d, sum(v) over (order by unix_date(d) range 6 preceding) as v from daily",
            "2026-07-15..2026-07-21",
        ),
        ("bigquery", "select d, tag from daily, unnest(tags) as tag", "2026-07-15"),
        (
            "snowflake",
            "select d, f.value from daily, lateral flatten(input => tags) f",
            "2026-07-15",
        ),
        ("spark", "select d, tag from daily lateral view explode(tags) t as tag", "2026-07-15"),
        (
            "an unknown adapter",
            "\ufeffselect cast(d as date) as d from daily; -- done",
            "2026-07-15",
        ),
        ("duckdb", "with unused as (select * from daily) select d from spine", ""),
    ],
)
def test_names_and_syntax_of_each_dialect(dialect, sql, expected):
    link = read(sql, dialect).link("d", "daily", "d")
    assert (link.doubt, reach(link.relation)) == (None, expected)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("duckdb", ""),
        ("duckdb", "select 'd from daily"),
        ("duckdb", "select d from daily; select d from daily"),
        ("duckdb", "delete from daily"),
        ("duckdb", "select d from spine"),
        ("duckdb", "select " + "(" * 3000 + "d" + ")" * 3000 + " from daily"),
        ("duckdb", "select d from daily using sample 10"),
        ("duckdb", "select d from query_table('daily')"),
        ("duckdb", "select d, my_function(v) over (order by d) from daily"),
        ("duckdb", "select my_aggregate(d) as d from daily"),
        (
            "duckdb",
            "select d, row_number(order by v) over (order by d) from daily",
        ),
        ("duckdb", "select columns('d') + 1 from daily"),
        ("snowflake", "select d from daily, table(my_function(v) over (partition by k))"),
        (
            "snowflake",
            "select d from daily match_recognize (order by d all rows per match pattern (a+) define a as v > 0)",
        ),
        ("snowflake", "select d from daily start with k = 0 connect by k = prior v"),
        ("snowflake", "select d, last_value(v) over (partition by k order by d) from daily"),
        ("bigquery", "select d from ml.predict(model m, table daily)"),
        ("clickhouse", "select d, neighbor(v, 1) from daily"),
        ("clickhouse", "select d from daily order by d with fill"),
        ("clickhouse", "select d from daily limit 1 by k"),
        ("clickhouse", "select d from daily any join dims using k"),
        ("clickhouse", "select d from daily where k in daily"),
        ("clickhouse", "with (select max(v) from daily) as top select d, top from daily"),
    ],
    ids=lambda text: text[:60],
)
def test_what_is_not_understood_is_in_doubt_on_every_date(dialect, sql):
    link = read(sql, dialect).link("d", "daily", "d")
    assert reach(link.limit) == "all time"


def test_a_long_chain_of_ctes_that_each_use_the_last_twice_stays_small():
    ctes = [
        f"c{n + 1} as (select a.d from c{n} a full join c{n} b on a.d = b.d)" for n in range(30)
    ]
    reading = read(f"with c0 as (select d from daily), {', '.join(ctes)} select d from c30")
    assert reading.failure is None
    assert reach(reading.link("d", "daily", "d").limit) in ("2026-07-15", "all time")


def test_a_union_of_very_many_selects():
    reading = read(" union all ".join(["select d from daily"] * 400))
    assert reading.link("d", "daily", "d").is_proved


def test_a_stored_reading_is_used_without_sqlglot():
    reading = read(JOINED)
    text = json.dumps(to_json(reading))
    assert from_json(json.loads(text)) == reading
    program = (
        "import json, sys; from dbt_cascade import sql; reading = sql.from_json(json.load(sys.stdin));"
        "print(reading.link('d', 'daily', 'd').relation, 'sqlglot' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], input=text, capture_output=True, text=True, check=True
    )
    assert done.stdout == "the same date False\n"
