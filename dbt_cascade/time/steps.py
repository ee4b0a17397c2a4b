"""Functions of time that never run backwards, as chains of a few kinds of step.

An instant here is a count of seconds from DAWN, which is a Monday. Because no step runs backwards,
a chain maps a whole range when it maps the two ends, and it can be undone step by step.
"""

from __future__ import annotations

from calendar import monthrange
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

HOUR, DAY, WEEK = 3600, 86_400, 604_800
_LAST_MONTH = 9999 * 12 + 11


class Step(NamedTuple):
    """`add` and `floor` count seconds, and the other kinds count months.

    Both `add_months` and `roll_months` drop the time of day. They differ on a day that the new
    month lacks: Jan 31 plus one is Feb 28 for the first, and Mar 1 for the second.
    """

    kind: Literal["add", "floor", "add_months", "roll_months", "floor_months"]
    amount: int


Chain = tuple[Step, ...]


def add(seconds: int) -> Chain:
    return (Step("add", seconds),) if seconds else ()


def follow(chain: Chain, instant: int) -> int:
    for kind, amount in chain:
        if kind == "add":
            instant += amount
        elif kind == "floor":
            instant -= instant % amount
        else:
            instant = _on_calendar(kind, amount, instant // DAY)
    return instant


@lru_cache(maxsize=16_384)
def _on_calendar(kind: str, amount: int, days_from_dawn: int) -> int:
    day = date.fromordinal(min(max(days_from_dawn + 1, 1), date.max.toordinal()))
    months = day.year * 12 + day.month - 1
    months += -(months % amount) if kind == "floor_months" else amount
    if not 12 <= months <= _LAST_MONTH:
        return 0 if months < 12 else date.max.toordinal() * DAY
    year, month = months // 12, months % 12 + 1
    days = monthrange(year, month)[1] + (kind == "roll_months")
    number = 1 if kind == "floor_months" else min(day.day, days)
    return (date(year, month, 1).toordinal() + number - 2) * DAY


def join(*chains: Chain) -> Chain:
    """One chain after the other, without the steps that make no difference."""
    joined: Chain = ()
    for chain in chains:
        for step in chain:
            joined = _append(joined, step)
    return joined


def _append(chain: Chain, step: Step) -> Chain:
    head, added = (
        (chain[:-1], chain[-1].amount) if chain and chain[-1].kind == "add" else (chain, 0)
    )
    if step.kind == "add":
        return head + add(added + step.amount)
    if step.kind == "floor":
        period = step.amount
        if head and (head[-1].amount if head[-1].kind == "floor" else DAY) % period == 0:
            return head + add(added - added % period)
        if added and added % period == 0:
            return _append(_append(head, step), Step("add", added))
    period = step.amount if step.kind == "floor" else DAY
    if chain and chain[-1].kind == "floor" and period % chain[-1].amount == 0:
        return _append(chain[:-1], step)
    return chain if step.kind == "floor_months" and chain[-1:] == (step,) else (*chain, step)


def first_reaching(chain: Chain) -> Chain:
    """The chain from `u` to the first instant that `chain` maps to `u` or later."""
    return join(*map(_first_reaching, reversed(chain)))


def last_within(chain: Chain) -> Chain:
    """The chain from `u` to the last instant that `chain` maps to `u` or earlier."""
    return join(add(1), first_reaching(chain), add(-1))


def _first_reaching(step: Step) -> Chain:
    kind, amount = step
    if kind == "add":
        return add(-amount)
    if kind == "floor":
        return (*add(amount - 1), step)
    if kind == "floor_months":
        return (*add(-1), step, Step("add_months", amount))
    if kind == "add_months":
        return (*add(DAY - 1), Step("roll_months", -amount))
    return (*add(-1), Step("add_months", -amount), *add(DAY))


def is_never_after(early: Chain, late: Chain) -> bool:
    """Whether `early` surely gives no later instant than `late`. False if that cannot be shown."""
    while early and late and early[0] == late[0]:
        early, late = early[1:], late[1:]
    return movement(early)[1] <= movement(late)[0]


@lru_cache(maxsize=4096)
def movement(chain: Chain) -> tuple[int, int]:
    """Limits on how far a chain moves any instant."""
    least = most = 0
    for before, (kind, amount) in zip((None, *chain), chain, strict=False):
        if kind == "add":
            least, most = least + amount, most + amount
        elif kind == "add_months" and before == ("floor_months", amount):
            # The two together give the start of the next period, which is always later.
            least, most = least + amount * 31 * DAY + 1, most + amount * 31 * DAY
        elif kind == "floor":
            least -= amount - 1
        elif kind == "floor_months":
            least -= amount * 31 * DAY
        else:
            shortest, longest = sorted((amount * 28 * DAY, amount * 31 * DAY))
            least, most = least + shortest - 4 * DAY, most + longest + 3 * DAY
    return least, most


_SAMPLES = [date(2026, month, month * 2).toordinal() * DAY + month * 7001 for month in range(1, 13)]


@lru_cache(maxsize=4096)
def lateness(chain: Chain) -> int:
    """A score by which to choose between two chains, where either would be right."""
    return sum(follow(chain, instant) for instant in _SAMPLES)
