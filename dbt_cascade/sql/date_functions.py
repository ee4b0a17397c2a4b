"""One rule for each date function that sqlglot knows. A rule returns None if it is not sure."""

from __future__ import annotations

import re
from collections.abc import Callable

from sqlglot import exp

from dbt_cascade.sql import moves, zones
from dbt_cascade.sql.dialects import Dialect
from dbt_cascade.sql.intervals import Length, counted, integer, interval, unit_of, written
from dbt_cascade.sql.links import Link
from dbt_cascade.sql.moves import Move
from dbt_cascade.sql.named_date_functions import is_surely_date, read_named
from dbt_cascade.sql.parsing import Node, bare, clauses, part_of
from dbt_cascade.time.relations import SAME, Relation
from dbt_cascade.time.steps import DAY

Rule = Callable[[Node, Dialect], Move | None]

_RULES: dict[str, Rule] = {}
_ISO_FORMATS = {"%Y-%m-%d": "day", "%Y-%m-01": "month", "%Y-%m": "month", "%F": "day"}
_MOST_DAYS = 800  # A greater number is more likely to be seconds that are added to an epoch.
_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d( 00:00(:00)?)?")


def read_move(node: Node, dialect: Dialect) -> Move | None:
    rule = _RULES.get(node.key)
    return rule(node, dialect) if rule else None


def _rule(keys: str) -> Callable[[Rule], Rule]:
    """Register by the names of sqlglot's classes, as some releases lack some of the classes."""

    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(keys.split(), rule))
        return rule

    return register


_rule("anonymous")(read_named)


@_rule("cast trycast")
def _cast(node: Node, dialect: Dialect) -> Move | None:
    kind, details = node.to.this.name, node.to.expressions
    if node.args.get("format"):
        return None
    if kind in ("DATE", "DATE32"):
        return moves.to_date(node.this)
    if not kind.startswith(("TIMESTAMP", "DATETIME")):
        return None
    if dialect.name == "clickhouse":
        zone = next((d.this for d in details if d.this.is_string), None)
        return moves.rezoned(node.this, zones.either_way(zone)) if zone else Move(node.this)
    if kind in ("TIMESTAMP_S", "TIMESTAMP_MS") or (details and details[0].name < "6"):
        # A lower precision rounds, so the last moment of a day can become the next midnight.
        return Move(node.this, Link.proved(Relation.seconds(0, 1), margin=1), 0)
    return Move(node.this)


@_rule("date tsordstodate")
def _date(node: Node, dialect: Dialect) -> Move | None:
    if not node.this or clauses(node) - {"this", "zone", "safe"}:
        return None
    zone = node.args.get("zone")
    start = moves.rezoned(node.this, zones.to_local(zone)) if zone else Move(node.this)
    return start.then(moves.to_date(node.this))


@_rule("timestamp datetime tsordstotimestamp tsordstodatetime timestrtotime")
def _timestamp(node: Node, dialect: Dialect) -> Move | None:
    zone, second = node.args.get("zone"), node.args.get("expression")
    if not node.this or ((zone or second) and dialect.name != "bigquery"):
        return None
    if second:
        is_zone = second.is_string and ("/" in second.name or second.name == "UTC")
        return moves.rezoned(node.this, zones.to_local(second)) if is_zone else None
    return moves.rezoned(node.this, zones.to_utc(zone)) if zone else Move(node.this)


@_rule("extract")
def _extract(node: Node, dialect: Dialect) -> Move | None:
    return moves.to_date(node.expression) if node.name.lower() == "date" else None


@_rule("timetostr tochar")
def _formatted(node: Node, dialect: Dialect) -> Move | None:
    """A date in ISO format sorts and compares like the date itself."""
    text = node.text("format").replace("strict", "")
    if node.key == "tochar":
        text = text.upper().replace("YYYY", "%Y").replace("MM", "%m").replace("DD", "%d")
    unit = None if node.args.get("zone") else _ISO_FORMATS.get(text)
    return moves.truncated(node.this, unit, dialect) if unit else None


@_rule("datetrunc timestamptrunc datetimetrunc")
def _truncation(node: Node, dialect: Dialect) -> Move | None:
    if node.text("unit").lower() in dialect.other_units:
        return None
    return moves.truncated(node.this, node.args.get("unit"), dialect, node.args.get("zone"))


@_rule("datefromparts")
def _from_parts(node: Node, dialect: Dialect) -> Move | None:
    """Read `make_date(year(d), month(d), 1)` as a truncation of `d`."""
    year, month, day = (bare(node.args.get(name)) for name in ("year", "month", "day"))
    unit, date = part_of(year)
    if unit != "year" or integer(day) != 1:
        return None
    is_month = month is not None and part_of(month) == ("month", date)
    word = "month" if is_month else "year" if integer(month) == 1 else ""
    return moves.truncated(date, word, dialect)


@_rule("trunc")
def _redshift_trunc(node: Node, dialect: Dialect) -> Move | None:
    is_day = dialect.name == "redshift" and clauses(node) == {"this"}
    return moves.to_date(node.this) if is_day else None


