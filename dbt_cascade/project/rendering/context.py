"""The names that a model's Jinja can use.

dbt's own context can connect and write, so this one has only the names that are listed here.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timezone
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from dbt.adapters.factory import get_adapter_package_names
from dbt.clients.jinja import MacroStack
from dbt.context.base import generate_base_context
from dbt.context.macros import MacroNamespaceBuilder
from dbt.context.providers import RuntimeDatabaseWrapper
from dbt.utils import args_to_dict

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

    from dbt_cascade.project.rendering.attempt import Attempt

_STAND_INS = {
    "dbt": ("is_incremental", "should_full_refresh"),
    "dbt_cascade": ("in_batch", "_read"),
    "dbt_utils": ("star", "default__union_relations"),
}
# dbt's functions and values that are safe to cache, because the cache key covers them.
_STEADY = (
    *("return", "fromjson", "tojson", "fromyaml", "toyaml", "set", "set_strict", "zip"),
    *("zip_strict", "diff_of_two_dicts", "local_md5", "dbt_version"),
)


class Builtins(Mapping[str, Any]):
    """Every name except macros. It marks the attempt when Jinja uses a value that can vary."""

    attempt: Attempt

    def __init__(self, manifest: Manifest, adapter: Any) -> None:
        config, base = adapter.config, generate_base_context({})
        target = config.to_target_dict()
        # Models are rendered as `dbt build` would, whichever command loaded the project.
        base["flags"].WHICH, base["flags"].FULL_REFRESH = "build", False
        self._steady = {
            **{name: base[name] for name in _STEADY if name in base},
            **dict.fromkeys(("log", "print"), _say_nothing),
            **dict.fromkeys(("target", "env"), target),
            "project_name": config.project_name,
            "execute": True,
            "var": None,
            "builtins": self,
            "column": adapter.Column,
        }
        self._unsteady: dict[str, Callable[[], Any]] = {
            **{name: _constant(base[name]) for name in ("flags", "modules", "invocation_id")},
            "run_started_at": lambda: datetime.now(timezone.utc),
            "invocation_args_dict": lambda: {**args_to_dict(config.args), "which": "build"},
            "graph": lambda: _graph(manifest),
            "selected_resources": list,
            "thread_id": lambda: base["thread_id"],
            "sql_now": adapter.date_function,
            "model": lambda: self.attempt.model(),
            "database": lambda: self.attempt.dbt_node.database,
            "schema": lambda: self.attempt.dbt_node.schema,
        }

    def __getitem__(self, name: str) -> Any:
        if name in self._unsteady:
            self.attempt.is_steady = False
            return self._unsteady[name]()
        if name == "var":  # It is slow to build, and most models never use it.
            return self.attempt.var
        return self._steady[name] if name in self._steady else self.attempt.names[name]

    def __contains__(self, name: object) -> bool:
        return name in self._steady or name in self._unsteady or name in self.attempt.names

    def __iter__(self) -> Iterator[str]:
        return iter((*self._steady, *self._unsteady, *self.attempt.names))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Context(Mapping[str, Any]):
    """The context that all models of one package share. As in dbt, macros hide other names."""

    def __init__(self, package: str, builtins: Builtins, macros: Any, adapter: Any) -> None:
        config = adapter.config
        internal = get_adapter_package_names(config.credentials.type)
        builder = MacroNamespaceBuilder(config.project_name, package, MacroStack(), internal)
        self._macros = builder.build_namespace(macros, self)  # type: ignore[arg-type]
        self._macro_names = frozenset(self._macros)
        self._builtins = builtins
        self.wrapper = RuntimeDatabaseWrapper(adapter, self._macros)

    def __getitem__(self, name: str) -> Any:
        return self._macros[name] if name in self._macro_names else self._builtins[name]

    def __contains__(self, name: object) -> bool:
        return name in self._macro_names or name in self._builtins

    def __iter__(self) -> Iterator[str]:
        return iter({*self._macro_names, *self._builtins})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def copy(self) -> ChainMap[str, Any]:
        """Jinja copies the context when it reports an error."""
        return ChainMap({}, self)  # type: ignore[arg-type]


def macros_with_stand_ins(manifest: Manifest) -> dict[str, dict[str, Any]]:
    """The project's macros by package, with those in stand_ins.sql replacing the real ones."""
    text = (files(__package__) / "stand_ins.sql").read_text(encoding="utf-8")
    by_package: dict[str, dict[str, Any]] = {}
    for macro in manifest.macros.values():
        is_replaced = macro.name in _STAND_INS.get(macro.package_name, ())
        used = replace(macro, macro_sql=text) if is_replaced else macro
        by_package.setdefault(macro.package_name, {})[macro.name] = used
    return by_package


def _graph(manifest: Manifest) -> dict[str, Any]:
    """A copy of `graph`, since our own macros store notes in it."""
    if not manifest.flat_graph:
        manifest.build_flat_graph()
    return {key: value for key, value in manifest.flat_graph.items() if key != "dbt_cascade"}


def _constant(value: Any) -> Callable[[], Any]:
    return lambda: value


def _say_nothing(*_: object, **__: object) -> str:
    return ""
