"""Dates are traced through nodes that declare no event_time, and dimensions merely move on."""

from dataclasses import replace

import pytest

from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.graph import Kind
from dbt_cascade.cascade.make_start import from_yesterday
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.time.text import parse_as_of
from tests.rules.graphs import node, plan_changes, plan_nightly, ranges, selection, stale, work

DAY = "2026-07-15"
STAGING = "select ts as ordered_at, cast(ts as date) as order_date, shipped_at, id, v from {raw}"


def source(name, event_time=None):
    return node(name, kind=Kind.SOURCE, event_time=event_time)


def untimed(name, sql, kind=Kind.VIEW):
    return node(name, kind=kind, sql=sql, event_time=None)


def daily(name, column, parent="stg"):
    return node(
        name, sql=f"select cast({column} as date) as day, sum(v) from {{{parent}}} group by 1"
    )


def column_of(nodes, name):
    graph = selection(nodes).graph
    column = graph.time_columns.of(graph[name])
    return column and column.name


@pytest.mark.parametrize("event_time", ["ts", None])
def test_through_a_staging_view(event_time):
    nodes = [source("raw", event_time), untimed("stg", STAGING), daily("m", "ordered_at")]
    outcome = plan_changes(nodes, raw=DAY)
    assert (work(outcome)["m"], stale(outcome)) == (DAY, {})
    assert [column_of(nodes, name) for name in ("raw", "stg")] == ["ts", "ordered_at"]


def test_readers_may_take_different_forms_of_one_time():
    outcome = plan_changes(
        [
            source("raw", "ts"),
            untimed("stg", STAGING),
            untimed("again", "select * from {stg}"),
            daily("by_time", "ordered_at", "again"),
            daily("by_date", "order_date + 1", "again"),
        ],
        raw=DAY,
    )
    assert (work(outcome)["by_time"], work(outcome)["by_date"]) == (DAY, "2026-07-16")
    assert stale(outcome) == {}


def test_only_the_readers_of_another_time_are_in_doubt():
    readers = [daily("ship1", "shipped_at"), daily("ship2", "shipped_at"), daily("m", "ordered_at")]
    outcome = plan_changes([source("raw", "ts"), untimed("stg", STAGING), *readers], raw=DAY)
    assert {name for name, _ in stale(outcome)} == {"ship1", "ship2"}


def test_a_parent_that_is_matched_on_dates_is_dated_by_that_column():
    sql = "select f.day, r.rate from {facts} f join {rates} r on r.valid_on = f.day - 1"
    outcome = plan_changes([source("rates"), node("facts"), node("m", sql=sql)], rates=DAY)
    assert (work(outcome), stale(outcome)) == ({"m": "2026-07-16"}, {})


def test_a_name_that_may_be_of_either_table_dates_neither():
    sql = "select cast(ts as date) as day, tier from {raw} join {customers} using (id)"
    outcome = plan_changes([source("raw"), source("customers"), node("m", sql=sql)], customers=DAY)
    assert list(stale(outcome)) == [("m", "time_link_assumed")]


def test_a_table_with_no_dated_reader_takes_its_parents_time():
    weekly = untimed("weekly", "select date_trunc('month', day) as month from {a}", Kind.TABLE)
    assert work(plan_changes([node("a"), weekly], a=DAY))["weekly"] == "2026-07-01"


def test_a_chain_of_views_may_be_long():
    views = [untimed(f"v{n + 1}", f"select * from {{v{n}}}") for n in range(1500)]
    outcome = plan_changes([source("v0"), *views, daily("m", "ts", "v1500")], v0=DAY)
    assert (work(outcome)["m"], stale(outcome)) == (DAY, {})


def shop(dimension):
    return [
        source("raw", "ts"),
        source("raw_customers", "created_at"),
        untimed("stg", STAGING),
        dimension,
        node(
            "m", sql="select o.order_date as day, c.tier from {stg} o join {dim} c on c.id = o.id"
        ),
    ]


@pytest.mark.parametrize("kind", [Kind.TABLE, Kind.VIEW, Kind.SNAPSHOT])
def test_a_dimension_moves_on_each_night_but_a_correction_casts_doubt(kind):
    nodes = shop(untimed("dim", "select * from {raw_customers}", kind))
    assert (work(plan_nightly(nodes))["m"], stale(plan_nightly(nodes))) == ("2026-07-01", {})
    assert ("m", "time_link_assumed") in stale(plan_changes(nodes, raw_customers=DAY))


def test_older_work_that_a_daily_plan_takes_over_is_a_correction():
    selected = selection(shop(untimed("dim", "select * from {raw_customers}", Kind.TABLE)))
    start = from_yesterday(selected, parse_as_of("2026-07-20"))
    older = {"dim": (Cause(None, ranges(DAY), "left unfinished"),)}
    outcome = cascade(selected, replace(start, causes={**start.causes, **older}))
    assert list(stale(outcome)) == [("m", "time_link_assumed")]


def test_a_lookup_that_is_made_from_the_facts_does_not_merely_move_on():
    lifetime = untimed("dim", "select id, sum(v) as tier from {stg} group by id", Kind.TABLE)
    assert stale(plan_nightly(shop(lifetime))) == {
        ("m", "time_link_assumed"): "2026-01-01..2026-06-30"
    }


def test_a_table_of_settings_does_not_rebuild_history_each_night():
    nodes = [
        source("raw_settings"),
        node("facts"),
        untimed("settings", "select * from {raw_settings}", Kind.TABLE),
        node("m", sql="select f.day, s.rate from {facts} f cross join {settings} s"),
    ]
    assert (work(plan_nightly(nodes))["m"], stale(plan_nightly(nodes))) == ("2026-07-01", {})


def test_a_new_day_casts_doubt_only_where_the_sql_looks_ahead():
    def nightly(function):
        sql = f"select day, {function}(v) over (order by day) as v from {{a}}"
        return stale(plan_nightly([node("a"), untimed("v", sql), daily("m", "day", "v")]))

    assert nightly("lag") == {}
    assert nightly("lead") == {("m", "time_link_assumed"): "2026-01-01..2026-06-30"}


def test_yesterday_arrives_in_unselected_nodes_that_declare_no_event_time():
    ahead = "select order_date - 1 as day, v from {stg}"
    nodes = [source("raw"), untimed("stg", STAGING, Kind.TABLE), node("m", sql=ahead)]
    outcome = plan_nightly(nodes, without="raw stg")
    assert (work(outcome), stale(outcome)) == ({"m": "2026-06-30..2026-07-01"}, {})
