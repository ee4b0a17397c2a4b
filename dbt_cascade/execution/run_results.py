"""Read dbt's run_results.json, for a run of `dbt retry` that our plugin did not follow."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dbt_cascade.errors import ResumeError
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.journal import Done, History
from dbt_cascade.project.build_events import FINISHED
from dbt_cascade.time.ranges import Window
from dbt_cascade.time.text import parse_utc, timestamp


def add_results(history: History, path: Path, job: Job) -> None:
    """Results that are missing, or older than the job, add nothing."""
    try:
        document = json.loads(path.read_bytes())
        finished_at = parse_utc(document["metadata"]["generated_at"])
        if job.mark in (document["args"].get("exclude") or ()):
            _add(history, document)
            return
    except FileNotFoundError:
        return
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ResumeError(
            f"{path} is not a valid run_results.json ({error!r}). Delete it and resume again. "
            "Only the work in the job's journal then counts as done."
        ) from None
    if finished_at >= job.created_at:
        raise ResumeError(
            f"{path} is from another dbt run ({timestamp(finished_at)} UTC), not from this job. "
            "Name a copy of the job's results with --results, or run `dbt-cascade apply`."
        )


def windows_in(pairs: list[list[str]]) -> list[Window]:
    bounds = ([parse_utc(bound) for bound in pair] for pair in pairs)
    return [Window(start, end) for start, end in bounds if start < end]


def _add(history: History, document: dict[str, Any]) -> None:
    run, results = document["metadata"].get("invocation_id", ""), document["results"]
    done = [each for result in results for each in _done(result)]
    history.failed_tests.update(r["unique_id"] for r in results if r["status"] == "fail")
    if run not in history.runs:
        history.runs.add(run)
        history.done += done


def _done(result: dict[str, Any]) -> Iterator[Done]:
    if batches := result.get("batch_results"):
        yield from (Done(result["unique_id"], w) for w in _as_built(batches["successful"]))
    elif result["status"] in FINISHED:
        yield Done(result["unique_id"], None)


def _as_built(pairs: list[list[str]]) -> list[Window]:
    """The batches in the order they were built. dbt lists the latest attempt first, each sorted."""
    attempts: list[list[Window]] = []
    for window in windows_in(pairs):
        if not attempts or window.start < attempts[-1][-1].end:
            attempts.append([])
        attempts[-1].append(window)
    return [window for attempt in reversed(attempts) for window in attempt]
