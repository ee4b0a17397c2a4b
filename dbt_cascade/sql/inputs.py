"""What the caller says of a query's tables, and how it marks the bounds of the batch."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone

from dbt_cascade.time.relations import SAME, Relation

# Render `model.batch` with these two. Jinja may format them, or move them by up to nine years: a
# literal near one of them is read as that bound and an offset. The odd time shows what was cut off.
BATCH_START = datetime(2801, 7, 17, 0, 23, 45, tzinfo=timezone.utc)
BATCH_END = datetime(2821, 7, 17, 0, 23, 45, tzinfo=timezone.utc)

ANY_COLUMN = "*"


@dataclass(frozen=True, slots=True)
class Table:
    """One input of a query. Names are compared without regard to case."""

    columns: tuple[str, ...] = ()
    """Columns that it surely has, such as its event time."""
    is_complete: bool = False
    """`columns` are all of them, in their order."""
    dates: tuple[str, ...] = ()
    """Columns that surely hold whole days. That makes `<` and `>` on them exact to the day."""
    batch_column: str | None = None
    """The column on which dbt, or `wref()`, cuts this read down to the batch."""
    batch_window: Relation = SAME
    """From an instant of `batch_column` to the batches that read it."""
