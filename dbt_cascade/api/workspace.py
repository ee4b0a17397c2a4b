"""A loaded project: its settings, its graph, and its selections so far."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt_cascade.api.request import Words
from dbt_cascade.cascade.call_checks import may_lack_shim
from dbt_cascade.cascade.checks import check_node
from dbt_cascade.cascade.findings import Finding
from dbt_cascade.cascade.graph import DbtTest, Node
from dbt_cascade.cascade.outcome import PlanWarning
from dbt_cascade.cascade.repair_checks import repair_findings
from dbt_cascade.cascade.start import Selection
from dbt_cascade.errors import RequestError, suggestion
from dbt_cascade.execution.launch import Launch
from dbt_cascade.project import loading, selecting
from dbt_cascade.project.fingerprints import Fingerprints
from dbt_cascade.project.graphing import GraphReader
from dbt_cascade.project.options import DbtOptions, locate
from dbt_cascade.project.runner import as_guest
from dbt_cascade.project.selecting import Criteria
from dbt_cascade.project.settings import Settings, StrPath, find_project, read_settings, shell_words
from dbt_cascade.project.sql_reader import SqlReader
from dbt_cascade.project.timings import Timings
from dbt_cascade.project.unknown_macros import UnknownMacros
from dbt_cascade.project.writing import ways

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

_REMEMBERED_SELECTIONS = 32


@dataclass(frozen=True)
class Selected:
    selection: Selection
    tests: tuple[DbtTest, ...]
    warnings: tuple[PlanWarning, ...]


class Workspace:
    def __init__(
        self,
        dbt: loading.DbtProject,
        settings: Settings,
        dbt_command: list[str],
        timings: StrPath | None,
    ) -> None:
        reader = GraphReader(dbt.manifest, dbt.runs_batches)
        self.dbt = dbt
        self.settings = settings
        self.graph = reader.graph(SqlReader(dbt.manifest, dbt.config, dbt.cache_dir))
        options = dbt.options.for_running()
        self.launch = Launch(
            dbt_command=tuple(dbt_command),
            project_dir=str(dbt.root),
            results_path=str(dbt.target_dir / "run_results.json"),
            # `dbt retry` takes the target from the job, whatever its command line says.
            options={**options.values, "target": dbt.target},
            retry_flags=tuple(options.for_retry()),
            step_flags=tuple(options.but(target=dbt.target).for_steps()),
            names_target="target" in options.values,
        )
        self.fingerprints = Fingerprints(dbt.manifest)
        self.timings = Timings(dbt, locate(timings, dbt.root) if timings else None)
        self.tests = tuple(reader.tests(dbt.options.skipped_types))
        self._selections: dict[Criteria, Selected] = {}
        self._findings: dict[Node, list[Finding]] = {}
        self._unknown_macros = UnknownMacros(dbt.manifest, self.graph)

    @classmethod
    def open(
        cls,
        project_dir: StrPath | None = None,
        profiles_dir: StrPath | None = None,
        target: str | None = None,
        vars: str | Mapping[str, Any] | None = None,
        manifest: StrPath | Manifest | None = None,
        dbt_args: Words | None = None,
        dbt_command: Words | None = None,
        state: StrPath | None = None,
        timings: StrPath | None = None,
    ) -> Workspace:
        root = find_project(project_dir)
        settings = read_settings(root)
        words = shell_words(settings.dbt_args if dbt_args is None else dbt_args, "--dbt-args")
        command = shell_words(dbt_command or settings.dbt_command, "--dbt-command") or ["dbt"]
        with as_guest():
            options = DbtOptions.gather(root, words, profiles_dir, target, vars)
            return cls(
                loading.load(_with_state(options, state, root), manifest),
                settings,
                command,
                timings,
            )

    @classmethod
    def reopen(
        cls,
        launch: Launch,
        profiles_dir: StrPath | None = None,
        target: str | None = None,
        vars: str | Mapping[str, Any] | None = None,
        dbt_args: Words | None = None,
        state: StrPath | None = None,
        timings: StrPath | None = None,
    ) -> Workspace:
        """Parse a job's project as it is now, with the job's options unless others are given."""
        root = Path(launch.project_dir)
        words = shell_words(dbt_args or (), "--dbt-args")
        recorded = dict(launch.options)
        recorded.pop("use_fast_test_edges", None)
        planned_target = recorded["target"] if launch.names_target else recorded.pop("target")
        with as_guest():
            options = DbtOptions.gather(root, words, profiles_dir, target, vars, recorded)
            options = _with_state(options, state, root)
            dbt = loading.load(options, None)
            if "target" not in options.values and dbt.target != planned_target:
                dbt = loading.load(options.but(target=planned_target), None)
            return cls(dbt, read_settings(root), list(launch.dbt_command), timings)

    def select(self, criteria: Criteria, state: StrPath | None, against: str | None) -> Selected:
        """With no `select` or `selector`, the whole project."""
        if not str(criteria):
            criteria = replace(criteria, select=selecting.EVERYTHING)
        methods = selecting.state_methods(self.dbt, criteria)
        with as_guest():
            if criteria in self._selections:
                return self._selections[criteria]
            listing = selecting.list_nodes(
                self.dbt, criteria, self.state_folder(state), against or self.settings.against
            )
            selected = self._interpret(criteria, listing, methods)
            # Files and git decide what the state methods select, and either may change.
            if not methods and len(self._selections) < _REMEMBERED_SELECTIONS:
                self._selections[criteria] = selected
        return selected

    def state_folder(self, state: StrPath | None) -> Path | None:
        given = state or self.dbt.options.values.get("state")
        return locate(str(given), self.dbt.root) if given else None

    def findings(self, node: Node) -> list[Finding]:
        if node not in self._findings:
            self._findings[node] = self._unknown_macros.findings(node) or check_node(
                self.graph, node
            )
        return self._findings[node]

    def all_findings(self, node: Node) -> list[Finding]:
        """Including the findings on its `repair`. A plan checks those itself, as `--repair` counts."""
        return [*self.findings(node), *repair_findings(self.graph, node)]

    def way_of(self, node: Node) -> ways.WayOfWriting:
        return ways.way_of(self.dbt.manifest, self.graph, node)

    def hidden_edges(self, node: Node) -> list[Finding]:
        """The findings that mean that the graph may lack some of the node's parents."""
        if may_lack_shim(node) or self._unknown_macros.findings(node):
            return [f for f in self.findings(node) if f.code in ("missing_shim", "unknown_macro")]
        return []

    def _interpret(
        self, criteria: Criteria, listing: selecting.Listing, methods: set[str]
    ) -> Selected:
        ids = frozenset(id_ for id_ in listing.unique_ids if id_ in self.graph)
        if not ids and not methods:
            hint = suggestion(criteria.select.strip("+@"), (node.name for node in self.graph))
            left = f" once '{criteria.exclude}' is excluded" if criteria.exclude else ""
            raise RequestError(
                f"'{criteria}' selects no model{left}.{hint or ' Try it with `dbt ls`.'}"
            )
        warnings = [
            PlanWarning(None, f"'{part}' matches no model", "unmatched_selector")
            for part in listing.unmatched
            if not selecting.state_methods(self.dbt, Criteria(part)) and not criteria.selector
        ]
        tests = self.tests
        if listing.lists_tests:
            tests = tuple(test for test in tests if test.unique_id in listing.unique_ids)
        return Selected(Selection(self.graph, ids), tests, tuple(warnings))


def _with_state(options: DbtOptions, state: StrPath | None, root: Path) -> DbtOptions:
    return options.but(state=str(locate(state, root))) if state else options
