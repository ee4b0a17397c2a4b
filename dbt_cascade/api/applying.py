"""`apply`, the only command that builds tables."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import Any

from dbt_cascade.api.build_rounds import Applied, work_through
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.preparing import Prepared, prepare
from dbt_cascade.api.request import Repairs, Words, read_as_of, read_repairs, repairs_by_id
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.errors import RequestError, StrictError, WarehouseError
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.journal import APPLY, Done
from dbt_cascade.execution.verifying import read_verify
from dbt_cascade.execution.work_left import remaining
from dbt_cascade.outputs.summary import warning_lines
from dbt_cascade.project.unsafe_variables import ignoring_unsafe_variables
from dbt_cascade.time.text import When
from dbt_cascade.words import say

Options = Mapping[str, Any]

_ASK_FOR_A_PLAN = {
    *("select", "selector", "changed", "changed_since", "fill_gaps"),
    *("event_time_start", "event_time_end", "anchor", "catch_up", "modified"),
}
_FOR_A_SAVED_JOB = {
    "as_of",
    "no_tests",
    "verify",
    "repair",
    "profiles_dir",
    "target",
    "vars",
    "dbt_args",
    "state",
    "timings",
}


@dataclass(frozen=True)
class Run:
    """One run of the job in a folder."""

    folder: JobFolder
    deadline: float | None
    to_replace: Sequence[str]
    strict: bool
    began: float = field(default_factory=time.monotonic)

    @classmethod
    def read(
        cls, folder: JobFolder, max_minutes: float | None, replace: Words, strict: bool
    ) -> Run:
        is_number = isinstance(max_minutes, int | float)
        if max_minutes is not None and not (is_number and max_minutes > 0):
            raise RequestError(f"--max-minutes takes a number above 0, not {max_minutes!r}.")
        deadline = None if max_minutes is None else time.monotonic() + max_minutes * 60
        return cls(
            folder, deadline, replace.split() if isinstance(replace, str) else [*replace], strict
        )

    def of_options(self, options: Options, plan_and_save: Callable[[Options], Plan]) -> Applied:
        """`options` are those of `plan`. If they say what changed, it plans first."""
        given = {
            k: v for k, v in options.items() if v or (k in ("changed", "verify") and v is not None)
        }
        if given.keys().isdisjoint(_ASK_FOR_A_PLAN):
            if self.folder.file.exists() or not self.to_replace:
                return self.of_saved_job(**_for_saved_job(given))
            options = {**options, "changed": self.to_replace}
        with self.folder.locked(), ignoring_unsafe_variables(say):
            workspace = plan_and_save(options)._workspace
            job = self.folder.read()
            if not workspace.dbt.is_parsed:
                workspace = Workspace.reopen(job.launch)
            prepared = self._prepare(workspace, job, (), None)
            self._review(prepared, is_reviewed=False)
            return work_through(workspace, self.folder, prepared, self.deadline, self.began)

    def of_saved_job(
        self,
        as_of: When | None = None,
        no_tests: bool = False,
        verify: str | int | None = None,
        repair: Repairs | None = None,
        **loading: Any,
    ) -> Applied:
        present = read_as_of(as_of)
        bound, repairs = read_verify(verify), read_repairs(repair)
        self.folder.require_job()
        with self.folder.locked():
            job = self.folder.read()
            history = self.folder.history(job)
            is_started = job.was_started or history.runs
            asks_for_more = (
                present or self.to_replace or bound or repairs or job.to_verify or job.moved
            )
            job = replace(job, scope=replace(job.scope, verify=bound or job.scope.verify))
            if is_started and not asks_for_more and not remaining(job, history.done, None).tasks:
                say("The job is finished already.")
                return Applied()
            with ignoring_unsafe_variables(say):
                workspace = Workspace.reopen(job.launch, **loading)
                workspace.timings.keep(history.timed)  # A run that was killed saved no timings.
                if repairs:
                    job = job.with_repairs(repairs_by_id(workspace.graph, repairs))
                present = present or job.present(datetime.now(timezone.utc))
                prepared = self._prepare(workspace, job, history.done, present)
                if job.compared and prepared.differences:  # New work can outdate a comparison.
                    prepared = self._prepare(workspace, job.in_doubt_again(), history.done, present)
                if no_tests:
                    prepared = replace(prepared, job=_without_tests(prepared.job))
                self._review(prepared, is_reviewed=True)
                return work_through(workspace, self.folder, prepared, self.deadline, self.began)

    def _prepare(
        self, workspace: Workspace, job: Job, done: Sequence[Done], as_of: datetime | None
    ) -> Prepared:
        try:
            return prepare(workspace, job, done, as_of, self.to_replace)
        except WarehouseError:
            # The job was meant to run, so the next plan must not drop it.
            self.folder.journal(job).start(APPLY)
            raise

    def _review(self, prepared: Prepared, is_reviewed: bool) -> None:
        lines = [f"note: {note}" for note in prepared.notes]
        if prepared.differences:
            lines += ["The work differs from the plan:", *(f"  {d}" for d in prepared.differences)]
        is_stale = prepared.newly_stale and not prepared.job.catch_up
        if self.strict and (is_stale or (is_reviewed and prepared.differences)):
            lines += warning_lines((), prepared.newly_stale)
            lines.append("--strict stops here. Plan again, or run without --strict.")
            raise StrictError("\n".join(lines), prepared.plan)
        for line in lines:
            say(line)


def _for_saved_job(given: Options) -> Options:
    if others := sorted(given.keys() - _FOR_A_SAVED_JOB - {"project_dir", "strict"}):
        raise RequestError(
            f"--{others[0].replace('_', '-')} is for a new plan. Leave it out to run the saved "
            "job, or say what changed with --changed or --select."
        )
    return {name: given[name] for name in given.keys() & _FOR_A_SAVED_JOB}


def _without_tests(job: Job) -> Job:
    tests = {task.unique_id for task in job.tasks if task.is_test}
    tasks = (
        replace(task, after=tuple(id_ for id_ in task.after if id_ not in tests))
        for task in job.tasks
        if not task.is_test
    )
    return replace(job, tasks=tuple(tasks), scope=replace(job.scope, has_tests=False))
