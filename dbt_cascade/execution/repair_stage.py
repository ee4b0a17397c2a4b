"""The repairs in one stage: what dbt is given for them, and which of them count as done."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.repair_checks import AVOID_DUPLICATES, WOULD_DUPLICATE
from dbt_cascade.errors import ModelError
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.repair_runs import Run, with_vars
from dbt_cascade.execution.stages import Stage
from dbt_cascade.project.graphing import only_appends
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.macro_texts import MacroTexts
from dbt_cascade.project.options import DbtOptions
from dbt_cascade.project.repairing import as_replacement, parsed_for
from dbt_cascade.time.ranges import Ranges

CheckRepairs = Callable[[Mapping[str, Ranges]], Mapping[str, str]]
"""Takes the days that each model was to rebuild, and returns the problem of each that failed."""


class RepairStage:
    def __init__(self, stage: Stage, graph: Graph) -> None:
        self.runs = {part.task.unique_id: part.run for part in stage if part.run}
        self._graph = graph
        self._values = max(part.vars for part in stage)
        self._ran: list[str] = []

    def __str__(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self._values)

    @property
    def configs(self) -> dict[str, Mapping[str, Any]]:
        """What to change in the config of each model, for this stage only."""
        found: dict[str, Mapping[str, Any]] = {}
        for id_, run in self.runs.items():
            if run.method == "replace":
                found[id_] = as_replacement(str(self._graph.event_time(self._graph[id_])), run.days)
            else:  # A model that sets `full_refresh: true` is still rebuilt in full.
                found[id_] = {"full_refresh": True} if run.method == "full_refresh" else {}
        return found

    def set_up(self, project: DbtProject, launch: Launch) -> tuple[DbtProject, DbtOptions]:
        options = DbtOptions(launch.options, frozenset())
        if not self._values:
            return project, options
        text, nodes = with_vars(launch, dict(self._values)), [self._graph[id_] for id_ in self.runs]
        project = parsed_for(project, self._graph, nodes, dict(self._values), text)
        macros = MacroTexts(project.manifest)
        for node in (node for node in nodes if self.runs[node.unique_id].method == "vars"):
            if only_appends(project.manifest.nodes[node.unique_id].config, macros):
                raise ModelError(f"{node.name}, with {self}: {WOULD_DUPLICATE} {AVOID_DUPLICATES}")
        return project, options.but(vars=text)

    def saw_run(self, unique_id: str) -> Run | None:
        """Return the run if it is done. A repair with vars must be checked first."""
        run = self.runs[unique_id]
        if run.method != "vars":
            return run
        self._ran.append(unique_id)
        return None

    def checked(self, check: CheckRepairs) -> tuple[dict[str, Run], Mapping[str, str]]:
        """The repairs with vars that have rebuilt their days, and what is wrong with the others."""
        ran = {id_: self.runs[id_] for id_ in self._ran}
        wrong = check({id_: run.days for id_, run in ran.items()}) if ran else {}
        return {id_: run for id_, run in ran.items() if id_ not in wrong}, wrong
