"""Find the dates in a model's SQL that depend on its batch, however Jinja computed them.

The model is rendered for a few sample batches. A date that differs between them is a bound. Its
rule is the rounding and shift that produce it from every one of those batches.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from itertools import product

from dateutil.relativedelta import relativedelta

from dbt_cascade.sql import BATCH_END, BATCH_START
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Window
from dbt_cascade.time.steps import DAY
from dbt_cascade.time.text import parse_utc

_DATE = re.compile(
    r"((?:\b(?:date|timestamp\w*|datetime)\s*)?'\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.+-]+)?(?:Z| UTC)?')",
    re.IGNORECASE,
)
# This starts a week, a month, a quarter and a year, so the samples reveal any rounding.
_NEW_YEAR = datetime(2035, 1, 1, tzinfo=timezone.utc)
_ROUNDINGS = (None, Grain.DAY, Grain.WEEK, Grain.MONTH, Grain.QUARTER, Grain.YEAR)


@dataclass(frozen=True)
class Bound:
    """One end of the batch, rounded down to `floor` and then moved."""

    is_end: bool
    floor: Grain | None = None
    months: int = 0
    seconds: int = 0

    def of(self, batch: Window) -> datetime:
        instant = batch.end if self.is_end else batch.start
        rounded = self.floor.floor(instant) if self.floor else instant
        return rounded + relativedelta(months=self.months, seconds=self.seconds)

    def as_sql(self, literal: str, macro: Callable[[str], Callable[..., str]]) -> str:
        """The SQL that replaces one batch's `literal`, using the SQL reader's batch markers."""
        instant = BATCH_END if self.is_end else BATCH_START
        if self.floor in (None, Grain.DAY) and not self.months:
            prefix, text, _ = literal.split("'")
            moved = self.of(Window(BATCH_START, BATCH_END))
            return f"{prefix}'{moved.date() if len(text) == len('2026-07-01') else moved}'"
        sql = f"cast('{instant}' as timestamp)"
        if self.floor:
            sql = macro("date_trunc")(self.floor.word, sql)
        days, seconds = divmod(self.seconds, DAY)
        for unit, amount in (("month", self.months), ("day", days), ("second", seconds)):
            sql = macro("dateadd")(unit, amount, sql) if amount else sql
        return f"({sql})"


@lru_cache(maxsize=64)
def sample_batches(grain: Grain, begin: datetime) -> tuple[Window, ...]:
    """The first batch, three around a new year, and a merged one to separate end from start."""
    first = grain.floor(max(begin, _NEW_YEAR.replace(1970)))
    leap = grain.floor(_NEW_YEAR.replace(2036, 2, 29))
    starts = [first, grain.back(_NEW_YEAR, 2), grain.back(_NEW_YEAR, 1), _NEW_YEAR]
    singles = [Window(start, grain.forward(start, 1)) for start in starts]
    return *singles, Window(leap, grain.forward(leap, 3))


def for_any_batch(
    texts: Sequence[str], batches: Sequence[Window], macro: Callable[[str], Callable[..., str]]
) -> str | None:
    """The SQL with each bound written as a batch marker, or None if a bound has no rule.

    `macro` looks up one of dbt's cross-database macros by name.
    """
    pieces = [_DATE.split(text) for text in texts]
    if any(other[::2] != pieces[0][::2] for other in pieces):
        return None
    general = pieces[0]
    for place in range(1, len(general), 2):
        literals = [other[place] for other in pieces]
        if len(set(literals)) > 1:
            instants = [parse_utc(text.split("'")[1].removesuffix(" UTC")) for text in literals]
            if (bound := _rule(instants, batches)) is None:
                return None
            general[place] = bound.as_sql(literals[0], macro)
    return "".join(general)


def _rule(instants: Sequence[datetime], batches: Sequence[Window]) -> Bound | None:
    candidates = _candidates(instants[-1], batches[-1])
    return next((bound for bound in candidates if list(map(bound.of, batches)) == instants), None)


def _candidates(instant: datetime, batch: Window) -> Iterator[Bound]:
    for floor, is_end in product(_ROUNDINGS, (False, True)):
        base = Bound(is_end, floor).of(batch)
        yield Bound(is_end, floor, seconds=(instant - base) // timedelta(seconds=1))
        months = (instant.year - base.year) * 12 + instant.month - base.month
        yield Bound(is_end, floor, months=months)
