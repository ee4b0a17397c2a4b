"""All that Airflow and Dagster share: the tasks, a run's parameters, and the planning task."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from inspect import signature
from pathlib import Path
from typing import Any, Protocol

from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.projects import Project
from dbt_cascade.api.request import Request
from dbt_cascade.api.shortcuts import LOAD_KEYWORDS, split_keywords
from dbt_cascade.errors import RequestError, suggestion
from dbt_cascade.execution import job_file
from dbt_cascade.execution.launch import UNSAFE_VARIABLES
from dbt_cascade.integrations.task_graph import Narrowing, TaskGraph
from dbt_cascade.outputs import summary
from dbt_cascade.project.selecting import EVERYTHING
from dbt_cascade.project.settings import StrPath, find_project
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import union
from dbt_cascade.time.text import SECOND, as_utc

PARAMETERS: dict[str, tuple[type, str]] = {
    "changed": (list, "What changed, such as source:raw.orders=2026-07-01..2026-07-03."),
    "event_time_start": (str, "The first day to rebuild, or a timestamp."),
    "event_time_end": (str, "The last day, or an exclusive timestamp."),
    "anchor": (str, "Give the dates to this model, and to its ancestors what it reads."),
    "select": (str, "The models to consider, in dbt's syntax."),
    "exclude": (str, "Models and tests to leave out."),
}
"""What one run can ask for, with its type and its help. Each is a keyword of `plan()`."""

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
        is_daily = not request.dates and not request.names_changes
        with _without_unsafe_variables(log):
            project = Project.load(self.project_dir, **loading)
            plan = _daily(project, options, run_time, log) if is_daily else project.plan(**options)
        _report(plan, log)
        jobs = self.tasks.split(replace(plan.to_job(), ends_at_midnight=is_daily))
        return {name: job_file.to_document(job) for name, job in jobs.items()}

    def _options_with(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        asked = {name: parameters[name] for name in PARAMETERS if parameters.get(name)}
        options = {**self.options, **asked}
        if "select" in asked:
            options.pop("selector", None)
        if not options.get("select") and not options.get("selector"):
            options["select"] = EVERYTHING
        return options


def _daily(
    project: Project, options: Mapping[str, Any], run_time: datetime | None, log: Logger
) -> Plan:
    """The day before `run_time` has arrived. An old run also repairs what was built on it since."""
    now = datetime.now(timezone.utc)
    as_of, today = min(as_utc(run_time or now), now), Grain.DAY.floor(now)
    on_time = project.plan(**options, as_of=as_of)
    if as_of >= today:
        return on_time
    day = on_time.origin.start.asked.start.date()
    log.info(f"this run is for {day}, so it also rebuilds the later batches that read that day")
    arrived = {
        id_: list(union(cause.ranges for cause in causes))
        for id_, causes in on_time.origin.start.causes.items()
    }
    # `strict` has judged the request itself. Being late is no reason to refuse it.
    return project.plan(**{**options, "changed": arrived, "strict": False}, as_of=today - SECOND)


@contextmanager
def _without_unsafe_variables(log: Logger) -> Iterator[None]:
    """A worker's settings are meant for its other dbt runs. Planning honours resource types."""
    names = [n for n in UNSAFE_VARIABLES if n in os.environ and not n.endswith("RESOURCE_TYPES")]
    hidden = {name: os.environ.pop(name) for name in names}
    for name in hidden:
        log.warning(f"{name} is set on this worker. It is unsafe for a plan, and is ignored.")
    try:
        yield
    finally:
        os.environ.update(hidden)


def _report(plan: Plan, log: Logger) -> None:
    """In full, as there is no plan JSON to look the rest up in."""
    if note := plan.origin.start.note:
        log.info(note)
    if plan.models:
        log.info(f"the plan:\n{plan}")
    for warning in plan.warnings:
        log.warning(str(warning))
    for stale in plan.stale:
        for line in summary.warning_lines((), [stale]):
            log.warning(line.removeprefix("warning: "))
    for label, total in summary.totals_rows(plan.outcome).items():
        log.info(f"{label}: {total}")
