"""From a request to a plan."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timezone

from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.request import Request, repairs_by_id
from dbt_cascade.api.workspace import Selected, Workspace
from dbt_cascade.cascade import make_start
from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.catching_up import Backlog
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Outcome, PlanWarning
from dbt_cascade.cascade.start import Found, Selection, Start
from dbt_cascade.errors import ModelError, RequestError, StrictError
from dbt_cascade.execution.job import Scope
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.summary import warning_lines
from dbt_cascade.project.secrets import refuse_secrets
from dbt_cascade.project.selecting import Criteria, state_methods
from dbt_cascade.project.writing.ways import obstacle_warning
from dbt_cascade.time.ranges import NEVER, Ranges
from dbt_cascade.time.text import as_utc


def make_plan(workspace: Workspace, request: Request, found: Found | None = None) -> Plan:
    """`found` holds changes that were seen in the warehouse already, as by an audit."""
    now = datetime.now(timezone.utc).replace(microsecond=0)
    as_of = request.as_of or now
    changes = _changes_by_id(workspace.graph, request.changed or {})
    criteria = request.criteria
    if not str(criteria) and not request.finds_changes and found is None:
        below = " ".join(_and_below(workspace.graph[id_]) for id_ in sorted(changes))
        criteria = replace(criteria, select=below)
    selected = workspace.select(criteria, request.state, request.against)
    selection = selected.selection
    anchor = _anchor(request, selection)
    if request.asks_warehouse:
        from dbt_cascade.api.warehouse_changes import ask_warehouse

        found = ask_warehouse(workspace, selection, request.changed_since, request.fill_gaps, as_of)
    if request.names_changes:
        start = make_start.from_changes(selection, changes, as_of, found or Found())
    else:
        start = _start_from_dates(request, selection, anchor, as_of)
    start = replace(start, repairs=repairs_by_id(workspace.graph, request.repairs))
    dbt, following, backlog = workspace.dbt, None, Backlog()
    selects_by_state = "state" in state_methods(dbt, criteria)
    if request.catch_up:
        from dbt_cascade.api.catching_up import catch_up

        start, following, backlog = catch_up(workspace, selection, start, request.state_file, as_of)
    if request.modified or (selects_by_state and selection.ids and not request.compat):
        start = _with_edits(workspace, selection, start, request)

    origin = Origin(
        generated_at=now,
        as_of=as_of,
        follows_clock=request.as_of is None,
        selection=str(criteria),
        anchor=anchor.name if anchor else None,
        start=start,
        manifest_path=str(dbt.manifest_path) if dbt.manifest_path else None,
        manifest_generated_at=as_utc(dbt.manifest.metadata.generated_at),
        max_days=workspace.settings.max_days,
    )
    is_lasting = not state_methods(dbt, criteria)
    scope = Scope(
        criteria=criteria if is_lasting else None,
        is_whole_project=request.criteria == Criteria(),
        has_tests=not request.no_tests,
        verify=request.verify,
    )
    if request.no_tests:
        selected = replace(selected, tests=())
    # A project that has not moved from zhao-dbt-plan would fail the checks.
    plan = assemble(workspace, selected, origin, scope, is_checked=not request.compat)
    if request.compat:
        from dbt_cascade.api.zhao_compat import ZhaoPlan

        plan = ZhaoPlan.beside(plan, anchor)
    if following:
        plan = replace(plan, _catch_up=following, _doubted=backlog.doubted)
    # Refusing a catch-up because of a stale model would block every later night too.
    if request.strict and (plan.warnings or (plan.stale and not following)):
        raise StrictError("\n".join(warning_lines(plan.warnings, plan.stale)), plan)
    return plan


def assemble(
    workspace: Workspace, selected: Selected, origin: Origin, scope: Scope, is_checked: bool = True
) -> Plan:
    """Every plan is made here, so this is where it is checked before anything records it."""
    launch, dbt = workspace.launch, workspace.dbt
    refuse_secrets((launch, scope, origin.selection, origin.manifest_path), dbt.root, dbt.target)
    outcome = cascade(
        selected.selection,
        origin.start,
        origin.max_days,
        launch.standalone_command,
        workspace.timings.seconds_per_batch,
    )
    if is_checked:
        warnings = (*selected.warnings, *outcome.warnings, *_findings(workspace, outcome))
        outcome = replace(outcome, warnings=warnings)
    workspace.graph.source.save()
    return Plan(
        origin, outcome, selected.selection, selected.tests, launch, dbt.hangs_at, workspace, scope
    )


def _with_edits(
    workspace: Workspace, selection: Selection, start: Start, request: Request
) -> Start:
    # It imports sqlglot, which a plan may not need.
    from dbt_cascade.api.modified import naming_modified, with_modified

    state = workspace.state_folder(request.state)
    if request.modified:
        return with_modified(workspace, start, state, request.against, request.history_from)
    return naming_modified(workspace, selection, start, state, request.against)


def _and_below(node: Node) -> str:
    """A `+` belongs to one part of an intersection, so give it to each."""
    return ",".join(f"{part}+" for part in node.selector.split(","))


def _changes_by_id(graph: Graph, by_name: Mapping[str, Ranges]) -> dict[str, Ranges]:
    changes: dict[str, Ranges] = {}
    for name, ranges in by_name.items():
        id_ = graph.find(name, "--changed").unique_id
        changes[id_] = changes.get(id_, NEVER) | ranges
    return {id_: ranges for id_, ranges in changes.items() if ranges}


def _anchor(request: Request, selection: Selection) -> Node | None:
    if not request.anchor:
        return None
    anchor = selection.graph.find(request.anchor, "--anchor")
    if anchor.unique_id not in selection.ids or anchor.kind is Kind.SOURCE:
        raise RequestError(
            f"--anchor: '{anchor.name}' is not a model of the selection '{request.criteria}'. "
            "Select it, or anchor on a model that is selected."
        )
    return anchor


def _start_from_dates(
    request: Request, selection: Selection, anchor: Node | None, as_of: datetime
) -> Start:
    if request.dates is None:
        return make_start.from_yesterday(selection, as_of)
    if anchor:
        return make_start.from_anchor(selection, anchor, request.dates, as_of)
    return make_start.from_dates(selection, request.dates, as_of)


def _findings(workspace: Workspace, outcome: Outcome) -> list[PlanWarning]:
    """What `check` finds in the planned models, and in those whose edges the graph may lack."""
    planned = {model.node: workspace.findings(model.node) for model in outcome.models}
    findings = [finding for found in planned.values() for finding in found]
    if fatal := [str(finding) for finding in findings if finding.stops_run]:
        raise ModelError("\n".join(fatal))
    for node in workspace.graph:
        if node not in planned:
            findings += workspace.hidden_edges(node)
    ways = {node: workspace.way_of(node) for node in planned}
    return [
        *(PlanWarning(f.model, f.advice, f.code) for f in findings),
        *(obstacle_warning(node, way) for node, way in ways.items() if way.obstacle),
    ]
