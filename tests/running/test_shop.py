"""The demo shop: correct one day, plan, run the printed command, and match a full rebuild."""

import re
import shlex

import pytest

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
    log = shop.cascade(*shlex.split(printed), cwd=tmp_path).stdout

    assert wrong_rows() == {}
    del changed_days["revenue_report"]
    run = sorted(
        (name, day) for day, name in re.findall(r"OK created batch (\S+) of \w+\.(\w+)", log)
    )
    assert run == sorted((name, day) for name, days in changed_days.items() for day in days)
