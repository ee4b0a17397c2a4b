"""No row outside a proved reach, or outside the direction of a doubt, ever differs in DuckDB.

For a long run, set RANDOM_SQL_SEEDS to a range such as `1000:20000`.
"""

import os
import random
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import duckdb
import pytest

from dbt_cascade.sql import BATCH_END, BATCH_START, Table, from_json, read_query, to_json
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.relations import ALL_TIME, Relation
from tests.sql.random_sql import COLUMNS, TABLES, Writer

SEEDS = range(*map(int, os.environ.get("RANDOM_SQL_SEEDS", "0:80").split(":")))
FIRST_DAY = datetime(2024, 1, 24, tzinfo=timezone.utc)  # The days take in two ends of a month.
SECOND = timedelta(seconds=1)
REFUSALS = duckdb.BinderException, duckdb.NotImplementedException


TRAPS = {
    "an as-of match pushes out another": """
        select b.d, a.v from two a asof join (select distinct d from one) b on a.d >= b.d
    """,
    "a NULL sorts before every date": """
        select d, sum(v) over (order by d nulls first) as v
        from (select case when k > 0 then d end as d, v from one)
    """,
    "a descending frame": """
        select d, sum(v) over (order by d desc range interval 5 day preceding) as v from one
    """,
    "a row of the other side loses its match": """
        select coalesce(a.d, b.d + 5) as d, a.v from one a full join (select distinct d::date as d from two) b using (d)
    """,
    "a row has no match": "select coalesce(b.d, a.e) as d, a.v from one a left join two b on a.d = b.d",
    "a condition of a left join drops no row": """
        select a.e as d, a.v from one a left join two b on a.d = b.d and a.e = b.d
    """,
    "a column hides a grouped alias": """
        select d as e, x as d, v from (
            select e + 1 as x, e + 1 as d, sum(sum(v)) over (partition by d) as v from one group by d, e)
    """,
    "one column under two names in a rollup": """
        select a.e as d, sum(v) as v from (select d, d as e, v from one) a group by a.d, rollup (a.e)
    """,
    "a subtotal": "select coalesce(d, min(e)) as d, sum(v) as v from one group by rollup (d)",
    "the end of a month": "select a.d, b.v from one a join two b on b.d::date = a.d + interval 1 month",
}


def random_row(dice, table):
    """`one` holds dates. `two` holds timestamps, half of them at midnight."""
    d = FIRST_DAY + timedelta(days=dice.randrange(42))
    if table == "two":
        d += timedelta(seconds=dice.choice([0, 0, 0, 5 * 3600, 19 * 3600, 86_399]))
    return (
        d,
        d + timedelta(days=dice.choice([0, 0, 1, 9, -3])),
        dice.randrange(3),
        dice.randrange(9),
    )


def insert(database, table, rows):
    values = ", ".join(f"('{d:%F %T}', '{e:%F %T}', {k}, {v})" for d, e, k, v in rows)
    database.execute(f"insert into {table} values {values}")


def fill(database, dice):
    contents = {table: [random_row(dice, table) for _ in range(30)] for table in TABLES}
    for table, rows in contents.items():
        database.execute(f"delete from {table}")
        insert(database, table, rows)
    return contents


def rows_of(database, sql):
    return Counter(
        database.execute(f"select d::timestamp, e::timestamp, k, v from ({sql})").fetchall()
    )


def change_a_row(database, dice, table, rows):
    """Insert, delete or update one, and give its versions."""
    kind, position = dice.choice(["insert", "delete", "update"]), dice.randrange(len(rows))
    old = [] if kind == "insert" else [rows.pop(position)]
    new = [] if kind == "delete" else [random_row(dice, table)]
    if old and new:
        new = [(old[0][0], *new[0][1:])]
    rows += new
    for d, e, k, v in old:
        twins = f"from {table} where (d, e, k, v) = ('{d:%F %T}', '{e:%F %T}', {k}, {v})"
        database.execute(f"delete from {table} where rowid = (select min(rowid) {twins})")
    if new:
        insert(database, table, new)
    return old + new


def what_is_known(dice, table):
    dates = ("d", "e") if table == "one" and dice.random() < 0.5 else ()
    return dice.choice([Table(tuple(COLUMNS), True, dates), Table(("d",), dates=dates), Table()])


