"""Query ordinary incremental models with our microbatch macros, as if they had daily batches."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from dbt_cascade.cascade.graph import Node
from dbt_cascade.project.warehouse.compiling import try_compiling
from dbt_cascade.project.warehouse.macro_queries import ask, batch_at
from dbt_cascade.project.warehouse.session import Failure, Session
from dbt_cascade.time.grain import Grain


def by_day(
    session: Session, event_times: Mapping[Node, str], begins: Mapping[Node, datetime] | None = None
) -> Session:
    """A session in whose `graph` these nodes have daily batches, and these event times."""
    flat = session.manifest.flat_graph
    groups = {name: dict(flat[name]) for name in ("nodes", "sources")}
    for node, event_time in event_times.items():
        group = groups["sources" if node.unique_id in groups["sources"] else "nodes"]
        entry = group[node.unique_id]
        dated = {"event_time": event_time, "batch_size": "day", "begin": (begins or {}).get(node)}
        group[node.unique_id] = {**entry, "config": {**entry["config"], **dated}}
    manifest = replace(session.manifest, flat_graph={**flat, **groups})
    return replace(session, manifest=manifest)


def first_days(session: Session, nodes: Sequence[Node]) -> dict[Node, datetime]:
    """The first day that each table holds, unless it is missing or empty."""
    answers = ask(session, "_first_day", [{"unique_id": node.unique_id} for node in nodes])
    return {
        node: batch_at(answer["day"], Grain.DAY).start
        for node, answer in zip(nodes, answers, strict=True)
        if not isinstance(answer, Failure) and answer["day"]
    }


def full_sql(session: Session, node: Node, values: Mapping[str, Any]) -> str | Failure:
    """What a full refresh would run, with these vars."""
    from dbt.adapters.factory import FACTORY

    model = copy.deepcopy(session.manifest.nodes[node.unique_id])
    model.config.full_refresh = True  # type: ignore[union-attr]
    manifest = replace(session.manifest, nodes={**session.manifest.nodes, node.unique_id: model})
    adapter: Any = next(iter(FACTORY.adapters.values()))
    own_vars = adapter.config.cli_vars
    adapter.config.cli_vars = {**own_vars, **values}
    try:
        return try_compiling(replace(session, manifest=manifest), node, None)
    finally:
        adapter.config.cli_vars = own_vars
