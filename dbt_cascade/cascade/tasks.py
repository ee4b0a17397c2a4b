"""The models and tests that a plan runs, in the order that `dbt build` would keep."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from graphlib import TopologicalSorter
from operator import and_

from dbt_cascade.cascade.graph import DbtTest, Graph, Kind
from dbt_cascade.cascade.outcome import PlannedModel
from dbt_cascade.cascade.start import Selection


@dataclass(frozen=True, slots=True)
class Task:
    unique_id: str
    name: str
    selector: str
    after: tuple[str, ...]
    model: PlannedModel | None = None
    """None for a test."""


def order_tasks(
    selection: Selection, models: Sequence[PlannedModel], selected_tests: Iterable[DbtTest]
) -> tuple[Task, ...]:
    graph = selection.graph
    run = {model.unique_id: model for model in models if model.is_run}
    nearest = graph.nearest_above(run)
    after = {id_: list(nearest[id_]) for id_ in run}
    gates = _Gates(graph, list(run))
    tasks = {}
    for test in _tests_to_run(selection, models, selected_tests):
        waits = (id_ for p in test.parents for id_ in ((p,) if p in run else nearest[p]))
        after[test.unique_id] = list(dict.fromkeys(waits))
        tasks[test.unique_id] = Task(
            test.unique_id, test.name, test.selector, tuple(after[test.unique_id])
        )
        for id_ in () if test.is_unit_test else gates.first_below(test.parents):
            after[id_].append(test.unique_id)
    for id_, model in run.items():
        tasks[id_] = Task(id_, model.name, model.node.selector, tuple(after[id_]), model)
    return tuple(tasks[id_] for id_ in TopologicalSorter(after).static_order())


def most_at_once(tasks: Sequence[Task], among: set[str]) -> int:
    """An upper bound on how many of `among` can be running together: one to a chain of tasks."""
    chain_ends: dict[str, str] = {}
    chains = set()
    for task in (task for task in tasks if task.model):
        extended = next((id_ for id_ in task.after if id_ in chain_ends), None)
        chain = chain_ends[task.unique_id] = chain_ends.pop(extended or "", task.unique_id)
        if task.unique_id in among:
            chains.add(chain)
    return len(chains)


def _tests_to_run(
    selection: Selection, models: Sequence[PlannedModel], tests: Iterable[DbtTest]
) -> Iterator[DbtTest]:
    graph = selection.graph
    run = {model.unique_id for model in models if model.is_run}
    inputs = graph.ancestors(run) & selection.ids
    tested = run | {id_ for id_ in inputs if graph[id_].kind in (Kind.SOURCE, Kind.EPHEMERAL)}
    tested.update(model.unique_id for model in models if model.action == "inline")
    for test in tests:
        if not (run if test.is_unit_test else tested).isdisjoint(test.parents):
            yield test


class _Gates:
    """A test holds back the models that are below all that it reads. Sets of them are bit masks."""

    def __init__(self, graph: Graph, parents_first: list[str]) -> None:
        self._ids = parents_first
        bits = {id_: 1 << index for index, id_ in enumerate(parents_first)}
        self._below = dict.fromkeys((node.unique_id for node in graph), 0)
        for node in reversed(graph):
            if mask := self._below[node.unique_id] | bits.get(node.unique_id, 0):
                for parent in node.parents:
                    self._below[parent] |= mask

    def first_below(self, parents: tuple[str, ...]) -> Iterator[str]:
        held = reduce(and_, (self._below[parent] for parent in parents))
        while held:
            lowest = held & -held
            first = self._ids[lowest.bit_length() - 1]
            yield first
            held &= ~(lowest | self._below[first])
