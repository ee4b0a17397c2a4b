"""A small project for the orchestrators, whose data ends yesterday.

raw.orders -> daily -> recent (a view) -> rolling -> report
                    -> balance (cumulative) -------^
"""

import re
import shutil
from datetime import date, datetime, time, timedelta, timezone

from tests.harness import REPO, DbtProject, DuckDB, microbatch

TODAY = datetime.now(timezone.utc).date()
BEGIN = TODAY - timedelta(days=6)
CORRECTED = TODAY - timedelta(days=5)
MORNING_AFTER = datetime.combine(CORRECTED + timedelta(days=1), time(2), timezone.utc)
EXAMPLE_DAY = date(2026, 7, 1)

TASKS = {
    "test_raw_orders": (),
    "build_daily": ("test_raw_orders",),
    "build_balance": ("build_daily",),
    "build_recent": ("build_daily",),
    "build_rolling": ("build_recent",),
    "test_balance_and_rolling": ("build_balance", "build_rolling"),
    "build_report": ("build_balance", "build_rolling", "test_balance_and_rolling"),
}
TESTS = ["source_not_null_raw_orders_day", "no_negative_day", "balance_holds_rolling"]

ROLLING = """
    with rolled as (
        select day, sum(amount) over (order by day
            range between interval '2 days' preceding and current row) as amount
        from {{ dbt_cascade.wref('recent') }}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}
"""
BALANCE = """
    select day, amount::hugeint
        {% if is_incremental() %} + coalesce((select arg_max(amount, day) from {{ this }}
            where day < '{{ model.batch.event_time_start }}'), 0) {% endif %} as amount
    from {{ ref('daily') }}
"""
ORDERS = {
    "name": "orders",
    "config": {"event_time": "day"},
    "columns": [{"name": "day", "data_tests": ["not_null"]}],
}
FILES = {
    "models/sources.yml": {"sources": [{"name": "raw", "tables": [ORDERS]}]},
    "models/daily.sql": microbatch(
        "select day, sum(amount) as amount from {{ source('raw', 'orders') }} group by day",
        begin=str(BEGIN),
    ),
    "models/recent.sql": "{{ config(event_time='day') }} select * from {{ ref('daily') }}",
    "models/rolling.sql": microbatch(
        ROLLING, {"lookback": 2, "merge_batches": 9}, begin=str(BEGIN)
    ),
    "models/balance.sql": microbatch(BALANCE, begin=str(BEGIN)),
    "models/report.sql": """
        {{ config(materialized='table') }}
        select day, b.amount - r.amount as amount
        from {{ ref('balance') }} as b join {{ ref('rolling') }} as r using (day)
    """,
    "tests/no_negative_day.sql": "select * from {{ ref('daily') }} where amount < 0",
    "tests/balance_holds_rolling.sql": """
        select * from {{ ref('balance') }} as b join {{ ref('rolling') }} as r using (day)
        where b.amount < r.amount
    """,
}
LOAD = f"""
    create schema raw;
    create table raw.orders as
    select date '{BEGIN}' + (n // 2)::int as day, n * n + 1 as amount from range(12) as t (n)
"""
ORDERS_COUNTED = {
    "daily": "o.day = d.day",
    "rolling": "d.day - o.day between 0 and 2",
    "balance": "o.day <= d.day",
    "report": "d.day - o.day > 2",
}


class Shop(DbtProject):
    """Built once. `reset` brings the built tables back."""

    def __init__(self, folder):
        super().__init__(folder / "shop", DuckDB(folder))
        self.write(FILES)
        self.sql(LOAD)
        self.dbt("run", "--event-time-start", BEGIN, "--event-time-end", TODAY)
        self._built = shutil.copy(self.warehouse.path, folder / "built")

    def reset(self):
        shutil.copy(self._built, self.warehouse.path)
        shutil.rmtree(self.dir / ".dbt-cascade", ignore_errors=True)

    def add_late_row(self):
        self.sql(f"insert into raw.orders values ('{CORRECTED}', 500)")

    def owed(self):
        return self.read_json(".dbt-cascade/catch-up-dev.json")["owed"]

    def correct(self, amount):
        self.sql(f"update raw.orders set amount = {amount} where day = '{CORRECTED}'")

    def wrong_tables(self):
        """Those in which any row differs from SQL that reads only the raw orders."""
        wrong = []
        for table, condition in ORDERS_COUNTED.items():
            right = f"""
                select day, (select coalesce(sum(amount), 0) from raw.orders o where {condition})
                from (select distinct day from raw.orders) as d order by day
            """
            if self.sql(f"select day, amount from {table} order by day") != self.sql(right):
                wrong.append(table)
        return wrong


def example(page, language, first_words=""):
    """A code block of the docs, with its example date moved to the corrected day."""
    text = (REPO / "docs" / page).read_text()
    (block,) = re.findall(rf"```{language}\n({re.escape(first_words)}.*?)```", text, re.DOTALL)
    return block.replace(str(EXAMPLE_DAY), str(CORRECTED))


def passed_tests(log):
    return sorted(re.findall(r"\d+ of \d+ PASS (\w+)", log))
