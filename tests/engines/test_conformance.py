"""The promise, on every engine: `Shop.apply` compares each table with SQL that is none of ours."""

import re

from tests.engines.shop import BUILT_AT, COLUMNS, COPIES, Row, days_in, orders_of, run_dbt


def copies(*days):
    return {name: list(days) for name in COPIES}


def versions_of(*days):
    return {"source:raw.versions": [f"2026-01-0{day}" for day in days]}


def test_a_correction(shop):
    shop.load("orders", remove=[2], add=[Row(2, "02 12:00:00", 25.5)])
    assert shop.wrong_tables().keys() == {*COPIES, "two_days"}

    built = shop.apply(shop.plan(changed=orders_of("02")))

    assert built == {**copies(2), "two_days": [2, 3]}


def test_late_rows_at_the_edge_of_a_day_are_found_by_changed_since(shop):
    loaded_at = "2026-01-07 00:00:00"
    late = [Row(10, "02 23:59:59.999999", 1, loaded_at), Row(11, "01 20:00:00-07:00", 2, loaded_at)]
    shop.load("orders", add=late)

    built = shop.apply(shop.plan(changed_since=BUILT_AT))

    assert built == {**shop.batches_of("02 23:59:59", "02 03:00:00"), "two_days": [2, 3]}
    assert len(shop.plan(changed_since="2026-01-08T00:00:00")) == 0


def test_a_deleted_day(shop):
    shop.load("orders", remove=[4])

    built = shop.apply(shop.plan(changed=orders_of("04")))

    assert built == {**copies(4), "two_days": [4, 5]}


def test_a_row_that_moves_to_another_day(shop):
    shop.load("orders", remove=[5], add=[Row(5, "04 12:00:00")])

    built = shop.apply(shop.plan(changed=orders_of("04..05")))

    assert built == {**copies(4, 5), "two_days": [4, 5]}


def test_merged_batches_with_an_emptied_day_among_them(shop, capfd):
    shop.load(
        "orders", remove=[1, 3, 10, 11], add=[Row(1, "01 12:00:00", 7), Row(6, "05 12:00:00")]
    )
    plan = shop.plan(changed=orders_of("01..05"))

    built = shop.apply(plan)

    assert built == {name: [1, 2, 3, 4, 5] for name in (*COPIES, "two_days")}
    assert capfd.readouterr().out.count("START batch") == len(built)


def test_a_change_log(shop):
    """Where the engine merges on the key, each id keeps only the row of its last batch."""
    moves = shop.engine.keeps_last_version
    new_version = Row(1, "04 12:00:00", 99)

    shop.load("versions", add=[new_version])
    built = shop.apply(shop.plan(changed=versions_of(4)))
    assert built["versions_daily"] == ([1, 4] if moves else [4])

    shop.load("versions", add=[Row(3, "01 12:00:00")])
    assert shop.apply(shop.plan(changed=versions_of(1)))["versions_daily"] == [1]
    assert shop.audit("versions")["versions"].status == "ok"

    shop.load("versions", remove=[new_version])
    built = shop.apply(shop.plan(changed=versions_of(4)))
    assert built["versions_daily"] == ([1, 4] if moves else [4])


def test_fill_gaps(shop):
    shop.load("orders", add=[Row(20, "03 12:00:00")])
    plan = shop.plan(fill_gaps=True)

    assert shop.apply(plan) == {**copies(3), "two_days": [3, 4]}


def test_audit_finds_one_part_in_fifty_million_and_its_plan_cures_that(shop):
    shop.load("orders", add=[Row(30, "03 23:59:59.999999", 50000011.0)])
    shop.apply(shop.plan(changed=orders_of("03..04")))
    shop.load("orders", remove=[30, 1], add=[Row(30, "03 23:59:59.999999", 50000012.0)])

    audit = shop.audit()

    assert [model.reason for model in audit.not_judged] == []
    wrong = {model.name: days_in(model.curable) for model in audit.differing}
    assert wrong == shop.batches_of("01 12:00:00", "03 23:59:59")
    shop.apply(audit.plan())


def test_no_missing_batches_counts_the_empty_days(shop):
    tests = [{"name": name, "data_tests": ["dbt_cascade.no_missing_batches"]} for name in COPIES]
    shop.write({"models/tests.yml": {"models": tests}})

    results = run_dbt(shop, "test", fails=True)

    (shop.dir / "models/tests.yml").unlink()
    assert [(result.status, result.failures) for result in results] == [("fail", 1)] * len(COPIES)


def test_each_batch_size_is_cut_in_utc_even_in_an_hour_that_the_session_skips(shop, capfd):
    zoned = shop.engine.column_types[2]
    instant = "2026-03-08 02:30:00" + "+00:00" * (shop.engine.name != "clickhouse")
    macro = f"""
        {{% macro starts() %}}
            {{% set rows = dbt_cascade._subquery("select cast('{instant}' as {zoned}) as t", 'one') %}}
            {{% for size in ('hour', 'day', 'month', 'year') %}}
                {{% set sql = dbt_cascade._batches_with_rows(rows, 't', size) %}}
                {{% do print('starts ' ~ dbt_cascade._batch_starts(sql)[0]) %}}
            {{% endfor %}}
        {{% endmacro %}}
    """
    shop.write({"macros/starts.sql": macro})

    run_dbt(shop, "run-operation", "starts")

    starts = re.findall(r"starts (\S+ \d\d):00:00(?:\+00:00)?\n", capfd.readouterr().out)
    assert starts == ["2026-03-08 02", "2026-03-08 00", "2026-03-01 00", "2026-01-01 00"]


def test_a_replace_repair_of_models_that_only_move_forward(shop):
    """It changes the orders for these models alone, so it comes last."""
    for name, column in COPIES.items():
        config = {"event_time": column, "meta": {"zhao": {"repair": "replace"}}}
        config.update(shop.engine.appending_config(), materialized="incremental")
        sql = f"""
            {{{{ config({config!r}) }}}}
            select {COLUMNS} from {{{{ source('raw', '{name}') }}}}
            {{% if is_incremental() %}} where day > (select max(day) from {{{{ this }}}}) {{% endif %}}
        """
        shop.write({f"models/forward/forward_{name}.sql": sql})
    shop.load("orders", add=[Row(40, "01 12:00:00"), Row(41, "02 12:00:00")])
    run_dbt(shop, "run", "--select=forward")
    shop.load("orders", remove=[2, 41, 30], add=[Row(30, "03 23:59:59.999999", 3)])

    applied = shop.plan(select="forward", changed=orders_of("02..04")).apply()

    assert (dict(applied.failures), len(applied.done)) == ({}, len(COPIES))
    for name in COPIES:
        stored = shop.sql(f"select {COLUMNS} from app.forward_{name} order by id")
        assert stored == shop.sql(f"select {COLUMNS} from app.raw_orders order by id")
