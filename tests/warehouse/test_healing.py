"""One planning command with no dates, and then its job, leaves every table right."""

import shlex

import pytest

from tests.warehouse.support import (
    build,
    days,
    differing_rows,
    model,
    planned,
    run_job,
    sources,
)

AS_OF = ("--as-of", "2026-01-10")
DAILY = "select day, sum(x) as x from {} group by day"
ROLLING = """
    select day, sum(x) over (order by day range interval '1 day' preceding) as x from {}
"""
NET = """
    with s as (select * from {}), r as (select * from {})
    select day, s.x - r.x as x from s join r using (day)
"""
SALES, REFUNDS = DAILY.format("raw_sales"), DAILY.format("raw_refunds")
NET_TRUTH = NET.format(f"({SALES}) as a", f"({REFUNDS}) as b")
TRUTH = {
    "sales": SALES,
    "refunds": REFUNDS,
    "net": NET_TRUTH,
    "rolling": ROLLING.format(f"({NET_TRUTH}) as n"),
}


@pytest.fixture
def shop(project):
    """Two sources and four models, built to January 10. Nothing at all happened on the 6th."""
    config = {
        "event_time": "day",
        "loaded_at_field": "loaded_at",
        "freshness": {"warn_after": {"count": 1, "period": "day"}},
    }
    tables = [
        {"name": name, "identifier": f"raw_{name}", "config": config}
        for name in ("sales", "refunds")
    ]
    rolling = ROLLING.format("{{ dbt_cascade.wref('net') }}")
    project.configure(models={"+concurrent_batches": False})
    project.write(
        {
            "models/sources.yml": sources(*tables),
            "models/sales.sql": model(project, DAILY.format("{{ source('raw', 'sales') }}")),
            "models/refunds.sql": model(project, DAILY.format("{{ source('raw', 'refunds') }}")),
            "models/net.sql": model(
                project, NET.format("{{ ref('sales') }}", "{{ ref('refunds') }}")
            ),
            "models/rolling.sql": model(
                project,
                f"select * from ({rolling}) as r where {{{{ dbt_cascade.in_batch() }}}}",
                {"lookback": 1},
            ),
        }
    )
    for table, x in (("raw_sales", 10), ("raw_refunds", 1)):
        project.sql(f"""
            create table {table} as
            select day, {x} as x, timestamp '2026-01-11 01:00:00.123456' as loaded_at
            from {days(1, 10)} where day <> '2026-01-06'
        """)
    build(project, 10)
    return project


def assert_all_tables_are_right(project):
    assert {name: differing_rows(project, name, sql) for name, sql in TRUTH.items()} == {
        name: [] for name in TRUTH
    }


def batches_run(project):
    results = project.read_json("target/run_results.json")["results"]
    return {
        result["unique_id"].split(".")[2]: sorted(
            day
            for start, end in result["batch_results"]["successful"]
            for day in range(int(start[8:10]), int(end[8:10]))
        )
        for result in results
    }


def test_late_rows_and_a_gap_are_healed_from_a_timestamp_and_then_from_a_sources_json(shop):
    shop.sql("""
        insert into raw_sales values ('2026-01-02', 5, '2026-01-11 03:00');
        insert into raw_refunds values ('2026-01-09', 2, '2026-01-11 09:00');
        delete from net where day = '2026-01-04';
    """)
    results = (shop.dir / "target/run_results.json").read_bytes()
    shop.dbt("source", "freshness", "--output", "marks.json")

    shop.cascade("--changed-since", "2026-01-11T02:00:00", "--fill-gaps", *AS_OF)

    assert (shop.dir / "target/run_results.json").read_bytes() == results
    run_job(shop)
    assert batches_run(shop) == {
        "sales": [2],
        "refunds": [9],
        "net": [2, 4, 9],
        "rolling": [2, 3, 4, 5, 9, 10],
    }
    assert_all_tables_are_right(shop)

    # The sale is older than the mark of the refunds, and the refund only a microsecond newer.
    shop.sql("""
        insert into raw_sales values ('2026-01-10', 7, '2026-01-11 04:00');
        insert into raw_refunds values ('2026-01-01', 3, '2026-01-11 09:00:00.000001');
        delete from net where day = '2026-01-07';
        delete from rolling where day = '2026-01-07';
    """)

    shop.cascade("--changed-since", "marks.json", "--fill-gaps", *AS_OF)

    run_job(shop)
    assert batches_run(shop) == {
        "sales": [10],
        "refunds": [1],
        "net": [1, 7, 10],
        "rolling": [1, 2, 7, 8, 10],
    }
    assert_all_tables_are_right(shop)
    audit = shop.cascade("audit", *AS_OF)
    assert "4 models: 4 ok, 0 different, 0 not judged" in audit.stderr


@pytest.mark.postgres
@pytest.mark.parametrize("project", ["postgres"], indirect=True)
def test_the_operations_print_arguments_that_plan_the_same(shop):
    shop.sql("""
        insert into raw_sales values
            ('2026-01-02', 5, '2026-01-12'), ('2026-01-03', 5, '2026-01-12'),
            ('2026-01-10', 5, '2026-01-12');
        delete from net where day = '2026-01-07';
        drop table refunds;
    """)
    changes = shop.dbt("-q", "run-operation", "find_changes", "--args", "since: 2026-01-12").stdout
    gaps = shop.dbt("-q", "run-operation", "find_gaps", "--args", "as_of: 2026-01-10").stdout

    assert changes.splitlines()[:3] == [
        "source            range",
        "source:raw.sales  2026-01-02..2026-01-03",
        "source:raw.sales  2026-01-10",
    ]
    assert gaps.splitlines()[:3] == [
        "model    range",
        "net      2026-01-07",
        "refunds  all time: its table does not exist",
    ]
    printed = [shlex.split(text.splitlines()[-1])[1:] for text in (changes, gaps)]
    shop.cascade(*printed[0], *printed[1], *AS_OF)
    from_printed = planned(shop)
    shop.cascade("--changed-since", "2026-01-12", "--fill-gaps", *AS_OF)
    assert planned(shop) == from_printed
    run_job(shop)
    assert_all_tables_are_right(shop)