@_rule("datebin")
def _bin(node: Node, dialect: Dialect) -> Move | None:
    width = interval(node.this) or written(node.this)
    origins = [bare(node.args[name]) for name in clauses(node) - {"this", "expression"}]
    if width is None or not origins:
        return moves.bucketed(node.expression, width, dialect)
    if width.months or width.seconds <= 0 or len(origins) > 1:
        return None
    if not _MIDNIGHT.fullmatch(origins[0].name):
        is_origin = dialect.name == "postgres"  # DuckDB also takes a zone or an offset here.
        return moves.from_any_origin(node.expression, width.seconds) if is_origin else None
    return moves.bucketed(node.expression, width, Dialect(dialect.name))


@_rule("timeslice")
def _slice(node: Node, dialect: Dialect) -> Move | None:
    width = None if node.args.get("kind") else counted(node.expression, node.text("unit"))
    return moves.bucketed(node.this, width, dialect)


@_rule("lastday")
def _last_day(node: Node, dialect: Dialect) -> Move | None:
    return moves.last_day(node.this, node.args.get("unit"), dialect)


@_rule("add sub")
def _arithmetic(node: Node, dialect: Dialect) -> Move | None:
    sign = -1 if node.key == "sub" else 1
    orders = [(node.this, node.expression), (node.expression, node.this)]
    for operand, amount in orders[: 1 if sign < 0 else 2]:
        if length := interval(amount):
            is_mixed = length.months and length.seconds and isinstance(amount, exp.Add)
            return None if is_mixed else moves.shifted(operand, length.times(sign))
        days = integer(amount)
        adds_days = dialect.plus_integer != "unknown" or is_surely_date(operand)
        if adds_days and days is not None and abs(days) <= _MOST_DAYS:
            link = Link.proved(Relation.seconds(sign * days * DAY))
            return Move(operand, link, needs_date=dialect.plus_integer == "dates")
    return None


@_rule("dateadd datesub datetimeadd datetimesub timestampadd timestampsub timeadd tsordsadd")
def _addition(node: Node, dialect: Dialect) -> Move | None:
    unit = node.text("unit") or ("day" if dialect.plus_integer != "unknown" else "")
    length = interval(node.expression) or counted(node.expression, unit)
    # Postgres takes a time zone where others take the unit, and then a day may have 23 hours.
    if length is None or unit.lower() in dialect.other_units or (unit and not unit_of(unit)):
        return None
    length = length.times(-1 if node.key.endswith("sub") else 1)
    if dialect.name == "redshift" and length.months and not length.seconds:
        return moves.months_added(node.this, length.months)
    move = moves.shifted(node.this, length)
    if node.key == "tsordsadd" and dialect.name != "redshift":
        return moves.to_date(node.this).then(move)
    if node.key == "dateadd" and dialect.name == "databricks":
        # One form returns a date and the other does not, but older sqlglot parses both alike.
        either = Link.proved(Relation.floor(DAY).through(SAME), margin=DAY)
        return Move(node.this, either, 0).then(move) if length.seconds % DAY == 0 else move
    return move


@_rule("addmonths")
def _add_months(node: Node, dialect: Dialect) -> Move | None:
    months = integer(node.expression)
    if months is None:
        return None
    if dialect.name in ("spark", "databricks"):
        move = moves.shifted(node.this, Length(months))
        return move and move.then(moves.to_date(node.this))
    return moves.months_added(node.this, months)


@_rule("attimezone")
def _at_time_zone(node: Node, dialect: Dialect) -> Move | None:
    rule = {"to_local": zones.to_local, "relabels": zones.relabelled}.get(dialect.at_time_zone)
    by_type = {True: zones.to_local, False: zones.to_utc, None: zones.either_way}
    return moves.rezoned(node.this, (rule or by_type[_has_zone(node.this)])(node.args["zone"]))


def _has_zone(node: Node) -> bool | None:
    node = bare(node)
    if isinstance(node, exp.AtTimeZone):
        inner = _has_zone(node.this)
        return None if inner is None else not inner
    kinds = {"TIMESTAMPTZ": True, "TIMESTAMP": False, "TIMESTAMPNTZ": False}
    return kinds.get(node.to.this.name) if isinstance(node, exp.Cast) else None


@_rule("fromtimezone")
def _from_time_zone(node: Node, dialect: Dialect) -> Move | None:
    return moves.rezoned(node.this, zones.to_utc(node.args["zone"]))


@_rule("converttimezone")
def _convert_timezone(node: Node, dialect: Dialect) -> Move | None:
    source, target = node.args.get("source_tz"), node.args["target_tz"]
    link = zones.to_utc(source).then(zones.to_local(target)) if source else zones.relabelled(target)
    return moves.rezoned(node.args["timestamp"], link)


@_rule("safefunc")
def _safe(node: Node, dialect: Dialect) -> Move | None:
    return Move(node.this)
