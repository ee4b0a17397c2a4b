"""The checks before the first write. `apply` acts on what they find, and the plugin refuses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.repair import EPOCH
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.tasks import Task
from dbt_cascade.project.destination import Destination
from dbt_cascade.project.fingerprints import Fingerprints
from dbt_cascade.project.warehouse.tables import Tables
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window


def other_destination(
    job: Job, destination: Destination, graph: Graph, fingerprints: Fingerprints
) -> str | None:
    """How the place where this run would build differs from the one that was planned for."""
    planned = job.destination
    if planned and not planned.is_same_as(destination):
        found = destination.label
        if found == planned.label:
            found += " on another server or in another file"
        return f"the job was planned for {planned.label}, but this run would build in {found}"
    for id_, fingerprint in job.fingerprints.items():
        if id_ in graph and fingerprints.of(id_).schema != fingerprint.schema:
            return f"{graph[id_].name} now goes into another database or schema than was planned"
    return None


def unbuilt(nodes: Iterable[Node], tables: Tables) -> dict[Node, str]:
    """The nodes that have no table, and why. A view counts, as one batch would replace all of it."""
    by_id = {node.unique_id: node for node in nodes}
    found = {}
    for id_, relation in tables.relation_types(by_id).items():
        if relation is None:
            found[by_id[id_]] = "its table does not exist"
        elif relation != "table" and by_id[id_].kind is Kind.MICROBATCH:
            found[by_id[id_]] = f"it is still a {relation.replace('_', ' ')}"
    return found


def column_misfits(tasks: Iterable[Task], tables: Tables) -> dict[str, str]:
    """The models whose table cannot hold what their SQL gives, and why not."""
    batched = (task for task in tasks if task.writes_into_table)
    return tables.misfits({task.unique_id: next(task.queries(), None) for task in batched})


def built_past_horizon(
    past_horizon: Mapping[str, Ranges], until: datetime, graph: Graph, tables: Tables
) -> dict[str, Ranges]:
    """The batches after the horizon that the change reaches, if another run has built them."""
    due = {
        id_: ranges.clip(DAWN, graph[id_].batch_size.ceil(until))
        for id_, ranges in past_horizon.items()
    }
    spans = {id_: Window(ranges.start, ranges.end) for id_, ranges in due.items() if ranges}
    for node in unbuilt((graph[id_] for id_ in spans), tables):
        del spans[node.unique_id]
    return {id_: due[id_] for id_, count in tables.row_counts(spans).items() if count}


def built_before_begin(
    early: Mapping[str, Ranges], graph: Graph, tables: Tables
) -> dict[str, Ranges]:
    """The `early` ranges in which a table has rows, as happens when its `begin` was moved later."""
    found = {id_: late for id_, ranges in early.items() if (late := ranges.clip(EPOCH, DUSK))}
    for node in unbuilt((graph[id_] for id_ in found), tables):
        del found[node.unique_id]
    counts = tables.row_counts({id_: Window(at.start, at.end) for id_, at in found.items()})
    return {id_: early[id_] for id_, count in counts.items() if count}
