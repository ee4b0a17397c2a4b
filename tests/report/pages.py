"""Reading a report: from its HTML, and in the browser."""

import json
import re

TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def data_in(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def models_of(plan):
    return {model["name"]: model for model in data_in(plan.to_html())["models"]}


def find(page, view, name):
    return page.locator(view).filter(has=page.get_by_text(name, exact=True))


def names(page, selector):
    return page.locator(f"{selector} .name").all_text_contents()


def selected(page):
    return page.text_content("#panel h2")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def copied_by(page, button):
    page.locator(button).first.click()
    page.locator(button).first.filter(has_text="Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def is_inside(inner, outer):
    inner, outer = inner.bounding_box(), outer.bounding_box()
    return all(
        outer[at] - 1 <= inner[at] and inner[at] + inner[size] <= outer[at] + outer[size] + 1
        for at, size in [("x", "width"), ("y", "height")]
    )
