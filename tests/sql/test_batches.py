"""What the bounds of a batch do in a query: filters, trims, and whether batches can be merged."""

from datetime import timedelta

import pytest

from dbt_cascade.cascade.trim_checks import windows_after_trims
from dbt_cascade.sql import BATCH_END, BATCH_START, Table
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import SAME, Relation
from dbt_cascade.time.text import describe_ranges
from tests.sql.support import ranges, read

DAY = Grain.DAY
START, END = f"'{BATCH_START}'", f"'{BATCH_END}'"
TRIM = f"d >= {START} and d < {END}"
WEEK = "select d, sum(v) over (order by d range interval 6 days preceding) as v from daily"
REF = Table(batch_column="d")


def wref(days):
    return Table(batch_column="d", batch_window=SAME.through(Relation.shift(days, DAY)))


@pytest.mark.parametrize(
    ("condition", "batches"),
    [
        (TRIM, "2026-07-15"),
        (f"d >= {START}::date - 3 and d < {END}::date", "2026-07-15..2026-07-18"),
        (
            f"d >= '{BATCH_START - timedelta(days=3):%Y-%m-%d}' and d < {END}",
            "2026-07-15..2026-07-18",
        ),
        (
            f"d + interval 1 day >= {START} and {END}::timestamp + interval 2 day > d",
            "2026-07-13..2026-07-16",
        ),
        (f"d >= date_trunc('month', {START}::timestamp) and d < {END}", "2026-07-15..2026-07-31"),
        (f"d between {START} and {END}", "2026-07-14..2026-07-15"),
        (f"d = {START}::date", "2026-07-15"),
        (f"d < {END}", "2026-07-15..end"),
        (f"d >= '{BATCH_START - timedelta(days=30)}' and d < {END}", "2026-07-15..2026-08-14"),
        (f"d >= my_function({START}) and d < {END}", "2026-07-15..end"),
        (f"({TRIM}) or k = 1", "all time"),
    ],
)
def test_a_hand_written_filter_bounds_the_batches_that_read_a_day(condition, batches):
    relation = read(f"select d, v from daily where {condition}").batches_reading("daily", "d")
    assert describe_ranges(DAY.cover(relation.affected_by(ranges("2026-07-15")))) == batches


def test_a_filter_reaches_a_table_through_a_join_and_a_cte_of_parameters():
    reading = read(f"""
        with bounds as (select {START}::date as first, {END}::date as last)
        select a.d, e.v from daily a cross join bounds left join events e on e.ts::date = a.d - 1
        where a.d >= bounds.first and a.d < bounds.last
    """)
    batches = reading.batches_reading("events", "ts").affected_by(ranges("2026-07-15"))
    assert DAY.cover(batches) == ranges("2026-07-16")
    assert reading.merge_safety("d", DAY).verdict == "safe"


def test_a_filter_does_not_narrow_the_link():
    assert (
        read(f"{WEEK} where {TRIM}").link("d", "daily", "d").limit
        == read(WEEK).link("d", "daily", "d").limit
    )


@pytest.mark.parametrize(
    ("sql", "is_early"),
    [
        (f"{WEEK} where {TRIM}", True),
        (f"{WEEK} where d = {START}::date", True),
        (f"select d, lag(sum(v)) over (order by d) from daily group by d having {TRIM}", True),
        (f"select d, sum(v) over w from daily where {TRIM} window w as (partition by k)", True),
        (f"select d, sum(v) over w from daily where {TRIM} window w as (partition by d)", False),
        (
            f"select d, sum(v) over (w order by k) from daily where {TRIM} window w as (partition by d::date)",
            False,
        ),
        (f"{WEEK} qualify {TRIM}", False),
        (f"select * from ({WEEK}) where {TRIM}", False),
        (f"{WEEK} where d >= {START}::date - 6 and d < {END}", False),
    ],
)
def test_a_trim_beside_a_window_that_looks_across_batches(sql, is_early):
    assert any(windows_after_trims(read(sql), "d", DAY)) == is_early


@pytest.mark.parametrize(
    ("sql", "daily", "verdict"),
    [
        ("select d, sum(v) as v from daily group by d", REF, "safe"),
        ("select d, label from daily join dims using (k)", REF, "safe"),
        ("select d, v from daily union all select d, -v from daily", REF, "safe"),
        (f"select * from daily where {TRIM}", Table(), "safe"),
        (f"select * from ({WEEK}) where {TRIM}", wref(6), "safe"),
        (f"select * from ({WEEK} where d >= {START}::date - 6) where {TRIM}", Table(), "safe"),
        (f"select * from ({WEEK}) where {TRIM}", wref(5), "unsafe"),
        (WEEK, REF, "unsafe"),
        ("select d, v / sum(v) over () as v from daily", REF, "unsafe"),
        (f"select {START}::date as d, sum(v) as v from daily", REF, "unsafe"),
        (f"select d, {END} as loaded_until from daily", REF, "unsafe"),
        (f"select d, v from daily where d = {START}::date", Table(), "unsafe"),
        ("select max(d) as d, k, sum(v) as v from daily group by k", REF, "unsafe"),
        ("select d, v from daily order by v limit 3", REF, "unsafe"),
        (WEEK, wref(6), "unsure"),
        ("select d, v from daily", Table(), "unsure"),
        ("select d, lag(v) over (order by d) as v from daily", REF, "unsure"),
        ("select d, v from daily union all select d, 0 from spine", REF, "unsure"),
        (f"select d, v from daily where d > {START} and d < {END}", Table(), "unsure"),
        (
            f"select d, sum(case when d > {START} then v end) as v from daily group by d",
            REF,
            "unsure",
        ),
        (f"select d, v from daily join rates_{BATCH_START:%Y%m%d} using (k)", REF, "unsure"),
        (
            f"select a.d from daily a left join spine s on s.d = a.d - 1 and s.d >= {START}",
            REF,
            "unsafe",
        ),
        (f"select d from daily where year(d) = {BATCH_START.year}", REF, "unsure"),
        (f"select d from daily where epoch(d) >= {BATCH_START.timestamp()}", REF, "unsure"),
        ("select d, '0xa2801070f' as address from daily", REF, "safe"),
        ("select from where", REF, "unsure"),
    ],
)
def test_merge_safety(sql, daily, verdict):
    found = read(sql, daily=daily).merge_safety("d", DAY)
    assert found.verdict == verdict
    assert bool(found.reason and found.fragment) == (verdict != "safe")


def test_a_month_of_rows_can_be_merged_only_in_monthly_batches():
    reading = read(
        "select date_trunc('month', d) as d, sum(v) as v from daily group by 1", daily=REF
    )
    assert [reading.merge_safety("d", grain).verdict for grain in (DAY, Grain.MONTH)] == [
        "unsafe",
        "safe",
    ]
