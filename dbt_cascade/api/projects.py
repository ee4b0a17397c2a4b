"""A project that is parsed once and planned many times."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dbt_cascade.api.make_plan import make_plan
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.request import Repairs, Request, Words, read_criteria
from dbt_cascade.api.typed_changes import Changed
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.findings import Finding
from dbt_cascade.project.settings import StrPath
from dbt_cascade.project.warehouse.comparing import DEFAULT_TOLERANCE
from dbt_cascade.time.text import When

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

    from dbt_cascade.api.auditing import Audit, Progress
    from dbt_cascade.api.fixing import Fixes


class Project:
    """A dbt project as it was when loaded. Load it again after its files or variables change."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @classmethod
    def load(
        cls,
        project_dir: StrPath | None = None,
        *,
        profiles_dir: StrPath | None = None,
        target: str | None = None,
        vars: str | Mapping[str, Any] | None = None,
        manifest: StrPath | Manifest | None = None,
        dbt_args: Words | None = None,
        dbt_command: Words | None = None,
        state: StrPath | None = None,
        timings: StrPath | None = None,
    ) -> Project:
        """Parse the project, or take its `manifest`. `state` is the default for its plans."""
        return cls(
            Workspace.open(
                project_dir,
                profiles_dir,
                target,
                vars,
                manifest,
                dbt_args,
                dbt_command,
                state,
                timings,
            )
        )

    def plan(
        self,
        select: Words | None = None,
        *,
        exclude: Words | None = None,
        selector: str | None = None,
        event_time_start: When | None = None,
        event_time_end: When | None = None,
        anchor: str | None = None,
        changed: Changed | None = None,
        changed_since: When | StrPath | None = None,
        fill_gaps: bool = False,
        as_of: When | None = None,
        state: StrPath | None = None,
        against: str | None = None,
        compat: str | None = None,
        no_tests: bool = False,
        strict: bool = False,
        verify: str | int | None = None,
        repair: Repairs | None = None,
        catch_up: bool = False,
        state_file: StrPath | None = None,
        modified: bool = False,
        history_from: When | None = None,
    ) -> Plan:
        """Work out which batches to rebuild. The keywords are the command line's flags."""
        request = Request.read(
            select,
            exclude=exclude,
            selector=selector,
            event_time_start=event_time_start,
            event_time_end=event_time_end,
            anchor=anchor,
            changed=changed,
            changed_since=changed_since,
            fill_gaps=fill_gaps,
            as_of=as_of,
            state=state,
            against=against,
            compat=compat,
            no_tests=no_tests,
            strict=strict,
            verify=verify,
            repair=repair,
            catch_up=catch_up,
            state_file=state_file,
            modified=modified,
            history_from=history_from,
        )
        return make_plan(self._workspace, request)

    def check(
        self,
        select: Words | None = None,
        *,
        exclude: Words | None = None,
        selector: str | None = None,
        state: StrPath | None = None,
        against: str | None = None,
    ) -> list[Finding]:
        """Find mistakes in the selection, or in the whole project, without running anything."""
        criteria = read_criteria(select, exclude, selector)
        selection = self._workspace.select(criteria, state, against).selection
        findings = [f for node in selection.nodes for f in self._workspace.all_findings(node)]
        self._workspace.graph.source.save()
        return findings

    def fix(
        self,
        select: Words | None = None,
        *,
        exclude: Words | None = None,
        selector: str | None = None,
        state: StrPath | None = None,
        against: str | None = None,
        write: bool = True,
    ) -> Fixes:
        """Edit the models' files where `check` proves the answer. Load the project again after.

        With `write=False` nothing is written, and the result's `diff` shows what would be.
        """
        # It imports sqlglot, which a plan may not need.
        from dbt_cascade.api.fixing import find_fixes

        criteria = read_criteria(select, exclude, selector)
        selection = self._workspace.select(criteria, state, against).selection
        fixes = find_fixes(self._workspace, selection.nodes)
        if write:
            fixes.write()
        return fixes

    def audit(
        self,
        select: Words | None = None,
        *,
        exclude: Words | None = None,
        selector: str | None = None,
        event_time_start: When | None = None,
        event_time_end: When | None = None,
        as_of: When | None = None,
        ignore_columns: Words = (),
        tolerance: float = DEFAULT_TOLERANCE,
        state: StrPath | None = None,
        against: str | None = None,
        progress: Progress | None = None,
    ) -> Audit:
        """Compare each selected incremental model's table with its own SQL, in the warehouse.

        `progress(model, done, total)` is called while dbt runs, so it must not call dbt itself.
        """
        from dbt_cascade.api.auditing import read_audit, run_audit

        request, comparison = read_audit(
            select,
            exclude=exclude,
            selector=selector,
            event_time_start=event_time_start,
            event_time_end=event_time_end,
            as_of=as_of,
            ignore_columns=ignore_columns,
            tolerance=tolerance,
            state=state,
            against=against,
        )
        return run_audit(self._workspace, request, comparison, progress)

    def __repr__(self) -> str:
        dbt = self._workspace.dbt
        return f"<Project {dbt.root}, target {dbt.target}>"
