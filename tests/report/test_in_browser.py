"""The report in Chromium. The `show` fixture fails a test on any console message or request."""

import shlex
from pathlib import Path

import pytest

from tests.report import plans
from tests.report.pages import TWO_FRAMES, copied_by, find, is_inside, names, press, selected
from tests.report.plans import HOSTILE, LONG_NAME

pytestmark = pytest.mark.browser

GRAPH_FAULTS = Path(__file__).with_name("graph_faults.js").read_text(encoding="utf-8")


def drag(page, x, y, dx, dy):
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + dx, y + dy, steps=3)
    page.mouse.up()


@pytest.mark.parametrize("view", [".row", ".box"])
def test_selecting_in_either_view_marks_the_chain_in_both(show, view):
    page = show(plans.shop())
    find(page, view, "revenue_7d").click()

    for shown in (".row", ".box"):
        assert names(page, f"{shown}[aria-selected=true]") == ["revenue_7d"]
        assert names(page, f"{shown}[data-relation=upstream]") == ["raw", "orders"]
        assert names(page, f"{shown}[data-relation=downstream]") == ["trend", "report"]
        assert names(page, f"{shown}[data-relation=unrelated]") == ["refunds"]
    assert page.locator(".lit path").count() == 4
    panel = page.text_content("#panel")
    for words in ["Revenue over seven days.", "7 batches", "2026-07-01..2026-07-07"]:
        assert words in panel
    assert page.text_content(".causes").startswith("orders changes over 2026-07-01")
    assert page.text_content(".declared") == "lookback 6 days"


def test_copy_puts_the_command_on_the_clipboard(show):
    page = show(plans.months_apart())
    find(page, ".row", "trend").click()

    copied = copied_by(page, "#panel .copy")
    assert copied == page.text_content("#panel pre")
    assert copied.count("dbt build --select trend") == 2


def test_without_a_clipboard_the_command_is_selected_with_no_added_line_break(show):
    page = show(plans.shop())
    page.evaluate("delete Navigator.prototype.clipboard")
    find(page, ".row", "trend").click()
    page.click("#panel .copy")

    assert page.evaluate("getSelection().toString()") == page.text_content("#panel pre")


def test_search_narrows_the_timeline_and_marks_the_graph(show):
    page = show(plans.shop())
    press(page, "/", "R", "e", "Space", "n")
    matches = ["refunds", "revenue_7d", "trend"]
    assert names(page, ".row") == names(page, ".box.match") == matches
    assert page.text_content("#count") == "3 of 6"

    press(page, "Enter", "Enter")
    assert selected(page) == "revenue_7d"
    page.fill("#search", ".*")
    assert page.is_visible(".nothing")
    press(page, "Escape")
    assert len(names(page, ".row")) == 6


def test_notices_and_filters_lead_to_what_is_stale(show):
    page = show(plans.every_kind())
    page.locator(".notices").get_by_role("button", name="skipped", exact=True).click()
    assert "dbt-cascade apply --changed" in page.text_content(".repair")

    page.check("#only-chain")
    assert names(page, ".row") == ["raw", "rates", "orders", "below_skipped", "skipped"]
    page.check("#only-stale")
    press(page, "g")
    assert names(page, ".box:not([hidden])") == ["below_skipped", "skipped"]


def test_the_keyboard_walks_rows_and_edges(show):
    page = show(plans.shop())
    press(page, "End")
    assert selected(page) == "report"
    press(page, "ArrowUp", "ArrowLeft")
    assert selected(page) == "revenue_7d"
    press(page, "g", "ArrowUp")
    assert (selected(page), page.is_visible("#timeline")) == ("refunds", False)
    press(page, "Escape")
    assert page.is_hidden("#panel")


def test_the_panel_is_resized_by_pointer_and_by_keys(show):
    page = show(plans.shop())
    press(page, "ArrowDown")
    panel = page.locator("#panel")
    before = panel.bounding_box()

    drag(page, before["x"] - 1, 400, -150, 0)
    assert panel.bounding_box()["width"] == before["width"] + 150
    page.press("#splitter", "ArrowRight")
    assert panel.bounding_box()["width"] == before["width"] + 126
    drag(page, panel.bounding_box()["x"] - 1, 400, -800, 0)
    assert page.locator(".views").bounding_box()["width"] > 400


