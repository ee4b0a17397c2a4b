"""Read a constant length of time in any of the ways that SQL can write it."""

from __future__ import annotations

import re
from typing import NamedTuple

from sqlglot import exp

from dbt_cascade.sql.parsing import Node, bare
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import Relation
from dbt_cascade.time.steps import DAY, HOUR, WEEK


class Length(NamedTuple):
    months: int = 0
    seconds: int = 0

    def times(self, factor: int) -> Length:
        return Length(self.months * factor, self.seconds * factor)

    def plus(self, other: Length) -> Length:
        return Length(self.months + other.months, self.seconds + other.seconds)

    @property
    def shift(self) -> Relation:
        return Relation.shift(self.months, Grain.MONTH).then(Relation.seconds(self.seconds))


# `m` is left out: it means minutes on some engines and months on others.
_UNITS = {
    word: length
    for words, length in {
        "second sec s": Length(0, 1),
        "minute min mi": Length(0, 60),
        "hour hr hh h": Length(0, HOUR),
        "day dd d": Length(0, DAY),
        "week wk w": Length(0, WEEK),
        "month mon mm": Length(1),
        "quarter qtr q": Length(3),
        "year yr yyyy yy y": Length(12),
    }.items()
    for word in words.split()
}
_PART = re.compile(r"\s*([+-]?\d+)\s*([a-z]+)\s*")
_CONSTRUCTOR = re.compile(r"to_?(?:interval)?([a-z]+)")


def unit_of(word: str) -> Length | None:
    word = word.lower()
    return _UNITS.get(word) or (_UNITS.get(word.removesuffix("s")) if len(word) > 2 else None)


def integer(node: Node, *, in_quotes: bool = False) -> int | None:
    """The value of a constant such as `7`, `-1` or `7 * 4 - 1`."""
    node = bare(node)
    if isinstance(node, exp.Literal) and (in_quotes or not node.is_string):
        return int(node.name) if re.fullmatch(r"\s*[+-]?\d{1,15}\s*", node.name) else None
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.INTEGER_TYPES):
        return integer(node.this, in_quotes=True)
    if isinstance(node, exp.Neg):
        value = integer(node.this)
        return None if value is None else -value
    if isinstance(node, exp.Add | exp.Sub | exp.Mul):
        right = integer(node.expression)
        left = None if right is None else integer(node.this)
        if left is not None and right is not None:
            sign = -1 if isinstance(node, exp.Sub) else 1
            return left * right if isinstance(node, exp.Mul) else left + sign * right
    return None


def counted(amount: Node, unit: str) -> Length | None:
    count, length = integer(amount, in_quotes=True), unit_of(unit)
    return None if count is None or length is None else length.times(count)


def interval(node: Node) -> Length | None:
    """The length of `interval 2 day`, `'1 day 2 hours'::interval`, `3 * interval '1 day'`."""
    node = bare(node)
    if isinstance(node, exp.Interval):
        unit = node.args.get("unit")
        return counted(node.this, unit.name) if unit else written(node.this)
    if isinstance(node, exp.Cast) and node.to.sql().upper() == "INTERVAL":
        return interval(node.this) or written(node.this)
    if isinstance(node, exp.Neg):
        length = interval(node.this)
        return length and length.times(-1)
    if isinstance(node, exp.Mul):
        for factor, other in ((node.this, node.expression), (node.expression, node.this)):
            if (count := integer(factor)) is not None and (length := interval(other)):
                return length.times(count)
    if isinstance(node, exp.Add) and (right := interval(node.expression)):
        left = interval(node.this)
        return left and left.plus(right)
    if isinstance(node, exp.Anonymous) and len(node.expressions) == 1:
        match = _CONSTRUCTOR.fullmatch(node.name.lower())
        # ClickHouse's toMonth(x) is a number, and toIntervalMonth(1) and to_months(1) are lengths.
        if match and node.name.lower().startswith(("to_", "tointerval")):
            return counted(node.expressions[0], match[1])
    if isinstance(node, exp.ToDays):
        return counted(node.this, "day")
    return None


def written(node: Node) -> Length | None:
    """The length in a string such as '1 month 2 days'."""
    text = node.name.lower() if isinstance(node, exp.Literal) and node.is_string else ""
    parts = _PART.findall(text)
    # Warehouses differ on whether a leading minus also applies to the later parts.
    if not parts or _PART.sub("", text) or (len(parts) > 1 and "-" in text):
        return None
    total = Length()
    for count, word in parts:
        if not (unit := unit_of(word)):
            return None
        total = total.plus(unit.times(int(count)))
    return total
