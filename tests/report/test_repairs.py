"""The order and the commands of the repairs, read from the page's data."""

import shlex
from dataclasses import replace

import pytest

from dbt_cascade.cascade.graph import Code, Kind
from dbt_cascade.cascade.outcome import Stale
from tests.report import plans
from tests.report.pages import data_in, models_of
from tests.report.plans import HOSTILE, LAUNCH, node, plan_of, ranges


def repairs_of(*nodes, unselected=(), launch=LAUNCH):
    plan = plan_of(
        [node("orders"), *nodes], {"orders": ranges("2026-07-01")}, unselected=unselected
    )
    html = replace(plan, _launch=launch).to_html()
    return data_in(html)["repairs"], html


def test_one_plan_repairs_unselected_models_until_a_full_refresh_is_in_the_way():
    repairs, _ = repairs_of(
        node("z", "orders"),
        node("y", "z"),
        node("m", "y", kind=Kind.INCREMENTAL),
        node("a", "m"),
        unselected={"z", "y", "a"},
    )
    assert [step["models"] for step in repairs] == ["z and y", "m", "a"]
    assert "--changed z=2026-07-01 --changed y=2026-07-01" in repairs[0]["command"]


def test_a_table_that_keeps_its_history_gets_no_full_refresh_and_no_copy_of_all():
    [step], html = repairs_of(
        node("ledger", "orders", kind=Kind.INCREMENTAL, keeps_history=True), node("below", "ledger")
    )
    assert "correct its rows over 2026-07-01 yourself" in step["text"]
    assert step["command"].startswith("dbt-cascade apply --changed ledger=2026-07-01 --exclude")
    assert 'data-copy-all="' not in html


@pytest.mark.parametrize(
    ("keeps_history", "changed"), [(False, "rolled"), (True, "rolled=2026-07-01..2026-07-02")]
)
def test_a_model_that_reads_too_little_is_rebuilt_over_all_its_history(keeps_history, changed):
    sql = "select day, sum(a) over (order by day range interval '1 day' preceding) from {orders}"
    [step], _ = repairs_of(node("rolled", "orders", code=Code(sql), keeps_history=keeps_history))
    assert "check --fix" in step["text"]
    assert shlex.split(step["command"])[2:5] == ["--changed", changed, "--as-of"]


def test_the_models_that_older_code_built_share_one_repair():
    nodes = [node("orders"), node("daily", "orders"), node("sums", "daily", kind=Kind.INCREMENTAL)]
    plan = plan_of(nodes, {})
    stale = [Stale(n, ranges("2026-07-01"), "old_code", "plan with --modified") for n in nodes]
    [step] = data_in(replace(plan, outcome=replace(plan.outcome, stale=stale)).to_html())["repairs"]
    assert step["models"] == "orders, daily, sums"
    assert "Plan with --modified. Add `--repair full_refresh` to rebuild sums too." in step["text"]


def test_a_model_that_only_reads_stale_rows_points_to_the_repair_above_it():
    models = models_of(plans.every_kind())
    assert models["below_skipped"]["repair"] == models["skipped"]["repair"] == 0
    assert models["ranked"]["repair"] is None


def test_a_repair_keeps_the_repair_flag_and_the_fixed_present():
    plan = plans.every_kind()
    start = replace(plan.origin.start, repairs={"model.ledger": "replace"})
    html = replace(plan, origin=replace(plan.origin, start=start)).to_html()
    command = data_in(html)["repairs"][0]["command"]
    assert "--repair ledger=replace --as-of 2026-07-14T23:59:59" in command


def test_a_repair_keeps_the_wrapper_the_vars_and_dbts_other_flags():
    flags = "--target", "prod", "--threads", "2", "--vars", HOSTILE
    launch = replace(LAUNCH, dbt_command=("uv", "run", "dbt"), step_flags=flags)
    [step], _ = repairs_of(node("weekly", "orders"), unselected={"weekly"}, launch=launch)
    words = shlex.split(step["command"])
    assert words[:4] == ["uv", "run", "dbt-cascade", "apply"]
    assert words[-6:] == ["--target", "prod", "--vars", HOSTILE, "--dbt-args", "--threads 2"]
