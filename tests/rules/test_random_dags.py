"""A batch is planned exactly when plain enumeration says that its read touches a change."""

import random
from datetime import datetime, timedelta, timezone
from itertools import product

import pytest

from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.make_start import from_changes
from dbt_cascade.cascade.start import Found
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges, Window
from tests.rules import enumeration
from tests.rules.graphs import node, selection

GRAINS = ["hour", "day", "month", "year"]
UNITS = ["hour", "day", "week", "month", "quarter", "year"]
AS_OF = datetime(2025, 4, 2, 9, tzinfo=timezone.utc)
# Month ends, a leap day, a year's end and the horizon.
AWKWARD_DAYS = ["2024-01-31", "2024-02-29", "2024-03-31", "2024-12-31", "2025-02-28", "2025-04-01"]


def awkward_instant(rng):
    day = datetime.fromisoformat(f"{rng.choice(AWKWARD_DAYS)}T00:00+00:00")
    return day + timedelta(days=rng.randint(-3, 1), hours=rng.choice([0, 0, 1, 23]))


def random_block(rng, parents):
    zhao = {"cumulative": rng.random() < 0.05}
    for side in ("lookback", "lookahead"):
        zhao[side] = "all" if rng.random() < 0.03 else rng.choice([0, 0, 1, 1, 2])
        zhao[f"{side}_unit"] = rng.choices(UNITS, weights=[4, 4, 3, 4, 1, 1])[0]
        if rng.random() < 0.2:
            zhao[f"{side}_to"] = rng.choice(UNITS[1:])
        zhao[f"{side}_overrides"] = {p: rng.randint(0, 3) for p in parents if rng.random() < 0.2}
    return zhao


def random_model(rng, parents, batch_size):
    begin = awkward_instant(rng) if rng.random() < 0.2 else AS_OF.replace(2023, 11, 15)
    if batch_size == "hour":  # Enumerating years of hours is slow.
        begin = max(begin, AS_OF.replace(2024, 12, 20))
    return {
        "reads": parents,
        "batch_size": batch_size,
        "begin": begin,
        "zhao": random_block(rng, parents),
    }


def assert_agrees(models, changed):
    nodes = [
        node(
            name,
            " ".join(m["reads"]),
            m["zhao"],
            begin=m["begin"],
            grain=Grain.named(m["batch_size"]),
        )
        for name, m in models.items()
    ]
    selected = selection(nodes)
    typed = {name: Ranges(Window(*span) for span in spans) for name, spans in changed.items()}
    outcome = cascade(selected, from_changes(selected, typed, AS_OF, Found()))
    planned = {m.name: [tuple(w) for w in m.node.grain.split(m.ranges)] for m in outcome.models}
    expected = enumeration.affected_batches(models, changed, AS_OF)
    assert planned == {name: batches for name, batches in expected.items() if batches}
    assert [m.batch_count for m in outcome.models] == [len(planned[m.name]) for m in outcome.models]
    assert outcome.stale == ()


def random_spans(rng):
    starts = (
        min(awkward_instant(rng), AS_OF - timedelta(days=2)) for _ in range(rng.randint(1, 3))
    )
    return [(start, start + timedelta(hours=rng.choice([1, 24, 40]))) for start in starts]


@pytest.mark.parametrize("seed", range(10))
def test_random_dags(seed):
    rng = random.Random(seed)
    for _ in range(12):
        models = {}
        for index in range(rng.randint(3, 8)):
            parents = rng.sample(list(models), min(index, rng.randint(1, 3)))
            models[f"m{index}"] = random_model(rng, parents, rng.choices(GRAINS, [1, 8, 2, 0.5])[0])
        assert_agrees(
            models, {name: random_spans(rng) for name in ("m0", rng.choice(list(models)))}
        )


@pytest.mark.parametrize(("parent_size", "child_size"), list(product(GRAINS, GRAINS)))
def test_every_pair_of_grains_in_every_unit(parent_size, child_size):
    rng = random.Random(parent_size + child_size)
    models = {"parent": random_model(rng, [], parent_size)}
    for unit, side in product(UNITS, ["lookback", "lookahead"]):
        child = random_model(rng, ["parent"], child_size)
        models[f"{side}_{unit}"] = {**child, "zhao": {side: 1, f"{side}_unit": unit}}
    last_of_february = datetime(2025, 2, 28, 23, tzinfo=timezone.utc)
    spans = [*random_spans(rng), (last_of_february, last_of_february + timedelta(hours=1))]
    assert_agrees(models, {"parent": spans})