def test_the_graph_pans_zooms_and_fits(show):
    page = show(plans.shop())
    box = find(page, ".box", "orders")
    first = box.bounding_box()

    drag(page, first["x"] + 20, first["y"] + 20, 60, 30)
    assert box.bounding_box() == {**first, "x": first["x"] + 60, "y": first["y"] + 30}
    assert page.is_hidden("#panel")
    page.mouse.wheel(0, -100)
    page.evaluate(TWO_FRAMES)
    assert box.bounding_box()["width"] > first["width"]
    page.click("#graph [data-zoom=fit]")
    assert box.bounding_box() == first


def test_bars_stand_under_their_utc_dates(show):
    page = show(plans.shop())
    page.evaluate(TWO_FRAMES)
    bar = find(page, ".row", "revenue_7d").locator(".bar").bounding_box()
    first, last = (find_tick(page, day).bounding_box() for day in ("1", "7"))
    assert bar["x"] == pytest.approx(first["x"], abs=1)
    assert bar["x"] + bar["width"] == pytest.approx(last["x"] + last["width"], abs=1)
    assert page.locator(".mark").all_text_contents() == ["Horizon 2026-07-14", "Requested"]
    mark, ruler = (page.locator(part).first.bounding_box() for part in (".mark", ".ruler"))
    assert mark["x"] + mark["width"] <= ruler["x"] + ruler["width"] + 0.5


def find_tick(page, label):
    return page.locator(".tick").get_by_text(label, exact=True)


def test_zooming_the_timeline_shows_hours_beside_months(show):
    page = show(plans.mixed_grains())
    bar = find(page, ".row", "clicks").locator(".bar")
    assert bar.bounding_box()["width"] >= 3

    press(page, *"+" * 7)
    tick = find_tick(page, "09:00").first.bounding_box()
    assert bar.bounding_box()["x"] == pytest.approx(tick["x"], abs=1)
    drag(page, tick["x"], tick["y"] + 5, 50, 0)
    assert bar.bounding_box()["x"] == pytest.approx(tick["x"] + 50, abs=1)


@pytest.mark.parametrize("plan", [plans.every_kind, plans.long_name, lambda: plans.large(80)])
def test_no_edge_passes_through_a_box_that_it_does_not_touch(show, plan):
    page = show(plan())
    press(page, "g", "0")
    assert page.locator(".edges path").count() > 1
    assert page.evaluate(GRAPH_FAULTS) == []

    press(page, "ArrowDown", "ArrowRight")
    page.check("#only-chain")
    assert page.evaluate(GRAPH_FAULTS) == []


def test_a_long_name_is_shown_whole(show):
    page = show(plans.long_name())
    find(page, ".row", LONG_NAME).click()
    for view in (".row", ".box", "#panel"):
        frame = find(page, view, LONG_NAME)
        name = frame.get_by_text(LONG_NAME, exact=True).first
        assert is_inside(name, frame)
        assert name.evaluate("(name) => name.scrollWidth <= name.clientWidth")


def test_hostile_text_stays_text(show):
    page = show(plans.hostile())
    find(page, ".row", "orders").click()

    assert page.locator(".facts dd").all_text_contents()[:2] == [HOSTILE, HOSTILE]
    assert page.text_content(".description") == HOSTILE
    assert HOSTILE in page.text_content(".notices")
    assert HOSTILE in page.text_content("#panel .attention")
    page.locator(".notices button").last.click()
    assert selected(page) == HOSTILE
    assert HOSTILE in shlex.split(copied_by(page, "#run .copy"))
    assert page.locator("img").count() == 0


def test_the_theme_follows_the_system_until_it_is_switched(show):
    page = show(plans.empty())
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.click("#theme")
    assert page.evaluate(background) == light


@pytest.mark.parametrize("plan", [plans.every_kind, plans.all_time, plans.anchored, plans.compat])
def test_every_model_of_an_unusual_plan_opens(show, plan):
    page = show(plan())
    panels = page.locator(".row").evaluate_all(
        "(rows) => rows.map((row) => (row.click(), document.querySelector('#panel').innerText))"
    )
    assert [panel.splitlines()[0] for panel in panels] == names(page, ".row")
    assert not any(word in panel for panel in panels for word in ("undefined", "null"))


def test_the_last_of_2000_models_is_brought_into_view(show):
    plan = plans.large(2000)
    page = show(plan)
    page.uncheck("#fold")
    press(page, "End")
    page.evaluate(TWO_FRAMES)
    assert selected(page) == plan.models[-1].name
    assert is_inside(page.locator(".row[aria-selected=true]"), page.locator("#timeline .stage"))
    press(page, "g")
    assert is_inside(page.locator(".box[aria-selected=true]"), page.locator("#graph .stage"))
