"""Whatever the change reaches and the plan does not repair is named."""

from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.graph import Kind
from dbt_cascade.cascade.make_start import from_anchor, from_dates, from_yesterday
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.text import parse_as_of, parse_range
from tests.rules.graphs import AS_OF, node, plan_changes, selection, stale, work

JULY_1 = parse_range("2026-07-01", "")


def codes(outcome):
    return [(warning.model, warning.code) for warning in outcome.warnings]


def test_an_unselected_table_is_stale_and_so_is_what_reads_it():
    nodes = [node("a"), node("b", "a", {"lookback": 2}), node("c", "b", {"lookback": 1})]
    outcome = plan_changes(nodes, without="b", a="2026-07-01")
    assert work(outcome) == {"a": "2026-07-01", "c": "2026-07-01..2026-07-04"}
    assert stale(outcome) == {
        ("b", "not_selected"): "2026-07-01..2026-07-03",
        ("c", "reads_stale"): "2026-07-01..2026-07-04",
    }
    assert outcome.stale[0].repair == "plan again with --changed b=2026-07-01..2026-07-03"
    assert (outcome.models[1].layer, outcome.models[1].depends_on) == (1, ("a",))


def test_a_changed_model_outside_the_selection_has_been_rebuilt_already():
    outcome = plan_changes([node("a"), node("b", "a")], without="a", a="2026-07-01")
    assert (work(outcome), stale(outcome)) == ({"b": "2026-07-01"}, {})
    assert codes(outcome) == [("a", "changed_not_selected")]


def test_but_it_is_stale_again_once_the_plan_rebuilds_its_parent():
    nodes = [node("a"), node("b", "a")]
    outcome = plan_changes(nodes, without="b", a="2026-07-01", b="2026-07-01..2026-07-02")
    assert stale(outcome) == {("b", "not_selected"): "2026-07-01"}


def test_a_manual_model_and_what_it_feeds_are_stale():
    nodes = [node("a"), node("i", "a", kind=Kind.INCREMENTAL), node("c", "i", {"lookback": 1})]
    outcome = plan_changes(nodes, a="2026-07-01")
    assert stale(outcome) == {
        ("i", "manual"): "2026-07-01",
        ("c", "reads_stale"): "2026-07-01..2026-07-02",
    }
    assert outcome.stale[0].repair == (
        "add `repair: full_refresh` to its meta.zhao. Or run `dbt run -s i --full-refresh`, "
        "then plan again with --changed i=2026-07-01 --exclude i"
    )


def test_an_anchor_leaves_its_neighbouring_batches_stale_and_its_siblings_follow():
    nodes = [
        node("a"),
        node("anchor", "a", {"lookback": 2}),
        node("sibling", "a", {"lookback": 1}),
        node("unrelated"),
    ]
    selected = selection(nodes)
    outcome = cascade(selected, from_anchor(selected, nodes[1], JULY_1, AS_OF))
    assert work(outcome) == {
        "a": "2026-06-29..2026-07-01",
        "anchor": "2026-07-01",
        "sibling": "2026-06-29..2026-07-02",
    }
    assert stale(outcome) == {
        ("anchor", "anchor"): "2026-06-29..2026-06-30, 2026-07-02..2026-07-03"
    }
    assert outcome.stale[0].repair.count("--changed anchor=") == 2


def test_an_entry_model_with_a_window_is_shown_the_form_that_covers_it():
    selected = selection([node("raw", kind=Kind.SOURCE), node("a", "raw", {"lookback": 2})])
    outcome = cascade(selected, from_dates(selected, JULY_1, AS_OF))
    assert work(outcome) == {"a": "2026-07-01"}
    assert outcome.warnings[0].message.endswith("--changed raw=2026-07-01")


def test_dates_reload_a_lookup_seed_without_putting_its_readers_in_doubt():
    nodes = [node("codes", kind=Kind.SEED, event_time=None), node("a", "codes")]
    selected = selection(nodes)
    outcome = cascade(selected, from_dates(selected, JULY_1, AS_OF))
    assert ([m.action for m in outcome.models], stale(outcome)) == (["rebuild", "batches"], {})
    assert work(plan_changes(nodes, codes=""))["a"] == "2026-01-01..2026-12-31"


def test_the_daily_default_trusts_unselected_parents_and_adds_dbts_own_lookback():
    nodes = [
        node("raw", kind=Kind.SOURCE),
        node("theirs", "raw"),
        node("ours", "theirs", {"lookahead": 1}),
        node("late", "theirs", dbt_lookback=3),
        node("monthly", "ours", grain=Grain.MONTH),
    ]
    selected = selection(nodes, without="raw theirs")
    outcome = cascade(selected, from_yesterday(selected, parse_as_of("2026-07-02T02:00")))
    assert work(outcome) == {
        "ours": "2026-06-30..2026-07-01",
        "late": "2026-06-29..2026-07-01",
        "monthly": "2026-06..2026-07",
    }
    assert stale(outcome) == {}


def test_typed_dates_move_the_horizon_and_begin_warns():
    nodes = [node("a", begin="2027-02-01"), node("b", "a", {"lookback": 9})]
    outcome = plan_changes(nodes, a="2027-01-30..2027-02-03")
    assert work(outcome) == {"a": "2027-02-01..2027-02-03", "b": "2027-02-01..2027-02-03"}
    assert codes(outcome) == [("a", "before_begin")]


def test_only_growth_beyond_the_request_warns():
    nodes = [node("a"), node("b", "a", {"lookback": 1})]
    assert codes(plan_changes(nodes, a="2026-01-01..2026-06-30")) == [("b", "window_expanded")]
    assert codes(plan_changes(nodes, a="")) == []


def test_because_names_the_parent_range_and_the_setting():
    nodes = [node("a"), node("b", "a", {"lookback": 6, "lookahead_to": "month"})]
    a, b = plan_changes(nodes, a="2026-07-05").models
    assert list(map(str, a.because)) == ["changed: 2026-07-05"]
    assert list(map(str, b.because)) == [
        "a changes over 2026-07-05 (lookback 6 days, lookahead_to month)"
    ]
