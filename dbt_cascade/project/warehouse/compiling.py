"""Models' SQL as it is without a batch, with ephemeral parents inlined."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dbt_cascade.cascade.graph import Node
from dbt_cascade.project.warehouse.session import Failure, Session

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest


def compile_unbatched(session: Session, nodes: Sequence[Node]) -> dict[str, str | Failure]:
    """dbt stops at the first model that does not compile, so halve the rest until it is alone."""
    if not nodes:
        return {}
    manifest = _uncompiled_copy(session.manifest, {node.unique_id for node in nodes})
    select = " ".join(node.selector for node in nodes)
    flags = ["--indirect-selection=empty", "--no-populate-cache", "--introspect"]
    result = session.run(["compile", f"--select={select}", *flags], manifest)

    compiled: dict[str, str | Failure] = {}
    for node in nodes:
        model: Any = manifest.nodes[node.unique_id]
        if model.extra_ctes_injected:
            compiled[node.unique_id] = model.compiled_code
    left = [node for node in nodes if node.unique_id not in compiled]
    if left and len(nodes) == 1:
        return {left[0].unique_id: Failure.of(result.exception or "dbt skipped it")}
    for half in (left[: len(left) // 2], left[len(left) // 2 :]):
        compiled.update(compile_unbatched(session, half))
    return compiled


def _uncompiled_copy(manifest: Manifest, unique_ids: set[str]) -> Manifest:
    """`compile` writes into the nodes, and trusts what an earlier run has left in them."""
    fresh = replace(manifest, nodes=dict(manifest.nodes))
    for id_, node in manifest.nodes.items():
        if id_ in unique_ids or node.is_ephemeral_model:
            model: Any = copy.deepcopy(node)
            model.compiled = model.extra_ctes_injected = False
            model.compiled_code = model._pre_injected_sql = model.batch = None
            model.extra_ctes = []
            fresh.nodes[id_] = model
    return fresh
