"""Compare a job's doubted batches with their SQL, and treat those that differ as changed."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dbt_cascade.api.model_comparison import compare_unless_unable
from dbt_cascade.api.preparing import Prepared
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.cascade.outcome import Cause, NodeRanges
from dbt_cascade.cascade.repair_choice import repair_of
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.tasks import Task
from dbt_cascade.outputs.audit_result import ModelAudit
from dbt_cascade.outputs.summary import amount_to_compare
from dbt_cascade.project.warehouse.tables import target_tables
from dbt_cascade.time.ranges import NEVER, Ranges, Window, joined
from dbt_cascade.words import say, some_of

_NEVER_THE_SAME = (
    "a batch that was just built differs already, so its SQL may give other values each time"
)
_HISTORY_IS_GONE = (
    "its SQL gives no rows for its oldest batches, so their sources may be gone, and a rebuild "
    "would delete them"
)


@dataclass
class Settler:
    workspace: Workspace
    _just_built: dict[str, Ranges] = field(default_factory=dict)
    """Batches that must equal their SQL by now. If one differs, the comparison is not reliable."""
    _narrowed: set[str] = field(default_factory=set)

    def saw_built(self, tasks: Sequence[Task]) -> None:
        graph, ids = self.workspace.graph, {task.unique_id for task in tasks}
        kept = {k: v for k, v in self._just_built.items() if ids.isdisjoint(graph.ancestors({k}))}
        self._just_built = {**kept, **{t.unique_id: t.ranges for t in tasks if t.grain or t.repair}}

    def ready(self, prepared: Prepared) -> tuple[Task, ...]:
        """The tasks that need not wait for a guessed model to be compared."""
        waiting = set(prepared.guessed - self._narrowed) | prepared.waiting
        waiting &= {task.unique_id for task in prepared.job.tasks}
        for task in prepared.job.tasks:
            if not waiting.isdisjoint(task.after):
                waiting.add(task.unique_id)
        return tuple(task for task in prepared.job.tasks if task.unique_id not in waiting)

    def narrow_next(self, job: Job, guessed: Collection[str]) -> Job:
        """Compare the guessed models that wait for no other, and skip their batches that are right."""
        first = {
            self.workspace.graph[t.unique_id]: t.ranges
            for t in job.tasks
            if not t.after and t.unique_id in guessed
        }
        built = job.built
        for result in self._compare(first) if first else ():
            self._narrowed.add(result.node.unique_id)
            if not (result.only_in_sql or result.only_in_table):
                built = joined(built, {result.node.unique_id: result.covered - result.wrong})
        return replace(job, built=built)

    def compare_next(self, job: Job) -> Job:
        """Compare the models that have no doubted model above them. `job` has no task left."""
        graph = self.workspace.graph
        above = graph.nearest_above(job.to_verify)
        first = {
            graph[id_]: ranges | self._just_built.get(id_, NEVER)
            for id_, ranges in job.to_verify.items()
            if not above[id_]
        }
        for result in self._compare(first):
            job = self._with_result(job, result)
        return job

    def _compare(self, ranges: Mapping[Node, Ranges]) -> list[ModelAudit]:
        amount = amount_to_compare([NodeRanges(*each) for each in ranges.items()])
        say(f"comparing: {amount} of {some_of([node.name for node in ranges])}, with the SQL")
        return compare_unless_unable(self.workspace, ranges)

    def _with_result(self, job: Job, result: ModelAudit) -> Job:
        graph, id_ = self.workspace.graph, result.node.unique_id
        doubted = job.to_verify[id_]
        compared = joined(job.compared, {id_: doubted})
        if why := result.reason or self._why_not_trusted(result):
            say(f"note: {result.name} stays in doubt, as {why}")
            return replace(job, compared=compared)
        if result.node.kind is Kind.INCREMENTAL and not repair_of(graph, result.node, job.start):
            settled = joined(job.start.settled, {id_: doubted - result.wrong})
            return replace(job, start=replace(job.start, settled=settled), compared=compared)
        if result.curable and id_ not in self._just_built:
            # Rebuild one batch first. If it still differs, the comparison is not reliable.
            return _with_change(
                job, id_, Ranges([next(result.node.batch_size.split(result.curable))])
            )
        if result.incurable:
            say(f"note: a rebuild cannot cure all of {result.name}, as {result.incurable_because}")
        start = replace(
            job.start, settled=joined(job.start.settled, {id_: doubted - result.incurable})
        )
        suspect = joined(job.suspect, {id_: result.incurable - doubted})
        job = replace(
            job, start=start, compared=joined(compared, {id_: result.incurable}), suspect=suspect
        )
        return _with_change(job, id_, result.curable)

    def _why_not_trusted(self, result: ModelAudit) -> str | None:
        id_ = result.node.unique_id
        if result.has_no_table or result.only_in_sql or result.only_in_table:
            return "its table does not have the columns of its SQL"
        if result.curable & self._just_built.get(id_, NEVER):
            return _NEVER_THE_SAME
        is_batched = result.node.runs_in_batches  # `replace` has a guard of its own.
        if is_batched and result.curable and not (first := result.wrong_batches[0]).missing_rows:
            with target_tables(self.workspace.dbt) as tables:
                stored = tables.row_counts({id_: Window(result.covered.start, first.window.end)})
            if stored[id_] == first.extra_rows:
                return _HISTORY_IS_GONE
        return None


def _with_change(job: Job, unique_id: str, differing: Ranges) -> Job:
    if not differing:
        return job
    cause = Cause(None, differing, "differs from its SQL")
    causes = {**job.start.causes, unique_id: (*job.start.causes.get(unique_id, ()), cause)}
    built = {**job.built, unique_id: job.built.get(unique_id, NEVER) - differing}
    return replace(job, start=replace(job.start, causes=causes), built=built)
