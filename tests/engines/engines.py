"""Each engine of the conformance suite: how to start it, and how its SQL spells a few things."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from unittest import mock

from tests.harness import warehouses

LOOPBACK = "127.0.0.1"


class Engine:
    """`sql` runs in UTC, whatever zone `profile` has given to dbt."""

    column_types = ("date", "timestamp", "timestamp with time zone")
    """For a date, a plain timestamp and a zoned one."""
    double = "double precision"
    table_options = ""
    keeps_last_version = False
    """Whether dbt's write lets a later batch take a key's row from an earlier one."""
    plain_hours_in_los_angeles = 0
    """How far dbt's own filter moves a plain timestamp in that session."""

    def __init__(self, folder):
        self.folder = folder
        self.until_stopped = ExitStack()

    def model_config(self, key):
        """What this adapter demands of a microbatch model that has a column `day`."""
        return {}

    def appending_config(self):
        """The same for an ordinary incremental model that only appends."""
        return {}

    def reset(self):
        self.sql("drop schema if exists app cascade")
        self.sql("create schema app")

    def replace_rows(self, table, select):
        self.sql(f"delete from {table} where true")
        self.sql(f"insert into {table} {select}")


class DuckDB(warehouses.DuckDB, Engine):
    def __init__(self, folder):
        Engine.__init__(self, folder)
        super().__init__(folder)

    def reset(self):
        self.drop()


class Postgres(warehouses.Postgres, Engine):
    keeps_last_version = True

    def __init__(self, folder):
        Engine.__init__(self, folder)
        super().__init__()
        self.until_stopped.callback(self.drop)

    def model_config(self, key):
        return {"unique_key": key}


class ClickHouse(Engine):
    """The real engine, in this process."""

    name = "clickhouse"
    # dbt's own filter fails on a Date.
    column_types = ("DateTime('UTC')", "DateTime64(6)", "DateTime64(6, 'UTC')")
    plain_hours_in_los_angeles = -8
    double = "Nullable(Float64)"
    table_options = "engine = MergeTree order by tuple()"

    def __init__(self, folder):
        import clickhouse_connect

        super().__init__(folder)
        connect = clickhouse_connect.get_client

        def embedded(settings=None, **_):
            settings = {k: v for k, v in (settings or {}).items() if k != "session_id"}
            return connect(interface="chdb", path=str(folder / "chdb"), settings=settings)

        self._embedded = embedded
        self.until_stopped.enter_context(closing(embedded()))  # It stops with its last client.
        self.until_stopped.enter_context(mock.patch("clickhouse_connect.get_client", embedded))

    def profile(self, time_zone):
        settings = {
            "lightweight_delete_mode": "lightweight_update_force",
            "session_timezone": time_zone,
        }
        return {"type": "clickhouse", "host": LOOPBACK, "custom_settings": settings}

    def model_config(self, key):
        settings = {"enable_block_number_column": 1, "enable_block_offset_column": 1}
        return {"unique_key": key, "settings": settings}

    def appending_config(self):
        return self.model_config(None)

    def sql(self, statement):
        with closing(self._embedded({"session_timezone": "UTC", "mutations_sync": 2})) as client:
            if statement.lstrip().startswith("select"):
                return client.query(statement).result_rows
            client.command(statement)
            return []

    def reset(self):
        self.sql("drop database if exists app sync")
        self.sql("create database app")


