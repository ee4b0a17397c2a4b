"""Each edge is proved, declared or unsure, and the plan follows that."""

import pytest

from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.graph import Kind
from dbt_cascade.cascade.make_start import from_anchor, from_dates
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.text import parse_range
from tests.rules.graphs import AS_OF, node, plan_changes, selection, stale, work

DAY = "2026-07-15"
EARLIER, LATER = "2026-01-01..2026-07-14", "2026-07-16..2026-12-31"
WEEK = "select day, sum(v) over (order by day range interval 6 days preceding) as v from {a%s}"
LAG = "select day, v - lag(v) over (order by day) as v from {a%s}"
YEAR_AGO = "select n.day, o.v from {a%s} n left join {a%s} o on o.day = n.day - interval 1 year"
BY_KEY = "select f.day, c.tier from {facts%s} f join {a%s} c on c.id = f.customer"
TRIMMED = "select * from (%s) where day >= {start} and day < {end}"


def view(name, sql, zhao=None, **fields):
    return node(name, "", zhao, Kind.VIEW, sql=sql, **fields)


def outcome_for(*nodes, changed=DAY, **how):
    """`a` changes, and the last node is `m`."""
    return plan_changes([node("a"), node("facts"), *nodes], a=changed, **how)


def verdict(outcome, name="m"):
    return next(model.verdicts["a"] for model in outcome.models if model.name == name)


@pytest.mark.parametrize(
    ("sql", "zhao", "expected", "batches"),
    [
        (WEEK % "", None, "proved", "2026-07-15..2026-07-21"),
        ("select day + 2 as day from {a}", None, "proved", "2026-07-17"),
        (WEEK % "", {"merge_batches": 31}, "proved", "2026-07-15..2026-07-21"),
        (WEEK % "", {"lookback": 9}, "declared", "2026-07-15..2026-07-24"),
        (WEEK % "", {"lookahead": 1}, "declared", "2026-07-14..2026-07-21"),
        (LAG % "", {"lookback": 3}, "declared", "2026-07-15..2026-07-18"),
        ("def model(dbt, session): {a}", {"lookback": 1}, "declared", "2026-07-15..2026-07-16"),
    ],
)
def test_a_view_follows_its_proof_and_never_less_than_it_declares(sql, zhao, expected, batches):
    outcome = outcome_for(view("v", sql, zhao), node("m", sql="select * from {v}"))
    assert (verdict(outcome, "v"), work(outcome)["m"], stale(outcome)) == (expected, batches, {})


def test_separate_dates_stay_apart():
    nodes = [view("v", YEAR_AGO % ("", "")), node("m", "v", begin="2025-01-01")]
    outcome = plan_changes([node("a", begin="2025-01-01"), *nodes], a="2025-07-15")
    assert work(outcome)["m"] == "2025-07-15, 2026-07-15"


def test_offsets_are_followed_and_not_the_dates_between():
    sql = TRIMMED % "select n.day from {a:window} n left join {a:window} o on o.day = n.day - 7"
    outcome = outcome_for(node("m", zhao={"offsets": [0, -7]}, sql=sql))
    assert (verdict(outcome), work(outcome)["m"]) == ("declared", "2026-07-15, 2026-07-22")


@pytest.mark.parametrize(
    ("sql", "direction", "doubted"),
    [
        (LAG % "", "later", LATER),
        (LAG.replace("lag", "lead") % "", "earlier", EARLIER),
        ("select min(day) as day from {a} group by id", "both", f"{EARLIER}, {LATER}"),
        ("def model(dbt, session): {a}", "both", f"{EARLIER}, {LATER}"),
        ("selec day from {a} where where", "both", f"{EARLIER}, {LATER}"),
    ],
)
def test_doubt_has_a_direction(sql, direction, doubted):
    outcome = outcome_for(view("v", sql), node("m", "v"))
    assert (verdict(outcome, "v"), work(outcome)["m"]) == ("unsure", DAY)
    assert stale(outcome) == {("m", "time_link_assumed"): doubted}
    doubt = outcome.stale[0].doubt
    assert (doubt.model.name, doubt.parent.name, doubt.direction) == ("v", "a", direction)


def test_a_doubt_names_the_model_and_the_sql():
    (entry,) = outcome_for(view("v", LAG % ""), node("m", "v")).stale
    assert entry.is_doubt
    assert entry.repair.lower().startswith(
        "v counts rows, not dates, in a window function (`lag(v)"
    )
    assert "so a change to a may affect later dates" in entry.repair


def test_doubt_above_tables_that_are_rebuilt_whole_is_not_reported():
    tables = [node("t", kind=Kind.TABLE, sql=LAG % ""), node("u", "t", kind=Kind.TABLE)]
    assert stale(outcome_for(*tables)) == {}


