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


def compiled_sql(adapter: Any, manifest: Manifest, unique_id: str, batch: Window | None) -> str:
    """`dbt compile` takes no batch and stops at the first failure, so this calls its compiler."""
    from dbt.compilation import Compiler
    from dbt.contracts.graph.nodes import BatchContext
    from dbt.materializations.incremental.microbatch import MicrobatchBuilder

    fresh = uncompiled_copy(manifest, [unique_id])
    model: Any = fresh.nodes[unique_id]
    if batch:
        batch_id = MicrobatchBuilder.batch_id(batch.start, model.config.batch_size)
        model.batch = BatchContext(batch_id, batch.start, batch.end)
        # Macros that were written before `model.batch` existed read these.
        model.config["__dbt_internal_microbatch_event_time_start"] = batch.start
        model.config["__dbt_internal_microbatch_event_time_end"] = batch.end
    Compiler(adapter.config).compile_node(model, fresh, write=False)
    return str(model.compiled_code)


def try_compiling(session: Session, node: Node, batch: Window | None) -> str | Failure:
    from dbt.adapters.factory import FACTORY

    adapter: Any = next(iter(FACTORY.adapters.values()))
    try:
        with adapter.connection_named(node.unique_id):  # It opens only if Jinja runs a query.
            return compiled_sql(adapter, session.manifest, node.unique_id, batch)
    except Exception as error:  # A project's Jinja can raise anything.
        return Failure.of(error)


def compile_unbatched(session: Session, nodes: Iterable[Node]) -> dict[str, str | Failure]:
    return {node.unique_id: try_compiling(session, node, None) for node in nodes}


def _uncompiled(node: Any) -> Any:
    """The compiler writes into a node, and trusts what an earlier run has left in it."""
    model = copy.deepcopy(node)
    model.compiled = model.extra_ctes_injected = False
    model.compiled_code = model._pre_injected_sql = model.batch = None
    model.extra_ctes = []
    return model


def uncompiled_copy(manifest: Manifest, unique_ids: Iterable[str]) -> Manifest:
    """The manifest with uncompiled copies of these nodes and of their ephemeral parents."""
    # Share the lookups, because building them again would scan the whole project.
    lookups = {"_ref_lookup": manifest.ref_lookup, "_source_lookup": manifest.source_lookup}
    fresh = replace(manifest, nodes=dict(manifest.nodes), **lookups)  # type: ignore[arg-type]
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
