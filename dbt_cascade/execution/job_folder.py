"""The folder that holds a job, its journal and its lock."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from dbt_cascade.errors import JobRunningError, OutputError, ProjectError, ResumeError
from dbt_cascade.execution.job import Job, Unfinished
from dbt_cascade.execution.job_document import FORMAT_VERSION, from_document, to_document
from dbt_cascade.execution.journal import History, Journal
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.retry_file import OURS, retry_text
from dbt_cascade.execution.run_results import add_results
from dbt_cascade.execution.work_left import remaining, unfinished
from dbt_cascade.files import write_whole
from dbt_cascade.project.results_file import RESULTS_FILE
from dbt_cascade.project.settings import StrPath, absolute, find_project

_DEFAULT = Path("target", "zhao", "job")
_JOB_START = re.compile(r'"dbt_cascade":\s*\{\s*"format_version"')
_STRING = r'("(?:[^"\\]|\\.)*")'
_UNSTARTED = re.compile(
    rf'"project": {_STRING}, "was_started": false, "inherited": null, .*?"results_path": {_STRING}'
)
_HEAD_LENGTH = 1 << 18


@dataclass(frozen=True)
class JobFolder:
    path: Path
    project_dir: StrPath | None = None
    """Set if the user has named the project's folder."""

    @classmethod
    def find(cls, job_dir: StrPath | None, project_dir: StrPath | None) -> JobFolder:
        return cls(absolute(job_dir or find_project(project_dir) / _DEFAULT), project_dir)

    @property
    def file(self) -> Path:
        return self.path / RESULTS_FILE

    def retry_args(self, launch: Launch) -> list[str]:
        return ["retry", "--state", str(self.path), *launch.retry_flags]

    def command(self, name: str, launch: Launch) -> str:
        """`dbt-cascade apply` or `resume` for this job, to run from this folder."""
        is_default = self.path == absolute(Path(launch.project_dir, _DEFAULT))
        place = (
            ["--project-dir", launch.project_dir] if is_default else ["--job-dir", str(self.path)]
        )
        return launch.from_here(launch.our_command([name, *place]))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock however its holder ends. One thread may take it twice."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / "lock", timeout=0, is_singleton=True)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise JobRunningError(
                f"the job in {self.path} is running now. Wait until that run ends, or stop it."
            ) from None
        except OSError as error:
            raise OutputError(
                f"cannot write in {self.path}: {error.strerror}. Name another with --job-dir."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def require_job(self) -> None:
        if not self.file.exists():
            raise ResumeError(
                f"there is no job in {self.path}. Plan first, or name it with --job-dir."
            )

    def read(self) -> Job:
        self.require_job()
        try:
            document = json.loads(self.file.read_bytes())["args"][OURS]
            job = from_document(document)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ResumeError(
                f"{self.file} is damaged, or is not a dbt_cascade job ({error!r}). "
                "Plan again, with --discard-unfinished."
            ) from None
        root = self._project(document.get("project", job.launch.project_dir))
        moved = job.moved | self.journal(job).read().moved
        catch_up = job.catch_up and job.catch_up.at(root)
        return replace(job, launch=job.launch.at(root), moved=moved, catch_up=catch_up)

    def write(self, job: Job) -> None:
        is_theirs = self.file.exists() and not self.holds_job()
        if is_theirs or self.file == Path(job.launch.results_path):
            raise OutputError(
                f"{self.file} is where dbt keeps its own results. Give the job another folder."
            )
        project = Path(os.path.relpath(job.launch.project_dir, self.path)).as_posix()
        write_whole(
            self.file,
            retry_text(
                job, {"format_version": FORMAT_VERSION, "project": project, **to_document(job)}
            ),
        )

    def replace_job(self, job: Job) -> None:
        """Write a new plan's job, and delete the journal of the previous job."""
        self.write(job)
        self._journal_file.unlink(missing_ok=True)

    def holds_job(self) -> bool:
        return bool(_JOB_START.search(self._head()))

    def journal(self, job: Job) -> Journal:
        return Journal(self._journal_file, job.mark)

    def history(self, job: Job) -> History:
        """The journal, together with dbt's results if they come from a run that the journal lacks."""
        history = self.journal(job).read()
        with suppress(ResumeError):
            add_results(history, Path(job.launch.results_path), job)
        return history

    def unfinished_work(self, now: datetime) -> tuple[Job, Unfinished] | None:
        """What a started job has left. A job that never started has left only what it took over."""
        if not self.holds_job() or self._is_untouched():
            return None
        try:
            job = self.read()
        except ResumeError:
            if self._journal_file.exists():
                raise
            return None
        history = self.history(job)
        if not job.was_started and not history.runs:
            return (job, job.inherited) if job.inherited else None
        if not remaining(job, history.done, None).tasks and not (job.to_verify or job.moved):
            return None
        return job, unfinished(job, history.done, job.present(now))

    def discard_unless_unfinished(self) -> None:
        if not self.holds_job():
            return
        with self.locked():
            if self.unfinished_work(datetime.now(timezone.utc)) is None:
                self.file.unlink()
                self._journal_file.unlink(missing_ok=True)

    def _head(self) -> str:
        if not self.file.is_file():
            return ""
        with self.file.open(encoding="utf-8", errors="replace") as file:
            return file.read(_HEAD_LENGTH)

    def _is_untouched(self) -> bool:
        """Most jobs are replaced without ever running, and reading a large one whole is slow."""
        head = _UNSTARTED.search(self._head())
        if head is None or self._journal_file.exists():
            return False
        project, results = map(json.loads, head.groups())
        path = self._project(project) / results
        return not path.exists() or path.stat().st_mtime < self.file.stat().st_mtime

    @property
    def _journal_file(self) -> Path:
        return self.path / "journal.jsonl"

    def _project(self, recorded: str) -> Path:
        """A job of format 1 has the absolute path, so look around the job's own folder first."""
        if self.project_dir:
            return find_project(self.project_dir)
        around = self.path.parents if Path(recorded).is_absolute() else ()
        for folder in (*around, self.path / recorded):
            with suppress(ProjectError):
                return find_project(folder)
        return find_project(None)
