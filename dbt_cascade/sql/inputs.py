"""What the caller knows about a query's tables, and how it marks the batch's start and end."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone

from dbt_cascade.time.relations import SAME, Relation

# These two markers replace the batch's start and end in the SQL. A literal within nine years of one
# is read as that bound plus a fixed offset, so a shift by months must be written as SQL. The
# unusual time of day lets us detect truncation to a date.
BATCH_START = datetime(2801, 7, 17, 0, 23, 45, tzinfo=timezone.utc)
BATCH_END = datetime(2821, 7, 17, 0, 23, 45, tzinfo=timezone.utc)

ANY_COLUMN = "*"
BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True, slots=True)
class Table:
    """One input of a query. Names are compared without regard to case."""

    columns: tuple[str, ...] = ()
    """Columns that the table is known to have, such as its event time."""
    is_complete: bool = False
    """Whether `columns` lists every column, in order."""
    dates: tuple[str, ...] = ()
    """Columns that are known to hold whole days, which makes `<` and `>` exact to the day."""
    batch_column: str | None = None
    """The column on which dbt, or `wref()`, filters this table for each batch."""
    batch_window: Relation = SAME
    """From an instant of `batch_column` to the batches that read it."""
