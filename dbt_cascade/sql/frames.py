"""Work out which dates have a given row in their window frame."""

from __future__ import annotations

from typing import NamedTuple

from sqlglot import exp

from dbt_cascade.sql.intervals import Length, integer, interval, written
from dbt_cascade.sql.links import TO_DATE, Cause, Doubt, Link
from dbt_cascade.sql.parsing import Node, bare, function_name
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import Value
from dbt_cascade.time.relations import ALL_TIME, SAME, Relation
from dbt_cascade.time.steps import DAY

_RANKS = {"rownumber", "rank", "denserank"}
_VALUES = {"firstvalue", "lastvalue", "nthvalue"}
# sqlglot calls some of these aggregates, but they take no frame.
_WHOLE_PARTITION = {
    "ntile",
    "percentrank",
    "cumedist",
    "percentilecont",
    "percentiledisc",
    "median",
}


class _End(NamedTuple):
    """One end of a frame, in the order of time."""

    shift: Relation
    """From the row's date to this end. A `rows` frame is guessed to stay on the same date."""
    is_open: bool = False
    may_be_open: bool = False
    margin: int = 0


class Frame:
    def __init__(self, function: Node, spec: Node, ordered: Node, terms: Terms) -> None:
        self._function, self._spec, self._dialect = function, spec, terms.context.dialect.name
        self._direction = -1 if ordered.args.get("desc") else 1
        self.date, self._unit = _date_behind(bare(ordered.this), terms)

    def reach(self, text: str) -> Link | None:
        """The link from a changed row's date to the rows whose frame holds it.

        None means any date.
        """
        name = function_name(self._function)
        if name in (*_RANKS, "lag", "lead"):
            return self._by_position(name, text)
        if name in _WHOLE_PARTITION or not isinstance(self._function, exp.AggFunc):
            return None
        if name in _VALUES and not self._spec and self._dialect in ("snowflake", "redshift"):
            return None  # On these warehouses, their default frame is the whole partition.
        first, last = [self._end("start", -1), self._end("end", 1)][:: self._direction]
        guess = _between(first, last, first.is_open, last.is_open)
        limit = _between(first, last, first.may_be_open, last.may_be_open)
        if name in _VALUES and not limit.is_bounded:
            return Link(SAME, limit, Doubt(Cause.WINDOW_BY_KEY, text))
        doubt = None if guess == limit else Doubt(Cause.ROW_OFFSET, text)
        return Link(guess, limit, doubt, max(first.margin, last.margin), evidence=(text,))

    def _by_position(self, name: str, text: str) -> Link | None:
        offset = self._function.args.get("offset")
        rows = integer(offset) if offset else 1
        # DuckDB allows ORDER BY inside the call.
        if rows is None or self._function.find(exp.Order):
            return None
        looks_back = (rows >= 0) == (name != "lead")
        limit = SAME.onward() if looks_back == (self._direction > 0) else SAME.backward()
        return Link(
            SAME, limit, Doubt(Cause.WINDOW_BY_KEY if name in _RANKS else Cause.ROW_OFFSET, text)
        )

    def _end(self, name: str, outward: int) -> _End:
        spec = self._spec
        amount = spec.args.get(name) if spec else "unbounded" if name == "start" else None
        word = amount.lower() if isinstance(amount, str) else "" if amount else "current row"
        if word:
            return _End(SAME, word != "current row", word != "current row")
        side = -1 if spec.text(f"{name}_side").lower() == "preceding" else 1
        count = integer(amount)
        length = Length(0, count * self._unit) if self._unit and count is not None else None
        length = length or interval(amount) or written(amount)
        if length is None or spec.text("kind").lower() != "range":
            return _End(SAME, may_be_open=side == outward)
        shift = length.times(side * self._direction).shift
        if self._dialect == "clickhouse":
            # The number counts days on a Date, and seconds on a DateTime.
            return _End(shift | SAME, margin=0 if self.date.grain == DAY else length.seconds)
        return _End(shift)


def _between(first: _End, last: _End, has_no_start: bool, has_no_end: bool) -> Relation:
    frame = (ALL_TIME if has_no_start else first.shift.onward()) & (
        ALL_TIME if has_no_end else last.shift.backward()
    )
    return frame.inverse()


def _date_behind(key: Node, terms: Terms) -> tuple[Value, int | None]:
    """The date in an ORDER BY key, and how many seconds the number 1 means in the frame."""
    if key.key == "unixdate":
        return terms.value(key.this).moved(TO_DATE, DAY), DAY
    if key.key in ("unixseconds", "timetounix"):
        return terms.value(key.this), 1
    if isinstance(key, exp.Extract) and key.name.lower() == "epoch":
        return terms.value(key.expression), 1
    counts_days = terms.context.dialect.name in ("spark", "databricks", "clickhouse")
    return terms.value(key), DAY if counts_days else None
