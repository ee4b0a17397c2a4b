"""`--catch-up`: plan from the state file and the warehouse, and update that file as a job runs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dbt_cascade.api.warehouse_changes import NO_TABLE, ask_warehouse, event_times
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade import catching_up
from dbt_cascade.cascade.catching_up import Backlog
from dbt_cascade.cascade.code_change import IS_NEW, CodeChange, Rewrite
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.cascade.outcome import Cause, PlanWarning
from dbt_cascade.cascade.start import Found, Selection, Start
from dbt_cascade.execution.catch_up_state import CatchUp, State, default_file, read_state
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.journal import Done
from dbt_cascade.execution.work_left import unfinished
from dbt_cascade.project import seeds
from dbt_cascade.project.settings import StrPath, absolute
from dbt_cascade.project.warehouse.by_day import by_day
from dbt_cascade.project.warehouse.macro_queries import ask
from dbt_cascade.project.warehouse.new_rows import NewRows, Source, new_rows
from dbt_cascade.project.warehouse.session import Failure, has_database, visit
from dbt_cascade.time.ranges import ALWAYS, DAWN, NEVER, Ranges, joined, union
from dbt_cascade.time.text import parse_utc, timestamp
from dbt_cascade.words import some_of

if TYPE_CHECKING:
    from dbt_cascade.api.preparing import Prepared

_AFTER_ANY_ROW = "2100-01-01"


def catch_up(
    workspace: Workspace,
    selection: Selection,
    changes: Start,
    state_file: StrPath | None,
    as_of: datetime,
) -> tuple[Start, CatchUp, Backlog]:
    """Add to `changes` everything that is new or pending since the last run.

    Also return the next contents of the state file, and the pending work that this run takes over.
    """
    dbt, graph = workspace.dbt, workspace.graph
    file = absolute(state_file) if state_file else default_file(dbt.root, dbt.target)
    state = read_state(file, State(dbt.config.project_name, dbt.target, dbt.destination))
    sources = catching_up.sources_of(selection)
    dated = event_times(graph, filter(graph.time_columns.followed, sources))
    new = _new_rows(workspace, dated, state, as_of)
    unmarked = frozenset(
        n.unique_id for n in selection.nodes if n.unique_id not in state.built_until
    )
    checksums = {
        n.unique_id: seeds.checksum(dbt, n) for n in selection.nodes if n.kind is Kind.SEED
    }
    for found in (
        _as_found(workspace, new),
        _gaps(workspace, unmarked, as_of),
        _edited_seeds(workspace, state, checksums),
    ):
        changes = changes.with_found(found)

    ours = selection.ids | {source.unique_id for source in sources}
    backlog = state.backlog.of(ours)
    timed = [id_ for id_ in new.found if dbt.manifest.sources[id_].loaded_at_field]
    start = catching_up.catching_up(selection, changes, state.built_until, backlog, timed, as_of)
    start = replace(
        start,
        first_new_dates=_first_new_dates(workspace, selection, start),
        code=_created_whole(workspace, start),
        note=_note(workspace, state, unmarked, start),
    )
    until = {n.unique_id: as_of for n in selection.nodes if n.kind is not Kind.SOURCE}
    until |= {id_: max(at, until.get(id_, at)) for id_, at in state.built_until.items()}
    following = CatchUp.after(
        file,
        state,
        built_until=until,
        sources={**state.sources, **new.marks},
        seeds={**state.seeds, **checksums},
        backlog=state.backlog.of({*state.backlog.pending, *state.backlog.doubted} - ours),
    )
    return start, following, backlog


def record_start(prepared: Prepared) -> None:
    """Record the whole change as pending before any write, so that a killed run loses nothing."""
    job = prepared.job
    if job.catch_up:
        backlog = Backlog(_changes(job.start), job.suspect, _first_new(job.start))
        job.catch_up.record(backlog | pending_elsewhere(prepared))


def record_end(
    prepared: Prepared, rest: Job, done: Sequence[Done], failed: Collection[str]
) -> None:
    """Record the unfinished work as pending.

    Bad rows may have caused a failure, and someone may correct them in the source. So the part of
    the change that the failed batches and tests read is pending again too.
    """
    job, workspace = prepared.job, prepared.plan._workspace
    if not job.catch_up:
        return
    tasks = (task for task in unfinished(job, done, None).tasks if not task.is_test)
    left = {
        task.unique_id: task.ranges for task in tasks if task.unique_id not in job.start.unchanged
    }
    tested = (id_ for test in workspace.tests if test.unique_id in failed for id_ in test.parents)
    suspects = {id_: left[id_] for id_ in failed if id_ in left} | dict.fromkeys(tested, ALWAYS)
    read = catching_up.read_by(workspace.graph, suspects)
    changes = joined(
        _changes(job.start),
        {m.unique_id: m.ranges for m in prepared.plan if m.node.kind is Kind.INCREMENTAL},
    )
    again = {id_: ranges & read.get(id_, NEVER) for id_, ranges in changes.items()}
    pending = joined(left, again, rest.moved.batches)
    backlog = Backlog(pending, rest.to_verify, _first_new(job.start) if pending else None)
    job.catch_up.record(backlog | pending_elsewhere(prepared))


def pending_elsewhere(prepared: Prepared) -> Backlog:
    """The work that this run's changes cause in models that another selection keeps up to date."""
    assert prepared.job.catch_up is not None
    selection, known = prepared.plan._selection, prepared.job.catch_up.state.built_until
    doubted = {
        entry.unique_id: entry.ranges
        for entry in prepared.stale
        if entry.is_doubt and entry.unique_id in known and entry.unique_id not in selection.ids
    }
    return Backlog(catching_up.pending_elsewhere(selection, prepared.job.start, known), doubted)


