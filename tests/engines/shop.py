"""One dbt project that runs on every engine, and plain SQL for what its tables must hold.

dbt runs in this process, since two of the engines do.
"""

from collections import Counter
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from dbt.cli.main import dbtRunner

import dbt_cascade
from dbt_cascade.project.warehouse.session import release_database
from tests.harness import DbtProject, microbatch

LOS_ANGELES = "America/Los_Angeles"
AS_OF = "2026-01-05"
BUILT_AT = "2026-01-06T00:00:00"

# The models that copy the same orders, and the column that each takes as its event time.
COPIES = {"by_date": "day", "by_plain": "plain_at", "by_zoned": "zoned_at"}

COLUMNS = "id, amount, plain_at, zoned_at, day"
_DAILY = "select sum(amount) as amount, day from {} group by day"
_TWO_DAYS = """
    select sum(b.amount) as amount, a.day as day
    from {0} a cross join {0} b
    where b.day <= a.day and a.day <= {1}
    group by a.day
"""
_LAST_VERSIONS = """(
    select v.id as id, v.amount as amount, v.day as day
    from app.raw_versions v
    join (select id, max(day) as last_day from app.raw_versions group by id) l
        on v.id = l.id and v.day = l.last_day
) versions"""


class Row(NamedTuple):
    id: int
    at: str
    """In January 2026, as `02 12:00:00` in UTC, or with an offset."""
    amount: float = 10.0
    loaded_at: str = "2026-01-01 00:00:00"


class Shop(DbtProject):
    def __init__(self, folder, engine, zone):
        engine.reset()
        super().__init__(folder / "project", engine)
        self.connect(zone, threads=2)
        self.engine, self.zone = engine, zone
        self._write_models()
        date, plain, zoned = engine.column_types
        self._types = {
            **{"id": "integer", "amount": engine.double, "plain_at": plain, "zoned_at": zoned},
            **{"day": date, "loaded_at": plain},
        }
        columns = ", ".join(f"{name} {kind}" for name, kind in self._types.items())
        self.rows = {"orders": [], "versions": []}
        for table in self.rows:
            self.sql(f"create table app.raw_{table} ({columns}) {engine.table_options}")
        self.load("orders", add=[Row(day, f"0{day} 12:00:00") for day in range(1, 6)])
        self.load("versions", add=[Row(1, "01 12:00:00"), Row(2, "02 12:00:00")])
        run_dbt(self, "run", "--event-time-start=2026-01-01", "--event-time-end=2026-01-06")

    def load(self, table, add=(), remove=()):
        """Change a raw table. `remove` takes ids, or rows."""
        kept = [row for row in self.rows[table] if row.id not in remove and row not in remove]
        self.rows[table] = [*kept, *add]
        selects = map(self._select, self.rows[table])
        self.engine.replace_rows(f"app.raw_{table}", " union all ".join(selects))

    def plan(self, **options):
        return dbt_cascade.plan(project_dir=self.dir, as_of=AS_OF, **options)

    def audit(self, select=None, **options):
        return dbt_cascade.audit(select, project_dir=self.dir, as_of=AS_OF, **options)

    def apply(self, plan):
        """Run it, and see that every table ends right. Returns the days that each model built."""
        applied = plan.apply()
        assert (dict(applied.failures), applied.is_finished, applied.stale) == ({}, True, ()), (
            applied
        )
        assert not (wrong := self.wrong_tables()), wrong
        return {task.name: days_in(task.ranges) for task in applied.built if task.grain}

    def batches_of(self, *times):
        """For each copy, the days in which dbt's own filter puts rows of these times in UTC."""
        hours = self.engine.plain_hours_in_los_angeles * (self.zone == LOS_ANGELES)
        instants = [datetime.fromisoformat(f"2026-01-{time}") for time in times]
        plain = sorted({(instant + timedelta(hours=hours)).day for instant in instants})
        return {**dict.fromkeys(COPIES, sorted({i.day for i in instants})), "by_plain": plain}

    def wrong_tables(self):
        versions = _LAST_VERSIONS if self.engine.keeps_last_version else "app.raw_versions"
        daily = f"({_DAILY.format('app.raw_orders')})"
        truths = {
            **dict.fromkeys(COPIES, (COLUMNS, f"select {COLUMNS} from app.raw_orders")),
            "two_days": ("amount, day", _TWO_DAYS.format(daily, "b.day + interval '1' day")),
            "versions": ("id, amount, day", f"select id, amount, day from {versions}"),
            "versions_daily": ("amount, day", _DAILY.format(versions)),
        }
        wrong = {}
        for table, (columns, truth) in truths.items():
            stored = Counter(self.sql(f"select {columns} from app.{table}"))
            if stored != (right := Counter(self.sql(truth))):
                wrong[table] = {"extra": stored - right, "missing": right - stored}
        return wrong

    def _select(self, row):
        given = datetime.fromisoformat(f"2026-01-{row.at}")
        given = given if given.tzinfo else given.replace(tzinfo=timezone.utc)
        utc = given.astimezone(timezone.utc).replace(tzinfo=None)
        zoned = utc if self.engine.name == "clickhouse" else given  # It reads no offset.
        values = (row.id, row.amount, utc, zoned, utc.date(), row.loaded_at)
        typed = zip(values, self._types.values(), strict=True)
        return "select " + ", ".join(f"cast('{value}' as {kind})" for value, kind in typed)

    def _write_models(self):
        def table(name, identifier, event_time):
            config = {"event_time": event_time, "loaded_at_field": "loaded_at"}
            return {"name": name, "identifier": identifier, "config": config}

        def model(sql, key, zhao=None, **config):
            return microbatch(sql, zhao, **self.engine.model_config(key), **config)

        tables = [table(name, "raw_orders", column) for name, column in COPIES.items()]
        tables.append(table("versions", "raw_versions", "day"))
        two_days = f"""
            with daily as ({_DAILY.format("{{ dbt_cascade.wref('by_date') }}")}),
            summed as ({_TWO_DAYS.format("daily", "b.day + interval '1' day")})
            select * from summed where {{{{ dbt_cascade.in_batch() }}}}
        """
        models = {
            name: model(
                f"select {COLUMNS} from {{{{ source('raw', '{name}') }}}}",
                ["id", column],
                event_time=column,
            )
            for name, column in COPIES.items()
        }
        models["two_days"] = model(two_days, ["day"], {"lookback": 1})
        models["versions"] = model(
            "select id, amount, day from {{ source('raw', 'versions') }}", ["id"]
        )
        models["versions_daily"] = model(_DAILY.format("{{ ref('versions') }}"), ["day"])
        self.configure(models={"+concurrent_batches": False})
        self.write({f"models/{name}.sql": sql for name, sql in models.items()})
        raw = {"name": "raw", "schema": "app", "tables": tables}
        self.write({"models/raw.yml": {"sources": [raw]}})


def run_dbt(project, *args, fails=False):
    places = [f"--project-dir={project.dir}", f"--profiles-dir={project.dir}"]
    result = dbtRunner().invoke([*args, *places])
    release_database()
    assert (result.success, result.exception) == (not fails, None), result.exception
    return result.result


def days_in(ranges):
    return [day for window in ranges for day in range(window.start.day, window.end.day)]


def orders_of(days):
    """The `changed` option for these days of January, as `02` or `02..03`."""
    dates = "..".join(f"2026-01-{day}" for day in days.split(".."))
    return {f"source:raw.{name}": dates for name in COPIES}
