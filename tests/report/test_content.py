"""What the report says, read from its HTML without a browser."""

import re
import shlex
from dataclasses import replace
from html import unescape

import pytest

from dbt_cascade.cascade.graph import Kind
from dbt_cascade.cascade.reach import Declaration, Reach, Side
from dbt_cascade.time.ranges import union
from tests.report import plans
from tests.report.pages import data_in, models_of
from tests.report.plans import HOSTILE, node, plan_of, ranges


def words_in(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def header_of(plan):
    return words_in(re.search(r"<header>.*?</header>", plan.to_html(), re.DOTALL)[0])


def width(bar):
    return bar[2] - bar[1]


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        (plans.shop, "raw changed over 2026-07-01 Target prod Selection tag:daily"),
        (plans.shop, "Batches 20 one wide window would run 44 reads"),
        (plans.every_kind, "reads 226 days of upstream data (one wide window: 2,040)"),
        (plans.yesterday, "no dates were given, so yesterday (2026-07-13, UTC) is assumed"),
        (plans.anchored, "Rebuild trend over 2026-07-01"),
        (plans.all_time, "raw changed over all time"),
        (plans.every_kind, "rates, raw changed within 2026-03-01..2026-03-02"),
        (plans.every_kind, "155 in 154 queries"),
        (plans.every_kind, "Left stale 5 1 more may be"),
        (plans.every_kind, "balance : expanded window (136 days) exceeds"),
    ],
)
def test_the_header_says(plan, words):
    assert words in header_of(plan())


def test_a_cascade_widens_to_scale():
    bars = {name: model["bars"][0] for name, model in models_of(plans.shop()).items()}
    days = {name: round(width(bar) / width(bars["orders"]), 3) for name, bar in bars.items()}
    assert days == {"raw": 1, "orders": 1, "refunds": 1, "revenue_7d": 7, "trend": 11, "report": 11}


def test_changes_months_apart_are_separate_bars_that_stay_wide():
    january, july = models_of(plans.months_apart())["revenue_7d"]["bars"]
    assert january[2] < july[1]
    assert width(january) == pytest.approx(width(july), abs=1e-6)
    assert width(july) > 0.2


def test_a_plan_of_one_day_does_not_fill_the_axis():
    [bar] = models_of(plan_of([node("orders")]))["orders"]["bars"]
    assert 0.1 < width(bar) < 0.2


def test_a_month_beside_hours_is_not_folded():
    assert len(data_in(plans.mixed_grains().to_html())["stretches"]) == 1


def test_years_of_doubt_and_a_cumulative_model_do_not_squash_the_axis():
    models = models_of(plans.every_kind())
    before, after, planned = models["ranked"]["bars"]
    assert (before[:2], after[0]) == (["doubt", 0], "doubt")
    assert width(planned) > 0.1
    assert width(models["balance"]["bars"][0]) > width(models["weekly"]["bars"][0]) + 0.2


def test_a_plan_with_no_dates_at_all_fills_the_axis():
    plan = plan_of([node("totals", kind=Kind.TABLE)], {"totals": plans.ALWAYS})
    assert models_of(plan)["totals"]["bars"] == [["rebuild", 0, 1, "Rebuilt whole: all time", 0]]


def test_each_kind_of_range_has_its_own_mark():
    models = models_of(plans.every_kind())
    marks = {
        "raw": ["changed"],
        "customers": ["rebuild"],
        "cleaned": ["inline"],
        "ledger": ["stale"],
        "skipped": ["stale"],
        "below_skipped": ["batches", "tainted"],
    }
    assert {name: [bar[0] for bar in models[name]["bars"]] for name in marks} == marks


def test_with_the_graph_a_stale_model_keeps_its_edge_through_an_unselected_view():
    plan = plans.every_kind()
    html = plan.to_html()
    models = data_in(html)["models"]
    edges = [(models[parent], model) for model in models for parent in model["parents"]]
    assert ("weekly", "export") in [(parent["name"], child["name"]) for parent, child in edges]
    assert all(parent["column"] < child["column"] for parent, child in edges)


def test_zhaos_layers_get_no_edge_that_zhao_does_not_see():
    nodes = [node("orders"), node("skipped", "orders"), node("weekly", "skipped")]
    plan = plan_of(nodes, dates="2026-07-01", unselected={"skipped"}, compat="zhao")
    html = plan.to_html()
    assert [model["parents"] for model in data_in(html)["models"]] == [[], []]


