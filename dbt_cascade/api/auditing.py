"""Compare stored tables with their own SQL, batch by batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import Any

from dbt_cascade.api.make_plan import make_plan
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.request import Request, Words, read_dates
from dbt_cascade.api.warehouse_changes import from_begin
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.cascade.outcome import Cause, PlanWarning
from dbt_cascade.cascade.start import Found
from dbt_cascade.errors import RequestError
from dbt_cascade.outputs.audit_result import ModelAudit, WrongBatch
from dbt_cascade.outputs.audit_table import render_audit
from dbt_cascade.project.selecting import state_methods
from dbt_cascade.project.warehouse.batch_dependence import BatchDependence
from dbt_cascade.project.warehouse.comparing import DEFAULT_TOLERANCE, Comparison
from dbt_cascade.project.warehouse.compiling import compile_unbatched
from dbt_cascade.project.warehouse.macro_queries import Answer, Question, ask, batch_at
from dbt_cascade.project.warehouse.session import Failure, visit
from dbt_cascade.time.text import When, timestamp

Progress = Callable[[ModelAudit, int, int], None]
"""Takes a model's result, how many models are done, and how many there are."""


@dataclass(frozen=True)
class Audit:
    models: tuple[ModelAudit, ...]
    warnings: tuple[PlanWarning, ...]
    as_of: datetime
    _workspace: Workspace = field(repr=False)
    _request: Request = field(repr=False)

    @property
    def differing(self) -> tuple[ModelAudit, ...]:
        return tuple(model for model in self.models if model.status == "differs")

    @property
    def not_judged(self) -> tuple[ModelAudit, ...]:
        return tuple(model for model in self.models if model.status == "not_judged")

    def plan(self, *, no_tests: bool = False) -> Plan:
        """Plan the wrong batches, and all that they affect in the selection."""
        causes = {}
        for model in self.differing:
            wrong = Cause(None, model.wrong, "differs from its SQL")
            cause = from_begin(model.node, self.as_of) if model.has_no_table else wrong
            if cause.ranges:
                causes[model.node.unique_id] = (cause,)
        message = "its columns are not those of its SQL. Rebuild it with dbt's --full-refresh"
        warnings = tuple(
            PlanWarning(model.name, message, "columns_differ")
            for model in self.models
            if model.only_in_sql or model.only_in_table
        )
        request = replace(self._request, no_tests=no_tests)
        return make_plan(self._workspace, request, Found(causes, warnings))

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self._workspace.dbt.target,
            "as_of": timestamp(self.as_of),
            "models": [model.to_dict() for model in self.models],
            "warnings": [str(warning) for warning in self.warnings],
        }

    def __getitem__(self, name: str) -> ModelAudit:
        return {model.name: model for model in self.models}[name]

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
    """What to audit, which is also what `Audit.plan` plans over, and how."""
    request = Request.read(select, changed={}, **selecting)
    as_of = request.as_of or datetime.now(timezone.utc).replace(microsecond=0)
    ignored = (ignore_columns,) if isinstance(ignore_columns, str) else tuple(ignore_columns)
    return request, Comparison(
        read_dates(event_time_start, event_time_end), as_of, ignored, tolerance
    )


def run_audit(
    workspace: Workspace, request: Request, comparison: Comparison, progress: Progress | None
) -> Audit:
    selected = workspace.select(request.criteria, request.state, request.against)
    nodes = [n for n in selected.selection.nodes if n.kind in (Kind.MICROBATCH, Kind.FULL_REFRESH)]
    if not nodes and not state_methods(workspace.dbt, request.criteria):
        where = f"'{request.criteria}'" if str(request.criteria) else "the project"
        raise RequestError(f"{where} has no microbatch model, and only those can be audited.")
    results: dict[Node, ModelAudit] = {}

    def record(result: ModelAudit) -> None:
        results[result.node] = result
        if progress:
            progress(result, len(results), len(nodes))

    if nodes:
        _judge(workspace, nodes, comparison, record)
    left_out = ((m.node, column) for m in results.values() for column in m.ignored_columns)
    warnings = [warning for warning in selected.warnings if warning.code != "state_selection"]
    warnings += [
        PlanWarning(None, f"no audited model has a column '{name}' to ignore", "unknown_column")
        for name in comparison.unused(left_out)
    ]
    models = tuple(results[node] for node in nodes)
    return Audit(models, tuple(warnings), comparison.as_of, workspace, request)


def _judge(
    workspace: Workspace,
    nodes: Sequence[Node],
    comparison: Comparison,
    record: Callable[[ModelAudit], None],
) -> None:
    def record_answer(question: Question, answer: Answer) -> None:
        record(_result(workspace.graph[question["unique_id"]], comparison, answer))

    with visit(workspace.dbt) as session:
        dependence = BatchDependence(session.manifest)
        reasons = {node: _why_not(node, comparison, dependence) for node in nodes}
        compiled = compile_unbatched(session, [node for node in nodes if not reasons[node]])
        questions = []
        for node in nodes:
            sql = compiled.get(node.unique_id)
            if sql is None:
                record(ModelAudit(node, reason=reasons[node]))
            elif isinstance(sql, Failure):
                reason = f"it does not compile without a batch: {sql.message}"
                record(ModelAudit(node, reason=reason))
            else:
                questions.append(comparison.question(node, sql))
        ask(session, "_audit", questions, record_answer)


def _why_not(node: Node, comparison: Comparison, dependence: BatchDependence) -> str | None:
    if node.fault:
        return f"{node.fault} ({node.file})"
    if not node.declaration.audit:
        return "it sets `audit: false`"
    if node.kind is Kind.FULL_REFRESH:
        return "it sets `full_refresh: true`, so its table holds only its last run"
    if node.is_cumulative:
        return "it is cumulative: each batch builds on the stored one before"
    if not comparison.span(node):
        return "the dates are before its begin" if comparison.dates else "no batch is complete yet"
    return dependence.of(node.unique_id)


def _result(node: Node, comparison: Comparison, answer: Answer) -> ModelAudit:
    if isinstance(answer, Failure):
        return ModelAudit(node, reason=f"its query failed: {answer.message}")
    if answer["is_missing"]:
        return ModelAudit(node, has_no_table=True)
    batches = (
        WrongBatch(batch_at(start, node.batch_size), missing, extra)
        for start, missing, extra in sorted(answer["batches"])
    )
    return ModelAudit(
        node,
        covered=comparison.span(node),
        wrong_batches=tuple(batches),
        only_in_table=tuple(answer["only_in_table"]),
        only_in_sql=tuple(answer["only_in_sql"]),
        ignored_columns=tuple(answer["ignored"]),
    )
