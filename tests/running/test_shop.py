"""The demo shop: correct one day, plan, run one dbt command, and match a full rebuild."""

import shlex
import shutil

import pytest

from integration_tests import warehouse
from tests.harness import REPO, processes
from tests.running.ledger import queries_run

pytestmark = pytest.mark.versions


def test_the_job_repairs_exactly_what_plain_dbt_leaves_stale(tmp_path):
    shop, database = tmp_path / "shop", tmp_path / "shop.duckdb"
    built = shutil.ignore_patterns(
        "target", "logs", "dbt_packages", "*.duckdb*", "package-lock.yml"
    )
    shutil.copytree(REPO / "integration_tests", shop, ignore=built)
    (shop / "packages.yml").write_text(f"packages: [local: {REPO}]")

    def run(program, *args, cwd=shop):
        finished = processes.run(program, args, cwd, {"SHOP_DATABASE": str(database)})
        assert finished.status == 0, finished.output
        return finished

    warehouse.execute(database, warehouse.LOAD)
    run("dbt", "deps")
    run(
        "dbt",
        "build",
        "--event-time-start",
        warehouse.FIRST_DAY,
        "--event-time-end",
        warehouse.END_DAY,
    )
    assert not any(warehouse.wrong_rows(database).values())

    warehouse.execute(database, warehouse.CORRECT)
    changed_days = {
        t: sorted(set(map(str, days))) for t, days in warehouse.wrong_rows(database).items()
    }
    run("dbt", "build", "--event-time-start", "2026-07-01", "--event-time-end", "2026-07-02")
    left = {table: len(days) for table, days in warehouse.wrong_rows(database).items() if days}
    assert left == {"revenue_7d": 6, "revenue_trend": 11, "revenue_report": 11}

    dates = ["--event-time-start", "2026-07-01", "--event-time-end", "2026-07-01"]
    planned = run("dbt-cascade", "--select", "orders+", *dates)
    assert "warning" not in planned.stderr
    printed_command = shlex.split(planned.stderr.splitlines()[-1].removeprefix("run it with"))
    run(*printed_command, cwd=tmp_path)

    assert not any(warehouse.wrong_rows(database).values())
    del changed_days["revenue_report"]
    days_run = {
        name: [start[:10] for start, _ in pairs] for name, pairs in queries_run(shop).items()
    }
    assert days_run == changed_days
