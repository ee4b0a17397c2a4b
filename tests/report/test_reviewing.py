"""A reviewer's jobs in Chromium: run the plan, follow a chain, read a large plan, a phone, paper."""

import re

import pytest

from tests.report import plans
from tests.report.pages import TWO_FRAMES, copied_by, find, is_inside, names, press
from tests.report.plans import node, plan_of

pytestmark = pytest.mark.browser

SHOWN_BOXES = ".box:not([hidden])"
TYPE_SIZE = """(name) => parseFloat(getComputedStyle(name).fontSize)
    * document.querySelector('.edges').getScreenCTM().a"""


def test_the_whole_plan_has_a_command_beside_its_time(show):
    plan = plans.timed()
    page = show(plan)
    assert page.text_content("#expected") == f"Takes {plan.expected}."
    assert "No job was saved" in page.text_content("#run")
    commands = [plan.launch.command(step.args) for step in plan.steps]
    assert copied_by(page, "#run .copy").split(" &&\n") == commands
    find(page, ".row", "orders").click()
    assert page.text_content(".time") == "Expected time: 20 s"


def test_without_timings_no_time_is_shown(show):
    page = show(plans.shop())
    find(page, ".row", "orders").click()
    assert page.locator("#expected, .time").count() == 0


def test_search_then_select_then_only_the_chain_shows_the_whole_chain(show):
    page = show(plans.shop())
    page.fill("#search", "revenue")
    page.press("#search", "Enter")
    page.check("#only-chain")

    chain = ["raw", "orders", "revenue_7d", "trend", "report"]
    assert names(page, ".row") == names(page, SHOWN_BOXES) == chain
    opacities = "(boxes) => boxes.map((box) => getComputedStyle(box).opacity)"
    assert set(page.locator(SHOWN_BOXES).evaluate_all(opacities)) == {"1"}
    assert page.input_value("#search") == ""


def test_only_the_chain_ends_with_the_selection_and_with_a_new_search(show):
    page = show(plans.shop())
    find(page, ".row", "trend").click()
    page.check("#only-chain")
    page.get_by_role("button", name="Close").click()
    assert not page.is_checked("#only-chain")

    find(page, ".row", "trend").click()
    page.check("#only-chain")
    page.fill("#search", "refunds")
    assert (names(page, ".row"), page.is_checked("#only-chain")) == (["refunds"], False)


def test_a_filter_does_not_deny_or_hide_the_model_that_is_asked_for(show):
    page = show(plans.every_kind())
    page.check("#only-stale")
    page.fill("#search", "weekly")
    assert "Untick “Only stale”" in page.text_content(".nothing")
    page.locator(".notices").get_by_role("button", name="balance").click()
    assert names(page, ".row[aria-selected=true]") == ["balance"]


def test_80_models_fold_to_boxes_that_can_all_be_read(show):
    page = show(plans.mostly_views())
    press(page, "g", "0")
    boxes = page.locator(SHOWN_BOXES).all()
    assert (len(boxes), page.locator(".edges .through-folded").count()) == (24, 23)
    for box in boxes:
        assert is_inside(box, page.locator("#graph .stage"))
        assert is_inside(box.locator(".name"), box)
        assert box.locator(".name").evaluate(TYPE_SIZE) >= 9

    page.fill("#search", "mart_stock")
    assert names(page, f"{SHOWN_BOXES}.match") == ["mart_stock_by_region"]
    page.uncheck("#fold")
    assert page.locator(SHOWN_BOXES).count() == 81


def test_selected_and_stale_models_keep_their_names_at_any_zoom(show):
    plan = plans.mostly_views()
    page = show(plan)
    page.uncheck("#fold")
    find(page, ".row", "fct_stock_by_region").click()
    press(page, "g", "0", *"-" * 5)

    pins = page.locator(".pin")
    assert {*pins.all_text_contents()} == {"fct_stock_by_region", *(e.name for e in plan.stale)}
    for pin in pins.all():
        assert is_inside(pin, page.locator("#graph .stage"))
        pin.click(trial=True)  # It fails if another element covers the pin.


def test_a_phone_shows_the_dates_and_opens_the_panel_on_screen(show):
    page = show(plans.shop())
    page.set_viewport_size({"width": 390, "height": 760})
    row = find(page, ".row", "revenue_7d")
    assert row.locator(".dates").inner_text() == "2026-07-01..2026-07-07"
    assert is_inside(row.locator(".dates"), row)
    assert row.locator(".dates").is_visible()
    row.click()

    panel = page.locator("#panel").bounding_box()
    assert 0 < panel["y"] < panel["y"] + 300 < panel["y"] + panel["height"] <= 761
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_paper_gets_every_row_and_repair_and_the_screen_comes_back(show):
    page = show(plans.mostly_views())
    press(page, "g")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.evaluate(TWO_FRAMES)
    assert page.locator(".row").count() == 81
    assert is_inside(page.locator(".row").last, page.locator("body"))
    assert page.locator("#repairs li pre").last.is_visible()

    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert (page.is_checked("#fold"), page.is_hidden("#timeline")) == (True, True)
    page.emulate_media(media="null")
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) >= 4


def test_a_long_description_is_shown_whole(show):
    page = show(plan_of([node("orders", description="A line of its own.\n" * 40)]))
    find(page, ".row", "orders").click()
    assert page.locator(".description").evaluate("(p) => p.scrollHeight <= p.clientHeight")
