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
            batching = Grain.DAY, dice.choice([1, 2]), dice.random() < 0.3
            tasks.append(Task(name, name, TaskKind.BATCHES, after, days, *batching))
    return tasks


@pytest.mark.parametrize("seed", range(60))
def test_each_query_is_tried_once_and_only_after_all_that_it_waits_for(seed, monkeypatch):
    monkeypatch.setattr(stages, "MOST_QUERIES", 3)
    dice = random.Random(seed)
    tasks, failure_rate = random_tasks(dice), dice.choice([0, 0.1])
    whole = {task.name: task.ranges for task in tasks}
    built, tried, failed = {}, set(), set()
    for stage in stages.stages(tasks, built):
        failed_before = set(failed)
        for part in stage:
            queries = list(part.queries()) or list(part.ranges)
            assert len(queries) <= 3
            assert failed_before.isdisjoint(part.after)
            assert not (part.is_cumulative and part.name in failed_before)
            if any(built.get(name) != whole[name] for name in part.after):
                assert not failed.isdisjoint(part.after)  # dbt skips it.
                failed.add(part.name)
                continue
            for query in queries:
                assert (part.name, query) not in tried
                tried.add((part.name, query))
                if dice.random() < failure_rate:
                    failed.add(part.name)
                else:
                    built[part.name] = built.get(part.name, NEVER) | Ranges([query])
    for task in tasks:
        is_held = any(built.get(name) != whole[name] for name in task.after)
        assert (built.get(task.name) == task.ranges) == (not is_held and task.name not in failed)
