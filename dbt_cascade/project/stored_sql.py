"""A model's rendered SQL, read and turned into the text that the cache keeps, and back."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from dbt_cascade.cascade.graph import Node
from dbt_cascade.cascade.model_sql import PLACEHOLDER, THIS, ModelSql, Query, Way
from dbt_cascade.project.secrets import scrub
from dbt_cascade.sql import Table, from_json, read_query, to_json

if TYPE_CHECKING:
    from dbt_cascade.project.rendering.renderer import Rendering


def to_text(
    node: Node, rendering: Rendering, dialect: str, inputs_of: Callable[[str], Mapping[str, Table]]
) -> str:
    queries = []
    for statement in rendering.statements:
        inputs = inputs_of(statement.sql)
        reading = _read_once(scrub(statement.sql), dialect, tuple(inputs.items()))
        ways = [(int(at), way) for name in inputs for way, at in PLACEHOLDER.findall(name)]
        queries.append([reading, ways, statement.hides_bounds])
    reads_itself = node.runs_in_batches and any(THIS in s.sql for s in rendering.statements)
    parts = [queries, rendering.problem, sorted(rendering.read_by_name), reads_itself]
    return json.dumps(parts, separators=(",", ":"))


@lru_cache(maxsize=256)
def _read_once(sql: str, dialect: str, tables: tuple[tuple[str, Table], ...]) -> dict[str, Any]:
    """Models that one macro writes often differ only in their parents, which have no names here."""
    return to_json(read_query(sql, dialect, dict(tables)))


@lru_cache(maxsize=256)
def from_text(text: str) -> ModelSql:
    queries, problem, read_by_name, reads_itself = json.loads(text)
    return ModelSql(
        tuple(
            Query(from_json(reading), tuple((at, Way(way)) for at, way in inputs), hides_bounds)
            for reading, inputs, hides_bounds in queries
        ),
        problem,
        frozenset(read_by_name),
        reads_itself,
    )
