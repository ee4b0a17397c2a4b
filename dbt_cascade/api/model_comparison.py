"""Compare models with their own SQL, and find out whether a rebuild would fix them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

from dbt_cascade.api.incremental_comparison import columns_of_the_run, compare_incrementals
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.cascade.merge_checks import merge_safety, runs_as_one_batch
from dbt_cascade.errors import WarehouseError
from dbt_cascade.outputs.audit_result import ModelAudit, WrongBatch
from dbt_cascade.project.warehouse.batch_dependence import BatchDependence
from dbt_cascade.project.warehouse.comparing import Part, Terms
from dbt_cascade.project.warehouse.compiling import try_compiling
from dbt_cascade.project.warehouse.macro_queries import Answer, Question, ask, batch_at
from dbt_cascade.project.warehouse.session import Failure, Session, visit
from dbt_cascade.time.ranges import NEVER, Ranges, Window

# A single batch that covers every row. Its bounds fit the date types of every warehouse.
_ALL_HISTORY = Ranges.between(*(datetime(y, 1, 1, tzinfo=timezone.utc) for y in (1980, 2100)))
_BATCHES_IN_A_QUERY = 31
_READS_TOO_LITTLE = "its SQL needs more than a batch reads. See `dbt-cascade check`"
_SAME_AGAIN = "batch by batch, its SQL gives just the rows that are stored"


def compare_models(
    workspace: Workspace,
    ranges: Mapping[Node, Ranges],
    terms: Terms | None = None,
    on_result: Callable[[ModelAudit], None] = lambda result: None,
) -> list[ModelAudit]:
    """Compare each model with its SQL over the batches that its ranges touch. Nothing is written.

    The SQL reads the parents as they are stored. `on_result` is called while dbt runs, so it must
    not call dbt.
    """
    if not ranges:
        return []
    with visit(workspace.dbt) as session:
        comparer = _Comparer(workspace, session, terms or Terms(), on_result)
        covered = {node: node.batch_size.cover(ranges[node]) for node in ranges}
        by_day = {node: covered.pop(node) for node in ranges if node.kind is Kind.INCREMENTAL}
        comparer.compare(covered)
        if by_day:
            compare_incrementals(workspace, session, by_day, comparer.terms, _result, comparer.keep)
    return [comparer.results[node] for node in ranges]


def compare_unless_unable(workspace: Workspace, ranges: Mapping[Node, Ranges]) -> list[ModelAudit]:
    """The comparison that `apply` makes. It ignores the columns that differ in every run.

    A warehouse error is not raised, but becomes the `reason` of each result.
    """
    graph = workspace.graph
    ignored = [f"{n.name}.{column}" for n in ranges for column in columns_of_the_run(graph, n)]
    try:
        return compare_models(workspace, ranges, Terms(tuple(ignored)))
    except WarehouseError as error:
        return [ModelAudit(node, reason=str(error)) for node in ranges]


@dataclass
class _Comparer:
    workspace: Workspace
    session: Session
    terms: Terms
    on_result: Callable[[ModelAudit], None]
    results: dict[Node, ModelAudit] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._dependence = BatchDependence(self.session.manifest)

    def compare(self, ranges: Mapping[Node, Ranges]) -> None:
        """Most models need one query. The others need one query for each group of batches."""
        questions, by_batch, doubted = [], [], []
        for node, covered in ranges.items():
            if reason := self._reason_to_skip(node, covered):
                self._record(ModelAudit(node, reason=reason))
                continue
            uses_batch = self._dependence.uses_batch(node.unique_id)
            if uses_batch and not runs_as_one_batch(self.workspace.graph, node):
                by_batch.append(node)
            else:
                whole = _one_batch(covered) if uses_batch else None
                sql = try_compiling(self.session, node, whole)
                if isinstance(sql, Failure):
                    self._record(_uncompiled(node, sql, whole))
                else:
                    questions.append(self._question(node, [Part(sql, covered)]))

        def receive(question: Question, answer: Answer) -> None:
            node = self.workspace.graph[question["unique_id"]]
            if isinstance(answer, Failure) and answer.wants_partition_filter:
                by_batch.append(node)  # In a batch, dbt filters each parent by date.
                return
            result = _result(node, ranges[node], [answer])
            codes = {finding.code for finding in self.workspace.findings(node)}
            if not result.wrong or merge_safety(self.workspace.graph, node).verdict == "safe":
                self._record(result)
            elif codes & {"window_too_narrow", "needs_window", "trim_misplaced"}:
                self._record(_incurable(result, result.wrong, _READS_TOO_LITTLE))
            else:
                doubted.append(result)

        ask(self.session, "_audit", questions, receive)
        for node in by_batch:
            self._record(self._batch_by_batch(node, ranges[node]))
        for result in doubted:
            rebuilt = self._batch_by_batch(result.node, result.wrong)
            unchanged = NEVER if rebuilt.reason else result.wrong - rebuilt.wrong
            self._record(_incurable(result, unchanged, _SAME_AGAIN))

    def _batch_by_batch(self, node: Node, covered: Ranges) -> ModelAudit:
        """Compare the table with what a rebuild of each batch would write."""
        parts = []
        for batch in node.batch_size.split(covered):
            sql = try_compiling(self.session, node, batch)
            if isinstance(sql, Failure):
                return _uncompiled(node, sql, batch)
            parts.append(Part(sql, Ranges([batch])))
        questions = [self._question(node, some) for some in _few_at_a_time(parts)]
        return _result(node, covered, ask(self.session, "_audit", questions))

    def _question(self, node: Node, parts: Sequence[Part]) -> Question:
        way = self.workspace.way_of(node)
        return self.terms.question(node, parts, way.key if way.key_moves else ())

    def _reason_to_skip(self, node: Node, covered: Ranges) -> str | None:
        if node.fault:
            return f"{node.fault} ({node.file})"
        if not node.declaration.audit:
            return "it sets `audit: false`"
        if node.kind is Kind.FULL_REFRESH:
            return "it sets `full_refresh: true`, so its table holds only its last run"
        if node.is_cumulative:
            return "it is cumulative: each batch builds on the stored one before"
        return self._dependence.of(node.unique_id) if covered else "it has no batch in the range"

    def _record(self, result: ModelAudit) -> None:
        if obstacle := result.extra_rows and self.workspace.way_of(result.node).obstacle:
            surplus = Ranges(b.window for b in result.wrong_batches if not b.missing_rows)
            result = _incurable(result, surplus, f"the extra rows would stay, as {obstacle}")
        self.keep(result)

    def keep(self, result: ModelAudit) -> None:
        self.results[result.node] = result
        self.on_result(result)


def _one_batch(covered: Ranges) -> Window:
    everything = _ALL_HISTORY | covered
    return Window(everything.start, everything.end)


def _few_at_a_time(parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
    for first in range(0, len(parts), _BATCHES_IN_A_QUERY):
        yield parts[first : first + _BATCHES_IN_A_QUERY]


def _uncompiled(node: Node, failure: Failure, batch: Window | None) -> ModelAudit:
    how = "" if batch else " without a batch"
    return ModelAudit(node, reason=f"it does not compile{how}: {failure.message}")


def _incurable(result: ModelAudit, batches: Ranges, because: str) -> ModelAudit:
    if not batches:
        return result
    why = result.incurable_because or because
    return replace(result, incurable=result.incurable | batches, incurable_because=why)


def _result(node: Node, covered: Ranges, answers: Sequence[Answer]) -> ModelAudit:
    counts = []
    for answer in answers:
        if isinstance(answer, Failure):
            return ModelAudit(node, reason=f"its query failed: {answer.message}")
        if answer["is_missing"]:
            return ModelAudit(node, has_no_table=True)
        counts += answer["batches"]
        columns = answer
    batches = (
        WrongBatch(batch_at(start, node.batch_size), missing, extra)
        for start, missing, extra in sorted(counts)
    )
    return ModelAudit(
        node,
        covered=covered,
        wrong_batches=tuple(batches),
        only_in_table=tuple(columns["only_in_table"]),
        only_in_sql=tuple(columns["only_in_sql"]),
        ignored_columns=tuple(columns["ignored"]),
    )
