"""A model's SQL as dbt compiles it, for one batch or for none, with ephemeral parents inlined."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dbt_cascade.cascade.graph import Node
from dbt_cascade.project.warehouse.session import Failure, Session
from dbt_cascade.time.ranges import Window

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest


class ModelCompiler:
    """`dbt compile` takes no batch and stops at the first failure, so this calls its compiler."""

    def __init__(self, session: Session) -> None:
        nodes = session.manifest.nodes
        ephemerals = {id_: _uncompiled(n) for id_, n in nodes.items() if n.is_ephemeral_model}
        self._manifest = replace(session.manifest, nodes={**nodes, **ephemerals})

    def sql(self, node: Node, batch: Window | None) -> str | Failure:
        from dbt.adapters.factory import FACTORY
        from dbt.compilation import Compiler
        from dbt.contracts.graph.nodes import BatchContext
        from dbt.materializations.incremental.microbatch import MicrobatchBuilder

        adapter: Any = next(iter(FACTORY.adapters.values()))
        model = _uncompiled(self._manifest.nodes[node.unique_id])
        if batch:
            batch_id = MicrobatchBuilder.batch_id(batch.start, model.config.batch_size)
            model.batch = BatchContext(batch_id, batch.start, batch.end)
            # Macros that were written before `model.batch` existed read these.
            model.config["__dbt_internal_microbatch_event_time_start"] = batch.start
            model.config["__dbt_internal_microbatch_event_time_end"] = batch.end
        try:
            with adapter.connection_named(node.unique_id):  # It opens only if Jinja runs a query.
                Compiler(adapter.config).compile_node(model, self._manifest, write=False)
        except Exception as error:  # A project's Jinja can raise anything.
            return Failure.of(error)
        return str(model.compiled_code)


def compile_unbatched(session: Session, nodes: Iterable[Node]) -> dict[str, str | Failure]:
    compiler = ModelCompiler(session)
    return {node.unique_id: compiler.sql(node, None) for node in nodes}


def _uncompiled(node: Any) -> Any:
    """The compiler writes into a node, and trusts what an earlier run has left in it."""
    model = copy.deepcopy(node)
    model.compiled = model.extra_ctes_injected = False
    model.compiled_code = model._pre_injected_sql = model.batch = None
    model.extra_ctes = []
    return model


def uncompiled_copy(manifest: Manifest, unique_ids: Iterable[str]) -> Manifest:
    """With fresh copies of these nodes, and of the ephemeral models that they take in."""
    fresh = replace(manifest, nodes=dict(manifest.nodes))
    pending, seen = [id_ for id_ in unique_ids if id_ in manifest.nodes], set()
    while pending:
        if (id_ := pending.pop()) in seen:
            continue
        seen.add(id_)
        node: Any = manifest.nodes[id_]
        if node.resource_type == "seed":
            fresh.nodes[id_] = copy.deepcopy(node)
        else:
            fresh.nodes[id_] = _uncompiled(node)
            parents = (manifest.nodes.get(parent) for parent in node.depends_on_nodes)
            pending += [p.unique_id for p in parents if p and p.is_ephemeral_model]
    return fresh
