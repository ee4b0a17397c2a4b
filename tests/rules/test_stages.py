"""Stages on random jobs in which random batches and nodes fail."""

import random
from datetime import datetime, timedelta, timezone

import pytest

from dbt_cascade.execution import stages
from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import NEVER, Ranges

FIRST = datetime(2026, 1, 1, tzinfo=timezone.utc)


def random_tasks(dice):
    tasks = []
    for number in range(10):
        name = f"n{number}"
        after = tuple(task.name for task in dice.sample(tasks, min(number, dice.randint(0, 2))))
        if dice.random() < 0.4:
            tasks.append(Task(name, name, dice.choice([TaskKind.WHOLE, TaskKind.TEST]), after))
        else:
            days = Ranges.between(FIRST, FIRST + timedelta(days=dice.randint(1, 12)))
            size = dice.choice([1, 2, 10])
            batching = Grain.DAY, size, size == 1 and dice.random() < 0.5
            tasks.append(Task(name, name, TaskKind.BATCHES, after, days, *batching))
    return tasks


def work_through(tasks, is_bad):
    """As dbt runs stages. A query fails if it holds a bad batch, and a first one skips the rest."""
    whole = {task.name: task.ranges for task in tasks}
    built, failed, tried = {}, set(), []
    for stage in stages.stages(tasks, built, failed, (), FIRST):
        for task, queries, _ in stage:
            assert len(queries) <= stages.MOST_QUERIES
            if any(built.get(name) != whole[name] for name in task.after):
                continue
            for index, query in enumerate(queries or task.ranges):
                assert (task.name, query) not in tried
                tried.append((task.name, query))
                batches = Grain.DAY.split(Ranges([query])) if queries else [query]
                if not any(is_bad(task.name, batch) for batch in batches):
                    built[task.name] = built.get(task.name, NEVER) | Ranges([query])
                    continue
                failed.add((task.name, query))
                if index == 0:
                    break
    return built, tried


@pytest.mark.parametrize("seed", range(100))
def test_a_task_is_finished_unless_it_has_a_bad_batch_or_waits_for_one(seed, monkeypatch):
    monkeypatch.setattr(stages, "MOST_QUERIES", 3)
    dice = random.Random(seed)
    tasks, failure_rate = random_tasks(dice), dice.choice([0, 0.05])
    bad = {
        (task.name, batch)
        for task in tasks
        for batch in (task.grain.split(task.ranges) if task.grain else task.ranges)
        if dice.random() < failure_rate
    }
    built, _ = work_through(tasks, lambda *batch: batch in bad)
    finished = {task.name for task in tasks if built.get(task.name) == task.ranges}
    for task in tasks:
        is_sound = finished.issuperset(task.after) and task.name not in dict(bad)
        assert (task.name in finished) == is_sound


def year_in_one_query():
    year = Ranges.between(FIRST, FIRST + timedelta(days=365))
    return Task("m", "m", TaskKind.BATCHES, (), year, Grain.DAY, 365)


@pytest.mark.parametrize("bad_days", [{0}, {364}, {100, 101, 102}, {7, 200}])
def test_bad_days_in_a_merged_query_hold_back_no_other_day(bad_days):
    task = year_in_one_query()
    built, tried = work_through([task], lambda _, batch: (batch.start - FIRST).days in bad_days)
    left = Grain.DAY.split(task.ranges - built["m"])
    assert {(batch.start - FIRST).days for batch in left} == bad_days
    assert len(tried) < 40


def test_a_model_that_always_fails_is_given_up_after_a_few_queries():
    built, tried = work_through([year_in_one_query()], lambda *_: True)
    assert (built, len(tried)) == ({}, 5)
