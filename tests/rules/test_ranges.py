from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges, Window

ORIGIN = datetime(2026, 1, 1, tzinfo=timezone.utc)
HOUR = timedelta(hours=1)
hour_sets = st.frozensets(st.integers(0, 24))


def as_ranges(hours):
    return Ranges(Window(ORIGIN + n * HOUR, ORIGIN + (n + 1) * HOUR) for n in hours)


@settings(derandomize=True, database=None, deadline=None)
@given(hour_sets, hour_sets)
def test_ranges_behave_as_sets(a, b):
    assert as_ranges(a) | as_ranges(b) == as_ranges(a | b)
    assert as_ranges(a) - as_ranges(b) == as_ranges(a - b)
    assert as_ranges(a).clip(ORIGIN + 5 * HOUR, ORIGIN + 9 * HOUR) == as_ranges(a & {5, 6, 7, 8})
    assert Grain.HOUR.count(as_ranges(a)) == len(a)
    assert len(as_ranges(a).windows) == sum(n - 1 not in a for n in a)


def test_a_reversed_window_is_an_error_and_not_empty():
    with pytest.raises(ValueError, match="must end after it starts"):
        Window(ORIGIN, ORIGIN - HOUR)


@pytest.mark.parametrize("grain", Grain)
def test_steps_past_the_calendar_stop_at_its_ends(grain):
    assert grain.back(DAWN + HOUR, 100) == DAWN
    assert grain.forward(DUSK - HOUR, 100) == DUSK
    assert (grain.floor(DUSK), grain.ceil(DAWN)) == (DUSK, DAWN)
