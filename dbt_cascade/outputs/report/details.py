"""The data from which the page's scripts draw the timeline, the graph and the panel."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.outcome import Cause, Outcome, Stale
from dbt_cascade.cascade.outlines import Outlines
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.report import words
from dbt_cascade.outputs.report.axis import Axis
from dbt_cascade.outputs.report.bars import axis_for, bars, row_bars
from dbt_cascade.outputs.report.columns import columns_of
from dbt_cascade.outputs.report.commands import command_for
from dbt_cascade.outputs.report.heading import horizon_label
from dbt_cascade.outputs.report.repairs import Repairs
from dbt_cascade.outputs.report.rows import Row, report_rows
from dbt_cascade.outputs.report.running import Running
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import counted


def page_data(
    origin: Origin, outcome: Outcome, graph: Graph, running: Running, repairs: Repairs
) -> dict[str, Any]:
    rows = report_rows(origin, outcome, graph)
    axis = axis_for(rows, origin)
    numbers = {row.node.unique_id: number for number, row in enumerate(rows)}
    parents = graph.nearest_above(numbers)
    columns = columns_of(rows, graph)
    places = {column: place for place, column in enumerate(sorted(set(columns.values())))}
    warnings = defaultdict(list)
    for warning in outcome.warnings:
        warnings[warning.model].append(warning.message)
    horizon = {"at": axis.place(origin.start.horizon), "label": horizon_label(origin)}
    return {
        "stretches": [stretch._asdict() for stretch in axis.stretches],
        "asked": list(bars("asked", Outlines().of(origin.start.asked), None, axis)),
        "horizon": horizon if outcome.can_run else None,
        "barWords": words.BAR_WORDS,
        "columns": [column.title for column in places],
        "repairs": [step._asdict() for step in repairs.steps],
        "models": [
            {
                **_row(row, axis),
                "command": command_for(row, running)._asdict(),
                "time": running.expected.of(row.node.unique_id) if running.expected else "",
                "repair": repairs.last_step.get(row.node.unique_id) if row.surely_stale else None,
                "mayFold": _is_routine(row, origin) and not warnings[row.node.name],
                "column": places[columns[row.node.unique_id]],
                "parents": [numbers[id_] for id_ in parents[row.node.unique_id]],
                "warnings": warnings[row.node.name],
            }
            for row in rows
        ],
    }


def _row(row: Row, axis: Axis) -> dict[str, Any]:
    node = row.node
    return {
        "name": node.name,
        "role": row.role,
        "layer": row.model.layer if row.model else None,
        "kind": words.kind_of(row),
        "file": node.file,
        "description": node.description,
        "dates": words.dates_of(row),
        "work": words.work_of(row),
        "queries": _queries(row),
        "flag": words.stale_flag(row),
        "bars": row_bars(row, axis),
        "windows": list(_windows(row)),
        "declared": list(_declared(node)) if node.is_model else [],
        "because": [_cause(cause) for cause in row.because],
        "stale": [_stale(entry) for entry in row.stale],
    }


def _is_routine(row: Row, origin: Origin) -> bool:
    """Whether this is a view or table that is rebuilt whole, is not stale, and is not the change."""
    start, id_ = origin.start, row.node.unique_id
    is_the_change = start.source == "changed" and (
        id_ in start.causes or id_ in start.code.rewrites
    )
    return row.role == "rebuild" and row.node.is_model and not (row.stale or is_the_change)


def _queries(row: Row) -> str:
    model = row.model
    is_merged = model and row.role == "batches" and model.query_count < model.batch_count
    return counted(model.query_count, "query") if model and is_merged else ""


def _windows(row: Row) -> Iterator[tuple[str, str]]:
    for window in row.ranges:
        alone = Ranges([window])
        count = row.node.batch_size.count(alone) if row.role == "batches" else 0
        yield describe_ranges(alone, row.grain), counted(count, "batch") if count else ""


def _declared(node: Node) -> Iterator[str]:
    declaration = node.declaration
    yield str(declaration.window)
    for key in declaration.overridden:
        yield f"on {key}: {declaration.reach((key,))}"


def _cause(cause: Cause) -> dict[str, str | None]:
    parent, edge = cause.parent, cause.edge
    return {
        "parent": parent.name if parent else None,
        "dates": describe_ranges(cause.ranges, parent.grain if parent else None),
        "setting": str(cause.setting),
        "verdict": edge.verdict if edge else None,
        "doubt": str(edge.doubt) if edge and edge.doubt else None,
    }


def _stale(entry: Stale) -> dict[str, str]:
    return {
        "title": words.BAR_WORDS["doubt" if entry.is_doubt else "stale"],
        "dates": describe_ranges(entry.ranges, entry.node.grain),
        "reason": words.sentence(words.STALE_WORDS[entry.reason]),
        "advice": words.sentence(entry.repair) if entry.is_doubt else "",
    }
