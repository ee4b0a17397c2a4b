"""A project as teams have them, whose rows arrive night by night.

events (no event_time) -> stg_events -> daily -> active_7d, net <- refunds (no load time)
                                     -> by_max (replace), by_load (no repair)
customers (no dates) -> customer_history (snapshot) -> customer_count (table)

`FAIL=net` breaks that model, and a negative amount fails the test on `daily`.
"""

import json
from datetime import datetime, timedelta

from tests.harness import microbatch
from tests.repairing.chain import WORKS, incremental

BEGIN = "2026-03-01"
STATE_FILE = ".dbt-cascade/catch-up-dev.json"
MICROBATCH_MODELS = ("daily", "active_7d", "net")

_DAILY = "select ts::date as day, sum(amount) as amount from {} group by 1"
_NET = """
    select d.day, d.amount - coalesce(r.amount, 0) as amount from {} as d
    left join (select day, sum(amount) as amount from {} as refunds group by 1) as r on r.day = d.day"""
_ACTIVE = """
    select * from (
        select day + n::int as day, sum(amount) as amount from {} as d, generate_series(0, 6) as t(n) group by 1
    ) as spread where {}"""
_STAGED = "{{ ref('stg_events') }}"


def night(number, hour=2):
    return datetime.fromisoformat(BEGIN) + timedelta(days=number, hours=hour)


class Shop:
    def __init__(self, project):
        self.project, self.now, self._ids = project, night(0), iter(range(1, 10**6))
        keyed = {"begin": BEGIN, **project.keyed_by("day")}
        active = _ACTIVE.format(
            "(select * from {{ dbt_cascade.wref('daily') }})", "{{ dbt_cascade.in_batch() }}"
        )
        net = _NET.format("(select * from {{ ref('daily') }})", "{{ source('raw', 'refunds') }}")
        models = {
            "stg_events": "{{ config(event_time='ts') }} select * from {{ source('raw', 'events') }}",
            "daily": microbatch(_DAILY.format(f"{_STAGED} where {WORKS}"), **keyed),
            "active_7d": microbatch(active, {"lookback": 6}, **keyed),
            "net": microbatch(f"{net} where {WORKS}", **keyed),
            "by_max": incremental(
                f"select ts, id, amount from {_STAGED} where true",
                "ts > (select max(ts) from {{ this }})",
                "replace",
            ),
            "by_load": incremental(
                f"select ts, id, loaded_at from {_STAGED} where true",
                "loaded_at > (select max(loaded_at) from {{ this }})",
            ),
            "customer_count": "{{ config(materialized='table') }} select count(*) as n, "
            "sum(tier) as tiers from {{ ref('customer_history') }} where dbt_valid_to is null",
        }
        tables = [
            {"name": "events", "config": {"loaded_at_field": "loaded_at"}},
            {"name": "refunds"},
            {"name": "customers"},
        ]
        project.write({f"models/{name}.sql": text for name, text in models.items()})
        project.write(
            {
                "models/raw.yml": {"sources": [{"name": "raw", "schema": "app", "tables": tables}]},
                "tests/no_negative_day.sql": "select * from {{ ref('daily') }} where amount < 0",
                "snapshots/customer_history.sql": """
                    {% snapshot customer_history %}
                    {{ config(unique_key='id', strategy='check', check_cols='all') }}
                    select * from {{ source('raw', 'customers') }}
                    {% endsnapshot %}""",
            }
        )
        project.sql("""
            create table events (id int, ts timestamp, amount int, loaded_at timestamp);
            create table refunds (day date, amount int);
            create table customers as select 1 as id, 1 as tier""")

    def load(self, happened_at, amount=10, loaded_at=None):
        """An event that has been loaded just before `now`. Returns its id."""
        id_, loaded_at = next(self._ids), loaded_at or self.now - timedelta(minutes=5)
        self.project.sql(
            f"insert into events values ({id_}, '{happened_at}', {amount}, '{loaded_at}')"
        )
        return id_

    def command(self, *args):
        return "apply", "--catch-up", "--as-of", self.now.isoformat(), *args

    def catch_up(self, *args, **how):
        return self.project.cascade(*self.command(*args), **how)

    def batches_run(self):
        """By the last job, as (model, day of March)."""
        journal = self.project.dir / "target/zhao/job/journal.jsonl"
        found = []
        for line in journal.read_text().splitlines() if journal.exists() else ():
            entry = json.loads(line) if line.endswith("}") else {}
            if (name := entry.get("done", "").rpartition(".")[2]) in MICROBATCH_MODELS:
                start, end = (datetime.fromisoformat(t[:19]) - night(0, 0) for t in entry["batch"])
                found += [(name, day + 1) for day in range(start.days, end.days)]
        return found

    def wrong_tables(self):
        so_far = f"events where ts::date between '{BEGIN}' and '{self.now:%F}'"
        daily = f"({_DAILY.format(so_far)})"
        right = {
            "daily": f"select * from {daily} as d",
            "active_7d": _ACTIVE.format(daily, f"day <= '{self.now:%F}'"),
            "net": _NET.format(daily, "refunds"),
            "by_max": "select ts, id, amount from events",
            "by_load": "select ts, id, loaded_at from events",
            "customer_count": "select count(*), sum(tier) from customers",
        }
        rows = self.project.sql
        return {
            t for t, sql in right.items() if sorted(rows(f"select * from {t}")) != sorted(rows(sql))
        }
