"""What the macro tests share. One dbt call is slow, so each module runs many models at once."""

from contextlib import contextmanager

import pytest

from tests.harness import DbtProject, DuckDB, Postgres

WAREHOUSES = ["duckdb", pytest.param("postgres", marks=pytest.mark.postgres)]
# dbt 1.10 deadlocks when concurrent batches outnumber its threads.
SERIAL = {"p": {"+concurrent_batches": False}}

PARENT = """
    {{ config(materialized='table', event_time='day') }}
    select cast(day as date) as day, 1 as id, cast(extract(day from day) as integer) as x
    from generate_series(timestamp '2026-01-01', timestamp '2026-01-31', interval '1 day') t (day)
"""


@contextmanager
def new_project(tmp_path_factory, warehouse="duckdb"):
    folder = tmp_path_factory.mktemp(warehouse)
    database = Postgres() if warehouse == "postgres" else DuckDB(folder)
    project = DbtProject(folder / "project", database)
    project.configure(models=SERIAL)
    try:
        yield project
    finally:
        database.drop()


def dates(start, end):
    return "--event-time-start", start, "--event-time-end", end


class Run:
    """One dbt command that may fail in part, and what it left behind."""

    def __init__(self, project, *args):
        self.project = project
        self.output = project.dbt(*args, status=None).output
        assert (project.dir / "target/run_results.json").exists(), self.output
        results = project.read_json("target/run_results.json")["results"]
        self.results = {result["unique_id"].split(".")[2]: result for result in results}

    def status(self, name):
        return self.results[name]["status"]

    def said_of(self, name):
        """The lines that our macros printed about this model, at dbt's default log level."""
        lines = self.output.splitlines()
        return "\n".join(
            line[line.index("dbt_cascade.") :] for line in lines if f" in {name}: " in line
        )

    def batch_sql(self, name):
        """The SQL of the model's earliest batch."""
        files = self.project.dir.glob(f"target/compiled/p/models/{name}/{name}_*.sql")
        return min(files).read_text().strip()
