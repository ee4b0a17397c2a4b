"""An orchestrator's tasks and their order, from a manifest.json read as plain JSON.

The tasks are defined before any plan exists, so there is one for everything that a plan could run.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.errors import ProjectError, RequestError
from dbt_cascade.execution.gates import Gates
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.tasks import Task
from dbt_cascade.words import some_of

ManifestNode = Mapping[str, Any]
Narrowing = Callable[[ManifestNode], object]
_Key = str | frozenset[str]
"""A model's unique id, or for a task that only runs tests, the nodes that those tests read."""

_BUILT = ("model", "seed", "snapshot")
_TESTS = ("test", "unit_test")
_LONGEST_NAME = 80


@dataclass(frozen=True)
class TaskGraph:
    manifest: Path
    after: Mapping[str, tuple[str, ...]]
    """Each task's name, and the tasks that it waits for. Upstream tasks come first."""
    homes: Mapping[str, str]
    """The task that runs each model and test, by unique id."""

    @classmethod
    def read(cls, manifest: Path, only: Narrowing | None = None) -> TaskGraph:
        nodes = _read_nodes(manifest)
        kept = {
            id_
            for id_, node in nodes.items()
            if node["resource_type"] in _BUILT and (only is None or only(node))
        }
        lineage = _Lineage(nodes, kept)
        if not lineage.built:
            raise RequestError(
                f"no model of {manifest} would get a task. Let `only` accept at least one."
            )
        homes = {**{id_: id_ for id_ in lineage.built}, **lineage.test_homes()}
        after = lineage.order(homes.values())
        names = _names(after, nodes)
        waits = {names[key]: tuple(sorted(names[k] for k in after[key])) for key in after}
        ordered = TopologicalSorter(dict(sorted(waits.items()))).static_order()
        return cls(
            manifest,
            {name: waits[name] for name in ordered},
            {id_: names[key] for id_, key in homes.items()},
        )

    def split(self, job: Job, graph: Graph) -> dict[str, Job]:
        """A job for each task that has work."""
        self._refuse_if_tasks_do_not_match(job)
        parts: dict[str, list[Task]] = {}
        for task in job.tasks:
            home = self.homes[task.unique_id]
            within = tuple(id_ for id_ in task.after if self.homes[id_] == home)
            parts.setdefault(home, []).append(replace(task, after=within))
        return {name: job.part(tasks, graph) for name, tasks in parts.items()}

    def _refuse_if_tasks_do_not_match(self, job: Job) -> None:
        refresh = f"Write {self.manifest} again with `dbt parse`, with this run's target and vars"
        if without_task := [task.name for task in job.tasks if task.unique_id not in self.homes]:
            raise ProjectError(
                f"the plan holds {some_of(without_task)}, which no task runs. {refresh}. "
                "If `only` leaves it out, widen `only` or narrow the selection."
            )
        above = _ancestors(self.after)
        names = {task.unique_id: task.name for task in job.tasks}
        for task in job.tasks:
            home = self.homes[task.unique_id]
            for id_ in task.after:
                if self.homes[id_] != home and self.homes[id_] not in above[home]:
                    raise ProjectError(
                        f"{task.name} must run after {names[id_]}, but the task {home} does not "
                        f"wait for {self.homes[id_]}. {refresh}."
                    )


