"""Relations against plain enumeration of hours, with dates moved by Python's own calendar."""

import json
import random
from datetime import datetime, timedelta, timezone

import pytest
from dateutil.relativedelta import relativedelta

from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, Ranges
from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation
from tests.sql.support import ranges, reach

DAY, WEEK, MONTH, YEAR = Grain.DAY, Grain.WEEK, Grain.MONTH, Grain.YEAR
SECOND = timedelta(seconds=1)
TIMES = [datetime(2023, 12, 1, tzinfo=timezone.utc) + timedelta(hours=6 * n) for n in range(520)]


def midnight(time):
    return time.replace(hour=0)


FUNCTIONS = [
    (Relation.shift(-2, DAY), lambda t: t - timedelta(days=2)),
    (Relation.shift(6, Grain.HOUR), lambda t: t + timedelta(hours=6)),
    (Relation.floor(DAY), midnight),
    (Relation.floor(WEEK), lambda t: midnight(t) - timedelta(days=t.weekday())),
    (Relation.floor(MONTH), lambda t: midnight(t).replace(day=1)),
    (
        Relation.floor(Grain.QUARTER),
        lambda t: midnight(t).replace(day=1, month=(t.month - 1) // 3 * 3 + 1),
    ),
    (
        Relation.shift(1, MONTH).then(Relation.floor(DAY)),
        lambda t: midnight(t) + relativedelta(months=1),
    ),
    (
        Relation.shift(-1, YEAR).then(Relation.floor(DAY)),
        lambda t: midnight(t) - relativedelta(years=1),
    ),
]


def random_function(dice):
    """A relation, and the image of every time under it."""
    relation, images = SAME, TIMES
    for step, function in dice.choices(FUNCTIONS, k=dice.randint(1, 3)):
        relation, images = relation.then(step), list(map(function, images))
    return relation, dict(zip(TIMES, images, strict=True))


def at(time):
    return Ranges.between(time, time + SECOND)


def holds(found, time):
    return any(start <= time < end for start, end in found)


@pytest.mark.parametrize("seed", range(40))
def test_a_composed_function_and_its_inverse_are_exact(seed):
    dice = random.Random(seed)
    relation, image = random_function(dice)
    assert Relation.from_json(json.loads(json.dumps(relation.to_json()))) == relation
    for time in dice.sample(TIMES, 12):
        assert relation.affected_by(at(time)) == at(image[time])
        wanted = Ranges.between(image[time], image[time] + timedelta(days=dice.randint(1, 9)))
        read = relation.read_by(wanted)
        assert [t for t in TIMES if holds(read, t)] == [t for t in TIMES if holds(wanted, image[t])]
        assert relation.inverse().inverse().affected_by(at(time)) == at(image[time])


@pytest.mark.parametrize("seed", range(40))
def test_bands_unions_and_intersections_lose_no_pair(seed):
    dice = random.Random(seed)
    (a, first), (b, last), (c, other) = (random_function(dice) for _ in range(3))
    band = a.through(b)
    for time in dice.sample(TIMES, 30):
        assert (a | c).affected_by(at(time)) == at(first[time]) | at(other[time])
        inside = Ranges.between(first[time], last[time] + SECOND)
        assert not inside - band.affected_by(at(time))
        assert not (inside | at(other[time])) - (band | c).affected_by(at(time))
        if holds(inside, other[time]):
            assert holds((band & c).affected_by(at(time)), other[time])
            assert holds(band.read_by(at(other[time])), time)


def test_a_year_later_is_one_day_and_not_the_year_between():
    relation = SAME | Relation.shift(-1, YEAR).inverse()
    assert reach(relation) == "2026-07-15, 2027-07-15"
    assert reach(relation, "2027-02-28") == "2027-02-28, 2028-02-28..2028-02-29"


def test_open_ends_stay_open():
    assert Relation.shift(3, MONTH).affected_by(ALWAYS) == ALWAYS
    assert Relation.shift(9000, YEAR).onward().affected_by(ranges("2026-07-15")) == Ranges()
    assert reach(SAME.onward().inverse()) == "start..2026-07-15"
    assert reach(NO_TIME) == ""


def test_very_many_spans_become_one_that_holds_them_all():
    many = Relation.of(span for n in range(300) for span in Relation.shift(2 * n, DAY).spans)
    assert reach(many) == "2026-07-15..2028-03-04"


@pytest.mark.parametrize(
    ("wide", "narrow", "grain", "expected"),
    [
        (SAME, Relation.whole(DAY), DAY, True),
        (SAME, Relation.whole(DAY), Grain.HOUR, False),
        (SAME, Relation.whole(WEEK), MONTH, False),
        (SAME.through(Relation.shift(31, DAY)), Relation.shift(-1, MONTH).inverse(), DAY, True),
        (SAME.through(Relation.shift(30, DAY)), Relation.shift(-1, MONTH).inverse(), DAY, False),
        (SAME.through(Relation.shift(365, DAY)), Relation.shift(-1, YEAR).inverse(), DAY, False),
        (ALL_TIME, SAME.onward(), DAY, True),
    ],
)
def test_covering_holds_for_every_batch_of_the_calendar(wide, narrow, grain, expected):
    assert wide.covers(narrow, grain) is expected


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        (SAME, "the same date"),
        (Relation.whole(DAY), "the same date"),
        (SAME.through(Relation.shift(6, DAY)), "the same date to 6 days later"),
        (SAME | Relation.shift(-1, YEAR).inverse(), "the same date, and 1 year later"),
        (Relation.floor(WEEK), "the start of the week"),
        (Relation.whole(MONTH), "the whole month"),
        (SAME.through(Relation.whole(MONTH)), "the same date to the end of the month"),
        (Relation.shift(-8, Grain.HOUR), "8 hours earlier"),
        (SAME.onward(), "the same date and all after"),
        (ALL_TIME, "all dates"),
        (NO_TIME, "no dates"),
    ],
)
def test_words(relation, words):
    assert str(relation) == words
