"""Compare stored tables with their own SQL, batch by batch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import Any

from dbt_cascade.api.make_plan import make_plan
from dbt_cascade.api.model_comparison import compare_models
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.request import Repairs, Request, Words, read_dates, read_repairs
from dbt_cascade.api.warehouse_changes import from_begin
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause, PlanWarning
from dbt_cascade.cascade.start import Found
from dbt_cascade.errors import RequestError, suggestion
from dbt_cascade.execution.stale_at_run_time import by_replacing
from dbt_cascade.outputs.audit_result import ModelAudit
from dbt_cascade.outputs.audit_table import incurable_in_words, render_audit
from dbt_cascade.project.selecting import state_methods
from dbt_cascade.project.warehouse.comparing import DEFAULT_TOLERANCE, Comparison, Terms
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges
from dbt_cascade.time.text import When, timestamp

Progress = Callable[[ModelAudit, int, int], None]
"""Called with a model's result, how many models are done, and how many there are."""


@dataclass(frozen=True)
class Audit:
    models: tuple[ModelAudit, ...]
    warnings: tuple[PlanWarning, ...]
    as_of: datetime
    not_compared: tuple[str, ...]
    """The selected snapshots and table models. Every run rebuilds a table model completely."""
    _workspace: Workspace = field(repr=False)
    _request: Request = field(repr=False)

    @property
    def differing(self) -> tuple[ModelAudit, ...]:
        return tuple(model for model in self.models if model.status == "differs")

    @property
    def not_judged(self) -> tuple[ModelAudit, ...]:
        return tuple(model for model in self.models if model.status == "not_judged")

    def plan(self, *, no_tests: bool = False, repair: Repairs | None = None) -> Plan:
        """Plan the wrong batches that a rebuild can fix, and the selected batches that they affect."""
        causes = {}
        for model in self.differing:
            wrong = Cause(None, model.curable, "differs from its SQL")
            cause = from_begin(model.node, self.as_of) if model.has_no_table else wrong
            if cause.ranges:
                causes[model.node.unique_id] = (cause,)
        message = "its table and its SQL have different columns. To fix that, {}"
        warnings = tuple(
            PlanWarning(model.name, message.format(by_replacing(model.node)), "columns_differ")
            for model in self.models
            if model.only_in_sql or model.only_in_table
        )
        warnings += tuple(
            PlanWarning(model.name, incurable_in_words(model), "incurable")
            for model in self.models
            if model.incurable
        )
        request = replace(self._request, no_tests=no_tests, repairs=read_repairs(repair))
        return make_plan(self._workspace, request, Found(causes, warnings))

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self._workspace.dbt.target,
            "as_of": timestamp(self.as_of),
            "models": [model.to_dict() for model in self.models],
            "not_compared": list(self.not_compared),
            "warnings": [str(warning) for warning in self.warnings],
        }

    def __getitem__(self, name: str) -> ModelAudit:
        by_name = {model.name: model for model in self.models}
        if name not in by_name:
            raise KeyError(f"the audit has no model '{name}'.{suggestion(name, by_name)}")
        return by_name[name]

    def __contains__(self, name: object) -> bool:
        return any(model.name == name for model in self.models)

    def __iter__(self) -> Iterator[ModelAudit]:
        return iter(self.models)

    def __len__(self) -> int:
        return len(self.models)

    def __str__(self) -> str:
        return render_audit(self.models)


def read_audit(
    select: Words | None = None,
    *,
    event_time_start: When | None = None,
    event_time_end: When | None = None,
    ignore_columns: Words = (),
    tolerance: float = DEFAULT_TOLERANCE,
    **selecting: Any,
) -> tuple[Request, Comparison]:
    """Read the options into what to audit and how to compare it. `Audit.plan` reuses the request."""
    request = Request.read(select, changed={}, **selecting)
    as_of = request.as_of or datetime.now(timezone.utc).replace(microsecond=0)
    ignored = (ignore_columns,) if isinstance(ignore_columns, str) else tuple(ignore_columns)
    return request, Comparison(
        read_dates(event_time_start, event_time_end, as_of), as_of, Terms(ignored, tolerance)
    )


def run_audit(
    workspace: Workspace, request: Request, comparison: Comparison, progress: Progress | None
) -> Audit:
    selected = workspace.select(request.criteria, request.state, request.against)
    graph, stored = workspace.graph, [n for n in selected.selection.nodes if n.is_stored]
    nodes = [node for node in stored if node.kind not in (Kind.TABLE, Kind.SNAPSHOT)]
    if not nodes and not state_methods(workspace.dbt, request.criteria):
        where = f"'{request.criteria}'" if str(request.criteria) else "the project"
        raise RequestError(f"{where} has no incremental model, and only those can be audited.")
    results: dict[Node, ModelAudit] = {}

    def record(result: ModelAudit) -> None:
        results[result.node] = result = _from_first_day(result)
        if progress:
            progress(result, len(results), len(nodes))

    spans = {node: comparison.span(node) for node in nodes}
    for node in nodes:
        if reason := _reason_to_skip(graph, node, spans[node], comparison):
            record(ModelAudit(node, reason=reason))
    compare_models(
        workspace, {n: spans[n] for n in nodes if n not in results}, comparison.terms, record
    )
    left_out = ((m.node, column) for m in results.values() for column in m.ignored_columns)
    warnings = list(selected.warnings)
    warnings += [
        PlanWarning(None, f"no audited model has a column '{name}' to ignore", "unknown_column")
        for name in comparison.terms.unused(left_out)
    ]
    judged = {node.unique_id for node in nodes if results[node].status != "not_judged"}
    above = graph.nearest_above({node.unique_id for node in graph if node.is_stored})
    models = tuple(
        replace(results[n], unchecked_parents=_names(graph, set(above[n.unique_id]) - judged))
        if n.unique_id in judged
        else results[n]
        for n in nodes
    )
    others = tuple(node.name for node in stored if node not in results)
    return Audit(models, tuple(warnings), comparison.as_of, others, workspace, request)


def _reason_to_skip(graph: Graph, node: Node, span: Ranges, comparison: Comparison) -> str | None:
    if node.kind is Kind.INCREMENTAL and not graph.event_time(node):
        return "it has no event_time, and none can be traced through its SQL"
    if not span:
        return "the dates are before its begin" if comparison.dates else "no batch is complete yet"
    return None


def _from_first_day(result: ModelAudit) -> ModelAudit:
    """If all history was compared, count batches from the first row of the table or of its SQL."""
    if not result.covered or result.covered.start != DAWN:
        return result
    firsts = [result.first_day, result.wrong.start if result.wrong else None]
    first = min(filter(None, firsts), default=DUSK)
    return replace(result, covered=result.covered.clip(first, DUSK))


def _names(graph: Graph, unique_ids: set[str]) -> tuple[str, ...]:
    return tuple(sorted(graph[id_].name for id_ in unique_ids))