class Snowflake(Engine):
    """Snowflake's own adapter and connector, on fakesnow. That is DuckDB underneath."""

    name = "snowflake"
    column_types = ("date", "timestamp_ntz", "timestamp_tz")

    def __init__(self, folder):
        super().__init__(folder)
        # Without both of these, the connector asks the clouds' metadata addresses where it runs.
        os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
        self._address = {
            "platform_detection_timeout_seconds": 0,
            **{"host": LOOPBACK, "port": _free_port(), "protocol": "http"},
            **{"account": "fake", "user": "fake", "password": "fake", "database": "shop"},
        }
        port = self._address["port"]
        serve = ["-m", "uvicorn", "fakesnow.server:app", f"--host={LOOPBACK}", f"--port={port}"]
        _start(self, [sys.executable, *serve], lambda: socket.create_connection((LOOPBACK, port)))

    def profile(self, time_zone):
        return {"type": "snowflake", **self._address}

    def model_config(self, key):
        return {"tmp_relation_type": "transient"}

    def appending_config(self):
        return self.model_config(None)

    def sql(self, statement):
        from snowflake.connector import connect

        no_telemetry = {"CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False}
        with connect(**self._address, session_parameters=no_telemetry) as connection:
            return connection.cursor().execute(statement).fetchall()


class Spark(Engine):
    """A local session, in this process, with partitioned Parquet tables."""

    name = "spark"
    column_types = ("date", "timestamp_ntz", "timestamp")
    double = "double"
    table_options = "using parquet"

    def __init__(self, folder):
        os.environ["SPARK_LOCAL_IP"] = LOOPBACK
        from pyspark.sql import SparkSession

        super().__init__(folder)
        settings = {
            "spark.master": "local[1]",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.extraJavaOptions": f"-Dderby.system.home={folder} {_QUICK_START}",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.codegen.wholeStage": "false",
        }
        self._session = SparkSession.builder.config(map=settings).getOrCreate()
        self.until_stopped.callback(self._session.stop)

    def profile(self, time_zone):
        settings = {"spark.sql.session.timeZone": time_zone}
        return {
            **{"type": "spark", "method": "session", "host": LOOPBACK},
            "server_side_parameters": settings,
        }

    def model_config(self, key):
        return {"file_format": "parquet", "partition_by": ["day"]}

    def appending_config(self):
        return self.model_config(None)

    def sql(self, statement):
        self._session.conf.set("spark.sql.session.timeZone", "UTC")
        return [tuple(row) for row in self._session.sql(statement).collect()]

    def replace_rows(self, table, select):
        self.sql(f"insert overwrite {table} {select}")


class Trino(Engine):
    """A real server, with Iceberg tables."""

    name = "trino"
    column_types = ("date", "timestamp(6)", "timestamp(6) with time zone")
    plain_hours_in_los_angeles = 8

    def __init__(self, folder):
        super().__init__(folder)
        self._port = _free_port()
        home = Path(sys.prefix, "server", "opt", "trino-server")
        (folder / "plugin").mkdir()
        (folder / "plugin" / "iceberg").symlink_to(home / "plugin" / "iceberg")
        (folder / "catalog").mkdir()
        catalog = {
            "connector.name": "iceberg",
            "iceberg.catalog.type": "TESTING_FILE_METASTORE",
            "hive.metastore.catalog.dir": (folder / "tables").as_uri(),
        }
        server = {
            "coordinator": "true",
            "node-scheduler.include-coordinator": "true",
            "node.environment": "test",
            "node.bind-ip": LOOPBACK,
            "node.internal-address": LOOPBACK,
            "http-server.http.port": self._port,
            "discovery.uri": f"http://{LOOPBACK}:{self._port}",
            "catalog.config-dir": folder / "catalog",
            "plugin.dir": folder / "plugin",
        }
        for file, settings in (("catalog/lake", catalog), ("config", server)):
            lines = (f"{name}={value}\n" for name, value in settings.items())
            (folder / f"{file}.properties").write_text("".join(lines))
        java = ["java", "-Xmx2G", _QUICK_START, "-Djdk.attach.allowAttachSelf=true"]
        java += [f"-Dconfig={folder / 'config.properties'}", "-cp", f"{home}/lib/*"]
        probe = "select count(*) from lake.information_schema.schemata"
        _start(self, [*java, "io.trino.server.TrinoServer"], lambda: self.sql(probe))

    def profile(self, time_zone):
        address = {"host": LOOPBACK, "port": self._port, "user": "test", "database": "lake"}
        return {"type": "trino", "method": "none", "timezone": time_zone, **address}

    def sql(self, statement):
        from trino.dbapi import connect

        with connect(LOOPBACK, self._port, "test", catalog="lake", timezone="UTC") as connection:
            return [tuple(row) for row in connection.cursor().execute(statement).fetchall()]


ENGINES = {e.name: e for e in (DuckDB, Postgres, ClickHouse, Snowflake, Spark, Trino)}

_QUICK_START = "-XX:TieredStopAtLevel=1"
_SECONDS_TO_START = 240


def _free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def _start(engine, command, probe):
    """Run a server until the engine stops, and wait until `probe` no longer raises."""
    log = engine.folder / "server.log"
    with log.open("w") as file:
        server = subprocess.Popen(command, cwd=engine.folder, stdout=file, stderr=file)
    engine.until_stopped.callback(server.wait)
    engine.until_stopped.callback(server.kill)
    deadline = time.monotonic() + _SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return probe()
        except Exception:  # Each client has errors of its own for a server that is not ready.
            time.sleep(0.5)
    engine.until_stopped.close()
    raise RuntimeError(f"{engine.name} did not start:\n{log.read_text()[-3000:]}")
