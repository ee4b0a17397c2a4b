"""All that Airflow and Dagster share: the tasks, a run's parameters, and the planning task."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from inspect import signature
from pathlib import Path
from typing import Any, Protocol

from dbt_cascade.api.catching_up import pending_elsewhere, record_start
from dbt_cascade.api.make_plan import make_plan
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.preparing import Prepared, prepare
from dbt_cascade.api.projects import Project
from dbt_cascade.api.request import Request
from dbt_cascade.api.shortcuts import LOAD_KEYWORDS, split_keywords
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.catching_up import Backlog
from dbt_cascade.errors import RequestError, suggestion
from dbt_cascade.execution.catch_up_state import CatchUp
from dbt_cascade.execution.job_document import to_document
from dbt_cascade.integrations.task_graph import Narrowing, TaskGraph
from dbt_cascade.outputs import summary
from dbt_cascade.project.selecting import EVERYTHING
from dbt_cascade.project.settings import StrPath, find_project
from dbt_cascade.project.unsafe_variables import ignoring_unsafe_variables
from dbt_cascade.time.text import as_utc

PARAMETERS: dict[str, tuple[type, str]] = {
    "changed": (list, "What changed, such as source:raw.orders=2026-07-01..2026-07-03."),
    "event_time_start": (str, "The first day to rebuild, or a timestamp."),
    "event_time_end": (str, "The last day to rebuild, or the timestamp before which to stop."),
    "anchor": (
        str,
        "Apply the dates to this model. Its upstream models get the dates that it reads.",
    ),
    "select": (str, "The models to include, in dbt's selection syntax."),
    "exclude": (str, "Models and tests to leave out."),
}
"""The parameters of a run, each with its type and its help. Each is a keyword of `plan()`."""

DONE = "done"
"""The task that ends a run."""

_PLAN_KEYWORDS = signature(Project.plan).parameters.keys() - {"self", "as_of", "compat"}


class Logger(Protocol):
    def info(self, message: str, /) -> object: ...
    def warning(self, message: str, /) -> object: ...


@dataclass(frozen=True)
class Pipeline:
    project_dir: Path
    tasks: TaskGraph
    options: Mapping[str, Any]

    @classmethod
    def define(
        cls,
        project_dir: StrPath,
        manifest: StrPath | None = None,
        only: Narrowing | None = None,
        **options: Any,
    ) -> Pipeline:
        """Schedulers call this over and over, so it neither plans nor imports dbt."""
        known = LOAD_KEYWORDS | _PLAN_KEYWORDS
        for name in options.keys() - known:
            hint = suggestion(name, known) or f" The options are {', '.join(sorted(known))}."
            raise RequestError(f"an orchestrated plan takes no option '{name}'.{hint}")
        root = find_project(project_dir)
        return cls(root, TaskGraph.read(root / (manifest or "target/manifest.json"), only), options)

    def plan(
        self, parameters: Mapping[str, Any], run_time: datetime | None, log: Logger
    ) -> dict[str, dict[str, Any]]:
        """Plan one run, and return the job of each task that has work, as plain JSON."""
        loading, options = split_keywords(self._options_with(parameters))
        request = Request.read(**options)  # A mistyped date should not wait for a parse.
        now = datetime.now(timezone.utc)
        if not request.dates and not request.names_changes:
            request = replace(request, as_of=min(as_utc(run_time or now), now))
        with ignoring_unsafe_variables(log.warning):
            workspace = Workspace.open(self.project_dir, **loading)
            asked = make_plan(workspace, request)
            # Plan again as of now: rerunning an old day must also repair the later batches that
            # read it. The checks run here, as a missing table adds work to the downstream tasks.
            prepared = prepare(workspace, replace(asked.to_job(), follows_clock=True), (), now)
        _report(asked, prepared, log)
        jobs = self.tasks.split(prepared.job, workspace.graph)
        documents = {name: to_document(job) for name, job in jobs.items()}
        if catch_up := prepared.job.catch_up:
            record_start(prepared)
            state = replace(
                catch_up.state, backlog=catch_up.state.backlog | pending_elsewhere(prepared)
            )
            documents[DONE] = replace(catch_up, state=state).to_document(self.project_dir)
        return documents

    @property
    def catches_up(self) -> bool:
        return bool(self.options.get("catch_up"))

    def finish(self, document: Mapping[str, Any] | None) -> None:
        """Call this when every task has succeeded. Until then, the run's work counts as pending."""
        if document:
            CatchUp.from_document(document).at(self.project_dir).record(Backlog())

    def _options_with(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        asked = {name: parameters[name] for name in PARAMETERS if parameters.get(name)}
        options = {**self.options, **asked}
        if asked.keys() & {"event_time_start", "event_time_end", "changed"}:  # It is a repair.
            options = {k: v for k, v in options.items() if k not in ("catch_up", "state_file")}
        if "select" in asked:
            options.pop("selector", None)
        if not options.get("select") and not options.get("selector"):
            options["select"] = EVERYTHING
        return options


def _report(asked: Plan, prepared: Prepared, log: Logger) -> None:
    """Log every warning, as the run writes no plan JSON in which to look them up."""
    plan = prepared.plan
    for note in filter(None, [asked.origin.start.note, *prepared.notes]):
        log.info(note)
    if plan.models:
        log.info(f"the plan:\n{plan}")
    for warning in asked.warnings:
        log.warning(str(warning))
    for stale in prepared.stale:
        for line in summary.warning_lines((), [stale]):
            log.warning(line.removeprefix("warning: "))
    outcome = replace(plan.outcome, stale=prepared.stale)
    for label, total in summary.totals_rows(outcome, plan.totals, plan.expected).items():
        log.info(f"{label}: {total}")
