"""The report's header: the request, the totals, and what needs attention."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.outcome import Outcome
from dbt_cascade.execution.launch import Launch
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.report.words import STALE_WORDS
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.text import SECOND, describe_ranges, timestamp
from dbt_cascade.words import some_of

_ACTION_WORDS = {
    "batches": "in batches",
    "rebuild": "rebuilt whole",
    "repair": "repaired",
    "run": "run as usual",
    "inline": "ephemeral",
    "manual": "with old dates not rebuilt",
}
_NAMES_IN_A_NOTICE = 3


class Notice(NamedTuple):
    label: str
    models: Sequence[str]
    more: int
    text: str


def title(origin: Origin, graph: Graph) -> str:
    start = origin.start
    dates = some_of([describe_ranges(Ranges([window])) for window in start.asked])
    if start.source == "default_yesterday":
        return f"Yesterday, {dates}"
    if start.source == "catch_up":
        return f"Catch up from {_minute(start.asked.start)}"
    if start.code.rewrites:
        return "Rebuild what the code changes affect"
    if start.source == "explicit":
        return f"Rebuild {origin.anchor} over {dates}" if origin.anchor else f"Rebuild {dates}"
    names = sorted(graph[id_].name if id_ in graph else id_ for id_ in start.causes)
    if not names:
        return "No change was found"
    are_alike = all(c.ranges == start.asked for causes in start.causes.values() for c in causes)
    return f"{some_of(names)} changed {'over' if are_alike else 'within'} {dates}"


def facts(origin: Origin, launch: Launch) -> dict[str, str]:
    found = {
        "Target": str(launch.options["target"]),
        "Selection": origin.selection or "the whole project",
        "Anchor": origin.anchor,
        "As of": None if origin.follows_clock else _minute(origin.as_of),
        "Planned": _minute(origin.generated_at),
    }
    return {label: value for label, value in found.items() if value}


def horizon_label(origin: Origin) -> str:
    """The last day, or the last minute, that may be written."""
    return _minute(origin.start.horizon - SECOND).removesuffix(" UTC").removesuffix(" 23:59")


def action_counts(outcome: Outcome) -> list[str]:
    counts = Counter[str](model.action for model in outcome.models)
    return [f"{counts[key]:,} {word}" for key, word in _ACTION_WORDS.items() if counts[key]]


def notices(outcome: Outcome) -> Iterator[Notice]:
    """One for each reason to be stale, then one for each distinct warning."""
    groups: dict[tuple[str, str], list[str]] = {}
    for entry in outcome.stale:
        label = "May be stale" if entry.is_doubt else "Left stale"
        groups.setdefault((label, STALE_WORDS[entry.reason]), []).append(entry.name)
    for warning in outcome.warnings:
        names = groups.setdefault(("Warning", warning.message), [])
        names += [warning.model] if warning.model else []
    for (label, text), names in groups.items():
        yield Notice(label, names[:_NAMES_IN_A_NOTICE], len(names[_NAMES_IN_A_NOTICE:]), text)


def _minute(instant: datetime) -> str:
    return f"{timestamp(instant)[:16].replace('T', ' ')} UTC"