def escapes(link, instants, differing):
    reach = Ranges(
        w for t in instants for w in link.limit.affected_by(Ranges.between(t, t + SECOND))
    )
    for time in differing:
        if time is None:
            if not link.may_be_null and link.limit != ALL_TIME:
                yield time
        elif Ranges.between(at := time.replace(tzinfo=timezone.utc), at + SECOND) - reach:
            yield time


def try_changes(database, sql, seed, tally):
    dice = random.Random(seed)
    tables = {table: what_is_known(dice, table) for table in TABLES}
    reading = read_query(sql, "duckdb", tables)
    contents = fill(database, dice)
    try:
        before = rows_of(database, sql)
    except REFUSALS:
        tally["refused"] += 1
        return
    assert reading.failure is None, sql
    assert from_json(to_json(reading)) == reading
    tally["queries"] += 1
    for table in [table for table in TABLES if table in reading.flows] * 3:
        versions = change_a_row(database, dice, table, contents[table])
        after = rows_of(database, sql)
        differing, before = (after - before) + (before - after), after
        for i, output in enumerate("de"):
            for j, column in enumerate("de"):
                link = reading.link(output, table, column)
                missed = list(
                    escapes(link, [row[j] for row in versions], {row[i] for row in differing})
                )
                assert not missed, (
                    f"seed {seed}: {table}.{column} {versions} reaches {output} {missed}, not {link.limit}"
                    f"\n{sql}\n{tables}"
                )
                tally["bounded"] += bool(differing) and link.is_proved and link.limit.is_bounded
        tally["changes"] += 1


def batch_rows(database, sql, windows, start, days):
    """What dbt would run: each table cut down to its window, and the bounds in their places."""
    end = start + timedelta(days=days)
    reads = ", ".join(
        f"{table} as (from main.{table} where d >= '{start - timedelta(days=back):%F}'"
        f" and d < '{end + timedelta(days=ahead):%F}')"
        for table, (back, ahead) in windows.items()
    )
    sql = sql.replace(str(BATCH_START), f"{start:%F}").replace(str(BATCH_END), f"{end:%F}")
    return rows_of(database, f"with {reads} from ({sql}) where d is not null")


def try_merging(database, seed, tally):
    sql, dice = Writer(seed).statement(), random.Random(seed)
    trim = f"d >= timestamp '{BATCH_START}' and d < timestamp '{BATCH_END}'"
    sql = dice.choice([sql, f"select * from ({sql}) where {trim}"])
    sql = sql.replace("a.k <> 1", f"a.d >= timestamp '{BATCH_START}' - interval 3 day")
    windows = {table: dice.choice([(0, 0), (3, 0), (9, 9), (40, 40)]) for table in TABLES}
    tables = {
        table: Table(
            batch_column="d", batch_window=Relation.seconds(-ahead * 86_400, back * 86_400)
        )
        for table, (back, ahead) in windows.items()
    }
    if read_query(sql, "duckdb", tables).merge_safety("d", Grain.DAY).verdict != "safe":
        return
    fill(database, dice)
    start = FIRST_DAY + timedelta(days=dice.randrange(30))
    with suppress(*REFUSALS):
        days = (batch_rows(database, sql, windows, start + timedelta(days=n), 1) for n in range(6))
        assert sum(days, Counter()) == batch_rows(database, sql, windows, start, 6), (
            f"seed {seed}: {windows}\n{sql}"
        )
        tally["merged"] += 1


@pytest.fixture
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("create table one (d date, e date, k int, v int)")
        connection.execute("create table two (d timestamp, e timestamp, k int, v int)")
        yield connection


def test_no_row_differs_outside_the_limit_of_a_link(database):
    tally = Counter()
    for seed in SEEDS:
        try_changes(database, Writer(seed).statement(), seed, tally)
    print(dict(tally))
    # An analysis that proved nothing would pass every check above.
    assert tally["queries"] > 0.8 * len(SEEDS)
    assert tally["bounded"] > 0.2 * tally["changes"]


@pytest.mark.parametrize("sql", TRAPS.values(), ids=TRAPS)
def test_sql_that_tempts_a_proof_which_is_too_narrow(database, sql):
    tally = Counter()
    for seed in range(6):
        try_changes(database, f"select d, d as e, 1 as k, v from ({sql})", seed, tally)
    assert tally["queries"] == 6


def test_batches_that_are_safe_to_merge_give_the_same_rows_merged(database):
    tally = Counter()
    for seed in SEEDS:
        try_merging(database, seed, tally)
    print(dict(tally))
    assert tally["merged"] > 0.05 * len(SEEDS)
