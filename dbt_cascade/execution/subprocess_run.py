"""Run one task's job in a dbt process that shares no working files with any other."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dbt_cascade.errors import CascadeError, ProjectError
from dbt_cascade.execution import job_file, stop_with_parent
from dbt_cascade.execution.launch import UNSAFE_VARIABLES, Launch
from dbt_cascade.execution.work_left import remaining
from dbt_cascade.project.loading import PARSE_CACHE
from dbt_cascade.project.secrets import scrub
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import some_of

Log = Callable[[str], object]


class DbtFailedError(CascadeError):
    """A task's dbt process failed or was stopped."""


class DbtRun:
    """One attempt at a task. Each does the whole job, so that it is safe after any failure."""

    def __init__(self, document: dict[str, Any], project_dir: Path) -> None:
        job = job_file.from_document(document)
        # A task may be run again days later, when later batches stand on the rows it replaces.
        job = remaining(job, {}, datetime.now(timezone.utc))
        self._job = replace(job, launch=_moved(job.launch, project_dir))
        self._process: subprocess.Popen[str] | None = None

    def run(self, log: Log) -> None:
        for task in self._job.tasks:
            if task.grain:
                log(f"{task.name}: {describe_ranges(task.ranges, task.grain)}")
        launch = self._job.launch
        with TemporaryDirectory(prefix="dbt-cascade-") as folder:
            scratch = Path(folder)
            args = job_file.write_job(self._job, scratch / "job")
            target = scratch / "target"
            _borrow_parse_cache(launch, target)
            command = [*_dbt_command(launch), *args, "--target-path", str(target)]
            log(shlex.join(command))
            status = self._stream(command, _environment(scratch), log)
            _keep_parse_cache(launch, target)
        if status:
            names = some_of([task.name for task in self._job.tasks])
            raise DbtFailedError(
                f"dbt exited with status {status} while it ran {names}. Its output is in this "
                "task's log. Mend the cause, then run this task and those below it again."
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


def _moved(launch: Launch, project_dir: Path) -> Launch:
    """This worker may keep the project in another folder than the one that planned."""

    def move(value: Any) -> Any:
        is_inside = isinstance(value, str) and Path(value).is_relative_to(launch.project_dir)
        return (
            str(project_dir / Path(value).relative_to(launch.project_dir)) if is_inside else value
        )

    return replace(
        launch,
        dbt_command=tuple(map(move, launch.dbt_command)),
        project_dir=str(project_dir),
        results_path=move(launch.results_path),
        options={name: move(value) for name, value in launch.options.items()},
        retry_flags=tuple(map(move, launch.retry_flags)),
    )


def _dbt_command(launch: Launch) -> list[str]:
    """Prefer the dbt that planned: a worker's PATH often lacks its own virtual environment."""
    program, *words = launch.dbt_command
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    in_project = str(Path(launch.project_dir, program)) if os.sep in program else program
    if found := shutil.which(in_project, path=folders):
        return [found, *words]
    raise ProjectError(
        f"this worker has no program '{program}'. Install it, or name another with dbt_command=."
    )


def _environment(scratch: Path) -> dict[str, str]:
    defaults = {"DBT_LOG_PATH": str(scratch / "logs"), "DBT_USE_COLORS": "false"}
    return {**defaults, **{k: v for k, v in os.environ.items() if k not in UNSAFE_VARIABLES}}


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
    """Other tasks may be reading it, and the project may be read-only."""
    cache, _ = _parse_caches(launch)
    draft = cache.with_name(f".{uuid.uuid4().hex}.part")
    with suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(target / PARSE_CACHE, draft)
        draft.replace(cache)
