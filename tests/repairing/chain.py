"""One model of each kind in a row, with SQL of its own for what each table should hold.

events -> lines (microbatch) -> by_vars -> rolling (microbatch) -> by_max (replace)
       -> running (full_refresh) -> history (snapshot) -> report (table)

`FAIL=by_max` breaks that model.
"""

from tests.harness import microbatch

AS_OF = "--as-of", "2026-03-20"
CHANGE = "--changed", "source:raw.events=2026-03-05"
BY_DAYS = {"vars": {"start_date": "first_day", "end_date": "last_day"}}
WORKS = "{{ 'no_such_column' if execute and env_var('FAIL', '') == model.name else 'true' }}"
BETWEEN = (
    "day between '{{ var('start_date', '2026-03-20') }}' and '{{ var('end_date', '2026-03-20') }}'"
)
AFTER_THE_LAST = "day > (select max(day) from {{ this }})"

RIGHT = {
    "lines": "select day, id, amount from app.events",
    "by_vars": "select day, id, amount * 2 as amount from right_lines",
    "rolling": """
        select a.day, sum(b.amount) as total from (select distinct day from right_by_vars) a
        join right_by_vars b on a.day - b.day between 0 and 2 group by 1""",
    "by_max": "select day, total + 1 as total from right_rolling",
    "running": """
        select a.day, sum(b.total) as total from right_by_max a
        join right_by_max b on b.day <= a.day group by 1""",
    "report": "select sum(total) as total from right_running",
}


def incremental(sql, new_rows, repair=None, **config):
    """`sql` ends in a where clause, to which `new_rows` is added in an incremental run."""
    config = {"materialized": "incremental", **config}
    if repair:
        config["meta"] = {"zhao": {"repair": repair}}
    arguments = ", ".join(f"{key}={value!r}" for key, value in config.items())
    return f"{{{{ config({arguments}) }}}}\n{sql} {{% if is_incremental() %}} and {new_rows} {{% endif %}}"


def events(project):
    """Two rows a day, for the first twenty days of March."""
    table = {"name": "events", "config": {"event_time": "day"}}
    source = {"name": "raw", "schema": "app", "tables": [table]}
    project.write({"models/raw.yml": {"sources": [source]}})
    project.sql("""
        create table events as
        select date '2026-03-01' + ((n - n % 2) / 2)::int as day, n::int as id, n::int + 1 as amount
        from generate_series(0, 39) t(n)""")


class Chain:
    def __init__(self, project):
        self.project = project
        events(project)
        first = {"begin": "2026-03-01"}
        rolling = f"""
            with days as (select day, sum(amount)::int as amount from {{{{ dbt_cascade.wref('by_vars') }}}} group by 1),
            framed as (
                select day, sum(amount) over (order by day range interval '2 days' preceding) as total from days
            )
            select * from framed where {{{{ dbt_cascade.in_batch() }}}} and {WORKS}"""
        running = f"""
            select * from (
                select day, sum(total) over (order by day) as total from {{{{ ref('by_max') }}}}
            ) summed where {WORKS}"""
        models = {
            "lines": microbatch(
                f"select day, id, amount from {{{{ source('raw', 'events') }}}} where {WORKS}",
                **first,
                **project.keyed_by("day", "id"),
            ),
            "by_vars": incremental(
                f"select day, id, amount * 2 as amount from {{{{ ref('lines') }}}} where {WORKS}",
                BETWEEN,
                BY_DAYS,
                event_time="day",
                incremental_strategy="delete+insert",
                unique_key="day",
            ),
            "rolling": microbatch(rolling, {"lookback": 2}, **first, **project.keyed_by("day")),
            "by_max": incremental(
                f"select day, total + 1 as total from {{{{ ref('rolling') }}}} where {WORKS}",
                AFTER_THE_LAST,
                "replace",
            ),
            "running": incremental(running, AFTER_THE_LAST, "full_refresh"),
            "report": "{{ config(materialized='table') }} select sum(total) as total "
            f"from {{{{ ref('history') }}}} where dbt_valid_to is null and {WORKS}",
        }
        project.write({f"models/{name}.sql": text for name, text in models.items()})
        tested = [
            {"name": name, "columns": [{"name": "day", "data_tests": ["not_null"]}]}
            for name in ("by_vars", "by_max")
        ]
        project.write(
            {
                "models/tests.yml": {"models": tested},
                "snapshots/history.sql": f"""
                    {{% snapshot history %}}
                    {{{{ config(unique_key='day', strategy='check', check_cols=['total']) }}}}
                    select * from {{{{ ref('running') }}}} where {WORKS}
                    {{% endsnapshot %}}""",
            }
        )
        for table in RIGHT:
            project.sql(f"create table {table} as {right_rows(table)}")
        project.dbt("snapshot")
        project.sql("update events set amount = amount + 100 where day = '2026-03-05'")

    def wrong_tables(self):
        def rows(sql):
            return sorted(self.project.sql(sql))

        return {t for t in RIGHT if rows(f"select * from {t}") != rows(right_rows(t))}


def right_rows(table):
    rebuild = ", ".join(f"right_{name} as ({sql})" for name, sql in RIGHT.items())
    return f"with {rebuild} select * from right_{table}"
