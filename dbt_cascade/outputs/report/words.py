"""What the report calls things."""

from __future__ import annotations

from dbt_cascade.cascade.graph import Kind
from dbt_cascade.cascade.outcome import Reason
from dbt_cascade.outputs.plan_text import repair_in_words
from dbt_cascade.outputs.report.rows import Row
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import counted

BAR_WORDS = {
    "asked": "Requested",
    "changed": "Changed input",
    "batches": "Batches",
    "window": "Window",
    "rebuild": "Rebuilt whole",
    "repair": "Repaired",
    "run": "Runs",
    "inline": "Ephemeral",
    "stale": "Left stale",
    "tainted": "Run, but still stale",
    "doubt": "May be stale",
}

STALE_WORDS: dict[Reason, str] = {
    "manual": "dbt cannot rebuild its old dates",
    "not_selected": "outside the selection",
    "anchor": "the anchor does not read these batches",
    "needs_window": "its SQL needs more than dbt gives a batch",
    "old_code": "built by code that has changed since",
    "reads_stale": "reads a stale model",
    "time_link_assumed": "the SQL does not show how far the change reaches",
}

_KIND_WORDS = {Kind.FULL_REFRESH: "microbatch with full_refresh"}
_WORK_WORDS = {
    "changed": "changed",
    "rebuild": "rebuilt whole",
    "inline": "ephemeral",
    "run": "runs",
    "manual": "not repaired",
    "stale": "not planned",
    "window": "",
}


def kind_of(row: Row) -> str:
    node = row.node
    words = [_KIND_WORDS.get(node.kind, node.kind.value)]
    if node.grain:
        words.append(f"by {node.grain.word}")
    if node.is_cumulative:
        words.append("cumulative")
    return " · ".join(words)


def work_of(row: Row) -> str:
    if row.model and row.role == "batches":
        return counted(row.model.batch_count, "batch")
    if row.model and row.model.repair:
        return repair_in_words(row.model.repair)
    return _WORK_WORDS[row.role]


def dates_of(row: Row) -> str:
    """Short enough for one cell of a table."""
    ranges = row.ranges or row.surely_stale or row.maybe_stale
    count = len(ranges.windows)
    return describe_ranges(ranges, row.grain) if count == 1 else counted(count, "range")


def stale_flag(row: Row) -> str:
    if row.surely_stale:
        return "stale"
    return "may be stale" if row.stale else ""
