"""How long the HTML report takes to write and to open.

The page counts as usable when it has loaded from a file, taken a key that selects a model, and
painted that model's panel. The graph is laid out when first shown, so it is timed apart. Each
time is a median, and each page opens in a new browser context.
"""

import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

from benchmarks.timing import duration, header, row
from tests.report import plans
from tests.report.chromium import chromium

SIZES = (200, 2000)
REPEATS = 5
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Seconds(NamedTuple):
    render: float
    usable: float
    graph: float


def measure():
    """`{number of models: Seconds}`."""
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        runs = {
            size: [_once(browser, plans.large(size), report) for _ in range(REPEATS)]
            for size in SIZES
        }
    return {size: Seconds(*map(median, zip(*times, strict=True))) for size, times in runs.items()}


def _once(browser, plan, report):
    began = perf_counter()
    html = plan.to_html()
    render = perf_counter() - began
    report.write_text(html, encoding="utf-8")

    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        began = perf_counter()
        page.goto(report.as_uri())
        _press(page, "ArrowDown", "#panel h2")
        usable = perf_counter()
        _press(page, "g", ".box[aria-selected=true]")
        return Seconds(render, usable - began, perf_counter() - usable)


def _press(page, key, then_shown):
    page.keyboard.press(key)
    page.evaluate(PAINTED)
    if not page.evaluate("(selector) => document.querySelector(selector) !== null", then_shown):
        raise RuntimeError(f"{key} did not show {then_shown}")


def main():
    header("Models", "Written", "Usable in Chromium", "First showing of the graph")
    for size, seconds in measure().items():
        row(f"{size:,}", *map(duration, seconds))
