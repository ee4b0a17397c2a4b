"""How far a change of time zone can move a time. The session's time zone is assumed to be UTC."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from sqlglot import exp

from dbt_cascade.sql.links import Link
from dbt_cascade.sql.parsing import Node, bare
from dbt_cascade.time.relations import Relation
from dbt_cascade.time.steps import HOUR

_ANY_ZONE = (-14 * HOUR, 14 * HOUR)


def to_local(zone: Node) -> Link:
    return _between(*_offsets(zone))


def to_utc(zone: Node) -> Link:
    least, most = _offsets(zone)
    return _between(-most, -least)


def relabelled(zone: Node) -> Link:
    """The instant is unchanged but is shown in local time, and a later cast may use either."""
    least, most = _offsets(zone)
    return _between(min(least, 0), max(most, 0))


def either_way(zone: Node) -> Link:
    """The direction depends on whether the column has a zone, which the SQL does not show."""
    most = max(map(abs, _offsets(zone)))
    return _between(-most, most)


def _between(least: int, most: int) -> Link:
    return Link.proved(Relation.seconds(least, most), margin=most - least)


def _offsets(zone: Node) -> tuple[int, int]:
    zone = bare(zone)
    return _named_offsets(zone.name) if isinstance(zone, exp.Literal) else _ANY_ZONE


@cache
def _named_offsets(name: str) -> tuple[int, int]:
    """The least and the greatest offset that the zone has had since 1980."""
    if name.upper() in ("UTC", "GMT", "Z", "ETC/UTC", "+00:00", "+00"):
        return 0, 0
    try:
        # Warehouses differ on the sign of `+05:00`, and on what an abbreviation means.
        zone = ZoneInfo(name) if "/" in name else None
    except (KeyError, ValueError, OSError):
        zone = None
    if zone is None:
        return _ANY_ZONE
    days = (datetime(y, m, 15, tzinfo=zone) for y in range(1980, 2040) for m in (1, 4, 7, 10))
    offsets = {(day.utcoffset() or timedelta()) // timedelta(seconds=1) for day in days}
    return min(offsets), max(offsets)
