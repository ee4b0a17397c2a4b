"""Find out whether a model's SQL depends on its own table, or on the bounds of its batch."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from jinja2 import nodes as jinja

from dbt_cascade.project.graphing import PACKAGE

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

_TABLE_STATE = {"this": "`this`", "is_incremental": "is_incremental()"}
_BOUNDS = {"window_start", "window_end", "model.batch"}


class BatchDependence:
    def __init__(self, manifest: Manifest) -> None:
        from dbt.adapters.factory import get_adapter_package_names

        self._manifest = manifest
        trusted = {PACKAGE, *get_adapter_package_names(manifest.metadata.adapter_type)}
        self._macros: dict[str, list[Any]] = {}
        for macro in manifest.macros.values():
            if macro.package_name not in trusted:
                # adapter.dispatch('x') may pick any `adapter__x`.
                for name in {macro.name, macro.name.rpartition("__")[2]}:
                    self._macros.setdefault(name, []).append(macro)
        self._names: dict[str, set[str]] = {}

    def of(self, unique_id: str) -> str | None:
        """Why the model cannot be compared with its own SQL, if there is a reason."""
        model: Any = self._manifest.nodes[unique_id]
        if model.language != "sql":
            return "it is a Python model"
        if model.config.get("sql_header"):
            return "it has a sql_header, which a read-only audit does not run"
        for caller in self._reached_from(model, set()):
            if used := sorted(self._names_in(caller) & _TABLE_STATE.keys()):
                through = "" if caller is model else f", through {caller.name}"
                return f"its SQL uses {_TABLE_STATE[used[0]]}{through}"
        return None

    def uses_batch(self, unique_id: str) -> bool:
        """Whether the model uses the batch's bounds itself, and so needs a batch to compile."""
        callers = self._reached_from(self._manifest.nodes[unique_id], set())
        return any(self._names_in(caller) & _BOUNDS for caller in callers)

    def _reached_from(self, caller: Any, seen: set[str]) -> Iterator[Any]:
        """A model or macro, and the macros and ephemeral models that go into its SQL.

        dbt's own list does not fit: it includes the macros of hooks, and misses those that are
        called under `if execute`.
        """
        if caller.unique_id in seen:
            return
        seen.add(caller.unique_id)
        yield caller
        parents = (self._manifest.nodes.get(id_) for id_ in getattr(caller.depends_on, "nodes", ()))
        inlined = [parent for parent in parents if parent and parent.is_ephemeral_model]
        called = [m for name in sorted(self._names_in(caller)) for m in self._macros.get(name, ())]
        for other in (*called, *inlined):
            yield from self._reached_from(other, seen)

    def _names_in(self, caller: Any) -> set[str]:
        from dbt_common.clients.jinja import get_environment

        if caller.unique_id not in self._names:
            text = caller.macro_sql if caller.resource_type == "macro" else caller.raw_code
            self._names[caller.unique_id] = set(_names(get_environment().parse(text)))
        return self._names[caller.unique_id]


def _names(node: jinja.Node) -> Iterator[str]:
    """The macros that a template calls, and its uses of `this` and `model.batch`."""
    match node:
        case jinja.Call(node=jinja.Name(name="config")):
            return  # Hooks are not part of the query.
        case jinja.Call(node=jinja.Getattr(attr="dispatch"), args=[jinja.Const(value=name), *_]):
            yield name
        case (
            jinja.Getattr(node=jinja.Name(name="model"), attr="batch")
            | jinja.Getitem(node=jinja.Name(name="model"), arg=jinja.Const(value="batch"))
            | jinja.Call(node=jinja.Getattr(attr="get"), args=[jinja.Const(value="batch"), *_])
            | jinja.Getattr(attr="event_time_start" | "event_time_end")
            | jinja.Const(value="__dbt_internal_microbatch_event_time_start")
            | jinja.Getattr(attr="__dbt_internal_microbatch_event_time_start")
        ):
            yield "model.batch"
        case jinja.Call(node=jinja.Name(name=name) | jinja.Getattr(attr=name)):
            yield name
        case jinja.Name(name="this", ctx="load"):
            yield "this"
    for child in node.iter_child_nodes():
        yield from _names(child)
