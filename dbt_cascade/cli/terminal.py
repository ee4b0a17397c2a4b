"""Messages for the person at the terminal. Results go to stdout, and all else to stderr."""

from __future__ import annotations

import shlex
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

FINDINGS = 1

_CLEAR_LINE = "\r\x1b[K"


def say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line, err=True)


def nearby(path: Path) -> str:
    """The path from here, where it is below here."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def resume_command_for(job_dir: Path) -> str:
    from dbt_cascade.execution.job_file import DEFAULT_FOLDER

    flag = [] if job_dir == Path.cwd() / DEFAULT_FOLDER else ["--job-dir", str(job_dir)]
    return shlex.join(["dbt-cascade", "resume", *flag])


@contextmanager
def working(on: str) -> Iterator[None]:
    """Count the seconds of slow work, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    done, began = threading.Event(), time.monotonic()

    def count() -> None:
        while True:
            click.echo(f"{_CLEAR_LINE}{on}... {time.monotonic() - began:.0f} s", err=True, nl=False)
            if done.wait(1):
                break
        click.echo(_CLEAR_LINE, err=True, nl=False)

    counter = threading.Thread(target=count, daemon=True)
    counter.start()
    try:
        yield
    finally:
        done.set()
        counter.join()
