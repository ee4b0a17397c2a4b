"""Check a job that `dbt retry` is about to run, and keep its journal. The plugin calls this."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.checks import check_node
from dbt_cascade.cascade.graph import Graph, Kind
from dbt_cascade.cascade.merging import most_batches
from dbt_cascade.cascade.start import Selection, Start, writable
from dbt_cascade.errors import OutputError, ResumeError, UnsafeJobError
from dbt_cascade.execution import preflight
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.run_results import windows_in
from dbt_cascade.execution.tasks import Task, batches_past_horizon, order_tasks
from dbt_cascade.execution.work_left import built_by, still_to_run
from dbt_cascade.files import write_whole
from dbt_cascade.project.build_events import FINISHED, BuildListener
from dbt_cascade.project.retrying import Retry
from dbt_cascade.project.warehouse.tables import Tables
from dbt_cascade.time.ranges import ALWAYS, NEVER, Ranges, Window
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import some_of

Queries = Mapping[str, list[Window] | None]
"""What dbt is about to run of each node: its batches, or None for all of it."""


def guard(retry: Retry, until_the_end: ExitStack) -> BuildListener | None:
    """Raise if the job is no longer safe to run. Otherwise return the callback that keeps its journal."""
    folder, job = _job_of(retry)
    can_write = False
    with suppress(OutputError):  # A job in a read-only folder still runs.
        until_the_end.enter_context(folder.locked())
        can_write = True
    graph = retry.graph()
    queries = dict(_queries(retry, graph))
    if problem := next(_problems(retry, folder, job, graph, queries), None):
        raise UnsafeJobError(f"{problem}. Run `{folder.command('apply', job.launch)}` instead.")
    if not can_write:
        return None
    journal = folder.journal(job)
    journal.start(retry.invocation_id)
    with suppress(OutputError):
        write_whole(_last_job(retry), str(folder.path))
    batches = {id_: windows for id_, windows in queries.items() if windows}
    return BuildListener(batches, journal.record, journal.record_failed_test)


def _job_of(retry: Retry) -> tuple[JobFolder, Job]:
    """A bare `dbt retry` reads the results of the job's last run, which do not say where it is."""
    places: list[Path | None] = [retry.results.parent, None]
    with suppress(OSError):
        places.insert(1, Path(_last_job(retry).read_text()))
    for place in places:
        folder = JobFolder.find(place, retry.root)
        if folder.holds_job() and (job := folder.read()).mark in retry.excluded:
            return folder, job
    raise ResumeError(
        f"{retry.results} is from a job that has been replaced or removed since. "
        "Run `dbt-cascade apply` to run the current job."
    )


def _last_job(retry: Retry) -> Path:
    return retry.target_dir / "zhao" / "last_retried_job"


def _queries(retry: Retry, graph: Graph) -> Iterator[tuple[str, list[Window] | None]]:
    """As dbt decides it: the failed batches if any succeeded, or else the whole date range."""
    for result in json.loads(retry.results.read_bytes())["results"]:
        id_, batches = result["unique_id"], result.get("batch_results") or {}
        if result["status"] in FINISHED:
            continue
        if id_ not in graph or graph[id_].kind not in (Kind.MICROBATCH, Kind.FULL_REFRESH):
            yield id_, None
        elif batches.get("successful") and batches.get("failed"):
            yield id_, windows_in(batches["failed"])
        else:
            grain = graph[id_].batch_size
            yield id_, list(grain.split(grain.cover(retry.span)))


def _problems(
    retry: Retry, folder: JobFolder, job: Job, graph: Graph, queries: Queries
) -> Iterator[str]:
    """The cheapest checks come first, and only the first problem is asked for."""
    if elsewhere := preflight.other_destination(job, retry.destination, graph, retry.fingerprints):
        yield elsewhere
    yield from retry.unsafe_flags()
    yield from _changed_models(job, graph, queries)
    ids = {id_ for id_ in (*job.built, *(task.unique_id for task in job.tasks)) if id_ in graph}
    selection = Selection(graph, frozenset(ids))
    start = replace(job.start, causes={k: v for k, v in job.start.causes.items() if k in graph})
    outcome = cascade(selection, start)
    planned = order_tasks(selection, outcome.models, ())
    left = still_to_run(planned, built_by(job, folder.history(job).done), graph, start)
    for task in left:
        if missed := _missed(task, queries):
            dates = f" over {describe_ranges(missed, task.grain)}" if task.grain else ""
            yield f"the retry would leave {task.name} wrong{dates}"
    findings = (finding for model in outcome.models for finding in check_node(graph, model.node))
    yield from (str(finding).rstrip(".") for finding in findings if finding.stops_run)
    with retry.tables() as tables:
        named = job.named_stale
        unnamed = [e.node for e in outcome.stale if named is not None and e.unique_id not in named]
        missing = preflight.unbuilt(unnamed, tables)
        if names := [node.name for node in unnamed if node not in missing]:
            yield f"the change now reaches {some_of(names)} too, which the retry would leave wrong"
        batched = [task for task in planned if queries.get(task.unique_id)]
        yield from _unfit_tables(batched, queries, graph, start, tables, retry.defers)
        horizon = job.horizon_at(job.present(datetime.now(timezone.utc)))
        later = batches_past_horizon(selection, start)
        for id_, ranges in preflight.built_past_horizon(later, horizon, graph, tables).items():
            dates = describe_ranges(ranges, graph[id_].grain)
            yield (
                f"the retry would leave {graph[id_].name} wrong over {dates}, "
                "which another run has built since the plan was made"
            )


def _unfit_tables(
    tasks: Sequence[Task],
    queries: Queries,
    graph: Graph,
    start: Start,
    tables: Tables,
    defers: bool,
) -> Iterator[str]:
    missing = preflight.unbuilt((graph[task.unique_id] for task in tasks), tables)
    for node, why in missing.items():
        history = writable(node, ALWAYS, start.horizon)
        if history - Ranges(queries[node.unique_id] or ()) and not defers:
            yield f"the retry would leave {node.name} with only the planned batches, as {why}"
    present = [task for task in tasks if graph[task.unique_id] not in missing]
    for id_, why in preflight.column_misfits(present, tables).items():
        yield f"the table of {graph[id_].name} cannot hold what its SQL gives: {why}"


def _changed_models(job: Job, graph: Graph, queries: Queries) -> Iterator[str]:
    for task in (task for task in job.tasks if not task.is_test and task.unique_id in queries):
        if task.unique_id not in graph:
            yield f"the project no longer has {task.name}"
            continue
        node, windows = graph[task.unique_id], queries[task.unique_id]
        if node.kind is Kind.FULL_REFRESH:
            yield f"{node.name} now sets `full_refresh: true`, so its other batches would be lost"
        elif windows and node.grain is not task.grain:
            yield f"{node.name} is now built by the {node.batch_size.word}"
        elif windows and windows[0].start < node.batch_size.floor(node.begin):
            yield f"the retry would build {node.name} before its `begin`"
        elif windows and task.batches_per_query > most_batches(graph, node):
            yield f"the retry would merge batches of {node.name}, which no longer allows that"


def _missed(task: Task, queries: Queries) -> Ranges:
    if task.unique_id not in queries:
        return task.ranges
    windows = queries[task.unique_id]
    return NEVER if windows is None else task.ranges - Ranges(windows)
