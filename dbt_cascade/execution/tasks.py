"""The models and tests that a plan runs, in the order that `dbt build` would keep."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from dbt_cascade.cascade.graph import DbtTest, Kind
from dbt_cascade.cascade.outcome import PlannedModel
from dbt_cascade.cascade.repair import Repair
from dbt_cascade.cascade.start import Selection, Start
from dbt_cascade.cascade.walk import walk
from dbt_cascade.execution.gates import Gates
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, DUSK, Ranges, Window
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import counted


class TaskKind(Enum):
    BATCHES = "batches"
    WHOLE = "whole"  # Any other node that dbt builds, in one go.
    REPAIR = "repair"
    TEST = "test"
    UNIT_TEST = "unit_test"


@dataclass(frozen=True, slots=True)
class Task:
    unique_id: str
    name: str
    kind: TaskKind
    after: tuple[str, ...] = ()
    ranges: Ranges = ALWAYS
    """The batches to build. For a node that is built whole, the dates that this changes."""
    grain: Grain | None = None
    """Set where the kind is `BATCHES`. The next two fields matter only there."""
    batches_per_query: int = 1
    is_cumulative: bool = False
    replaces_table: bool = False
    """Whether it creates a new table: with its first batch, or for a seed whose columns changed."""
    repair: Repair | None = None
    """Set where the kind is `REPAIR`."""
    moves_forward_first: bool = False

    @classmethod
    def of(cls, model: PlannedModel, after: tuple[str, ...] = ()) -> Task:
        node = model.node
        if model.repair:
            task = cls(node.unique_id, node.name, TaskKind.REPAIR, after, model.ranges)
            return replace(task, repair=model.repair, moves_forward_first=model.moves_forward)
        if model.action != "batches":
            return cls(node.unique_id, node.name, TaskKind.WHOLE, after, model.ranges)
        batching = node.batch_size, model.batches_per_query, node.is_cumulative
        return cls(node.unique_id, node.name, TaskKind.BATCHES, after, model.ranges, *batching)

    def __str__(self) -> str:
        is_dated = self.grain or self.repair
        return f"{self.name} {describe_ranges(self.ranges, self.grain)}" if is_dated else self.name

    @property
    def is_test(self) -> bool:
        return self.kind is TaskKind.TEST or self.kind is TaskKind.UNIT_TEST

    @property
    def batch_count(self) -> int:
        return self.grain.count(self.ranges) if self.grain else 0

    @property
    def writes_into_table(self) -> bool:
        """Whether it rebuilds some dates of a table that otherwise stays as it is."""
        if self.repair:
            return self.repair.method != "full_refresh"
        return self.grain is not None and not self.replaces_table

    def is_merged(self, query: Window) -> bool:
        return self.grain is not None and self.grain.count(Ranges([query])) > 1

    def queries(self) -> Iterator[Window]:
        """The batches as dbt gets them: each pair of bounds is one query."""
        return self.grain.split(self.ranges, self.batches_per_query) if self.grain else iter(())


def order_tasks(
    selection: Selection, models: Sequence[PlannedModel], selected_tests: Iterable[DbtTest]
) -> tuple[Task, ...]:
    """The models in the graph's order. Each test follows the last of the nodes that it reads."""
    graph = selection.graph
    run = {model.unique_id: model for model in models if model.is_run}
    nearest = graph.nearest_above(run)
    parents = {node.unique_id: node.parents for node in graph}
    places = {id_: place for place, id_ in enumerate(parents)}
    gates = Gates(parents, run)
    gated_by: dict[str, list[str]] = {}
    tests_after: dict[str, list[Task]] = {}
    for test in _tests_to_run(selection, models, selected_tests):
        waits = {id_: None for p in test.parents for id_ in ((p,) if p in run else nearest[p])}
        kind = TaskKind.UNIT_TEST if test.is_unit_test else TaskKind.TEST
        last = max(test.parents, key=places.__getitem__)
        tests_after.setdefault(last, []).append(Task(test.unique_id, test.name, kind, (*waits,)))
        for id_ in () if test.is_unit_test else gates.first_held_by(test.parents):
            gated_by.setdefault(id_, []).append(test.unique_id)
    tasks = []
    for id_ in parents:
        if id_ in run:
            tasks.append(Task.of(run[id_], (*nearest[id_], *gated_by.get(id_, ()))))
        tasks += tests_after.get(id_, ())
    return tuple(tasks)


def batches_past_horizon(selection: Selection, start: Start) -> dict[str, Ranges]:
    """The selected batches that the change reaches only once the horizon has moved on."""
    graph = selection.graph
    later = {
        id_: change.ranges.clip(graph[id_].batch_size.ceil(start.horizon), DUSK)
        for id_, change in walk(graph, replace(start, horizon=DUSK)).items()
        if id_ in selection.ids and graph[id_].kind is Kind.MICROBATCH
    }
    return {id_: ranges for id_, ranges in later.items() if ranges}


def amount_of(tasks: Sequence[Task]) -> str:
    """`5 models, 21 batches, 4 tests`."""
    tests = sum(task.is_test for task in tasks)
    batches = sum(task.batch_count for task in tasks)
    counts = (len(tasks) - tests, "model"), (batches, "batch"), (tests, "test")
    return ", ".join(counted(*count) for count in counts) if tasks else "nothing"


def most_at_once(tasks: Sequence[Task], among: set[str]) -> int:
    """An upper bound on how many of `among` can be running together: one in each chain of tasks."""
    chain_ends: dict[str, str] = {}
    chains = set()
    for task in (task for task in tasks if not task.is_test):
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
        if test.is_pending or not (run if test.is_unit_test else tested).isdisjoint(test.parents):
            yield test
