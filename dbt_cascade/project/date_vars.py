"""Find the vars that bound an incremental model's dates, by rendering it with marks for them."""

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

_FIRST_DATE_MARK, _FIRST_NUMBER_MARK = date(2701, 3, 11), 70_001
_FORMATS = {
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "%Y-%m-%d %H:%M:%S",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d": "%Y-%m-%dT%H:%M:%S",
    r"(19|20)\d{6}": "%Y%m%d",
}
_DAY, _TIME, *_ = _FORMATS.values()
_COUNTS_DAYS = re.compile(r"days|lookback|look_back|window", re.IGNORECASE)
_MOST_ROUNDS = 4


class _Mark(NamedTuple):
    value: str | int
    format: str | None
    """None for a number of days."""


def find_date_vars(
    render: Render, adapter_type: str, time_columns: Collection[str]
) -> tuple[list[Var], bool]:
    """The vars, and whether each does nothing but bound one of `time_columns`, with no offset."""
    marks: dict[str, _Mark] = {}
    for _ in range(_MOST_ROUNDS):  # One var may be read only once another is set.
        rendering = render({name: mark.value for name, mark in marks.items()})
        new = {
            name: mark
            for number, (name, value) in enumerate(rendering.vars_read.items())
            if name not in marks and (mark := _mark_for(name, value, len(marks) + number))
        }
        if not new:
            break
        marks.update(new)
    if not marks or not rendering.statements:
        return [], False
    texts = [str(mark.value) for mark in marks.values()]
    uses = bounds_on(rendering.statements[0].sql, adapter_type, texts)
    found, is_plain = [], True
    for name, mark in marks.items():
        all_uses = uses.get(str(mark.value), [])
        bounds = [use for use in all_uses if use and not use.columns.isdisjoint(time_columns)]
        if bounds and (var := _var(name, mark, bounds[0])):
            found.append(var)
            is_alike = len({bound.operator for bound in bounds}) == 1 and bounds == all_uses
            is_plain &= is_alike and all(b.is_plain and b.operator != ">" for b in bounds)
    has_start = any(var.bound not in ("last_day", "end") for var in found)
    return (found, is_plain) if has_start else ([], False)


def _mark_for(name: str, value: object, number: int) -> _Mark | None:
    """A mark in the form of the var's present value."""
    text = "" if value is None else str(value)
    format_ = next((f for shape, f in _FORMATS.items() if re.fullmatch(shape, text)), None)
    if format_ is None and (text.isdecimal() or (not text and _COUNTS_DAYS.search(name))):
        return _Mark(_FIRST_NUMBER_MARK + number, None)
    if format_ is None and text:
        return None
    day = _FIRST_DATE_MARK + timedelta(days=400 * number)
    return _Mark(day.strftime(format_ or _DAY), format_ or _DAY)


def _var(name: str, mark: _Mark, bound: Bound) -> Var | None:
    is_lower = bound.operator.startswith(">")
    if mark.format is None:
        return Var(name, "days_back") if is_lower else None
    has_time = "%H" in mark.format
    if is_lower:
        meaning = "start" if has_time else "first_day"
    else:
        meaning = "end" if has_time or bound.operator == "<" else "last_day"
    usual = _TIME if meaning in ("start", "end") else _DAY
    return Var(name, meaning, "" if mark.format == usual else mark.format)
