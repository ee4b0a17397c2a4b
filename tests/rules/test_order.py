"""The order of tasks and steps, on random graphs."""

import random

import pytest

from dbt_cascade.cascade.graph import DbtTest, Kind
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.steps import build_steps
from dbt_cascade.execution.tasks import order_tasks
from tests.rules.graphs import AS_OF, node, plan_changes, selection

LAUNCH = Launch(("dbt",), "", "", {}, (), ())
KINDS = [Kind.MICROBATCH] * 4 + [Kind.TABLE, Kind.VIEW, Kind.EPHEMERAL]


def steps_of(nodes, tests=(), without="", **changed):
    models = plan_changes(nodes, without, **changed).models
    tasks = order_tasks(selection(nodes, without), models, tests)
    return models, build_steps(
        tasks, {task.unique_id: task.name for task in tasks}, LAUNCH, AS_OF, None
    )


def test_models_share_a_step_when_window_and_order_allow():
    nodes = [node("a"), node("b", "a"), node("wide", "a", {"lookback": 1}), node("c", "wide b")]
    _, steps = steps_of(nodes, a="2026-07-01")
    assert [(step.models, step.after) for step in steps] == [
        (("a", "b"), ()),
        (("wide", "c"), (1,)),
    ]


@pytest.mark.parametrize("seed", range(40))
def test_steps_keep_the_order_of_dbt_build(seed):
    rng = random.Random(seed)
    nodes = [node("m0")]
    for n in range(1, 14):
        reads = " ".join(parent.name for parent in rng.sample(nodes, min(n, rng.randint(1, 2))))
        nodes.append(node(f"m{n}", reads, {"lookback": rng.choice([0, 0, 2])}, rng.choice(KINDS)))
    tests = [
        DbtTest(
            f"t{n}", f"t{n}", f"t{n}", tuple(x.name for x in rng.sample(nodes, rng.randint(1, 2)))
        )
        for n in range(8)
    ]
    models, steps = steps_of(nodes, tests, without="m3 m7", m0="2026-03-01,2026-07-01")
    graph = selection(nodes).graph
    waits_for = {}
    for step in steps:
        waits_for[step.id] = {step.id}.union(*(waits_for[other] for other in step.after))

    def holding(name):
        return [step.id for step in steps if name in step.args]

    def follows(name, earlier):
        return all(set(holding(earlier)) <= waits_for[step] for step in holding(name))

    run = {model.name: model for model in models if model.is_run}
    for name, model in run.items():
        own = holding(name)
        assert len(own) == (len(model.windows) if model.action == "batches" else 1)
        assert set(own) <= waits_for[own[-1]]
        above = graph.ancestors({name})
        assert all(follows(name, parent) for parent in above)
        assert all(follows(name, test.name) for test in tests if set(test.parents) <= above)
    for test in tests:
        read = {*test.parents, *graph.ancestors(test.parents)}
        assert len(holding(test.name)) in ((1,) if run.keys() & test.parents else (0, 1))
        assert all(follows(test.name, name) for name in read)
