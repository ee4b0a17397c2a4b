"""`meta.zhao.repair`: how the old dates of an ordinary incremental model are rebuilt."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Literal, NamedTuple

from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges, Window

Method = Literal["vars", "replace", "full_refresh"]
Values = tuple[tuple[str, str | int], ...]
"""Vars by name, as one dbt invocation gets them."""

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
"""The date that a var gets for the start of all history."""

_DAY, _TIME = "%Y-%m-%d", "%Y-%m-%d %H:%M:%S"
_FAR = timedelta(days=3653)


def read_method(text: str) -> Method | None:
    """Read `replace` or `full_refresh`, the methods that need no vars."""
    methods: dict[str, Method] = {"replace": "replace", "full_refresh": "full_refresh"}
    return methods.get(text.strip().lower().replace("-", "_"))


class Var(NamedTuple):
    name: str
    bound: str
    """`first_day`, `last_day`, `start`, `end` or `days_back`."""
    format: str = ""

    @classmethod
    def read(cls, name: str, text: str) -> Var:
        bound, _, format_ = text.partition(":")
        return cls(name, bound.strip().lower(), format_.strip())

    @property
    def text(self) -> str:
        return f"{self.bound}:{self.format}" if self.format else self.bound

    def value(self, days: Window, today: datetime) -> str | int:
        if self.bound == "days_back":
            return max((Grain.DAY.floor(today) - days.start).days, 0)
        instant, usual = {
            "first_day": (days.start, _DAY),
            "last_day": (Grain.DAY.back(days.end, 1), _DAY),
            "start": (days.start, _TIME),
            "end": (days.end, _TIME),
        }[self.bound]
        return instant.strftime(self.format or usual)


@dataclass(frozen=True, slots=True)
class Repair:
    method: Method
    vars: tuple[Var, ...] = ()
    """The vars that bound the model's dates. The other methods give them `wide_values`."""

    def __str__(self) -> str:
        """As it is written in YAML."""
        if self.method != "vars":
            return self.method
        texts = ((var.name, repr(var.text) if var.format else var.text) for var in self.vars)
        return f"{{vars: {{{', '.join(f'{name}: {text}' for name, text in texts)}}}}}"

    @property
    def has_end(self) -> bool:
        """If not, one run rebuilds all from the first date on."""
        return any(var.bound in ("last_day", "end") for var in self.vars)

    @property
    def names_a_run(self) -> bool:
        """Whether the vars select one run's dates. A lone start date may be where history begins."""
        return self.has_end or any(var.bound == "days_back" for var in self.vars)

    def values(self, days: Window, today: datetime) -> Values:
        return tuple(sorted((var.name, var.value(days, today)) for var in self.vars))

    def wide_values(self, ranges: Ranges, today: datetime) -> Values:
        """Values under which the model's full SQL gives all its rows of `ranges`."""
        start = max(min(ranges.start, today), EPOCH + _FAR) - _FAR
        end = max(min(ranges.end, today + _FAR), today) + _FAR
        if self.method == "full_refresh":
            start, end = EPOCH, today + timedelta(days=1)
        return self.values(Window(Grain.DAY.floor(start), Grain.DAY.floor(end)), today)
