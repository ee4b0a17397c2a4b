"""Carry on after a job has failed or been stopped. It needs no dbt and no parse."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from dbt_cascade.execution import job_file
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.tasks import Task
from dbt_cascade.execution.work_left import read_results, remaining
from dbt_cascade.project.settings import StrPath, absolute, find_project
from dbt_cascade.time.text import When, parse_as_of


@dataclass(frozen=True)
class Resumed:
    done: tuple[str, ...]
    """The names of the models and tests that finished."""
    failed_tests: tuple[str, ...]
    job: Job
    """What is left."""
    args: list[str]
    """The arguments that make dbt run it."""

    @property
    def left(self) -> tuple[Task, ...]:
        return self.job.tasks

    @property
    def is_finished(self) -> bool:
        return not self.left


def resume(
    job_dir: StrPath | None = None,
    *,
    project_dir: StrPath | None = None,
    results: StrPath | None = None,
    as_of: When | None = None,
) -> Resumed:
    """Compare dbt's run_results.json with the job, and replace the job with what is left."""
    now = datetime.now(timezone.utc)
    folder = absolute(job_dir or find_project(project_dir) / job_file.DEFAULT_FOLDER)
    job = job_file.read_job(folder)
    path = absolute(results) if results else Path(job.launch.results_path)
    path = path / job_file.FILE_NAME if path.is_dir() else path
    found = read_results(path, job) if job.tasks else {}
    clock = now if job.follows_clock else None
    rest = remaining(job, found, clock if as_of is None else parse_as_of(as_of))
    rest = replace(rest, created_at=now)
    left = {task.unique_id for task in rest.tasks}
    done = tuple(task.name for task in job.tasks if task.unique_id not in left)
    failed = {id_ for id_, result in found.items() if result.status == "fail"}
    failed_tests = tuple(task.name for task in rest.tasks if task.unique_id in failed)
    return Resumed(done, failed_tests, rest, job_file.write_job(rest, folder))
