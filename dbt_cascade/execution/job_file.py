"""A job on disk. dbt reads the run_results.json around it; `resume` reads `args.dbt_cascade`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from dbt_cascade.errors import OutputError, ResumeError
from dbt_cascade.execution.job import Job, retry_args
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.files import write_whole
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges, Window, union
from dbt_cascade.time.text import timestamp

FORMAT_VERSION = 1
FILE_NAME = "run_results.json"
DEFAULT_FOLDER = Path("target", "zhao", "job")

_OURS = "dbt_cascade"
_JOB_START = re.compile(rb'"dbt_cascade":\s*\{\s*"format_version"')
_RESULTS_SCHEMA = "https://schemas.getdbt.com/dbt/run-results/v6.json"


def write_job(job: Job, folder: Path) -> list[str]:
    """Write `job` into `folder`, and return the dbt arguments that run it."""
    path = folder / FILE_NAME
    is_theirs = path.exists() and not _is_job(path)
    if is_theirs or path == Path(job.launch.results_path):
        raise OutputError(
            f"{path} is where dbt keeps its own results. Give the job another folder."
        )
    write_whole(path, _to_text(job))
    return retry_args(folder, job.launch)


def discard_job(folder: Path) -> None:
    path = folder / FILE_NAME
    try:
        if path.is_file() and _is_job(path):
            path.unlink()
    except OSError as error:
        raise OutputError(
            f"cannot remove the older job {path}: {error.strerror}. Remove it."
        ) from None


def read_job(folder: Path) -> Job:
    path = folder / FILE_NAME
    try:
        return from_document(json.loads(path.read_bytes()))
    except FileNotFoundError:
        raise ResumeError(
            f"there is no job in {folder}. Plan first, or name it with --job-dir."
        ) from None
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ResumeError(
            f"{path} is not a whole dbt_cascade job ({error!r}). Plan again."
        ) from None


def to_document(job: Job) -> dict[str, Any]:
    return dict(json.loads(_to_text(job)))


def _to_text(job: Job) -> str:
    args: dict[str, Any] = {
        **job.launch.options,
        "which": "build",
        "exclude": [job.mark],
        "full_refresh": False,
        "empty": False,
        "favor_state": False,
    }
    # After a failure, a bare `dbt retry` runs the skipped models over this span. Without it, it
    # would build today and report success.
    if batches := union(task.ranges for task in job.tasks if task.grain):
        args.update(
            event_time_start=timestamp(batches.start), event_time_end=timestamp(batches.end)
        )
    args[_OURS] = {
        "format_version": FORMAT_VERSION,
        "created_at": job.created_at.isoformat(),
        "horizon": job.horizon.isoformat(),
        "follows_clock": job.follows_clock,
        "ends_at_midnight": job.ends_at_midnight,
        "launch": asdict(job.launch),
        "tasks": [_task_document(task, job) for task in job.tasks],
    }
    # dbt refuses a file with no results at all.
    nothing = json.dumps(_result("operation.dbt_cascade.nothing_to_do", "success"))
    results = ", ".join(map(_unfinished, job.tasks)) or nothing
    head = {"metadata": {"dbt_schema_version": _RESULTS_SCHEMA}, "elapsed_time": 0, "args": args}
    return _with_text(head, "results", f"[{results}]")


def from_document(document: dict[str, Any]) -> Job:
    ours = document["args"][_OURS]
    if ours["format_version"] > FORMAT_VERSION:
        raise ResumeError("a newer dbt_cascade wrote this job. Upgrade, or plan again.")
    launch: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in ours["launch"].items()
    }
    return Job(
        tuple(map(_task, ours["tasks"])),
        Launch(**launch),
        datetime.fromisoformat(ours["created_at"]),
        datetime.fromisoformat(ours["horizon"]),
        ours["follows_clock"],
        ours["ends_at_midnight"],
        {task["unique_id"]: _ranges(task.get("past_horizon", [])) for task in ours["tasks"]},
    )


def _is_job(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_JOB_START.search(file.read(1 << 20)))


def _result(unique_id: str, status: str) -> dict[str, Any]:
    unset = ("message", "failures", "compiled", "compiled_code", "relation_name")
    empty = {"timing": [], "thread_id": "", "execution_time": 0, "adapter_response": {}}
    return {"unique_id": unique_id, "status": status, **dict.fromkeys(unset), **empty}


def _unfinished(task: Task) -> str:
    result = _result(task.unique_id, "skipped")
    if task.grain is None:
        return json.dumps(result)
    batches = _batch_results(task.grain, task.ranges, task.batches_per_query)
    return _with_text(result, "batch_results", batches)


@lru_cache(maxsize=64)
def _batch_results(grain: Grain, ranges: Ranges, batches_per_query: int) -> str:
    """As text, because this is most of a job and models near each other often share it."""
    # dbt ignores `failed` unless some batch succeeded. One of no length will do.
    instant = ranges.start.isoformat()
    failed = _pairs(grain.split(ranges, batches_per_query))
    return json.dumps({"successful": [[instant, instant]], "failed": failed})


def _with_text(document: dict[str, Any], key: str, json_text: str) -> str:
    return f'{json.dumps(document).removesuffix("}")}, "{key}": {json_text}}}'


def _task_document(task: Task, job: Job) -> dict[str, Any]:
    document = {"unique_id": task.unique_id, "name": task.name, "after": task.after}
    if task.grain is None:
        return {**document, "is_test": task.is_test}
    return {
        **document,
        "batch_size": task.grain.word,
        "windows": _pairs(task.ranges),
        "batches_per_query": task.batches_per_query,
        "cumulative": task.is_cumulative,
        "past_horizon": _pairs(job.past_horizon.get(task.unique_id, ())),
    }


def _task(document: dict[str, Any]) -> Task:
    id_, name, after = document["unique_id"], document["name"], tuple(document["after"])
    if "batch_size" not in document:
        return Task(id_, name, TaskKind.TEST if document["is_test"] else TaskKind.WHOLE, after)
    return Task(
        id_,
        name,
        TaskKind.BATCHES,
        after,
        grain=Grain.named(document["batch_size"]),
        ranges=_ranges(document["windows"]),
        batches_per_query=document["batches_per_query"],
        is_cumulative=document["cumulative"],
    )


def _pairs(windows: Iterable[Window]) -> list[list[str]]:
    return [[window.start.isoformat(), window.end.isoformat()] for window in windows]


def _ranges(pairs: list[list[str]]) -> Ranges:
    return Ranges(Window(*map(datetime.fromisoformat, pair)) for pair in pairs)