def test_overrides_are_part_of_the_declared_window():
    declaration = Declaration(Reach(Side(6)), back_overrides={"orders": 2})
    nodes = [node("orders"), node("weekly", "orders", declaration=declaration)]
    declared = models_of(plan_of(nodes, dates="2026-07-01"))["weekly"]["declared"]
    assert declared == ["lookback 6 days", "on orders: lookback 2 days"]


def test_the_command_builds_each_window_and_stops_on_failure():
    build = "dbt build --select revenue_7d --event-time-start {}T00:00:00 --event-time-end "
    build += "{}T00:00:00 --indirect-selection empty --target prod"
    assert models_of(plans.months_apart())["revenue_7d"]["command"]["text"].split(" &&\n") == [
        build.format("2026-01-10", "2026-01-17"),
        build.format("2026-07-01", "2026-07-08"),
    ]


def test_each_cause_has_its_verdict_and_a_doubt_its_sql():
    models = models_of(plans.every_kind())
    (weekly,), (customers,) = models["weekly"]["because"], models["customers"]["because"]
    assert (weekly["verdict"], weekly["doubt"]) == ("declared", None)
    assert customers["verdict"] == "unsure"
    assert "groups rows without their date (`GROUP BY customer`)" in customers["doubt"]


def test_only_batched_models_get_a_windowed_command():
    models = models_of(plans.every_kind())
    commands = {
        "customers": "dbt build --select customers --indirect-selection empty --target prod",
        "ledger": "dbt build --select ledger --indirect-selection empty --target prod",
        "history": "dbt build --select history --indirect-selection empty --target prod",
        **dict.fromkeys(["raw", "cleaned", "skipped", "replaced"], ""),
    }
    assert {name: models[name]["command"]["text"] for name in commands} == commands


def test_a_selector_is_one_word_to_the_shell():
    assert shlex.split(models_of(plans.hostile())["orders"]["command"]["text"])[3] == HOSTILE


def test_zhaos_windows_come_without_counts_or_commands():
    plan = plans.compat()
    assert "They cannot be run" in header_of(plan)
    assert "Batches" not in header_of(plan)
    assert {(m["work"], m["command"]["text"]) for m in models_of(plan).values()} == {("", "")}


def test_a_plan_with_only_stale_models_still_shows_them():
    nodes = [node("raw", kind=Kind.SOURCE), node("orders", "raw")]
    plan = plan_of(nodes, {"raw": ranges("2026-07-01")}, unselected={"orders"})
    assert "Nothing to rebuild" not in plan.to_html()
    assert models_of(plan)["orders"]["flag"] == "stale"


def test_the_notebook_table_has_dates_and_counts():
    words = words_in(plans.shop()._repr_html_())
    assert "5 models, 20 batches (one wide window would run 44)" in words
    assert "1 revenue_7d 2026-07-01..2026-07-07 7 batches" in words


@pytest.mark.parametrize("plan", [plans.hostile, plans.every_kind, plans.compat, plans.empty])
def test_the_notebook_table_cannot_reach_outside_itself(plan):
    tags = set(re.findall(r"<([\w!]+)", plan()._repr_html_()))
    assert {"div"} <= tags <= {"div", "span", "table", "tr", "th", "td"}


def test_the_notebook_table_is_capped():
    html = plans.large(80)._repr_html_()
    assert html.count("<tr") == 26
    assert "and 55 more" in html


def test_a_selection_that_matches_nothing_gives_an_empty_report():
    plan = plans.empty()
    plan = replace(plan, origin=replace(plan.origin, selection="state:modified"))
    assert "Nothing to rebuild" in plan.to_html()
    assert "Selection state:modified" in header_of(plan)


@pytest.mark.parametrize("plan", [plans.every_kind, plans.mixed_grains, plans.months_apart])
def test_every_range_means_the_same_when_pasted(plan):
    plan = plan()
    shown = models_of(plan)
    for model in plan:
        assert ranges(*(dates for dates, _ in shown[model.name]["windows"])) == model.ranges
    for name in {entry.name for entry in plan.stale}:
        pasted = ranges(*", ".join(each["dates"] for each in shown[name]["stale"]).split(", "))
        assert pasted == union(entry.ranges for entry in plan.stale if entry.name == name)


def test_a_model_that_runs_without_a_repair_says_so():
    models = models_of(plans.every_kind())
    assert models["ledger"]["work"] == "runs, but its old dates are not rebuilt"
    assert models["replaced"]["work"] == "not run"


def test_the_notebook_table_has_times_only_where_there_are_timings():
    timed, untimed = (words_in(plan()._repr_html_()) for plan in (plans.timed, plans.shop))
    assert f"time: {plans.timed().expected}" in timed
    assert "orders 2026-07-01 1 batch 20 s" in timed
    assert "time" not in untimed.lower()
