"""Find the vars that bound an incremental model's dates, by rendering it with placeholders."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

from dbt_cascade.cascade.repair import Var
from dbt_cascade.project.rendering.renderer import Rendering
from dbt_cascade.sql.var_bounds import Bound, bounds_on

Render = Callable[[Mapping[str, Any]], Rendering]
"""Renders an incremental run of the model with these vars."""

_FIRST_DATE, _FIRST_NUMBER = date(2701, 3, 11), 70_001
_FORMATS = {
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "%Y-%m-%d %H:%M:%S",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d": "%Y-%m-%dT%H:%M:%S",
    r"(19|20)\d{6}": "%Y%m%d",
}
_DAY, _TIME, *_ = _FORMATS.values()
_COUNTS_DAYS = re.compile(r"days|lookback|look_back|window", re.IGNORECASE)
_MOST_ROUNDS = 4


class _Placeholder(NamedTuple):
    value: str | int
    format: str | None
    """None for a number of days."""


def find_date_vars(
    render: Render, adapter_type: str, time_columns: Collection[str]
) -> tuple[list[Var], bool]:
    """The vars, and whether each does nothing but bound one of `time_columns`, with no offset."""
    placeholders: dict[str, _Placeholder] = {}
    for _ in range(_MOST_ROUNDS):  # One var may be read only once another is set.
        rendering = render({name: placeholder.value for name, placeholder in placeholders.items()})
        new = {
            name: placeholder
            for number, (name, value) in enumerate(rendering.vars_read.items())
            if name not in placeholders
            and (placeholder := _placeholder_for(name, value, len(placeholders) + number))
        }
        if not new:
            break
        placeholders.update(new)
    if not placeholders or not rendering.statements:
        return [], False
    texts = [str(placeholder.value) for placeholder in placeholders.values()]
    uses = bounds_on(rendering.statements[0].sql, adapter_type, texts)
    found, is_plain = [], True
    for name, placeholder in placeholders.items():
        all_uses = uses.get(str(placeholder.value), [])
        bounds = [use for use in all_uses if use and not use.columns.isdisjoint(time_columns)]
        if bounds and (var := _var(name, placeholder, bounds[0])):
            found.append(var)
            is_alike = len({bound.operator for bound in bounds}) == 1 and bounds == all_uses
            is_plain &= is_alike and all(b.is_plain and b.operator != ">" for b in bounds)
    has_start = any(var.bound not in ("last_day", "end") for var in found)
    return (found, is_plain) if has_start else ([], False)


def _placeholder_for(name: str, value: object, number: int) -> _Placeholder | None:
    """A placeholder in the same format as the var's current value."""
    text = "" if value is None else str(value)
    format_ = next((f for shape, f in _FORMATS.items() if re.fullmatch(shape, text)), None)
    if format_ is None and (text.isdecimal() or (not text and _COUNTS_DAYS.search(name))):
        return _Placeholder(_FIRST_NUMBER + number, None)
    if format_ is None and text:
        return None
    day = _FIRST_DATE + timedelta(days=400 * number)
    return _Placeholder(day.strftime(format_ or _DAY), format_ or _DAY)


def _var(name: str, placeholder: _Placeholder, bound: Bound) -> Var | None:
    is_lower = bound.operator.startswith(">")
    if placeholder.format is None:
        return Var(name, "days_back") if is_lower else None
    has_time = "%H" in placeholder.format
    if is_lower:
        meaning = "start" if has_time else "first_day"
    else:
        meaning = "end" if has_time or bound.operator == "<" else "last_day"
    usual = _TIME if meaning in ("start", "end") else _DAY
    return Var(name, meaning, "" if placeholder.format == usual else placeholder.format)
