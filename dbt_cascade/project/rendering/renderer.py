"""Render a model from the manifest into the SQL that it runs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dbt_common.clients.jinja import get_environment

from dbt_cascade.cascade.graph import Node
from dbt_cascade.cascade.model_sql import Way
from dbt_cascade.cascade.model_text import without_plain_config
from dbt_cascade.project.rendering.attempt import Attempt
from dbt_cascade.project.rendering.batch_bounds import for_any_batch, sample_batches
from dbt_cascade.project.rendering.context import Builtins, Context, macros_with_stand_ins
from dbt_cascade.project.rendering.placeholders import NeedsWarehouseError
from dbt_cascade.project.runner import explain
from dbt_cascade.sql.inputs import BYTE_ORDER_MARK

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest
    from jinja2 import Template

_HAS_NO_ALIAS = (
    r"(?=\s*(?:[,)]|$)|\s+(?i:where|join|left|right|inner|full|cross|natural|asof|on|using|group"
    r"|having|qualify|window|order|limit|union|except|intersect)\b)"
)


@dataclass(frozen=True)
class Statement:
    """SQL in which `Way.table` names the parents, and markers replace the batch's bounds."""

    sql: str
    hides_bounds: bool = False
    """Whether this is the SQL of one sample batch, as no rule describes how its dates vary."""


@dataclass
class Rendering:
    statements: list[Statement] = field(default_factory=list)
    """More than one where a microbatch model's SQL differs between batches or runs."""
    problem: str | None = None
    """Why there are no statements."""
    read_by_name: set[int] = field(default_factory=set)
    """The positions of the parents that the SQL may also read without a placeholder."""
    is_steady: bool = True
    env_vars: set[str] = field(default_factory=set)
    vars_read: dict[str, Any] = field(default_factory=dict)
    """Each var that was read, with its value. The value is None if the caller supplied it."""
    asks_warehouse: bool = False


class Renderer:
    """It opens no connection, runs no dbt command, and does not change the manifest's nodes."""

    def __init__(self, manifest: Manifest, adapter: Any, env: Mapping[str, str]) -> None:
        self._manifest, self._adapter, self._env = manifest, adapter, env
        self._builtins = Builtins(manifest, adapter)
        self._macros = macros_with_stand_ins(manifest)
        self._contexts: dict[str, Context] = {}
        self._jinja = get_environment()
        self._jinja.optimized = False  # Most templates run once.

    def render(
        self, node: Node, parent_columns: Sequence[tuple[str, ...] | None], **options: Any
    ) -> Rendering:
        """`parent_columns` has all the columns of each parent, or None where they are not known.

        `options` sets fields of the Attempt.
        """
        package = self._manifest.nodes[node.unique_id].package_name
        if package not in self._contexts:
            self._contexts[package] = Context(package, self._builtins, self._macros, self._adapter)
        config, context = self._adapter.config, self._contexts[package]
        attempt = Attempt(
            self._manifest, config, self._env, context, node, parent_columns, **options
        )
        self._builtins.attempt = attempt
        rendering = Rendering(env_vars=attempt.env_vars, vars_read=attempt.vars_read)
        try:
            template = self._jinja.from_string(without_plain_config(node.code.text))
            statements = _statements(template, attempt)
            if node.runs_in_batches and attempt.asks_if_incremental:
                attempt.incremental = True
                statements += [s for s in _statements(template, attempt) if s not in statements]
        except Exception as error:  # A project's Jinja can raise anything.
            rendering.problem = _in_words(error)
            rendering.asks_warehouse = isinstance(error, NeedsWarehouseError)
        else:
            rendering.statements = statements
            rendering.read_by_name = {
                position
                for position, relation in attempt.real_relations.items()
                if any(_may_name_table(relation.identifier, s.sql) for s in statements)
            }
        rendering.is_steady = attempt.is_steady
        return rendering


def _statements(template: Template, attempt: Attempt) -> list[Statement]:
    node = attempt.node
    if not node.runs_in_batches:
        return [Statement(_text(template, attempt))]
    batches, texts = sample_batches(node.batch_size, node.begin), []
    for attempt.batch in batches:
        texts.append(_text(template, attempt))
        if not attempt.sees_batch:
            return [Statement(texts[0])]
    if sql := for_any_batch(texts, batches, attempt.context["dbt"].__getitem__):
        return [Statement(sql)]
    return [Statement(text, hides_bounds=True) for text in dict.fromkeys(texts)]


def _text(template: Template, attempt: Attempt) -> str:
    sql = template.render(attempt.context).replace(BYTE_ORDER_MARK, "")
    for position, relation in attempt.real_relations.items():
        whole_name = rf"(?<![\w.]){re.escape(relation.render())}(?![\w.])"
        sql = re.sub(whole_name, Way.WHOLE.table(position), sql)
    for position, parent in enumerate(attempt.node.parents):
        sql = _aliased(sql, Way.WHOLE.table(position), attempt.identifier(parent))
    return sql.strip()


def _aliased(sql: str, table: str, identifier: str) -> str:
    """Alias the placeholder with its table's name, if the SQL has columns like `orders.id`."""
    if table not in sql or f"{table}." in sql:
        return sql
    if not re.search(rf"\b{re.escape(identifier)}\W?\.", sql, re.IGNORECASE):
        return sql
    return re.sub(table + _HAS_NO_ALIAS, lambda _: f"{table} {identifier}", sql)


def _may_name_table(identifier: str, sql: str) -> bool:
    """Whether `identifier` may be used as a table: outside a string, and not before a dot."""
    pattern = rf"(?<![\w']){re.escape(identifier)}(?![\w']|\W?\.)"
    return bool(re.search(pattern, sql, re.IGNORECASE))


def _in_words(error: Exception) -> str:
    if isinstance(error, NeedsWarehouseError):
        return str(error)
    message = explain(getattr(error, "msg", None) or error).splitlines()[0]
    return f"has Jinja that does not render: {message}"
