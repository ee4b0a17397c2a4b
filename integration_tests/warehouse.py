"""The shop's raw data, and what its tables should hold by SQL that uses no batches or macros."""

import duckdb

FIRST_DAY, END_DAY, CORRECTED_DAY = "2026-06-15", "2026-07-16", "2026-07-01"

LOAD = f"""
create schema raw;
create table raw.orders as
select
    n as order_id,
    timestamp '{FIRST_DAY}' + to_minutes(n * 36) as ordered_at,
    1500 + n * 7919 % 9000 as amount_cents,
    case when n % 23 = 0 then 'cancelled' else 'paid' end as status,
    ordered_at + interval 1 hour as loaded_at
from range(31 * 40) as numbers(n)
"""
CORRECT = f"""
update raw.orders set amount_cents = amount_cents + 2500, loaded_at = timestamp '{END_DAY} 08:00'
where ordered_at::date = '{CORRECTED_DAY}' and order_id % 10 = 0
"""
FULL_REBUILD = {
    "orders": """
        select order_id, ordered_at::date as order_date, amount_cents
        from raw.orders where status = 'paid'""",
    "daily_revenue": """
        select order_date, count(*) as orders, sum(amount_cents) as cents
        from right_orders group by 1""",
    "revenue_7d": """
        select d.order_date, sum(w.cents) as cents
        from right_daily_revenue d
        join right_daily_revenue w on d.order_date - w.order_date between 0 and 6 group by 1""",
    "revenue_trend": """
        select d.order_date, round(avg(w.cents)) as cents
        from right_revenue_7d d
        join right_revenue_7d w on abs(d.order_date - w.order_date) <= 2 group by 1""",
    "revenue_report": """
        select d.*, w.cents, t.cents
        from right_daily_revenue d
        join right_revenue_7d w using (order_date) join right_revenue_trend t using (order_date)""",
}


def execute(database, statement):
    with duckdb.connect(database) as connection:
        return connection.execute(statement).fetchall()


def wrong_rows(database):
    """For each table, the date of each row that a full rebuild would add or change."""
    rebuild = ", ".join(f"right_{table} as ({sql})" for table, sql in FULL_REBUILD.items())
    wrong = {}
    for table in FULL_REBUILD:
        missing, extra = (
            execute(
                database, f"with {rebuild} select order_date from (from {a} except all from {b})"
            )
            for a, b in [(f"right_{table}", table), (table, f"right_{table}")]
        )
        wrong[table] = sorted(day for (day,) in max(missing, extra, key=len))
    return wrong