def _changes(start: Start) -> dict[str, Ranges]:
    changed = start.causes.keys() - start.unchanged
    return {id_: union(cause.ranges for cause in start.causes[id_]) for id_ in sorted(changed)}


def _first_new(start: Start) -> datetime:
    return min(filter(None, (start.asked.start, start.unfinished_since)))


def _new_rows(
    workspace: Workspace, dated: dict[Node, str], state: State, as_of: datetime
) -> NewRows:
    if not dated or not has_database(workspace.dbt):
        return NewRows()
    configs: Any = workspace.dbt.manifest.sources
    sources = [
        Source(node.unique_id, column, configs[node.unique_id].loaded_at_field)
        for node, column in dated.items()
        if node.unique_id in configs
    ]
    with visit(workspace.dbt) as session:
        return new_rows(by_day(session, dated), sources, state.sources, as_of)


def _as_found(workspace: Workspace, new: NewRows) -> Found:
    """If a source's query failed, warn and go on. The next run looks for the same rows again."""
    causes = {id_: (Cause(None, at, "new rows"),) for id_, at in new.found.items() if at}
    warnings = (
        PlanWarning(
            workspace.graph[id_].name,
            f"the query for its late rows failed: {why}",
            "source_not_asked",
        )
        for id_, why in new.failures.items()
    )
    return Found(causes, tuple(warnings))


def _gaps(workspace: Workspace, unmarked: frozenset[str], as_of: datetime) -> Found:
    graph = workspace.graph
    models = {id_ for id_ in unmarked if graph[id_].kind in (Kind.MICROBATCH, Kind.INCREMENTAL)}
    if not models or not has_database(workspace.dbt):
        return Found()
    return Found(
        ask_warehouse(workspace, Selection(graph, frozenset(models)), None, True, as_of).causes
    )


def _created_whole(workspace: Workspace, start: Start) -> CodeChange:
    """The first run of an ordinary incremental model builds its old dates too."""
    missing = (
        k for k, causes in start.causes.items() if any(c.setting == NO_TABLE for c in causes)
    )
    new = (id_ for id_ in missing if workspace.graph[id_].kind is Kind.INCREMENTAL)
    return CodeChange(dict.fromkeys(new, Rewrite(IS_NEW)))


def _edited_seeds(workspace: Workspace, state: State, checksums: dict[str, str]) -> Found:
    dbt, graph, causes = workspace.dbt, workspace.graph, {}
    for id_, checksum in checksums.items():
        if state.seeds.get(id_, checksum) != checksum:
            before = seeds.find_version(dbt, graph[id_], state.seeds[id_])
            if dates := seeds.compare(dbt, graph, graph[id_], before).dates:
                causes[id_] = (Cause(None, dates, "its file has changed"),)
    return Found(causes)


def _first_new_dates(
    workspace: Workspace, selection: Selection, start: Start
) -> dict[str, datetime]:
    graph = workspace.graph
    models = (node for node in selection.nodes if node.kind is Kind.INCREMENTAL and node.code.text)
    # Such a model loads the rows after its latest one, with `>` or `>=`.
    tests = {node: test for node in models if (test := graph.source.high_water_test(graph, node))}
    if not tests or not has_database(workspace.dbt):
        return {}
    questions = [{"unique_id": n.unique_id, "column": None, "until": _AFTER_ANY_ROW} for n in tests]
    with visit(workspace.dbt) as session:
        answers = ask(by_day(session, event_times(graph, tests)), "_latest", questions)
    return {
        node.unique_id: catching_up.first_new_date(
            graph, start, node, parse_utc(answer["latest"]), tests[node] == ">"
        )
        if answer["latest"]
        else DAWN
        for node, answer in zip(tests, answers, strict=True)
        if not isinstance(answer, Failure)
    }


def _note(workspace: Workspace, state: State, unmarked: frozenset[str], start: Start) -> str:
    nodes = (workspace.graph[id_] for id_ in sorted(unmarked))
    names = [node.name for node in nodes if node.is_stored]
    if state.run and not names:
        return f"catching up from {timestamp(start.asked.start)} UTC"
    of = f" of {some_of(names)}" if state.run else ""
    return (
        f"this is the first catch-up{of}, so it builds what `dbt build` would and fills gaps. "
        "To find rows that arrived late before this run, run `dbt-cascade audit --plan` once"
    )
