"""What the outputs say about how a plan was made."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from dbt_cascade.cascade.start import Start


@dataclass(frozen=True)
class Origin:
    """The request that a plan answers, and when and from what it was made."""

    generated_at: datetime
    as_of: datetime
    follows_clock: bool
    """False where the user fixed `as_of`."""
    selection: str
    anchor: str | None
    start: Start
    manifest_path: str | None
    manifest_generated_at: datetime
    max_days: int
