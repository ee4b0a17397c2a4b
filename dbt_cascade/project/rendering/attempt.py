"""One rendering of one model: its own Jinja names, and a record of what its Jinja used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from dbt.adapters.base.relation import EventTimeFilter
from dbt.clients.jinja import get_rendered
from dbt.context.exceptions_jinja import CONTEXT_EXPORTS
from dbt.context.providers import RuntimeConfigObject, RuntimeVar
from dbt.exceptions import EnvVarMissingError, SecretEnvVarLocationError

from dbt_cascade.cascade.graph import Node
from dbt_cascade.cascade.model_sql import Way
from dbt_cascade.project.rendering.placeholders import OfflineAdapter, Placeholder
from dbt_cascade.project.secrets import PREFIX
from dbt_cascade.sql import BATCH_END, BATCH_START
from dbt_cascade.time.ranges import Window

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

    from dbt_cascade.project.rendering.context import Context

_EXCEPTIONS = {**CONTEXT_EXPORTS, "warn": lambda _: ""}
_ID_LENGTH = {"hour": 11, "day": 8, "month": 6, "year": 4}


@dataclass
class Attempt:
    manifest: Manifest
    config: Any
    env: Mapping[str, str]
    context: Context
    node: Node
    parent_columns: Sequence[tuple[str, ...] | None]
    batch: Window | None = None
    incremental: bool = False
    vars: Mapping[str, Any] = field(default_factory=dict)
    """These override the project's vars."""
    spare_vars: Mapping[str, Any] = field(default_factory=dict)
    """These are used for vars that have neither a value nor a default."""

    is_steady: bool = True
    """Whether the result can be cached.

    It can if it depends only on the model's text, parents, macros, vars, target and `env_vars`.
    """
    env_vars: set[str] = field(default_factory=set)
    real_relations: dict[int, Any] = field(default_factory=dict)
    """By position, the parents whose real relation Jinja has used, and so may read by name."""
    vars_read: dict[str, Any] = field(default_factory=dict)
    asks_if_incremental: bool = False
    sees_batch: bool = False

    @property
    def dbt_node(self) -> Any:
        return self.manifest.nodes[self.node.unique_id]

    @cached_property
    def names(self) -> dict[str, Any]:
        wrapper = self.context.wrapper
        return {
            "_offline": self,
            "context": self.context,
            "ref": self._ref,
            "source": self._source,
            "function": lambda *names: names[-1],
            "this": Placeholder(None, Way.WHOLE, lambda: self._real(self.dbt_node)),
            "config": _Config(self),
            "env_var": self._env_var,
            "render": self._render,
            "exceptions": _EXCEPTIONS,
            "adapter": OfflineAdapter(wrapper, self._columns_of),
            "api": {"Relation": wrapper.Relation, "Column": self.context["column"]},
        }

    @cached_property
    def var(self) -> RuntimeVar:
        return _Vars(self)

    def identifier(self, parent_id: str) -> str:
        parent: Any = self.manifest.nodes.get(parent_id) or self.manifest.sources.get(parent_id)
        return str(getattr(parent, "identifier", parent_id))

    def model(self) -> dict[str, Any]:
        model: dict[str, Any] = self.dbt_node.to_dict(omit_none=True)
        model.pop("batch", None)
        if self.batch:
            self.sees_batch = True
            start, end = self.batch
            batch_id = f"{start:%Y%m%dT%H}"[: _ID_LENGTH[self.node.batch_size.word]]
            model["batch"] = {"id": batch_id, "event_time_start": start, "event_time_end": end}
        return model

    # The macros in stand_ins.sql call the next five methods.

    def is_incremental(self) -> bool:
        self.asks_if_incremental = True
        return self.incremental

    def in_batch(self, column: str | None) -> str:
        if not self.batch:
            return "(1 = 1)"
        column = column or self.node.event_time
        return f"({column} >= '{BATCH_START}' and {column} < '{BATCH_END}')"

    def widened(self, relation: object, expand: Mapping[str, object]) -> object:
        if not isinstance(relation, Placeholder) or relation._way is not Way.BATCH:
            return relation
        # The planner cannot see a window that is only in `expand_*`, so treat the read as
        # unfiltered.
        is_unseen = expand and not self.node.declaration.speaks_of_time
        return replace(relation, _way=Way.WHOLE if is_unseen else Way.WINDOW)

    def knows_columns(self, relation: object) -> bool:
        return self._columns_of(relation) is not None

    def without(self, columns: Sequence[str]) -> str:
        return f" except ({', '.join(columns)})" if columns else ""

    def _ref(self, *names: str, version: Any = None, v: Any = None, **_: object) -> Placeholder:
        package, name = (None, *names)[-2:]
        own = self.config.project_name, self.dbt_node.package_name
        found = self.manifest.resolve_ref(self.dbt_node, str(name), package, version or v, *own)
        return self._parent(found, f"ref('{name}')")

    def _source(self, source_name: str, table_name: str) -> Placeholder:
        own = self.config.project_name, self.dbt_node.package_name
        found = self.manifest.resolve_source(source_name, table_name, *own)
        return self._parent(found, f"source('{source_name}', '{table_name}')")

    def _parent(self, parent: Any, call: str) -> Placeholder:
        if getattr(parent, "unique_id", None) not in self.node.parents:
            raise LookupError(f"dbt did not see {call} when it parsed the model")
        position = self.node.parents.index(parent.unique_id)
        way = Way.BATCH if self.batch and parent.config.event_time else Way.WHOLE
        return Placeholder(position, way, lambda: self._real_parent(parent, position, way))

    def _real_parent(self, parent: Any, position: int, way: Way) -> Any:
        relation = self.real_relations[position] = self._real(parent)
        if not self.batch or way is Way.WHOLE:
            return relation
        self.sees_batch = True
        batch_filter = EventTimeFilter(parent.config.event_time, *self.batch)
        return relation.replace(event_time_filter=batch_filter)

    def _real(self, node: Any) -> Any:
        self.is_steady = False
        is_source = node.resource_type == "source"  # Sources ignore the project's quoting.
        quoting = SimpleNamespace(quoting={}) if is_source else self.config
        return self.context.wrapper.Relation.create_from(quoting, node)

    def _columns_of(self, relation: object) -> tuple[str, ...] | None:
        position = relation._position if isinstance(relation, Placeholder) else None
        return None if position is None else self.parent_columns[position]

    def _env_var(self, var: str, default: str | None = None) -> str:
        if var.startswith(PREFIX):
            raise SecretEnvVarLocationError(var)
        self.env_vars.add(var)
        if (value := self.env.get(var, default)) is None:
            raise EnvVarMissingError(var)
        return value

    def _render(self, text: str) -> Any:
        return get_rendered(text, self.context)  # type: ignore[arg-type]


class _Vars(RuntimeVar):
    def __init__(self, attempt: Attempt) -> None:
        super().__init__({}, attempt.config, attempt.dbt_node)
        self._attempt = attempt

    def __call__(self, var_name: str, *default: Any, **named: Any) -> Any:
        attempt = self._attempt
        attempt.vars_read.setdefault(var_name, None)
        if var_name in attempt.vars:
            return attempt.vars[var_name]
        if var_name in attempt.spare_vars and not (default or named or self.has_var(var_name)):
            return attempt.spare_vars[var_name]
        attempt.vars_read[var_name] = value = super().__call__(var_name, *default, **named)
        return value

    def get_rendered_var(self, var_name: str) -> Any:
        """dbt's version copies the whole context, which would count as using every name in it."""
        value = self._merged[var_name]
        return self._attempt._render(value) if isinstance(value, str) else value


class _Config(RuntimeConfigObject):
    """Calling config() does nothing. Reading from it means that the result cannot be cached."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    @property
    def model(self) -> Any:
        self._attempt.is_steady = False
        return self._attempt.dbt_node
