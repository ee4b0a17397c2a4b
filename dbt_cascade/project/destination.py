"""Which database and schema a target builds in, in a form that holds no secret."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_cascade.project.cache import digest
from dbt_cascade.project.secrets import scrub
from dbt_cascade.project.settings import with_home


@dataclass(frozen=True)
class Destination:
    label: str
    """`database.schema`, for messages."""
    digests: tuple[str, ...]
    """A DuckDB file has two: one for its absolute path, and one for its path in the project."""

    @classmethod
    def of(cls, config: Any) -> Destination:
        credentials = config.credentials
        names = credentials.database, credentials.schema
        digests = (digest(credentials.type, *names, server) for server in _servers(config))
        return cls(scrub(".".join(filter(None, names))), tuple(digests))

    def is_same_as(self, other: Destination) -> bool:
        return not set(self.digests).isdisjoint(other.digests)


def duckdb_file(credentials: Any) -> Path | None:
    if credentials.type != "duckdb" or getattr(credentials, "remote", None):
        return None
    path = credentials.path
    is_elsewhere = "://" in path or path.startswith((":memory:", "md:", "motherduck:", "ducklake:"))
    return None if is_elsewhere else with_home(path)


def _servers(config: Any) -> list[str]:
    credentials = config.credentials
    if file := duckdb_file(credentials):
        return [str(file.resolve()), os.path.relpath(file.resolve(), config.project_root)]
    if credentials.type != "duckdb":  # A remote DuckDB path may hold a token that changes.
        with suppress(NotImplementedError):
            return [f"{credentials.unique_field}:{getattr(credentials, 'port', '')}"]
    return [""]
