"""Which rows have a given row in their window, in terms of the date by which it is ordered."""

from __future__ import annotations

from sqlglot import exp

from dbt_cascade.sql.intervals import Length, integer, interval, written
from dbt_cascade.sql.links import Cause, Doubt, Link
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
_SECONDS_IN = {"unixdate": DAY, "unixseconds": 1, "timetounix": 1}


def order_date(node: Node, terms: Terms) -> tuple[Value, int | None]:
    """The date behind an ORDER BY key, and the seconds in each unit if the key is a number."""
    node = bare(node)
    if node.key in _SECONDS_IN:
        seconds, value = _SECONDS_IN[node.key], terms.value(node.this)
        return value.moved(
            Link.proved(Relation.floor(DAY)), DAY
        ) if seconds == DAY else value, seconds
    if isinstance(node, exp.Extract) and node.name.lower() == "epoch":
        return terms.value(node.expression), 1
    is_spark = terms.context.dialect.name in ("spark", "databricks")
    return terms.value(node), DAY if is_spark else None


def reach(
    function: Node, spec: Node, *, is_descending: bool, unit: int | None, text: str, dialect: str
) -> Link | None:
    """From the date of a changed row to the dates of the rows that see it. None for any date."""
    name = function_name(function)
    later, earlier = (
        (SAME.backward(), SAME.onward()) if is_descending else (SAME.onward(), SAME.backward())
    )
    if name in (*_RANKS, "lag", "lead") and function.find(exp.Order):
        return None  # DuckDB lets these have an order of their own.
    if name in _RANKS:
        return Link(SAME, later, Doubt(Cause.WINDOW_BY_KEY, text))
    if name in ("lag", "lead"):
        offset = function.args.get("offset")
        rows = integer(offset) if offset else 1
        limit = ALL_TIME if rows is None else later if (rows >= 0) == (name == "lag") else earlier
        return Link(SAME, limit, Doubt(Cause.ROW_OFFSET, text))
    if name in _WHOLE_PARTITION or not isinstance(function, exp.AggFunc):
        return None
    if spec is None and (name in _VALUES and dialect in ("snowflake", "redshift")):
        return None  # There the frame of these is by default the whole partition.
    ends = [_end(spec, "start", "UNBOUNDED"), _end(spec, "end", "CURRENT ROW")]
    is_range = spec is None or spec.text("kind").lower() == "range"
    sign = -1 if is_descending else 1
    shifts = [_shift(amount, side * sign, unit, is_range) for amount, side in ends]
    if is_descending:
        ends, shifts = ends[::-1], shifts[::-1]
    # A count of rows could span any time, so its guess is none and its limit is all.
    first, last = (shift or SAME for shift in shifts)
    is_open = [amount == "UNBOUNDED" for amount, _ in ends]
    may_be_open = [
        shift is None and side * sign == outward
        for shift, (_, side), outward in zip(shifts, ends, (-1, 1), strict=True)
    ]
    guess, limit = (_frame(first, last, *opened).inverse() for opened in (is_open, may_be_open))
    if name in _VALUES and not limit.is_bounded:
        return Link(SAME, limit, Doubt(Cause.WINDOW_BY_KEY, text))
    doubt = None if guess == limit else Doubt(Cause.ROW_OFFSET, text)
    return Link(guess, limit, doubt, evidence=(text,))


def _end(spec: Node, name: str, default: str) -> tuple[Node, int]:
    """An end of the frame, and -1 if it precedes the row or 1 if it follows."""
    amount = (spec and spec.args.get(name)) or default
    side = spec.text(f"{name}_side").lower() if spec else "preceding" * (name == "start")
    amount = amount.upper() if isinstance(amount, str) else amount
    return amount, {"preceding": -1, "following": 1}.get(side, 0)


def _shift(amount: Node, direction: int, unit: int | None, is_range: bool) -> Relation | None:
    if isinstance(amount, str):
        return SAME if amount == "CURRENT ROW" else None
    count = integer(amount)
    length = interval(amount) or written(amount)
    if unit and count is not None:
        length = Length(0, count * unit)
    return length.times(direction).shift if length and is_range else None


def _frame(first: Relation, last: Relation, from_dawn: bool, for_ever: bool) -> Relation:
    return (ALL_TIME if from_dawn else first.onward()) & (ALL_TIME if for_ever else last.backward())
