"""The exit status for findings, and the progress line that slow commands show."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

FINDINGS = 1

_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def working(on: str) -> Iterator[None]:
    """Show how many seconds the work has taken so far, if stderr is a terminal."""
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
