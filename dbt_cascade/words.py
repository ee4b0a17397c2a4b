"""Counts and lists as they stand in a sentence."""

from __future__ import annotations

from collections.abc import Sequence

_SHOWN = 3


def counted(count: int, noun: str) -> str:
    plural = {"batch": "batches", "query": "queries"}.get(noun, f"{noun}s")
    return f"{count:,} {noun if count == 1 else plural}"


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
