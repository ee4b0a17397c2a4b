"""The block that `check --fix` writes is the narrowest that covers the SQL and the old block."""

import pytest

from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.project.fixing.widening import widened_block
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import ALL_TIME, SAME, Relation

HOUR, DAY, MONTH, YEAR = Grain.HOUR, Grain.DAY, Grain.MONTH, Grain.YEAR
PARENTS = {
    name: Node(name, name, Kind.TABLE, override_keys=(name,), event_time=event_time)
    for name, event_time in {"a": "day", "b": "day", "dim": None}.items()
}


def ago(amount, unit=DAY):
    """A row reads its parent so long before its own date."""
    return Relation.shift(-amount, unit).inverse()


def trailing(amount, unit=DAY):
    return SAME.through(ago(amount, unit))


TO_DATE = SAME.through(Relation.whole(MONTH))
YEARLY = SAME | ago(7) | ago(1, YEAR)


def widened(block, needs, grain=DAY):
    node = Node("m", "m", Kind.MICROBATCH, grain=grain, declaration=read_declaration(block))
    needed = {PARENTS[name]: need for name, need in needs.items() if need}
    return widened_block(block, node, [PARENTS[name] for name in needs], needed)


@pytest.mark.parametrize(
    ("need", "block"),
    [
        (trailing(6), {"lookback": 6}),
        (trailing(1), {"lookback": 1}),
        (trailing(36, HOUR), {"lookback": 36, "lookback_unit": "hour"}),
        (trailing(3, MONTH), {"lookback": 3, "lookback_unit": "month"}),
        (trailing(365), {"lookback": 365}),
        (ago(-4).through(ago(3)), {"lookback": 3, "lookahead": 4}),
        (TO_DATE, {"lookback_to": "month"}),
        (Relation.whole(Grain.WEEK), {"lookback_to": "week", "lookahead_to": "week"}),
        (Relation.floor(Grain.QUARTER), {"lookahead_to": "quarter"}),
        (SAME.onward(), {"lookback": "all"}),
        (ALL_TIME, {"lookback": "all", "lookahead": "all"}),
        (ago(2), {"offsets": ["-2 days"]}),
        (YEARLY, {"offsets": [0, "-7 days", "-1 year"]}),
        (SAME | ago(365), {"offsets": [0, "-365 days"]}),
        (SAME | ago(1, MONTH), {"offsets": [0, "-1 month"]}),
        (trailing(27).then(SAME | ago(1, YEAR)), {"lookback": 27, "offsets": [0, "-1 year"]}),
    ],
    ids=str,
)
def test_a_first_declaration(need, block):
    assert widened({}, {"a": need}) == block


def test_other_grains():
    assert widened({}, {"a": trailing(5, HOUR)}, HOUR) == {"lookback": 5, "lookback_unit": "hour"}
    assert widened({}, {"a": Relation.whole(DAY)}, HOUR) == {
        "lookback_to": "day",
        "lookahead_to": "day",
    }
    assert widened({}, {"a": ago(1, YEAR)}, HOUR) == {"offsets": ["-1 year"]}
    assert widened({}, {"a": SAME | ago(1, YEAR)}, MONTH) == {"offsets": [0, "-1 year"]}


@pytest.mark.parametrize(
    ("old", "needs", "new"),
    [
        ({"lookback": 3, "sparse": True}, {"a": trailing(6)}, {"lookback": 6, "sparse": True}),
        ({"lookback": 9}, {"a": trailing(6)}, {"lookback": 9}),
        ({"lookahead": 2}, {"a": trailing(6)}, {"lookahead": 2, "lookback": 6}),
        (
            {"lookback": 30},
            {"a": trailing(1, MONTH)},
            {"lookback": 31},
        ),
        ({"offsets": [0, -7]}, {"a": YEARLY}, {"offsets": [0, "-7 days", "-1 year"]}),
        ({}, {"a": trailing(6), "b": trailing(6)}, {"lookback": 6}),
        ({}, {"a": trailing(6), "b": None}, {"lookback_overrides": {"a": 6}}),
        ({}, {"a": trailing(6), "dim": None}, {"lookback_overrides": {"a": 6}}),
        ({}, {"a": TO_DATE, "dim": None}, {"lookback_to": "month"}),
        ({}, {"a": TO_DATE, "b": None}, {"lookback_to": "month", "lookback_overrides": {"b": 0}}),
        (
            {},
            {"a": YEARLY, "b": trailing(2)},
            {"offsets": [0, "-7 days", "-1 year"], "lookback_overrides": {"b": 2}},
        ),
        (
            {"lookback": 2, "lookback_overrides": {"a": 1}},
            {"a": trailing(6), "b": None},
            {"lookback": 2, "lookback_overrides": {"a": 6}},
        ),
    ],
)
def test_it_keeps_what_was_declared_and_widens_only_the_parent_that_needs_it(old, needs, new):
    assert widened(old, needs) == new
