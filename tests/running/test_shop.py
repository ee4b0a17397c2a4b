"""The demo shop: correct one day, plan, run one dbt command, and match a full rebuild."""

import shlex

import pytest

from integration_tests import warehouse
from tests.harness.shop import Shop
from tests.running.ledger import queries_run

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
    printed_args = shlex.split(planned.stderr.splitlines()[-1].removeprefix("run it with  dbt"))
    shop.dbt(*printed_args, cwd=tmp_path)

    assert wrong_rows() == {}
    del changed_days["revenue_report"]
    run = {
        name: [start[:10] for start, _ in pairs] for name, pairs in queries_run(shop.dir).items()
    }
    assert run == changed_days
