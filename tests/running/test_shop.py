"""The demo shop: correct one day, plan, run the printed command, and match a full rebuild."""

import json
import shlex
from datetime import datetime

import pytest

from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges
from integration_tests import warehouse
from tests.harness.shop import Shop

pytestmark = pytest.mark.versions


def dates(start, end):
    return "--event-time-start", start, "--event-time-end", end


def test_the_job_repairs_exactly_what_plain_dbt_leaves_stale(tmp_path):
    shop = Shop(tmp_path / "shop")

    def wrong_rows():
        return {
            t: list(map(str, days))
            for t, days in warehouse.wrong_rows(shop.database).items()
            if days
        }

    warehouse.execute(shop.database, warehouse.LOAD)
    shop.dbt("build", *dates(warehouse.FIRST_DAY, warehouse.END_DAY))
    assert wrong_rows() == {}

    warehouse.execute(shop.database, warehouse.CORRECT)
    changed_days = {table: sorted(set(days)) for table, days in wrong_rows().items()}
    shop.dbt("build", *dates("2026-07-01", "2026-07-02"))
    left = {table: len(days) for table, days in wrong_rows().items()}
    assert left == {"revenue_7d": 6, "revenue_trend": 11, "revenue_report": 11}

    planned = shop.cascade("--select", "orders+", *dates("2026-07-01", "2026-07-01"))
    assert "warning" not in planned.stderr
    printed = planned.stderr.splitlines()[-1].removeprefix("run it with  dbt-cascade")
    shop.cascade(*shlex.split(printed))

    assert wrong_rows() == {}
    del changed_days["revenue_report"]
    lines = (shop.dir / "target/zhao/job/journal.jsonl").read_text().split("\n")
    run = sorted(
        (entry["done"].split(".")[-1], str(batch.start.date()))
        for entry in map(json.loads, filter(None, lines))
        if "batch" in entry
        for batch in Grain.DAY.split(Ranges.between(*map(datetime.fromisoformat, entry["batch"])))
    )
    assert run == sorted((name, day) for name, days in changed_days.items() for day in days)
