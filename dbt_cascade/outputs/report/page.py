"""The report: one HTML file that holds its own styles, scripts and data."""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.outcome import Outcome
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.report import assets, heading
from dbt_cascade.outputs.report.commands import apply_command, dbt_commands
from dbt_cascade.outputs.report.details import page_data
from dbt_cascade.outputs.report.repairs import Repairs
from dbt_cascade.outputs.report.running import Running
from dbt_cascade.outputs.summary import stale_counts
from dbt_cascade.outputs.totals import Totals

_STYLES = (
    "theme.css",
    "page.css",
    "header.css",
    "commands.css",
    "bars.css",
    "timeline.css",
    "graph.css",
    "panel.css",
    "narrow.css",
    "print.css",
)
# Joined into one module, in this order, so each sees the names of those before it.
_SCRIPTS = (
    "dom.js",
    "commands.js",
    "review.js",
    "ticks.js",
    "ruler.js",
    "timeline.js",
    "layout.js",
    "camera.js",
    "pins.js",
    "graph.js",
    "panel.js",
    "splitter.js",
    "toolbar.js",
    "keyboard.js",
    "printing.js",
    "theme.js",
    "main.js",
)


def render_report(origin: Origin, outcome: Outcome, graph: Graph, running: Running) -> str:
    repairs = Repairs.of(origin, outcome, graph, running)
    script = assets.read("scripts", _SCRIPTS)
    stale, maybe_stale = stale_counts(outcome.stale)
    return assets.template("report.html").render(
        title=heading.title(origin, graph),
        facts=heading.facts(origin, running.launch),
        expected=running.expected,
        step_count=len(running.steps),
        apply_command=apply_command(running),
        dbt_commands=dbt_commands(origin, outcome, running),
        repairs=repairs,
        note=origin.start.note,
        notices=list(heading.notices(outcome)),
        totals=Totals.of(outcome.models, graph) if outcome.can_run else None,
        actions=heading.action_counts(outcome),
        stale=stale,
        maybe_stale=maybe_stale,
        is_empty=not outcome.models and not outcome.stale,
        data=page_data(origin, outcome, graph, running, repairs),
        style=assets.read("styles", _STYLES),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
