"""One empty database each. No connection stays open, so dbt can always take DuckDB's lock.

Drivers are imported on use, as the venv of another engine has neither.
"""

import os
import uuid
from contextlib import closing


class DuckDB:
    name = "duckdb"

    def __init__(self, folder):
        self.path = folder / "warehouse.duckdb"

    def profile(self, time_zone):
        return {"type": "duckdb", "path": str(self.path), "settings": {"TimeZone": time_zone}}

    def sql(self, statement):
        import duckdb

        with duckdb.connect(self.path) as connection:
            connection.execute("set TimeZone = 'UTC'; create schema if not exists app; use app")
            return connection.execute(statement).fetchall()

    def drop(self):
        self.path.unlink(missing_ok=True)


class Postgres:
    name = "postgres"
    port = int(os.environ.get("CASCADE_TEST_PGPORT", "54329"))

    def __init__(self):
        self.database = f"test_{uuid.uuid4().hex}"
        self._execute("postgres", f"create database {self.database}")
        self.sql("create schema app")

    def profile(self, time_zone):
        self.sql(f"alter database {self.database} set timezone = '{time_zone}'")
        address = {"host": "127.0.0.1", "port": self.port, "dbname": self.database}
        return {"type": "postgres", "user": "postgres", "password": "", **address}

    def sql(self, statement):
        return self._execute(self.database, statement)

    def drop(self):
        self._execute("postgres", f"drop database {self.database} with (force)")

    def _execute(self, database, statement):
        import psycopg2

        address = f"host=127.0.0.1 port={self.port} user=postgres dbname={database}"
        options = "-c search_path=app -c timezone=UTC"
        with closing(psycopg2.connect(address, options=options)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else []
