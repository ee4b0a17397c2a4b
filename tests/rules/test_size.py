from datetime import datetime, timedelta, timezone

import pytest

from dbt_cascade.cascade.graph import Kind
from dbt_cascade.errors import RequestError
from dbt_cascade.outputs.totals import _days
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.relations import SAME, Relation
from dbt_cascade.time.text import parse_start
from tests.rules.graphs import node, plan_changes


def test_a_chain_5000_deep():
    nodes = [node("m0"), *(node(f"m{n + 1}", f"m{n}") for n in range(4999))]
    assert plan_changes(nodes, m0="2026-07-01").models[-1].layer == 4999


def test_paths_are_never_counted():
    nodes = [node("l0"), node("r0", "l0")]
    for n in range(200):
        nodes += [node(f"{side}{n + 1}", f"l{n} r{n}", {"lookback": 1}) for side in "lr"]
    assert plan_changes(nodes, l0="2026-01-01").models[-1].batch_count == 201


def test_ten_years_of_hours():
    (model,) = plan_changes([node("h", begin="2017-01-01", grain=Grain.HOUR)], h="").models
    assert (model.batch_count, len(model.windows)) == (3652 * 24, 1)


def test_a_million_batches_are_refused():
    with pytest.raises(RequestError, match=r"limit is 1,000,000. The most are in h"):
        plan_changes([node("h", grain=Grain.HOUR)], h="2026-01-01..9000-01-01")


def test_many_separate_hours_give_exact_batches_and_only_an_outline_for_each_view():
    first = parse_start("2026-01-01", "first")
    starts = [first + timedelta(hours=7 * n) for n in range(1000)]
    typed = ",".join(f"{start:%Y-%m-%dT%H:%M}..{start:%Y-%m-%dT%H}:59" for start in starts)
    nodes = [
        node("raw", kind=Kind.SOURCE),
        node("staged", "raw", kind=Kind.VIEW),
        node("hourly", "staged", grain=Grain.HOUR),
    ]
    staged, hourly = plan_changes(nodes, raw=typed).models
    assert [window.start for window in hourly.windows] == starts
    assert len(staged.windows) == len(hourly.because[0].ranges.windows) == 500
    assert not hourly.ranges - Grain.HOUR.cover(staged.ranges)


@pytest.mark.parametrize("grain", [Grain.HOUR, Grain.DAY, Grain.MONTH])
@pytest.mark.parametrize("batches_per_query", [1, 3, 31])
def test_days_read_are_those_of_each_query_added_up(grain, batches_per_query):
    first = datetime(2026, 1, 29, tzinfo=timezone.utc)
    days = [Window(first + timedelta(n), first + timedelta(n + 7)) for n in (0, 90)]
    ranges = grain.cover(Ranges(days))
    for relation in (
        Relation.seconds(0, 6 * 86_400),
        Relation.shift(7, Grain.DAY) | SAME,
        Relation.shift(1, Grain.MONTH),
        Relation.whole(Grain.DAY),
        Relation.whole(Grain.WEEK),
    ):
        reads = (relation.read_by(Ranges([w])) for w in grain.split(ranges, batches_per_query))
        expected = sum(read.duration / timedelta(days=1) for read in reads)
        assert _days(relation, grain, ranges, batches_per_query, None) == pytest.approx(expected)
