"""Say why an edge has its verdict, and why a batch is in the saved plan."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import Any, overload

from dbt_cascade.api.workspace import Workspace
from dbt_cascade.outputs.document import DEFAULT_FILE
from dbt_cascade.outputs.why_batch import BatchChain, SavedPlan
from dbt_cascade.outputs.why_model import ModelEdges
from dbt_cascade.project.settings import StrPath, absolute, find_project
from dbt_cascade.time.text import When, parse_moment, with_real_dates


@overload
def why(model: str, date: None = None, **options: Any) -> ModelEdges: ...
@overload
def why(model: str, date: When, **options: Any) -> BatchChain: ...
def why(
    model: str, date: When | None = None, *, plan_file: StrPath | None = None, **options: Any
) -> ModelEdges | BatchChain:
    """Show which dates of `model` a change in each parent affects, and the evidence for that.

    With a `date`, show how the change in the saved plan reaches that batch.

    It takes the keywords of `Project.load`. Print the answer, or call its `to_dict()`.
    """
    if date is None:
        graph = Workspace.open(**options).graph
        answer: ModelEdges | BatchChain = ModelEdges.of(graph, graph.find(model, "why"))
    else:
        moment = parse_moment(with_real_dates(str(date), datetime.now(timezone.utc)), "why")
        saved = SavedPlan.read(
            absolute(plan_file or find_project(options.get("project_dir")) / DEFAULT_FILE)
        )
        graph = Workspace.open(**{**options, "target": options.get("target") or saved.target}).graph
        answer = saved.chain(graph, graph.find(model, "why"), moment)
    graph.source.save()
    return answer
