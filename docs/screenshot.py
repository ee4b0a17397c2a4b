"""Plan the demo shop and write docs/report.png: `python -m docs.screenshot`.

It needs Chromium, and `dbt deps` to have run in integration_tests/.
"""

import os
from dataclasses import replace
from pathlib import Path

import dbt_cascade
from tests.report.chromium import chromium

DOCS = Path(__file__).resolve().parent
SHOP = DOCS.parent / "integration_tests"


def shop_report():
    changed = {"source:raw.orders": "2026-07-01"}
    plan = dbt_cascade.plan(changed=changed, as_of="2026-07-12", project_dir=SHOP)
    # The same picture on any day and any machine.
    plan = replace(plan, origin=replace(plan.origin, generated_at=plan.origin.as_of))
    return plan.to_html(SHOP / "target/zhao/job").replace(str(SHOP), "/home/me/shop")


def main():
    os.environ["DO_NOT_TRACK"] = "1"
    html = shop_report()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1480, "height": 780}, device_scale_factor=1.1)
        page.set_content(html)
        page.locator(".row", has_text="revenue_7d").click()
        page.mouse.move(0, 0)
        page.screenshot(path=DOCS / "report.png")


if __name__ == "__main__":
    main()
