"""How long a job may take, by the timings of earlier runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dbt_cascade.execution.tasks import Task
from dbt_cascade.project.timings import ALL_HISTORY, START, Timing, Timings, covered_by
from dbt_cascade.words import counted

_USUAL_START_SECONDS = 3.0
_MOST_SECONDS_FOR_AN_EMPTY_QUERY = 2.0
_DBT_SECONDS_PER_QUERY = 0.5
_GROWTH_OF_A_QUICK_QUERY = 0.25
"""An exponent, fitted to benchmarks/expected_times.py."""


@dataclass(frozen=True)
class Expected:
    seconds: float
    """For the whole run, on the profile's threads."""
    models: Mapping[str, float]
    """The seconds of each model that has timings, by unique id."""
    untimed: int
    """How many models have no timings. `seconds` leaves those out."""

    def __str__(self) -> str:
        if not self.untimed:
            return f"about {in_words(self.seconds)}"
        return (
            f"at least {in_words(self.seconds)} (no timings for {counted(self.untimed, 'model')})"
        )

    def of(self, unique_id: str) -> str:
        return in_words(self.models[unique_id]) if unique_id in self.models else ""


def in_words(seconds: float) -> str:
    if seconds < 99.5:
        return f"{seconds:.0f} s" if seconds >= 1 else "<1 s"
    return f"{seconds / 60:.0f} min" if seconds < 99.5 * 60 else f"{seconds / 3600:,.1f} h"


def expected_time(tasks: Sequence[Task], timings: Timings, threads: int) -> Expected | None:
    known = {task.unique_id: each for task in tasks if (each := timings.of(task.unique_id))}
    # The quickest query is our estimate of the fixed cost of every query.
    quickest = (timing.took for each in known.values() for timing in each)
    fixed = min([_MOST_SECONDS_FOR_AN_EMPTY_QUERY, *quickest])
    estimates = ((t, _of_task(t, known[t.unique_id], fixed)) for t in tasks if t.unique_id in known)
    seconds = {task.unique_id: took for task, took in estimates if took is not None}
    models = {
        t.unique_id: seconds[t.unique_id] for t in tasks if not t.is_test and t.unique_id in seconds
    }
    if not models:
        return None
    start = next((timing.took for timing in timings.of(START)), _USUAL_START_SECONDS)
    untimed = sum(not task.is_test for task in tasks) - len(models)
    return Expected(start + on_threads(tasks, seconds, threads), models, untimed)


def on_threads(tasks: Sequence[Task], seconds: Mapping[str, float], threads: int) -> float:
    """The longest chain of tasks, or all the work divided by the threads if that is longer."""
    ends: dict[str, float] = {}
    for task in tasks:
        began = max((ends.get(id_, 0) for id_ in task.after), default=0)
        ends[task.unique_id] = began + seconds.get(task.unique_id, 0)
    return max([sum(seconds.values()) / threads, *ends.values()])


def _of_task(task: Task, timings: Sequence[Timing], fixed: float) -> float | None:
    if task.repair:
        is_whole = task.repair.method == "full_refresh"
        sizes = Counter([ALL_HISTORY] if is_whole else map(covered_by, task.ranges))
    else:
        sizes = Counter(map(covered_by, task.queries()) if task.grain else [0.0])
    each = {size: _of_query(size, timings, fixed) for size in sizes}
    known = {size: took for size, took in each.items() if took is not None}
    return sum(known[size] * count for size, count in sizes.items()) if known == each else None


def _of_query(covered: float, timings: Sequence[Timing], fixed: float) -> float | None:
    """Interpolate between the nearest timings, or extrapolate from the largest."""
    points = [timing for timing in timings if timing.covered > 0]
    if covered <= 0 or not points:
        return next((timing.took for timing in timings if timing.covered == covered), None)
    for first, last in pairwise([Timing(0, fixed), *points]):
        if covered <= last.covered:
            share = (covered - first.covered) / (last.covered - first.covered)
            return first.took + share * (last.took - first.took)
    # Most of a quick query is dbt's own work, which does not grow with the dates.
    took, growth = points[-1].took, covered / points[-1].covered
    own = min(took, max(fixed, _DBT_SECONDS_PER_QUERY))
    return float(max(own + (took - own) * growth, took * growth**_GROWTH_OF_A_QUICK_QUERY))
