"""Find the unfinished work of a job, and save it as the new job. The project is not parsed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from dbt_cascade.api.request import read_as_of
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.journal import APPLY
from dbt_cascade.execution.run_results import add_results
from dbt_cascade.execution.tasks import Task
from dbt_cascade.execution.work_left import remaining
from dbt_cascade.project.results_file import RESULTS_FILE
from dbt_cascade.project.settings import StrPath, absolute
from dbt_cascade.time.text import When


@dataclass(frozen=True)
class Resumed:
    done: tuple[str, ...]
    """The names of the models and tests that finished."""
    failed_tests: tuple[str, ...]
    job: Job
    """The job for the remaining work."""
    folder: JobFolder

    @property
    def args(self) -> list[str]:
        """The arguments that make dbt run what is left."""
        return self.folder.retry_args(self.job.launch)

    @property
    def left(self) -> tuple[Task, ...]:
        return self.job.moved.pending_beside(self.job.tasks)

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
    """Compare the job with its journal and dbt's results, and replace it with what is left."""
    now = datetime.now(timezone.utc)
    present = read_as_of(as_of)
    folder = JobFolder.find(job_dir, project_dir)
    folder.require_job()
    with folder.locked():
        job = folder.read()
        history = folder.history(job)
        if job.tasks and (results or APPLY not in history.runs):
            path = absolute(results) if results else Path(job.launch.results_path)
            add_results(history, path / RESULTS_FILE if path.is_dir() else path, job)
        rest = remaining(job, history.done, present)
        if rest.tasks and present is None:
            rest = remaining(job, history.done, job.present(now))
        rest = replace(rest, created_at=now, was_started=job.was_started or bool(history.runs))
        folder.write(rest)
    left = {task.unique_id for task in rest.tasks}
    done = tuple(task.name for task in job.tasks if task.unique_id not in left)
    failed_tests = tuple(t.name for t in rest.tasks if t.unique_id in history.failed_tests)
    return Resumed(done, failed_tests, rest, folder)
