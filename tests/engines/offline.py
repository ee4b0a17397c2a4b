"""A project on a real adapter with no warehouse. It keeps the SQL that would have been sent."""

import re
from types import SimpleNamespace

import agate
import pytest
from dbt.adapters.contracts.connection import AdapterResponse
from dbt.adapters.factory import FACTORY, load_plugin

from tests.harness import DbtProject

# Nothing is ever sent to these.
_NOWHERE = {"host": "127.0.0.1", "port": 9, "user": "nobody", "password": "none"}
PROFILES = {
    "athena": {"s3_staging_dir": "s3://none/", "region_name": "none", "database": "shop"},
    "bigquery": {
        **{"method": "oauth-secrets", "token": "none", "project": "shop"},
        "api_endpoint": "http://127.0.0.1:9",
    },
    "databricks": {"host": "127.0.0.1", "http_path": "/none", "token": "none", "catalog": "shop"},
    "redshift": {**_NOWHERE, "dbname": "shop"},
    "sqlserver": {**_NOWHERE, "database": "shop", "driver": "none"},
}


class Offline(DbtProject):
    """Every table exists, and has `columns`, which are the adapter's own Column objects."""

    def __init__(self, folder, adapter_type, monkeypatch):
        profile = {"type": adapter_type, **PROFILES[adapter_type]}
        super().__init__(folder, SimpleNamespace(profile=lambda time_zone: profile))
        self.sent, self.columns = [], []
        self.answers = {}
        """The rows for a query that matches a pattern. Any other query gives none."""
        for lookup in ("socket.socket.connect", "socket.getaddrinfo"):
            monkeypatch.setattr(lookup, lambda *args, **_: pytest.fail(f"it connects to {args}"))
        load_plugin(adapter_type)
        self.adapter_class = adapter = FACTORY.get_adapter_class_by_name(adapter_type)

        def table(this, database, schema, identifier, **_):
            return this.Relation.create(database, schema, identifier, "table")

        def columns_of(this, sql, *_):
            self.sent.append(sql)
            return self.columns

        stand_ins = {
            "execute": lambda this, sql, *args, **_: self._execute(sql),
            "get_relation": table,
            "get_columns_in_relation": lambda this, relation: self.columns,
            "get_column_schema_from_query": columns_of,
            "list_relations_without_caching": lambda this, schema: [],
            "list_schemas": lambda this, database: ["app"],
        }
        for name, stand_in in stand_ins.items():
            monkeypatch.setattr(adapter, name, stand_in)
        for name in ("begin", "commit", "clear_transaction"):
            monkeypatch.setattr(adapter.ConnectionManager, name, lambda this: None)

    def _execute(self, sql):
        self.sent.append(sql)
        rows = next((rows for text, rows in self.answers.items() if re.search(text, sql)), [])
        names = [column.name for column in self.columns]
        if rows:
            names = [f"column_{i}" for i, _ in enumerate(rows[0])]
        return AdapterResponse("OK"), agate.Table(rows, names)
