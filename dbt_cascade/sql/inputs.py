"""What the caller says of a query's tables, and how it marks the bounds of the batch."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone

from dbt_cascade.time.relations import SAME, Relation

# The bounds of the batch stand in the SQL as these two. A literal within nine years of one is read as
# that bound and a fixed offset, so write a step of months as SQL. The odd time shows a cut to the date.
BATCH_START = datetime(2801, 7, 17, 0, 23, 45, tzinfo=timezone.utc)
BATCH_END = datetime(2821, 7, 17, 0, 23, 45, tzinfo=timezone.utc)

ANY_COLUMN = "*"
BYTE_ORDER_MARK = "\ufeff"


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
