"""A plan on the terminal and as a comment, and the times that both expect."""

from itertools import pairwise

import pytest

from dbt_cascade.cascade.graph import Kind
from dbt_cascade.outputs.plan_text import render_table
from dbt_cascade.time.text import describe_ranges
from tests.report.plans import HOSTILE, LONG_NAME, node, plan_of, ranges, shop_nodes

CHANGE = {"raw": ranges("2026-07-01")}
RAW = node("raw", kind=Kind.SOURCE)


def test_the_table_lists_batches_and_only_counts_what_is_rebuilt_whole():
    views = [node(f"view_{n}", "orders", kind=Kind.VIEW) for n in range(72)]
    plan = plan_of([*shop_nodes(), *views], CHANGE)
    assert render_table(plan.outcome, plan.expected).splitlines() == [
        "model       work        dates",
        "orders      1 batch     2026-07-01",
        "refunds     1 batch     2026-07-01",
        "revenue_7d  7 batches   2026-07-01..2026-07-07",
        "trend       11 batches  2026-06-29..2026-07-09",
        "rebuilt whole: 72 views, 1 table",
    ]
    assert str(plan).splitlines()[-1].endswith("(rebuilt whole) <- trend, orders")


def test_stale_ranges_stop_at_the_horizon():
    plan = plan_of([RAW, node("summed", "raw", kind=Kind.INCREMENTAL, back=365)], CHANGE)
    assert describe_ranges(plan.stale[0].ranges) == "2026-07-01..2026-07-14"


def test_times_follow_the_longest_chain_and_are_left_out_where_there_are_no_timings():
    timings = dict.fromkeys(["orders", "refunds", "revenue_7d", "trend", "report"], 60)
    plan = plan_of(shop_nodes(), CHANGE, timings=timings)
    assert plan.expected.seconds == pytest.approx(3 + 60 * (1 + 7 + 11 + 1), rel=0.05)
    assert "**Time:** about 20 min" in plan.to_markdown()
    assert "(7 min) <- orders" in str(plan)
    assert plan.to_dict()["models"][0]["expected_seconds"] == 60

    partly = plan_of(shop_nodes(), CHANGE, timings={"orders": 60})
    assert str(partly.expected) == "at least 63 s (no timings for 4 models)"
    untimed = plan_of(shop_nodes(), CHANGE)
    assert untimed.expected is None
    assert "Time" not in untimed.to_markdown()
    assert "expected_seconds" not in str(untimed.to_dict())


@pytest.mark.parametrize(
    "name", [HOSTILE, "a|b", "a\\|b", "`a`", "__a__", "[a](b) @c #1 www.d.example :x:"]
)
def test_names_stay_text_in_a_comment(name):
    from markdown_it import MarkdownIt  # The venvs of other dbt versions lack it.

    nodes = [RAW, node(name, "raw", kind=Kind.INCREMENTAL), node("below", name)]
    blocks = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .parse(plan_of(nodes, CHANGE).to_markdown())
    )
    rows = [
        [part for part in block.children if part.type != "text" or part.content]
        for before, block in pairwise(blocks)
        if before.type == "td_open"
    ]
    assert {part.type for row in rows for part in row} == {"text", "code_inline"}
    cells = ["".join(part.content for part in row).replace("\u2060", "") for row in rows]
    assert cells.count(" ".join(name.split())) == 2
    assert f"{' '.join(name.split())} changes" in cells
    outside_code = "".join(part.content for row in rows for part in row if part.type == "text")
    assert not any(link in outside_code for link in ("@c", "#1", "www.d", ":x:"))


def test_the_comment_for_2000_models_fits_github_and_says_what_it_leaves_out():
    kinds = [Kind.MICROBATCH, Kind.TABLE, Kind.INCREMENTAL]
    nodes = [node(f"{LONG_NAME}_é{n}", "raw", kind=kinds[n % 3], back=100) for n in range(2000)]
    comment = plan_of([RAW, *nodes], CHANGE, as_of="2026-12-31").to_markdown()
    assert len(comment.encode()) < 65_536
    assert "**Planned:** 2,000 models" in comment
    assert comment.count("more rows. The plan JSON has them all.") == 4
