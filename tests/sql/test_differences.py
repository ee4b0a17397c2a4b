"""Which columns an edit changes: in worked cases, and against DuckDB's rows for random SQL."""

import os
import random
from collections import Counter

import duckdb
import pytest
import sqlglot
from sqlglot import exp

from dbt_cascade.sql import Table, read_query
from dbt_cascade.sql.differences import differing_columns
from tests.sql.random_sql import COLUMNS, TABLES, Writer
from tests.sql.test_random_sql import database, fill  # noqa: F401

SEEDS = range(*map(int, os.environ.get("RANDOM_SQL_SEEDS", "0:80").split(":")))
ROWS = None
CTES = "with a as (select k, v * {} as x, d from t), b as (select * from a) select {} from b"


@pytest.mark.parametrize(
    ("old", "new", "columns"),
    [
        ("select a, b from t", "SELECT\n  A, -- the key\n  b AS b /* more */ FROM T;", ""),
        ("select 'a  b' as x from t", "select 'a b' as x from t", "x"),
        ("select j ->> 'Name' as x from t", "select j ->> 'name' as x from t", "x"),
        (
            "select d + interval '1 day 02:00' as x, 'no interval' as y from t",
            "select d + interval '1 day 03:00' as x, 'no interval' as y from t",
            "x",
        ),
        ("select a from t where k > 1", "select a, k from t where k > 1", "k"),
        ("select a, b from t", "select b, a from t", ""),
        ("select a, b from t", "select a from t", "b"),
        ("select a, b from t", "select a, b as c from t", "b c"),
        ("select a as x, b as y from t", "select b as x, a as y from t", "x y"),
        ("select * from t", "select *, a + 1 as x from t", "x"),
        (
            "select k, sum(v) as s from t group by 1",
            "select k, min(v) as m, sum(v) as s from t group by 1",
            "m",
        ),
        (
            "select k, sum(v) as s from t group by 1",
            "select k + 1 as k, sum(v) as s from t group by 1",
            ROWS,
        ),
        (
            "select k, sum(v) as s from t group by all",
            "select k, d, sum(v) as s from t group by all",
            ROWS,
        ),
        ("select distinct a from t", "select distinct a, b from t", ROWS),
        ("select 1 as k, v + 1 as x from t", "select 1 as k, sum(v) as x from t", ROWS),
        ("select a, 1 as x from t", "select a, unnest(b) as x from t", ROWS),
        ("select a, v + 1 from t", "select a, v + 2 from t", ROWS),
        ("select a from t where k > 1", "select a from t where k > 2", ROWS),
        ("select a from t join u using (k)", "select a from t left join u using (k)", ROWS),
        (
            "select a, b from t order by 1, 2 limit 1",
            "select b, a from t order by 1, 2 limit 1",
            ROWS,
        ),
        (
            "select a, b from t union all select a, b from u",
            "select a, b from t union all select a, c from u",
            "b",
        ),
        (CTES.format(1, "k, x + 1 as y"), CTES.format(2, "k, x + 1 as y"), "y"),
        (CTES.format(1, "k, d"), CTES.format(2, "k, d"), ""),
        (CTES.format(1, "k") + " where x > 0", CTES.format(2, "k") + " where x > 0", ROWS),
        (
            "with a as (select k, v from t) select * from a pivot (sum(v) for k in (1, 2))",
            "with a as (select k, v + 1 as v from t) select * from a pivot (sum(v) for k in (1, 2))",
            ROWS,
        ),
        ("select a from t", "select a from", ROWS),
    ],
)
def test_worked_cases(old, new, columns):
    found = differing_columns(old, new, "duckdb", {"t": Table(), "u": Table()})
    assert found == (None if columns is ROWS else set(columns.split()))


def edited(sql, dice):
    tree = sqlglot.parse_one(sql, "duckdb")
    items = [
        i
        for s in tree.find_all(exp.Select)
        for i in s.expressions
        if i.alias_or_name in ("k", "v", "e")
    ]
    if items:
        item = dice.choice(items)
        step = "interval 1 day" if item.alias_or_name == "e" else "1"
        text = f"({item.unalias().sql('duckdb')}) + {step} as {item.alias_or_name}"
        item.replace(sqlglot.parse_one(text, "duckdb"))
    return tree.sql("duckdb")


def rows(connection, sql, without):
    kept = ", ".join(["1", *(column for column in COLUMNS if column not in without)])
    return Counter(connection.execute(f"select {kept} from ({sql})").fetchall())


def is_computed_from(reading, output, column):
    if output in reading.outputs:
        return ("one", column) in reading.outputs[output].uses
    return output == column and ("one", "*") in reading.outputs["*"].uses


def test_no_other_column_differs_after_an_edit_or_a_change_to_a_parents_column(database):  # noqa: F811
    tally = Counter()
    for seed in SEEDS:
        dice = random.Random(seed)
        sql = sqlglot.transpile(Writer(seed).statement(), "duckdb")[0]
        tables = {
            name: dice.choice([Table(tuple(COLUMNS), True), Table(("k", "v"))]) for name in TABLES
        }
        new, column = edited(sql, dice), dice.choice("kv")
        differing, reading = (
            differing_columns(sql, new, "duckdb", tables),
            read_query(sql, "duckdb", tables),
        )
        fill(database, dice)
        try:
            if differing is not None:
                assert rows(database, sql, differing) == rows(database, new, differing), (
                    seed,
                    sql,
                    new,
                )
                tally["edits"] += 1
            if reading.row_uses.isdisjoint({("one", column), ("one", "*")}):
                using = [name for name in COLUMNS if is_computed_from(reading, name, column)]
                before = rows(database, sql, using)
                database.execute(f"update one set {column} = ({column} * 7 + rowid) % 5")
                assert rows(database, sql, using) == before, (seed, column, sql)
                tally["parents"] += 1
        except (duckdb.BinderException, duckdb.NotImplementedException):
            tally["refused"] += 1
    print(dict(tally))
    assert min(tally["edits"], tally["parents"]) > 0.25 * len(SEEDS)
