"""The plan as a small table for a notebook. It has no script, and only inline styles."""

from __future__ import annotations

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.outcome import Outcome
from dbt_cascade.execution.expected import Expected
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.report import assets, heading, words
from dbt_cascade.outputs.report.bars import axis_for, row_bars
from dbt_cascade.outputs.report.rows import report_rows
from dbt_cascade.outputs.summary import totals_rows, warning_lines
from dbt_cascade.outputs.totals import Totals

_MOST_ROWS = 25
_MOST_BARS = 40


def render_notebook(
    origin: Origin, outcome: Outcome, graph: Graph, expected: Expected | None
) -> str:
    rows = [row for row in report_rows(origin, outcome, graph) if row.role != "changed"]
    shown = rows[:_MOST_ROWS]
    axis = axis_for(shown, origin)
    notes = [f"note: {origin.start.note}"] if origin.start.note else []
    return assets.template("notebook.html").render(
        title=heading.title(origin, graph),
        totals=totals_rows(outcome, Totals.of(outcome.models, graph), expected),
        expected=expected,
        rows=[(row, row_bars(row, axis)) for row in shown],
        is_folded=len(axis.stretches) > 1,
        most_bars=_MOST_BARS,
        more=len(rows) - len(shown),
        notes=[*notes, *warning_lines(outcome.warnings, outcome.stale)],
        words=words,
    )