class _Lineage:
    """dbt's graph, seen from the nodes that get a task."""

    def __init__(self, nodes: Mapping[str, ManifestNode], kept: set[str]) -> None:
        self._nodes = nodes
        self._kept = kept
        self.built = {id_ for id_ in kept if not _is_ephemeral(nodes[id_])}
        self._parents = {
            id_: [p for p in node.get("depends_on", {}).get("nodes", ()) if p in nodes]
            for id_, node in nodes.items()
        }
        readable = {
            id_: parents
            for id_, parents in self._parents.items()
            if nodes[id_]["resource_type"] not in _TESTS
        }
        self._above = _ancestors(readable)
        self._nearest: dict[str, set[str]] = {}
        for id_ in self._above:
            self._nearest[id_] = self._at_or_above(readable[id_])

    def test_homes(self) -> dict[str, _Key]:
        """The task of each test.

        If a test reads one model that is downstream of everything else that it reads, it runs in
        that model's task. Otherwise it gets a task that only runs tests.
        """
        inputs = set().union(*(self._above[id_] for id_ in self.built))
        tested = self._kept | {
            id_
            for id_ in inputs
            if self._nodes[id_]["resource_type"] not in _BUILT or _is_ephemeral(self._nodes[id_])
        }
        homes: dict[str, _Key] = {}
        for id_, parents in self._parents.items():
            if self._nodes[id_]["resource_type"] in _TESTS and not tested.isdisjoint(parents):
                lowest = frozenset(parents).difference(*(self._above[p] for p in parents))
                homes[id_] = min(lowest) if len(lowest) == 1 and lowest <= self.built else lowest
        return homes

    def order(self, tasks: Iterable[_Key]) -> dict[_Key, set[_Key]]:
        after: dict[_Key, set[_Key]] = {id_: {*self._nearest[id_]} for id_ in self.built}
        gates = Gates({id_: self._parents[id_] for id_ in self._above}, self.built)
        for read in {task for task in tasks if isinstance(task, frozenset)}:
            after[read] = {*self._at_or_above(read)}
            for id_ in gates.first_held_by(read):
                after[id_].add(read)
        return after

    def _at_or_above(self, ids: Iterable[str]) -> set[str]:
        return set().union(*({id_} if id_ in self.built else self._nearest[id_] for id_ in ids))


def _read_nodes(manifest: Path) -> dict[str, ManifestNode]:
    try:
        document = json.loads(manifest.read_bytes())
        others = (document.get(part) or {} for part in ("sources", "functions", "unit_tests"))
        return {id_: node for part in (document["nodes"], *others) for id_, node in part.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        problem = error.strerror if isinstance(error, OSError) else "it is not a complete manifest"
        raise ProjectError(
            f"cannot read the tasks from {manifest}: {problem}. "
            "Run `dbt parse` when you deploy, or name another file with manifest=."
        ) from None


def _is_ephemeral(node: ManifestNode) -> bool:
    return bool(node.get("config", {}).get("materialized") == "ephemeral")


def _ancestors(parents: Mapping[str, Sequence[str]]) -> dict[str, set[str]]:
    """The ancestors of each node. Upstream nodes come first."""
    above: dict[str, set[str]] = {}
    for id_ in TopologicalSorter(parents).static_order():
        above[id_] = set(parents[id_]).union(*(above[parent] for parent in parents[id_]))
    return above


def _names(tasks: Iterable[_Key], nodes: Mapping[str, ManifestNode]) -> dict[_Key, str]:
    """Names such as `build_orders`, with only characters that Airflow and Dagster both accept."""
    plain: dict[_Key, str] = {}
    for task in tasks:
        verb, ids = ("build", [task]) if isinstance(task, str) else ("test", sorted(task))
        labels = "_and_".join(_label(nodes[id_]) for id_ in ids)
        plain[task] = re.sub(r"[^A-Za-z0-9]", "_", f"{verb}_{labels}")[:_LONGEST_NAME]
    uses = Counter(plain.values())
    return {
        task: name if uses[name] == 1 else f"{name}_{_digest(task)}" for task, name in plain.items()
    }


def _label(node: ManifestNode) -> str:
    version = "" if node.get("version") is None else f"_v{node['version']}"
    source = f"{node['source_name']}_" if "source_name" in node else ""
    return f"{source}{node['name']}{version}"


def _digest(task: _Key) -> str:
    text = task if isinstance(task, str) else " ".join(sorted(task))
    return hashlib.sha256(text.encode()).hexdigest()[:8]
