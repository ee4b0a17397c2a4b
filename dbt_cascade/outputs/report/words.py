"""What the report calls things."""

from __future__ import annotations

from dbt_cascade.cascade.graph import Kind
from dbt_cascade.cascade.outcome import Reason
from dbt_cascade.outputs.plan_text import work_in_words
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
    "run": "Runs as usual",
    "inline": "Ephemeral",
    "stale": "Left stale",
    "tainted": "Rebuilt from stale rows",
    "doubt": "May be stale",
}

STALE_WORDS: dict[Reason, str] = {
    "manual": "its old dates are not rebuilt",
    "not_selected": "it is outside the selection",
    "anchor": "the anchor does not read these batches",
    "needs_window": "its SQL reads more dates than dbt gives to a batch",
    "old_code": "its rows come from code that has changed since",
    "keeps_history": "it sets full_refresh: false, so the sources of its old dates may be gone",
    "reads_stale": "it reads a stale model",
    "time_link_assumed": "the SQL does not show how far the change reaches",
    "columns_differ": "its table cannot hold the columns that its SQL gives",
    "edited": "its code was edited after the plan was made",
    "past_horizon": "these batches are after --as-of",
    "not_repaired": "its repair did not rebuild these dates",
    "before_begin": "dbt builds nothing before the model's begin date",
}

_FIRST_WORDS = ("a", "add", "if", "it", "its", "plan", "run", "set", "the", "these", "this", "to")
_MOST_DATE_LETTERS = 46
_KIND_WORDS = {Kind.FULL_REFRESH: "microbatch with full_refresh"}
_WORK_WORDS = {"changed": "changed", "stale": "not planned", "window": ""}


def sentence(text: str) -> str:
    """Add a capital and a full stop. The first word may be a model's name, which keeps its case."""
    first, space, rest = text.partition(" ")
    is_word = first in _FIRST_WORDS
    return f"{first.capitalize() if is_word else first}{space}{rest.removesuffix('.')}."


def kind_of(row: Row) -> str:
    node = row.node
    words = [_KIND_WORDS.get(node.kind, node.kind.value)]
    if node.grain:
        words.append(f"by {node.grain.word}")
    if node.is_cumulative:
        words.append("cumulative")
    return " · ".join(words)


def work_of(row: Row) -> str:
    if row.model and row.role != "window":
        return work_in_words(row.model)
    return _WORK_WORDS[row.role]


def dates_of(row: Row) -> str:
    """Short enough for one cell of a table."""
    ranges = row.ranges or row.surely_stale or row.maybe_stale
    count = len(ranges.windows)
    text = describe_ranges(ranges, row.grain) if count <= 2 else ""
    return text if count == 1 or 0 < len(text) <= _MOST_DATE_LETTERS else counted(count, "range")


def stale_flag(row: Row) -> str:
    if row.surely_stale:
        return "stale"
    return "may be stale" if row.stale else ""
