"""Helpers for messages: print them, and put counts and lists of names into words."""

from __future__ import annotations

import sys
from collections.abc import Sequence

_SHOWN = 3


def say(*lines: str) -> None:
    """Print to stderr, as stdout is only for results."""
    for line in lines:
        print(line, file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    plural = {"batch": "batches", "query": "queries"}.get(noun, f"{noun}s")
    return f"{count:,} {noun if count == 1 else plural}"


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
