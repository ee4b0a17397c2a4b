"""What an audit finds in one model."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from dbt_cascade.cascade.graph import Node
from dbt_cascade.time.ranges import NEVER, Ranges, Window
from dbt_cascade.time.text import timestamp

Status = Literal["ok", "differs", "not_judged"]


@dataclass(frozen=True, slots=True)
class WrongBatch:
    """A row with a wrong value counts twice: the right one is missing, and the stored one extra."""

    window: Window
    missing_rows: int
    extra_rows: int


@dataclass(frozen=True, repr=False)
class ModelAudit:
    node: Node
    covered: Ranges = NEVER
    wrong_batches: tuple[WrongBatch, ...] = ()
    only_in_table: tuple[str, ...] = ()
    only_in_sql: tuple[str, ...] = ()
    ignored_columns: tuple[str, ...] = ()
    has_no_table: bool = False
    reason: str | None = None
    """Why it was not judged."""
    incurable: Ranges = NEVER
    """The wrong batches that a rebuild would not fix."""
    incurable_because: str | None = None
    first_day: datetime | None = None
    """The day of the table's first row, for a model that has no `begin`."""
    unchecked_parents: tuple[str, ...] = ()
    """The nearest upstream tables that were not judged. If they are wrong, this model is too."""

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def status(self) -> Status:
        if self.reason:
            return "not_judged"
        differs = self.wrong_batches or self.only_in_table or self.only_in_sql or self.has_no_table
        return "differs" if differs else "ok"

    @property
    def wrong(self) -> Ranges:
        return Ranges(batch.window for batch in self.wrong_batches)

    @property
    def curable(self) -> Ranges:
        """The wrong batches that a rebuild would fix."""
        return self.wrong - self.incurable

    @property
    def batch_count(self) -> int:
        """How many batches were compared."""
        return self.node.batch_size.count(self.covered) if self.covered else 0

    @property
    def missing_rows(self) -> int:
        return sum(batch.missing_rows for batch in self.wrong_batches)

    @property
    def extra_rows(self) -> int:
        return sum(batch.extra_rows for batch in self.wrong_batches)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "unique_id": self.node.unique_id,
            "status": self.status,
            "reason": self.reason,
            "covered": _bounds(Window(self.covered.start, self.covered.end))
            if self.covered
            else None,
            "batch_count": self.batch_count,
            "missing_rows": self.missing_rows,
            "extra_rows": self.extra_rows,
            "wrong_batches": [
                {
                    **_bounds(batch.window),
                    "missing_rows": batch.missing_rows,
                    "extra_rows": batch.extra_rows,
                    "is_curable": not self.incurable.clip(*batch.window),
                }
                for batch in self.wrong_batches
            ],
            "incurable_because": self.incurable_because,
            "unchecked_parents": list(self.unchecked_parents),
            "has_no_table": self.has_no_table,
            "only_in_table": list(self.only_in_table),
            "only_in_sql": list(self.only_in_sql),
            "ignored_columns": list(self.ignored_columns),
        }

    def __repr__(self) -> str:
        return f"<ModelAudit {self.name} {self.status}>"


def _bounds(window: Window) -> dict[str, str]:
    return {"start": timestamp(window.start), "end": timestamp(window.end)}
