"""Load a project and do one thing with it."""

from __future__ import annotations

from collections.abc import Mapping
from inspect import signature
from typing import TYPE_CHECKING, Any

from dbt_cascade.api.make_plan import make_plan
from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.projects import Project
from dbt_cascade.api.request import Request, Words
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.findings import Finding
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.outputs.summary import warning_lines
from dbt_cascade.project.settings import StrPath
from dbt_cascade.words import say

if TYPE_CHECKING:
    from dbt_cascade.api.auditing import Audit, Progress
    from dbt_cascade.api.build_rounds import Applied
    from dbt_cascade.api.fixing import Fixes

LOAD_KEYWORDS = signature(Project.load).parameters.keys()


def plan(select: Words | None = None, **options: Any) -> Plan:
    """Work out which batches of which models to rebuild. Nothing is built or printed.

    It takes the keywords of `Project.load` and of `Project.plan`:

        plan(select="tag:daily", event_time_start="2026-07-01", event_time_end="2026-07-01")
        plan(changed={"source:raw.orders": "2026-07-01"}, project_dir="shop", target="prod")
    """
    loading, rest = split_keywords(options)
    request = Request.read(select, **rest)  # A mistyped date should not wait for a parse.
    return make_plan(Workspace.open(**loading), request)


def apply(
    select: Words | None = None,
    *,
    job_dir: StrPath | None = None,
    max_minutes: float | None = None,
    replace: Words = (),
    discard_unfinished: bool = False,
    **options: Any,
) -> Applied:
    """Build with dbt: the saved job, or what is left of it, or a new plan.

    With keywords of `plan` that say what changed, it plans first:

        apply()
        apply(changed={"source:raw.orders": "2026-07-01"}, max_minutes=50)
    """
    from dbt_cascade.api.applying import Run
    from dbt_cascade.api.replanning import save

    def plan_and_save(asked: Mapping[str, Any]) -> Plan:
        planned = plan(**{k: v for k, v in asked.items() if k != "discard_unfinished"})
        say(*warning_lines(planned.warnings))
        return save(planned, folder, discard_unfinished)[0]

    folder = JobFolder.find(job_dir, options.get("project_dir"))
    run = Run.read(folder, max_minutes, replace, bool(options.get("strict")))
    asked = {"select": select, "discard_unfinished": discard_unfinished, **options}
    return run.of_options(asked, plan_and_save)


def check(select: Words | None = None, **options: Any) -> list[Finding]:
    """Find mistakes without running anything, by the keywords of `Project.load` and `.check`."""
    loading, rest = split_keywords(options)
    return Project.load(**loading).check(select, **rest)


def fix(select: Words | None = None, **options: Any) -> Fixes:
    """Fix what `check` finds where that is proved, by the keywords of `Project.load` and `.fix`."""
    loading, rest = split_keywords(options)
    return Project.load(**loading).fix(select, **rest)


def audit(
    select: Words | None = None, *, progress: Progress | None = None, **options: Any
) -> Audit:
    """Compare stored tables with their SQL, by the keywords of `Project.load` and `.audit`."""
    from dbt_cascade.api.auditing import read_audit, run_audit

    loading, rest = split_keywords(options)
    request, comparison = read_audit(select, **rest)
    return run_audit(Workspace.open(**loading), request, comparison, progress)


def split_keywords(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of `Project.load`, and the rest."""
    loading = {name: value for name, value in options.items() if name in LOAD_KEYWORDS}
    return loading, {name: value for name, value in options.items() if name not in loading}
