"""The plan JSON. schemas/plan.schema.json describes it."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from dbt_cascade.cascade.edges import Doubt
from dbt_cascade.cascade.outcome import (
    Cause,
    NodeRanges,
    Outcome,
    PlannedModel,
    PlanWarning,
    Stale,
    Unplanned,
)
from dbt_cascade.execution.expected import Expected
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.steps import Step
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.totals import Totals
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges
from dbt_cascade.time.text import SECOND, date_or_timestamp, timestamp

SCHEMA_VERSION = 1
DEFAULT_FILE = "target/zhao/dbt_plan.json"


def plan_document(
    origin: Origin,
    launch: Launch,
    outcome: Outcome,
    totals: Totals,
    steps: Sequence[Step],
    to_verify: Sequence[NodeRanges],
    expected: Expected | None,
) -> dict[str, Any]:
    metadata, seconds = (
        _metadata(origin, launch, outcome, totals),
        expected.models if expected else {},
    )
    if expected:
        metadata |= {
            "expected_seconds": round(expected.seconds, 1),
            "untimed_models": expected.untimed,
        }
    return {
        "metadata": metadata,
        "models": [_model(model, seconds.get(model.unique_id)) for model in outcome.models],
        "unplanned": [_unplanned(node) for node in outcome.unplanned],
        "stale": [_stale(entry) for entry in outcome.stale],
        "verify": [_dated(model) for model in to_verify],
        "steps": [_step(step) for step in steps],
    }


def windows_document(ranges: Ranges) -> list[dict[str, str | None]]:
    return [{"start": _bound(window.start), "end": _bound(window.end)} for window in ranges]


def doubt_document(doubt: Doubt | None) -> dict[str, str] | None:
    if doubt is None:
        return None
    return {
        "model": doubt.model.name,
        "parent": doubt.parent.name,
        "direction": doubt.direction,
        "cause": doubt.cause,
        "sql": doubt.sql,
    }


def _metadata(origin: Origin, launch: Launch, outcome: Outcome, totals: Totals) -> dict[str, Any]:
    start = origin.start
    return {
        "schema_version": SCHEMA_VERSION,
        "generated_at": f"{timestamp(origin.generated_at)}Z",
        "anchor_selection": origin.selection,
        **({"anchor_model": origin.anchor} if origin.anchor else {}),
        "anchor_window": {
            **_span(start.asked),
            "source": start.source,
            "windows": windows_document(start.asked),
            **({"note": start.note} if start.note else {}),
        },
        "manifest_path": origin.manifest_path,
        "manifest_generated_at": f"{timestamp(origin.manifest_generated_at)}Z",
        "dbt_command": shlex.join(launch.dbt_command),
        "max_window_expansion_days": origin.max_days,
        "warnings": [_warning(warning) for warning in outcome.warnings],
        "target": launch.options["target"],
        "as_of": timestamp(origin.as_of),
        "horizon": timestamp(start.horizon),
        "totals": asdict(totals),
    }


def _model(model: PlannedModel, seconds: float | None) -> dict[str, Any]:
    window = model.node.declaration.window
    return {
        "name": model.name,
        "layer": model.layer,
        "depends_on": list(model.depends_on),
        "lookback": window.back.amount,
        "lookback_unit": window.back.unit.word,
        "lookahead": window.ahead.amount,
        "lookahead_unit": window.ahead.unit.word,
        "unique_id": model.unique_id,
        "action": model.action,
        **({"repair": model.repair.method} if model.repair else {}),
        "batch_size": model.node.grain.word if model.node.grain else None,
        "batch_count": model.batch_count,
        "query_count": model.query_count,
        **({} if seconds is None else {"expected_seconds": round(seconds, 2)}),
        "windows": windows_document(model.ranges),
        **_span(model.ranges),
        "because": [_cause(cause) for cause in model.because],
    }


def _cause(cause: Cause) -> dict[str, Any]:
    edge = cause.edge
    return {
        "parent": cause.parent.name if cause.parent else None,
        "windows": windows_document(cause.ranges),
        "setting": str(cause.setting),
        "verdict": edge and edge.verdict,
        "doubt": edge and doubt_document(edge.doubt),
    }


def _dated(node: NodeRanges) -> dict[str, Any]:
    return {
        "name": node.name,
        "unique_id": node.unique_id,
        "windows": windows_document(node.ranges),
    }


def _unplanned(node: Unplanned) -> dict[str, Any]:
    return {
        **_dated(node),
        "because": [_cause(cause) for cause in node.because],
    }


def _stale(entry: Stale) -> dict[str, Any]:
    return {
        **_dated(entry),
        "reason": entry.reason,
        "repair": entry.repair,
        "command": entry.command,
        "doubt": doubt_document(entry.doubt),
    }


def _step(step: Step) -> dict[str, Any]:
    return {"id": step.id, "after": [*step.after], "models": [*step.models], "args": [*step.args]}


def _warning(warning: PlanWarning) -> dict[str, Any]:
    return {"model": warning.model, "message": warning.message, "code": warning.code}


def _span(ranges: Ranges) -> dict[str, str | None]:
    """dbt rounds the end up to a whole batch, so the last second covers that batch and no more."""
    start = date_or_timestamp(ranges.start) if ranges and ranges.start != DAWN else None
    end = timestamp(ranges.end - SECOND) if ranges and ranges.end != DUSK else None
    return {"event_time_start": start, "event_time_end": end}


def _bound(instant: datetime) -> str | None:
    return None if instant in (DAWN, DUSK) else timestamp(instant)
