"""`--modified`: find the edits since an earlier version, and the history that they change."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.code_change import IS_NEW, CodeChange, Rewrite
from dbt_cascade.cascade.column_changes import Edit, columns_of, with_readers
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause, PlanWarning
from dbt_cascade.cascade.start import Found, Selection, Start, writable
from dbt_cascade.cascade.walk import walk
from dbt_cascade.project.edits.all_edits import find_edits
from dbt_cascade.project.edits.earlier import earlier_version
from dbt_cascade.time.ranges import ALWAYS, DUSK, NEVER, Ranges, union
from dbt_cascade.words import counted

_HAVE_HISTORY = (Kind.MICROBATCH, Kind.INCREMENTAL)
_DROPPED_WITH_A_PARENT = ("view", "materialized_view", "ephemeral")
_ADD_COLUMNS = ("append_new_columns", "sync_all_columns")


class _Modified(NamedTuple):
    rewrites: dict[str, Rewrite]
    causes: Mapping[str, tuple[Cause, ...]]
    warnings: tuple[PlanWarning, ...]
    note: str


def with_modified(
    workspace: Workspace,
    start: Start,
    state: Path | None,
    against: str | None,
    first: datetime | None,
) -> Start:
    """Rebuild the history that the edits change, from `first` on."""
    graph, modified = workspace.graph, _modified(workspace, state, against, None, first is not None)
    rewrites = {}
    for id_, rewrite in modified.rewrites.items():
        node = graph[id_]
        if node.kind not in _HAVE_HISTORY or not (first or node.keeps_history):
            rewrites[id_] = rewrite
        elif first:
            rewrites[id_] = rewrite._replace(ranges=Ranges.between(first, DUSK))
        elif rewrite.why == IS_NEW:
            rewrites[id_] = rewrite
    left = {
        id_: ALWAYS - (rewrites[id_].ranges if id_ in rewrites else NEVER)
        for id_ in modified.rewrites
        if graph[id_].kind in _HAVE_HISTORY
    }
    left = {id_: writable(graph[id_], ranges, start.horizon) for id_, ranges in left.items()}
    advice = "plan with --modified and an earlier --history-from, or without that option"
    code = CodeChange(rewrites, {id_: ranges for id_, ranges in left.items() if ranges}, advice)
    start = start.with_found(Found(modified.causes, modified.warnings))
    ranges = [start.asked, *(r.ranges for r in rewrites.values())]
    asked = union([*ranges, *(c.ranges for causes in modified.causes.values() for c in causes)])
    return replace(start, asked=asked, code=code, note=modified.note)


def naming_modified(
    workspace: Workspace,
    selection: Selection,
    start: Start,
    state: Path | None,
    against: str | None,
) -> Start:
    """For a selection by `state:`, report as stale the edited history that its dates leave out."""
    graph, modified = workspace.graph, _modified(workspace, state, against, selection, True)
    code = CodeChange(modified.rewrites)
    whole = Start("changed", ALWAYS, start.horizon, modified.causes, code=code)

    def has_history(node: Node) -> bool:
        is_built_now = node.kind is Kind.INCREMENTAL and code.creates(node.unique_id)
        return node.is_stored and node.kind is not Kind.SNAPSHOT and not is_built_now

    changes = walk(graph, whole).items()
    left = {id_: change.ranges if has_history(graph[id_]) else NEVER for id_, change in changes}
    message = (
        "changed code alters a model's whole history, but this plan covers only its own dates. "
        "Use --modified to rebuild the history"
    )
    warnings = [PlanWarning(None, message, "state_selection")] if modified.rewrites else []
    code = CodeChange(left=left, advice="plan with --modified")
    return replace(start, code=code, warnings=[*warnings, *start.warnings])


def _modified(
    workspace: Workspace,
    state: Path | None,
    against: str | None,
    within: Selection | None,
    is_limited: bool,
) -> _Modified:
    """Compare the project with its earlier version.

    Only a rewrite can be limited to some dates. So with `is_limited`, a change of rows that has no
    dates is treated as a rewrite.
    """
    graph = workspace.graph
    with earlier_version(workspace.dbt, state, against or workspace.settings.against) as earlier:
        edits = find_edits(earlier, workspace.dbt, graph)
        of_code = {k: v for k, v in edits.of_code.items() if within is None or k in within.ids}
        of_rows = {k: v for k, v in edits.of_rows.items() if within is None or k in within.ids}
        undated = [id_ for id_, cause in of_rows.items() if cause.ranges == ALWAYS]
        for id_ in undated if is_limited else ():
            of_code[id_].append(Edit(str(of_rows.pop(id_).setting)))
        reached = with_readers(earlier.graph, graph, of_code)
        rewrites = {
            id_: Rewrite(
                edit.why,
                ALWAYS,
                edit.needs_new_table
                and not _only_gains_columns(workspace, earlier.graph, graph[id_], of_code),
            )
            for id_, edit in reached.items()
        }
    causes = {id_: (cause,) for id_, cause in of_rows.items()}
    for id_, edit in reached.items():
        if graph[id_].kind is Kind.SNAPSHOT:
            causes[id_] = (Cause(None, ALWAYS, edit.why),)
    if graph.adapter.drops_dependent_views:
        rewrites = _with_dropped_views(workspace, rewrites)
    count = len(of_code.keys() | of_rows.keys())
    edited = f"edits to {counted(count, 'model')}" if count else "no edits"
    note = f"compared with {earlier.name}, there are {edited} that can change a table"
    return _Modified(rewrites, causes, tuple(edits.warnings), note)


def _only_gains_columns(
    workspace: Workspace, old: Graph, node: Node, edits: Mapping[str, list[Edit]]
) -> bool:
    """Whether the edits only append columns, and `on_schema_change` lets dbt add them in place."""
    model: Any = workspace.dbt.manifest.nodes[node.unique_id]
    if node.kind is not Kind.MICROBATCH or model.config.on_schema_change not in _ADD_COLUMNS:
        return False
    if any(edit.needs_new_table for edit in edits.get(node.unique_id, ())):
        return False
    before = columns_of(old, old[node.unique_id])
    return columns_of(workspace.graph, node)[: len(before)] == before


def _with_dropped_views(workspace: Workspace, rewrites: dict[str, Rewrite]) -> dict[str, Rewrite]:
    """Add the views that dbt drops with a rebuilt parent, even if they use nothing that changed."""
    graph, nodes = workspace.graph, workspace.dbt.manifest.nodes
    dropped, views = set(rewrites), {}
    for node in graph:
        if node.unique_id in dropped or dropped.isdisjoint(node.parents):
            continue
        if node.is_model and nodes[node.unique_id].config.materialized in _DROPPED_WITH_A_PARENT:
            dropped.add(node.unique_id)
            views[node.unique_id] = Rewrite("dbt drops it together with a relation that it reads")
    return {**rewrites, **views}
