"""The options for comparing a table with its SQL: dates, ignored columns and tolerance."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from dbt_cascade.cascade.graph import Node
from dbt_cascade.cascade.start import horizon_of
from dbt_cascade.errors import RequestError
from dbt_cascade.project.warehouse.macro_queries import Question
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.text import timestamp_pairs

DEFAULT_TOLERANCE = 1e-9


class Part(NamedTuple):
    """A query, and the ranges in which a table should hold just the rows that it gives."""

    sql: str
    ranges: Ranges


@dataclass(frozen=True)
class Terms:
    ignored: tuple[str, ...] = ()
    """Each is `column`, or `model.column`."""
    tolerance: float = DEFAULT_TOLERANCE

    def __post_init__(self) -> None:
        if not isinstance(self.tolerance, int | float) or not 0 <= self.tolerance < 1:
            raise RequestError(
                "--tolerance must be a fraction that is at least 0 and below 1, not "
                f"{self.tolerance!r}. For one part in a million, give 1e-6."
            )

    def question(
        self, node: Node, parts: Iterable[Part], moving_key: Iterable[str] = ()
    ) -> Question:
        """The arguments of the `_audit` macro."""
        return {
            "unique_id": node.unique_id,
            "parts": [{"sql": sql, "windows": timestamp_pairs(ranges)} for sql, ranges in parts],
            "ignored": [_column(node, name) for name in self.ignored],
            "tolerance": float(self.tolerance),
            "moving_key": list(moving_key),
        }

    def unused(self, left_out: Iterable[tuple[Node, str]]) -> list[str]:
        """The ignored names that match none of the columns that were `left_out`."""
        used = {
            name
            for node, column in left_out
            for name in self.ignored
            if _column(node, name) == column.lower()
        }
        return [name for name in self.ignored if name not in used]


@dataclass(frozen=True)
class Comparison:
    """The dates that an audit covers, and how it compares rows."""

    dates: Window | None
    as_of: datetime
    terms: Terms

    def span(self, node: Node) -> Ranges:
        """The batches of the given dates, or else all complete ones, from `begin` on."""
        grain = node.batch_size
        begin = grain.floor(node.begin)
        if self.dates is None:
            return Ranges.between(begin, grain.floor(horizon_of(self.as_of)))
        return Ranges.between(max(begin, grain.floor(self.dates.start)), grain.ceil(self.dates.end))


def _column(node: Node, name: str) -> str:
    return name.removeprefix(f"{node.name}.").lower()
