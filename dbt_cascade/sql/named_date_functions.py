"""Rules for date functions that sqlglot has no class for, which include most of ClickHouse's."""

from __future__ import annotations

import re

from sqlglot import exp

from dbt_cascade.sql import moves, zones
from dbt_cascade.sql.dialects import Dialect
from dbt_cascade.sql.intervals import Length, counted, integer, interval
from dbt_cascade.sql.moves import Move
from dbt_cascade.sql.parsing import Node, bare

_MINUTES = {"fiveminute": 5, "fiveminutes": 5, "tenminutes": 10, "fifteenminutes": 15}
_TO_TIMESTAMP = re.compile(r"(try_)?to_timestamp(_[nl]?tz)?")


def read_named(node: Node, dialect: Dialect) -> Move | None:
    name, arguments = node.name.lower(), node.expressions
    if not arguments or isinstance(node.parent, exp.Dot):  # After a dot, it is a user's function.
        return None
    if dialect.name == "clickhouse":
        return _clickhouse(name, arguments[0], arguments[1:], dialect)
    match name, arguments:
        case "timezone", [zone, time] if dialect.name in ("duckdb", "postgres", "redshift"):
            return moves.rezoned(time, zones.either_way(zone))
        case "at_timezone", [time, zone]:
            return moves.rezoned(time, zones.relabelled(zone))
        case "with_timezone", [time, zone]:
            return moves.rezoned(time, zones.either_way(zone))
        case "time_bucket", [width, time] if dialect.name == "duckdb":
            return moves.bucketed(time, interval(width), dialect)
        case "trunc", [time, unit] if dialect.name == "snowflake" and unit.is_string:
            return moves.truncated(time, unit, dialect)
        case "trunc", [time] if dialect.name == "redshift":
            return moves.to_date(time)
        # to_timestamp() also takes an epoch, so `+ 1` inside it may not mean a day.
        case _, [time] if _TO_TIMESTAMP.fullmatch(name) and not time.find(exp.Add, exp.Sub):
            return Move(time) if dialect.name == "snowflake" else None
    return None


def is_surely_date(node: Node) -> bool:
    """Whether `node` converts to a date. ClickHouse adds days to a Date, seconds to a DateTime."""
    node = bare(node)
    if isinstance(node, exp.Anonymous):
        return node.name.lower() in ("todate", "todate32")
    return isinstance(node, exp.Cast) and node.to.this.name in ("DATE", "DATE32")


def _clickhouse(name: str, time: Node, rest: list[Node], dialect: Dialect) -> Move | None:
    zone = rest[-1] if rest and rest[-1].is_string else None
    rest = rest[:-1] if zone else rest
    local = moves.rezoned(time, zones.to_local(zone)) if zone else Move(time)
    unit = name.removeprefix("tostartof")
    match name, rest:
        case "todate" | "todate32", []:
            return local.then(moves.to_date(time))
        case ("todatetime", []) | ("todatetime64", [_]):
            return moves.rezoned(time, zones.either_way(zone)) if zone else Move(time)
        case "totimezone", [] if zone:
            return moves.rezoned(time, zones.relabelled(zone))
        case "tostartofweek", [] | [_]:
            mode = integer(rest[0]) if rest else 0
            if mode is None:
                return None
            return local.then(moves.week_from(time, "monday" if mode % 2 else "sunday"))
        case "tomonday", []:
            return local.then(moves.week_from(time, "monday"))
        case "tolastdayofmonth", []:
            return local.then(moves.last_day(time, None, dialect))
        case "tostartofinterval", [width] if not zone:
            return moves.bucketed(time, interval(width), Dialect(dialect.name))
        case _, [] if unit in _MINUTES and not zone:
            return moves.bucketed(time, Length(0, _MINUTES[unit] * 60), dialect)
        case _, [] if unit != name:
            return moves.truncated(time, unit, dialect, zone)
        case _, [amount] if (match := re.fullmatch("(add|subtract)([a-z]+s)", name)) and not zone:
            length = counted(amount, match[2])
            return moves.shifted(time, length and length.times(1 if match[1] == "add" else -1))
    return None
