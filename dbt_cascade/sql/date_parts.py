"""Treat equal `year(d)` and `month(d)` like an equal `date_trunc('month', d)`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar

from dbt_cascade.sql.links import Link
from dbt_cascade.sql.parsing import Node, bare, part_of
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import Value
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import Relation
from dbt_cascade.time.steps import DAY

Key = TypeVar("Key", bound=Hashable)
_UNITS = ("year", "quarter", "month")


def periods_of_keys(keys: Iterable[Value], terms: Terms) -> list[Value]:
    """The start of each year, quarter or month that the keys of a partition or group identify."""
    parts = filter(None, (_part(key, terms) for key in keys))
    return [_start(date, unit) for date, unit in _with_year(parts)]


def periods_of_pairs(
    pairs: Iterable[tuple[Value, Value]], terms: Terms
) -> list[tuple[Value, Value]]:
    """The pairs of period starts that are equal when each of `pairs` is equal."""
    found = ((_part(one, terms), _part(other, terms)) for one, other in pairs)
    parts = (((a[0], b[0]), a[1]) for a, b in found if a and b and a[1] == b[1])
    return [(_start(one, unit), _start(other, unit)) for (one, other), unit in _with_year(parts)]


def is_made_from(key: Value, date: Value) -> bool:
    """Whether `key` is a function of `date` that we cannot follow, such as `month(d)` alone."""
    return key.base.node is not None and not key.uses.isdisjoint(date.origins)


def _with_year(parts: Iterable[tuple[Key, str]]) -> Iterator[tuple[Key, str]]:
    """A month or a quarter identifies a period only together with its year."""
    found = dict.fromkeys(parts)
    return ((key, unit) for key, unit in found if (key, "year") in found)


def _part(value: Value, terms: Terms) -> tuple[Value, str] | None:
    node: Node = bare(value.node)
    if node is None or value.operand:
        return None
    unit, date = part_of(node)
    # An expression that comes from a CTE names that CTE's columns, not this select's.
    return (terms.value(date), unit) if unit in _UNITS and terms.has_read(date) else None


def _start(date: Value, unit: str) -> Value:
    return date.moved(
        Link.proved(Relation.floor(Grain.named(unit)), f"the {unit} of the date"), DAY
    )
