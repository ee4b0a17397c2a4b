"""Models' SQL as it is without a batch, with ephemeral parents inlined."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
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
    manifest = uncompiled_copy(session.manifest, {node.unique_id for node in nodes})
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


def uncompiled_copy(manifest: Manifest, unique_ids: Iterable[str]) -> Manifest:
    """dbt compiles into the nodes, and trusts what an earlier run has left in them."""
    fresh = replace(manifest, nodes=dict(manifest.nodes))
    pending, seen = [id_ for id_ in unique_ids if id_ in manifest.nodes], set()
    while pending:
        if (id_ := pending.pop()) in seen:
            continue
        seen.add(id_)
        node: Any = copy.deepcopy(manifest.nodes[id_])
        fresh.nodes[id_] = node
        if node.resource_type != "seed":
            node.compiled = node.extra_ctes_injected = False
            node.compiled_code = node._pre_injected_sql = node.batch = None
            node.extra_ctes = []
            parents = (manifest.nodes.get(parent) for parent in node.depends_on.nodes)
            pending += [p.unique_id for p in parents if p and p.is_ephemeral_model]
    return fresh
