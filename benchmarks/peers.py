"""Repairs and backfills beside the real SQLMesh and zhao-dbt-plan, with default settings."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from statistics import median

from benchmarks import rolling
from benchmarks.backfill import compared, zhao_one_model_at_a_time
from benchmarks.rolling import FIRST, LAST, MODELS
from benchmarks.timing import header, run
from benchmarks.wrong_rows import wrong_rows
from tests.harness import DuckDB, Postgres

CHANGED_DAYS = [date(2026, 7, 1), date(2026, 3, 10), date(2026, 9, 20)]
NAMES = [model.name for model in MODELS]
OURS = {name: f"app.{name}" for name in NAMES}
# Rows a day, for the repairs and for the year. Postgres is too slow here for DuckDB's sizes.
KEYS = {"duckdb": ((1, 20_000, 80_000), 3_000), "postgres": ((1, 3_000), 300)}


class Cascade:
    tables = OURS

    def __init__(self, folder, warehouse):
        self.warehouse, self.project = warehouse, rolling.dbt_project(folder, warehouse)
        rolling.create_tables(warehouse, ["events", *NAMES])
        run(["dbt", "parse"], folder)

    def forget_timings(self):
        shutil.rmtree(self.project.dir / "target/zhao/timings", ignore_errors=True)

    def repair(self, day):
        self.forget_timings()
        return self.backfill(day, day)

    def backfill(self, first, last, *flags):
        changed = "--changed", f"source:raw.events={first}..{last}", "--as-of", str(LAST)
        return run(["dbt-cascade", "apply", *changed, *flags], self.project.dir).seconds


class Zhao(Cascade):
    def repair(self, day):
        run(["dbt", "parse", "--target", "dev"], self.project.dir)
        return zhao_one_model_at_a_time(self.project, "source:raw.events+", str(day))


class SqlMesh:
    def __init__(self, folder, warehouse):
        self.folder, self.warehouse = folder, warehouse
        rolling.write_sqlmesh_project(folder, warehouse)
        if warehouse.name == "duckdb":  # Its DuckDB is older than ours, so it makes the file.
            self._run("fetchdf", "select 1")
        rolling.create_tables(warehouse, ["events"])
        self._run("plan", "--auto-apply", "--no-prompts")
        found = (
            "select table_name from information_schema.tables where table_schema = 'sqlmesh__app'"
        )
        self.tables = {
            table.split("__")[1]: f"sqlmesh__app.{table}" for (table,) in warehouse.sql(found)
        }

    def repair(self, day):
        """It restates one range in all models, so this is the narrowest that gives right rows."""
        return self.backfill(day, day + rolling.days_reached())

    def backfill(self, first, last):
        entries = [f"--restate-model=app.{m.name}" for m in MODELS if m.parent == "events"]
        dates = "--start", str(first), "--end", str(last)
        return self._run("plan", *entries, *dates, "--auto-apply", "--no-prompts")

    def _run(self, *args):
        os.environ["SQLMESH__DISABLE_ANONYMIZED_ANALYTICS"] = "true"
        os.environ["SQLMESH_HOME"] = str(self.folder / "home")
        return run([rolling.SQLMESH, *args], self.folder).seconds


@contextmanager
def built(tool, engine, keys):
    """Each tool gets a database of its own, with the same rows in the same order."""
    with tempfile.TemporaryDirectory() as folder:
        warehouse = DuckDB(Path(folder)) if engine == "duckdb" else Postgres()
        try:
            side = tool(Path(folder, "project"), warehouse)
            rolling.load_events(warehouse, keys)
            rolling.fill(warehouse, side.tables)
            yield side
        finally:
            warehouse.drop()


def wrong(side):
    """Each table against its SQL. If all are right on their stored parents, all are right."""
    counts = (
        wrong_rows(side.warehouse, side.tables[m.name], m.sql(f"app.{m.parent}")) for m in MODELS
    )
    return [sum(column) for column in zip(*counts, strict=True)]


def repair(tool, engine, keys):
    with built(tool, engine, keys) as side:
        times = []
        for day in CHANGED_DAYS[: 1 if tool is Zhao else None]:
            side.warehouse.sql(f"update events set v = v + 1 where day = '{day}'")
            times.append(side.repair(day))
        return median(times), wrong(side)


def years(tool, engine, keys):
    """The first backfill has no timings, and the second has those of the first."""
    with built(tool, engine, keys) as side:
        for _ in range(2):
            side.warehouse.sql("update events set v = v + 1")
            yield side.backfill(FIRST, LAST), wrong(side)


def main(engines=tuple(KEYS)):
    header("Work", "Against", "Theirs", "Ours", "Ratio", "Rows missing + extra: theirs", "ours")
    for engine in engines:
        for_a_day, for_a_year = KEYS[engine]
        for keys in for_a_day:
            work = f"{engine}, one day, {keys * 365:,} rows a table"
            ours = repair(Cascade, engine, keys)
            compared(work, "SQLMesh", repair(SqlMesh, engine, keys), ours)
            if keys == 1:
                compared(work, "zhao-dbt-plan", repair(Zhao, engine, keys), ours)
        runs = (list(years(tool, engine, for_a_year)) for tool in (SqlMesh, Cascade))
        for timings, theirs, ours in zip(("no timings", "with timings"), *runs, strict=True):
            work = f"{engine}, the year, {for_a_year * 365:,} rows a table, {timings}"
            compared(work, "SQLMesh", theirs, ours)
