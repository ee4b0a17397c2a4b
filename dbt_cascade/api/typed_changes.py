"""Read `--changed`, in each form that the command line and Python can give it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime

from dbt_cascade.errors import RequestError
from dbt_cascade.time.ranges import ALWAYS, Ranges, Window, union
from dbt_cascade.time.text import When, parse_range_up_to, parse_window

Span = When | Window
Changed = str | Iterable[str] | Mapping[str, Span | Iterable[Span] | None]


def read_changes(changed: Changed, now: datetime) -> dict[str, Ranges]:
    if isinstance(changed, Mapping):
        pairs = list(changed.items())
    else:
        parts = (text.partition("=") for text in _flags(changed))
        pairs = [(name, spans if has_range else None) for name, has_range, spans in parts]
    changes: dict[str, list[Ranges]] = {}
    for name, spans in pairs:
        name = name.strip()
        changes.setdefault(name, []).append(_ranges(spans, f"--changed {name}", now))
    return {name: union(each) for name, each in changes.items()}


def _flags(changed: str | Iterable[str]) -> list[str]:
    """Rejoin a pasted value that the shell has split, after a comma or inside `all time`."""
    flags: list[str] = []
    for word in [changed] if isinstance(changed, str) else changed:
        if flags and "=" not in word and flags[-1].endswith((",", "=all")):
            flags[-1] += f" {word}"
        else:
            flags.append(word)
    return flags


def _ranges(spans: Span | Iterable[Span] | None, option: str, now: datetime) -> Ranges:
    if spans is None:
        return ALWAYS
    pair = spans if isinstance(spans, tuple) and len(spans) == 2 else ()
    if pair and not any(isinstance(span, Window) or ".." in str(span) for span in pair):
        raise RequestError(
            f"{option}: a pair of dates could be a range or two days. "
            f"Write '{pair[0]}..{pair[1]}' for the range, or a list for the days."
        )
    if isinstance(spans, str):
        spans = re.split(r",|(?<=\])\s*(?=\[)", spans)
    if isinstance(spans, date | Window) or not isinstance(spans, Iterable):
        spans = [spans]
    return Ranges(
        parse_window(span.start, span.end, option)
        if isinstance(span, Window)
        else parse_range_up_to(span, option, now)
        for span in spans
    )
