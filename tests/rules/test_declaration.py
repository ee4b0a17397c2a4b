import pytest

from dbt_cascade.errors import ModelError
from dbt_cascade.project.declaration import read_declaration


@pytest.mark.parametrize(
    ("block", "meaning"),
    [
        (None, "no window"),
        ({"lookback": "6"}, "lookback 6 days"),
        ({"lookback": 6.0, "lookback_unit": "Days"}, "lookback 6 days"),
        ({"lookahead": 1, "lookahead_unit": " WEEK ", "lookback_unit": "year"}, "lookahead 1 week"),
        ({"lookback": "ALL"}, "lookback all"),
        ({"lookback": 2, "lookback_to": "Month"}, "lookback 2 days, lookback_to month"),
        ({"lookback_to": "month", "lookback_overrides": {"events": 3}}, "lookback 3 days"),
        ({"lookback_overrides": {"events": 3, "raw.events": 4}}, "lookback 4 days"),
        ({"lookback": 1, "lookback_overrides": {"another": 3}}, "lookback 1 day"),
    ],
)
def test_blocks_mean_what_they_say(block, meaning):
    assert str(read_declaration(block).reach(("raw.events", "events"))) == meaning


def test_switches_may_be_text_as_jinja_leaves_them():
    declaration = read_declaration({"sparse": "True", "audit": "false", "merge_batches": "31"})
    assert (declaration.sparse, declaration.audit, declaration.merge_batches) == (True, False, 31)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"lookbak": 1}, "no key 'lookbak'. Did you mean 'lookback'"),
        ({3: 1}, "no key '3'. The keys are"),
        ({"lookback": -1}, "lookback must be a whole number from 0, or all, but is -1"),
        ({"lookback": 1.5}, "lookback must be a whole number"),
        ({"lookback": float("inf")}, "lookback must be a whole number"),
        ({"lookback": True}, "lookback must be a whole number"),
        ({"lookback": None}, "but is empty"),
        ({"lookback": "6 days"}, "but is '6 days'"),
        ({"lookback": 101, "lookback_unit": "year"}, "over 100 years"),
        ({"lookahead_overrides": {"a": 10**9}}, "lookahead_overrides.a .* over 100 years"),
        ({"lookback_unit": "fortnight"}, "must be hour, day, week"),
        ({"lookback_to": "hour"}, "must be day, week"),
        ({"lookback_overrides": ["a"]}, "must be a mapping of parent names"),
        ({"merge_batches": 0}, "a whole number from 1"),
        ({"cumulative": 1}, "true or false"),
        (6, "meta.zhao must be a mapping"),
    ],
)
def test_bad_blocks(block, message):
    with pytest.raises(ModelError, match=message):
        read_declaration(block)
