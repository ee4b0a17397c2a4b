"""The report: one HTML file that holds its own styles, scripts and data."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.outcome import Outcome
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.steps import Step
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.report import assets, heading
from dbt_cascade.outputs.report.commands import StepsOf
from dbt_cascade.outputs.report.details import page_data
from dbt_cascade.outputs.summary import stale_counts
from dbt_cascade.outputs.totals import Totals

_STYLES = ("theme.css", "page.css", "bars.css", "timeline.css", "graph.css", "panel.css")
# Joined into one module, in this order, so each sees the names of those before it.
_SCRIPTS = (
    "dom.js",
    "review.js",
    "ticks.js",
    "ruler.js",
    "timeline.js",
    "layout.js",
    "camera.js",
    "graph.js",
    "panel.js",
    "splitter.js",
    "toolbar.js",
    "keyboard.js",
    "theme.js",
    "main.js",
)


def render_report(
    origin: Origin,
    launch: Launch,
    outcome: Outcome,
    steps: Sequence[Step],
    graph: Graph,
    steps_of: StepsOf,
) -> str:
    script = assets.read("scripts", _SCRIPTS)
    stale, maybe_stale = stale_counts(outcome.stale)
    return assets.template("report.html").render(
        title=heading.title(origin, graph),
        facts=heading.facts(origin, launch, steps),
        note=origin.start.note,
        notices=list(heading.notices(outcome)),
        totals=Totals.of(outcome.models, graph) if outcome.can_run else None,
        actions=heading.action_counts(outcome),
        stale=stale,
        maybe_stale=maybe_stale,
        is_empty=not outcome.models and not outcome.stale,
        data=page_data(origin, launch, outcome, steps, graph, steps_of),
        style=assets.read("styles", _STYLES),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
