"""Recognise the batch's start and end in SQL, and work out which batches a filter on them keeps."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from dbt_cascade.sql.inputs import BATCH_END, BATCH_START
from dbt_cascade.sql.links import IDENTITY, TO_DATE, Cause, Doubt, Link
from dbt_cascade.sql.rows import Change, Rows, Seed, always, deduce
from dbt_cascade.sql.values import BATCH, CONSTANT, Bounds, Value
from dbt_cascade.time.relations import ALL_TIME, Relation, Span
from dbt_cascade.time.steps import DAY

_MENTION = re.compile(
    r"(?<![0-9a-f])(279\d|28[0-3]\d)[-/_]?[01]\d([-/_]?[0-3]\d\d*)?(?![0-9a-f])"  # year first
    r"|(^|[-/=. ])28[02]1($|[-/ ])"  # the year last, or alone
    r"|^26[28]\d{8}(000)*(\.0)?$"  # an epoch
)
_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d)(?:\.\d+)?)? ?(?:Z|UTC|\+00(?::?00)?)?"
)
_LAST_SECOND = Relation.seconds(-1)


def is_mentioned(text: str) -> bool:
    """Whether `text` looks like BATCH_START or BATCH_END in any format, even after a shift."""
    return _MENTION.search(text) is not None


class Batch:
    """The batch's start, its end, and any one instant inside it, as values that SQL can compare."""

    def __init__(self) -> None:
        self.start, self.end, self.instant = (self._bound() for _ in range(3))

    @staticmethod
    def _bound() -> Value:
        value = Value(CONSTANT)
        value.uses, value.grain = frozenset([BATCH]), 1
        value.is_column, value.may_be_null = True, False
        return value

    def literal(self, text: str) -> Value:
        """The value of a literal that mentions the batch."""
        unknown = Value(CONSTANT, inputs=[self.start])
        if not (match := _TIME.fullmatch(text)):
            return unknown
        try:
            time = datetime.fromisoformat(f"{match[1]}T{match[2] or '00:00:00'}+00:00")
        except ValueError:
            return unknown
        value, mark = min(
            (self.start, BATCH_START), (self.end, BATCH_END), key=lambda b: abs(b[1] - time)
        )
        # The marker's time of day is gone, so Jinja truncated it to a date.
        if time.second in (0, 59):
            value = value.moved(TO_DATE, DAY)
            mark = mark.replace(minute=0, second=0)
        offset = (time - mark) // timedelta(seconds=1)
        return value.moved(Link.proved(Relation.seconds(offset)), 1 if offset % DAY else None)

    def holding(self, bounds: Bounds) -> Relation:
        """The times that a batch must overlap, if its start and end are within `bounds`."""
        start, end, instant = (
            bounds[value].limit if value in bounds else ALL_TIME
            for value in (self.start, self.end, self.instant)
        )
        if start is ALL_TIME and end is ALL_TIME:
            return instant
        end = end.then(_LAST_SECOND)
        span = start.onward() & end.onward() & start.backward() & end.backward()
        # If the span ends before it starts, a batch must hold both ends, so keep the last one.
        lasts = Relation.of(Span(last, last) for _, last in span.spans if last is not None)
        return (span | lasts) & instant


class Cut(Rows):
    """A filter on the batch, treated as a change that removes rows. `value` is their date."""

    def __init__(self, rows: Rows, value: Value, batches: Relation, fragment: str) -> None:
        super().__init__(rows)
        self.value, self.batches, self.fragment = value, batches, fragment
        self.table: str | None = None
        self.seed = Seed(self, value)
        self.origins |= {self}

    def _changes(self, seed: Seed) -> list[Change]:
        if seed.origin is not self:
            return super()._changes(seed)
        doubt = Doubt(Cause.OTHER_COLUMN, self.fragment)
        return [Change(deduce({self.value: IDENTITY}, self.inputs), always(doubt))]