def test_a_table_that_only_the_doubt_reaches_is_named_and_an_empty_guess_is_rebuilt():
    on_the_first = "select f.day, v from {facts} f join %s p on p.day = date_trunc('month', f.day)"
    proved = node("t", kind=Kind.TABLE, sql=on_the_first % "{v}")
    outcome = outcome_for(view("v", LAG % ""), proved)
    assert "t" not in work(outcome)
    assert stale(outcome) == {("t", "time_link_assumed"): "2026-08-01..2026-12-31"}

    unsure = node("t", kind=Kind.TABLE, sql=on_the_first % f"({LAG % ''})")
    assert ("t" in work(outcome_for(unsure)), stale(outcome_for(unsure))) == (True, {})


def test_doubt_passes_down_parents_first_and_keeps_its_cause():
    outcome = outcome_for(
        view("v", LAG % ""),
        node("m", "v"),
        node("ahead", "m", {"lookahead": 1}),
        node("mart", "ahead", kind=Kind.TABLE),
    )
    assert list(stale(outcome).items()) == [
        (("m", "time_link_assumed"), LATER),
        (("ahead", "time_link_assumed"), "2026-07-15..2026-12-31"),
        (("mart", "time_link_assumed"), "2026-07-15..2026-12-31"),
    ]
    assert {entry.doubt.model.name for entry in outcome.stale} == {"v"}


def test_a_total_over_all_dates_reaches_every_batch():
    total = node("total", kind=Kind.TABLE, event_time=None, sql="select sum(v) as t from {a}")
    outcome = outcome_for(total, node("m", sql="select f.day, f.v / t from {facts} f, {total}"))
    assert (work(outcome)["m"], stale(outcome)) == ("2026-01-01..2026-12-31", {})


def test_dbts_filter_bounds_a_read_that_the_sql_does_not():
    outcome = outcome_for(node("m", sql=LAG % ""))
    assert (verdict(outcome), work(outcome)["m"], stale(outcome)) == ("proved", DAY, {})


def test_sql_that_needs_more_than_dbts_filter_gives_is_stale():
    outcome = outcome_for(node("m", sql=WEEK % ""), node("below", "m"))
    assert stale(outcome) == {
        ("m", "needs_window"): "2026-07-15..2026-07-21",
        ("below", "reads_stale"): "2026-07-15..2026-07-21",
    }


def test_a_monthly_batch_holds_its_own_month_to_date():
    sql = "select day, sum(v) over (partition by date_trunc('month', day) order by day) from {a}"
    assert stale(outcome_for(node("m", sql=sql, grain=Grain.MONTH))) == {}


@pytest.mark.parametrize(
    ("sql", "batches"),
    [
        (TRIMMED % (WEEK % ":whole"), "2026-07-15..2026-07-21"),
        (
            TRIMMED % (LAG % ":whole" + " where day >= {start}::date - 2 and day < {end}"),
            "2026-07-15..2026-07-17",
        ),
        (
            "select {start} as day, sum(v) from {a:whole} where day >= {start}::date - 1 and day < {end}",
            "2026-07-15..2026-07-16",
        ),
    ],
)
def test_the_sql_and_its_own_filters_bound_a_read_through_render(sql, batches):
    outcome = outcome_for(node("m", sql=sql))
    assert (verdict(outcome), work(outcome)["m"], stale(outcome)) == ("proved", batches, {})


def test_the_batch_that_reads_a_row_is_rebuilt_even_if_it_writes_another_date():
    sql = "select day + 2 as day from {a:whole} a where a.day >= {start} and a.day < {end}"
    assert DAY in work(outcome_for(node("m", sql=sql)))["m"]


def test_a_window_for_the_facts_says_nothing_of_a_lookup_unless_it_names_it():
    def doubted(zhao):
        return stale(outcome_for(node("m", zhao=zhao, sql=BY_KEY % (":window", ":whole"))))

    assert list(doubted({"lookback": 1})) == [("m", "time_link_assumed")]
    assert doubted({"lookback": 1, "lookback_overrides": {"a": 0}}) == {}


def test_a_parent_that_the_sql_does_not_select_from_is_unsure():
    outcome = outcome_for(node("m", sql="-- depends_on: {a}\nselect day from {facts}"))
    assert (verdict(outcome), work(outcome)["m"]) == ("unsure", DAY)


def test_an_anchor_gets_what_the_sql_reads():
    nodes = [node("a"), view("v", WEEK % ""), node("m", "v")]
    selected = selection(nodes)
    outcome = cascade(selected, from_anchor(selected, nodes[2], parse_range(DAY, ""), AS_OF))
    assert work(outcome)["a"] == "2026-07-09..2026-07-15"


def test_an_entry_whose_sql_looks_across_dates_is_shown_the_form_that_covers_it():
    selected = selection([node("a", kind=Kind.SOURCE), view("v", WEEK % "")])
    outcome = cascade(selected, from_dates(selected, parse_range(DAY, ""), AS_OF))
    assert [warning.code for warning in outcome.warnings] == ["entry_window"]
