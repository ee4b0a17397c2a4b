"""A plan, and the forms that it can take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dbt_cascade.api.request import Words
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.graph import DbtTest, Kind, Node
from dbt_cascade.cascade.outcome import NodeRanges, Outcome, PlannedModel, PlanWarning, Stale
from dbt_cascade.cascade.start import Selection
from dbt_cascade.errors import suggestion
from dbt_cascade.execution.catch_up_state import CatchUp
from dbt_cascade.execution.expected import Expected, expected_time
from dbt_cascade.execution.job import Job, Scope, Unfinished
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.moved_rows import Moved
from dbt_cascade.execution.steps import Replacing, Step, build_steps, render_script
from dbt_cascade.execution.tasks import Task, batches_past_horizon, most_at_once, order_tasks
from dbt_cascade.execution.verifying import to_verify
from dbt_cascade.files import write_whole
from dbt_cascade.outputs.document import plan_document
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.plan_text import render_tree
from dbt_cascade.outputs.totals import Totals
from dbt_cascade.project.repairing import scoped_vars
from dbt_cascade.project.settings import StrPath, with_home
from dbt_cascade.project.writing.ways import left_by_dbt
from dbt_cascade.time.ranges import RangesById, joined

if TYPE_CHECKING:
    import agate

    from dbt_cascade.api.build_rounds import Applied


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Which batches of which models to rebuild. `plan["name"]` gives one model."""

    origin: Origin
    outcome: Outcome
    _selection: Selection
    _tests: tuple[DbtTest, ...]
    _launch: Launch
    _hangs_at: int | None
    _workspace: Workspace
    _scope: Scope
    _inherited: Unfinished | None = None
    _catch_up: CatchUp | None = None
    _doubted: RangesById = field(default_factory=dict)
    """What an earlier catch-up has left to compare."""

    @property
    def models(self) -> tuple[PlannedModel, ...]:
        """The selected models that the change reaches, parents first."""
        return self.outcome.models

    @property
    def stale(self) -> tuple[Stale, ...]:
        """What the change reaches and this plan does not repair."""
        return self.outcome.stale

    @property
    def warnings(self) -> tuple[PlanWarning, ...]:
        return self.outcome.warnings

    @cached_property
    def totals(self) -> Totals:
        """The batches, queries and days read, beside those of one wide dbt window."""
        return Totals.of(self.models, self._selection.graph)

    @cached_property
    def expected(self) -> Expected | None:
        """How long `apply` may take, by the timings of earlier runs. None where there are none."""
        tasks = self._tasks if self.outcome.can_run else ()
        return expected_time(tasks, self._workspace.timings, self._workspace.dbt.threads)

    @cached_property
    def left_by_dbt_alone(self) -> str | None:
        """What `dbt retry` and the steps would leave wrong on this warehouse, unlike `apply`."""
        ways = (self._workspace.way_of(model.node) for model in self)
        return left_by_dbt(list(ways), self._selection.graph.adapter.name)

    @cached_property
    def to_verify(self) -> tuple[NodeRanges, ...]:
        """The doubted batches that `apply` may compare with their SQL, after the planned work."""
        selection = self._selection
        doubted = to_verify(self.stale, selection, self.origin.start, self._scope.verify)
        return tuple(NodeRanges(selection.graph[id_], ranges) for id_, ranges in doubted.items())

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The plan as plain dbt commands, in an order in which they can run."""
        return self._steps_of(self._tasks)

    @cached_property
    def launch(self) -> Launch:
        """How dbt is started. Where dbt 1.10 would deadlock, it gets a thread to spare."""
        if self._hangs_at is None:
            return self._launch
        # dbt runs the first and the last batch by themselves.
        waiting = {m.unique_id for m in self if m.batch_count > 2 and m.node.may_run_concurrently}
        at_once = most_at_once(self._tasks, waiting)
        return self._launch if at_once < self._hangs_at else self._launch.with_threads(at_once + 1)

    def __getitem__(self, name: str) -> PlannedModel:
        if name not in self._by_name:
            raise KeyError(f"the plan has no work for '{name}'.{suggestion(name, self._by_name)}")
        return self._by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[PlannedModel]:
        return iter(self.models)

    def __len__(self) -> int:
        return len(self.models)

    def __str__(self) -> str:
        return render_tree(self.outcome, self.expected)

    def __repr__(self) -> str:
        batches = sum(model.batch_count for model in self)
        return f"<Plan: {len(self)} models, {batches} batches, {len(self.stale)} left stale>"

    def to_dict(self) -> dict[str, Any]:
        """The plan JSON."""
        return plan_document(
            self.origin,
            self.launch,
            self.outcome,
            self.totals,
            self.steps,
            self.to_verify,
            self.expected,
        )

    def to_markdown(self) -> str:
        """The plan as a comment on a pull request. It fits GitHub's limit however large it is."""
        from dbt_cascade.outputs.markdown import render_markdown

        return render_markdown(self.origin, self.outcome, self.totals, self.expected, self._tasks)

    def to_html(self, job_dir: StrPath | None = None) -> str:
        """A self-contained page on which to review the plan.

        If its job is saved in `job_dir`, the page gives the `apply` command for that job.
        """
        from dbt_cascade.outputs.report import Running, render_report

        can_run = self.outcome.can_run
        running = Running(
            self.launch,
            self.steps,
            {task.unique_id: task for task in self._tasks} if can_run else {},
            self._steps_of,
            self.expected,
            self.left_by_dbt_alone if can_run else None,
            JobFolder.find(job_dir, self.launch.project_dir) if job_dir else None,
        )
        return render_report(self.origin, self.outcome, self._selection.graph, running)

    def _repr_html_(self) -> str:
        from dbt_cascade.outputs.report import render_notebook

        return render_notebook(self.origin, self.outcome, self._selection.graph, self.expected)

    def to_table(self) -> agate.Table:
        """One row for each window of each model."""
        from dbt_cascade.outputs.table import plan_table

        return plan_table(self.models)

    def to_job(self) -> Job:
        start, fingerprints = self.origin.start, self._workspace.fingerprints
        return Job(
            self._tasks,
            self._job_launch,
            datetime.now(timezone.utc),
            start,
            self.origin.follows_clock,
            self._scope,
            batches_past_horizon(self._selection, start) if self.outcome.passes_horizon else {},
            self._workspace.dbt.destination,
            {model.unique_id: fingerprints.of(model.unique_id) for model in self if model.is_run},
            frozenset(entry.unique_id for entry in self.stale),
            self._inherited,
            suspect=joined(self._doubted, self._inherited.to_verify if self._inherited else {}),
            unrepaired=frozenset(model.unique_id for model in self if model.action == "manual"),
            moved=self._inherited.moved if self._inherited else Moved(),
            catch_up=self._catch_up,
        )

    def write_job(
        self, job_dir: StrPath | None = None, *, discard_unfinished: bool = False
    ) -> list[str]:
        """Write the job, and return the arguments that make dbt or dbtRunner run it.

        It takes over what a started job in that folder has left unfinished.
        """
        from dbt_cascade.api.replanning import save

        folder = JobFolder.find(job_dir, self.launch.project_dir)
        return folder.retry_args(save(self, folder, discard_unfinished)[1].launch)

    def apply(
        self,
        job_dir: StrPath | None = None,
        *,
        max_minutes: float | None = None,
        replace: Words = (),
        strict: bool = False,
        discard_unfinished: bool = False,
    ) -> Applied:
        """Write the job and build it with dbt, on the project and the warehouse as they are now."""
        from dbt_cascade.api.applying import Run

        folder = JobFolder.find(job_dir, self.launch.project_dir)
        run = Run.read(folder, max_minutes, replace, strict)
        with folder.locked():
            self.write_job(job_dir, discard_unfinished=discard_unfinished)
            return run.of_saved_job()

    def write_script(self, path: StrPath) -> None:
        """Write the steps as a shell script that stops on failure."""
        write_whole(with_home(path), render_script(self.steps, self.launch), executable=True)

    def _steps_of(self, tasks: Sequence[Task]) -> tuple[Step, ...]:
        graph, today = self._selection.graph, self.origin.start.today(self.origin.generated_at)

        def replacing(id_: str) -> Replacing:
            return Replacing(
                str(graph.event_time(graph[id_])), scoped_vars(self._workspace.dbt, id_)
            )

        return build_steps(tasks, self._selectors, self.launch, today, replacing)

    @cached_property
    def _selectors(self) -> dict[str, str]:
        named: tuple[Node | DbtTest, ...] = (*(model.node for model in self), *self._tests)
        return {each.unique_id: each.selector for each in named}

    @cached_property
    def _by_name(self) -> dict[str, PlannedModel]:
        return {key: model for model in self for key in (model.unique_id, model.name)}

    @cached_property
    def _tasks(self) -> tuple[Task, ...]:
        pending = self._inherited.tasks if self._inherited else ()
        replaced = {task.unique_id for task in pending if task.replaces_table}
        code, kinds = self.origin.start.code, (Kind.MICROBATCH, Kind.SEED)
        replaced |= {
            m.unique_id for m in self if code.replaces(m.unique_id) and m.node.kind in kinds
        }
        return tuple(
            replace(task, replaces_table=True) if task.unique_id in replaced else task
            for task in order_tasks(self._selection, self.models, self._tests)
        )

    @property
    def _job_launch(self) -> Launch:
        """With `use_fast_test_edges`, dbt may not wait for a test that reads several nodes."""
        run = {task.unique_id for task in self._tasks}
        is_safe = all(len(test.parents) == 1 for test in self._tests if test.unique_id in run)
        return replace(self.launch, options={"use_fast_test_edges": is_safe, **self.launch.options})
