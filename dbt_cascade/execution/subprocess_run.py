"""Run an orchestrator task's job in a `dbt-cascade apply` that shares no working files."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dbt_cascade.errors import CascadeError
from dbt_cascade.execution import stop_with_parent
from dbt_cascade.execution.job_document import from_document
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.retry_file import OURS
from dbt_cascade.project.loading import PARSE_CACHE
from dbt_cascade.project.secrets import scrub
from dbt_cascade.words import some_of

Log = Callable[[str], object]

# A worker's PATH often lacks its own virtual environment.
APPLY_COMMAND = (sys.executable, "-m", "dbt_cascade", "apply")


class DbtFailedError(CascadeError):
    """A task's dbt process failed or was stopped."""


class DbtRun:
    """One attempt at a task. Each does the whole job, so that it is safe after any failure."""

    def __init__(self, document: dict[str, Any], project_dir: Path) -> None:
        # A task that was planned before an upgrade holds the whole file of a job of format 1.
        job = from_document(document.get("args", {}).get(OURS, document))
        self._job = replace(job, launch=job.launch.at(project_dir), follows_clock=True)
        self._process: subprocess.Popen[str] | None = None

    def run(self, log: Log) -> None:
        for task in self._job.tasks:
            if task.grain:
                log(str(task))
        launch = self._job.launch
        with TemporaryDirectory(prefix="dbt-cascade-") as folder:
            scratch = Path(folder)
            target = scratch / "target"
            apart = replace(
                launch, options={**launch.options, "target_path": str(target)}, names_target=True
            )
            JobFolder(scratch / "job").write(replace(self._job, launch=apart))
            _borrow_parse_cache(launch, target)
            command = [*APPLY_COMMAND, "--job-dir", str(scratch / "job")]
            defaults = {"DBT_LOG_PATH": str(scratch / "logs"), "DBT_USE_COLORS": "false"}
            status = self._stream(command, {**defaults, **os.environ}, log)
            _keep_parse_cache(launch, target)
        if status:
            names = some_of([task.name for task in self._job.tasks])
            raise DbtFailedError(
                f"dbt-cascade apply exited with status {status} while it ran {names}. Its output "
                "is in this task's log. Fix the error, then run this task and its downstream "
                "tasks again."
            )

    def stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()

    def _stream(self, command: list[str], environment: dict[str, str], log: Log) -> int:
        self._process = subprocess.Popen(
            [sys.executable, "-I", stop_with_parent.__file__, *command],
            cwd=self._job.launch.project_dir,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        # On any exception, leaving the block closes stdin and waits for dbt to stop.
        with self._process as process:
            for line in process.stdout or ():
                log(scrub(line.rstrip()))
            return process.wait()


def _parse_caches(launch: Launch) -> tuple[Path, Path]:
    """The tasks' cache and the project's. dbt drops the second unless it was made with --target."""
    target_dir = Path(launch.results_path).parent
    return target_dir / "zhao" / "tasks" / PARSE_CACHE, target_dir / PARSE_CACHE


def _borrow_parse_cache(launch: Launch, target: Path) -> None:
    target.mkdir()
    for cache in _parse_caches(launch):
        with suppress(OSError):
            shutil.copyfile(cache, target / PARSE_CACHE)
            return


def _keep_parse_cache(launch: Launch, target: Path) -> None:
    """Replace the cache in one step, as other tasks may be reading it. Skip a read-only project."""
    cache, _ = _parse_caches(launch)
    draft = cache.with_name(f".{uuid.uuid4().hex}.part")
    with suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(target / PARSE_CACHE, draft)
        draft.replace(cache)
