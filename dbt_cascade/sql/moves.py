"""What a date function can do to a time: shift it, round it, or change its time zone."""

from __future__ import annotations

from typing import NamedTuple

from sqlglot import exp

from dbt_cascade.sql import zones
from dbt_cascade.sql.dialects import Dialect
from dbt_cascade.sql.intervals import Length, unit_of
from dbt_cascade.sql.links import IDENTITY, TO_DATE, Link
from dbt_cascade.sql.parsing import Node
from dbt_cascade.time import steps
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import Relation
from dbt_cascade.time.steps import DAY, HOUR, WEEK, Step

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_CALENDAR = {1: Grain.MONTH, 3: Grain.QUARTER, 12: Grain.YEAR}


class Move(NamedTuple):
    """A function of one time. Its result is NULL exactly when that time is NULL."""

    operand: Node
    link: Link = IDENTITY
    grain: int | None = None
    """The result is a multiple of this many seconds. None means the operand's own grain."""
    needs_date: bool = False
    """Whether the warehouse would reject an operand that is not a date."""

    def then(self, other: Move | None) -> Move | None:
        if other is None:
            return None
        grain = self.grain if other.grain is None else other.grain
        return Move(self.operand, self.link.then(other.link), grain)


def to_date(operand: Node) -> Move:
    return Move(operand, TO_DATE, DAY)


def rezoned(operand: Node, link: Link) -> Move:
    return Move(operand) if link == IDENTITY else Move(operand, link, 0)


def shifted(operand: Node, length: Length | None) -> Move | None:
    if length is None:
        return None
    return Move(operand, Link.proved(length.shift), 0 if length.seconds % DAY else None)


def months_added(operand: Node, months: int) -> Move:
    """`add_months`, which on some warehouses moves the end of a month to the end of another."""
    last = (*steps.add(DAY), Step("roll_months", months), *steps.add(-1))
    return Move(operand, Link.proved(Relation.between((Step("add_months", months),), last)))


def truncated(operand: Node, unit: Node, dialect: Dialect, zone: Node = None) -> Move | None:
    """`date_trunc`. With a time zone, it rounds the local time and converts the result back."""
    word = unit if isinstance(unit, str) else _unit_word(unit)
    if word.lower() in ("isoweek", *_WEEKDAYS):
        move: Move | None = week_from(operand, word.lower().replace("isoweek", "monday"))
    elif word.lower() == "week" and dialect.name == "bigquery":
        move = week_from(operand, "sunday")
    else:
        move = bucketed(operand, unit_of(word), dialect)
    if move is None or zone is None:
        return move
    local = rezoned(operand, zones.to_local(zone)).then(move)
    back = zones.to_utc(zone)
    if dialect.name == "clickhouse":
        back = back.either(IDENTITY)._replace(margin=DAY)
    return local and local.then(rezoned(operand, back))


def bucketed(operand: Node, width: Length | None, dialect: Dialect) -> Move | None:
    if width is None:
        return None
    months, seconds = width
    if months:
        is_plain = months in _CALENDAR and not seconds
        return (
            Move(operand, Link.proved(Relation.floor(_CALENDAR[months])), DAY) if is_plain else None
        )
    if seconds <= 0:
        return None
    if seconds == WEEK and dialect.weeks_from_monday:
        return week_from(operand, "monday")
    if DAY % seconds == 0:
        grain = next((grain for grain in (DAY, HOUR) if seconds % grain == 0), 1)
        return Move(operand, Link.proved(Relation.floor(seconds)), grain)
    if seconds % DAY:
        return from_any_origin(operand, seconds)
    earlier = Link.proved(Relation.seconds(DAY - seconds, 0), margin=seconds - DAY)
    return to_date(operand).then(Move(operand, earlier))


def from_any_origin(operand: Node, seconds: int) -> Move:
    return Move(operand, Link.proved(Relation.seconds(-seconds, 0), margin=seconds), 0)


def week_from(operand: Node, weekday: str) -> Move:
    offset = _WEEKDAYS.index(weekday) * DAY
    floor = Relation.seconds(-offset).then(Relation.floor(WEEK)).then(Relation.seconds(offset))
    return Move(operand, Link.proved(floor), DAY)


def last_day(operand: Node, unit: Node, dialect: Dialect) -> Move | None:
    word = _unit_word(unit) if unit else "month"
    length = Length(0, WEEK) if word.lower() in ("isoweek", *_WEEKDAYS) else unit_of(word)
    start = truncated(operand, word, dialect)
    if start is None or length is None:
        return None
    move = start.then(shifted(operand, length.plus(Length(0, -DAY))))
    return move and move.then(to_date(operand))


def _unit_word(unit: Node) -> str:
    """The unit's name, or "" if it is a column. BigQuery's `week(monday)` becomes `monday`."""
    if isinstance(unit, exp.Var | exp.Literal):
        return str(unit.name)
    is_week = unit is not None and unit.key in ("week", "weekstart")
    return str(unit.this.name) if is_week else ""
