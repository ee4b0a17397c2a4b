"""Work out the outcome of a change for a selection: its work, stale ranges and warnings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from math import ceil

from dbt_cascade.cascade.advice import AsCommand, plain_dbt
from dbt_cascade.cascade.doubt import possibly_stale
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.merging import Pace, batches_per_query, untimed
from dbt_cascade.cascade.outcome import Outcome, PlannedModel, PlanWarning, Stale, Unplanned
from dbt_cascade.cascade.outlines import Outlines
from dbt_cascade.cascade.repair_checks import repair_problem
from dbt_cascade.cascade.repair_choice import Choice, choose, repair_of
from dbt_cascade.cascade.staleness import left_stale
from dbt_cascade.cascade.start import Selection, Start
from dbt_cascade.cascade.walk import Change, walk
from dbt_cascade.errors import ModelError, RequestError
from dbt_cascade.time.ranges import ALWAYS, DAWN
from dbt_cascade.time.text import date_or_timestamp, describe_ranges

MAX_BATCHES = 1_000_000
DEFAULT_MAX_DAYS = 90


def cascade(
    selection: Selection,
    start: Start,
    max_days: int = DEFAULT_MAX_DAYS,
    as_command: AsCommand = plain_dbt,
    pace: Pace = untimed,
) -> Outcome:
    changes = walk(selection.graph, start)
    faults = _faults(selection, start, changes)
    outlines = Outlines()
    choices = choose(selection.graph, start, changes)
    models = _planned_models(selection, changes, choices, pace, outlines)
    _refuse_bad_repairs(selection.graph, models, start)
    _refuse_too_many_batches(models)
    stale = (
        *left_stale(selection, start, changes, choices, as_command, outlines),
        *possibly_stale(selection, start, changes, choices, outlines),
    )
    batched = [model for model in models if model.action == "batches"]
    warnings = (
        *start.warnings,
        *faults,
        # A catch-up checks the tables, and warns only if they have rows before `begin`.
        *(() if start.source == "catch_up" else _cut_by_begin(selection, changes)),
        *expanded_windows(batched, start.asked.duration, max_days),
    )
    planned = {model.unique_id for model in models}
    unplanned = tuple(
        Unplanned(
            selection.graph[id_], outlines.of(change.ranges), outlines.of_causes(change.because)
        )
        for id_, change in changes.items()
        if change.ranges and id_ not in planned
    )
    passes_horizon = any(change.passes_horizon for change in changes.values())
    early = {
        id_: c.before_begin for id_, c in changes.items() if c.before_begin and id_ in selection.ids
    }
    stale = tuple(_up_to_the_horizon(entry, start) for entry in stale)
    return Outcome(models, stale, warnings, True, unplanned, passes_horizon, early)


def expanded_windows(
    models: Iterable[PlannedModel], asked: timedelta, max_days: int
) -> Iterator[PlanWarning]:
    for model in models:
        duration = model.ranges.duration
        if duration > asked and (days := ceil(duration / timedelta(days=1))) > max_days:
            message = (
                f"expanded window ({days} days) exceeds max_window_expansion_days ({max_days})"
            )
            yield PlanWarning(model.name, message, "window_expanded")


def refuse_faults(nodes: Iterable[Node]) -> None:
    if faults := [f"{node.name} ({node.file}): {node.fault}" for node in nodes if node.fault]:
        raise ModelError("\n".join(faults))


def _faults(selection: Selection, start: Start, changes: Mapping[str, Change]) -> list[PlanWarning]:
    """An invalid block stops the plan only where the work depends on it."""
    graph = selection.graph
    passed = changes.keys() | graph.ancestors(start.pinned) if start.pinned else changes
    faulty = [node for node in graph if node.fault and node.unique_id in passed]
    refuse_faults(
        n for n in faulty if n.unique_id in selection.ids or n.unique_id in selection.above
    )
    return [
        PlanWarning(node.name, f"{node.fault} ({node.file})", "invalid_meta") for node in faulty
    ]


def _planned_models(
    selection: Selection,
    changes: Mapping[str, Change],
    choices: Mapping[str, Choice],
    pace: Pace,
    outlines: Outlines,
) -> tuple[PlannedModel, ...]:
    graph = selection.graph
    planned = {
        id_: change
        for id_, change in changes.items()
        if change.ranges and id_ in selection.ids and graph[id_].kind is not Kind.SOURCE
    }
    nearest = graph.nearest_above(planned)
    models = []
    for id_, change in planned.items():
        node = graph[id_]
        is_batched = node.kind is Kind.MICROBATCH
        model = PlannedModel(
            node,
            outlines.of_node(node, change.ranges),
            selection.layers[id_],
            tuple([graph[parent].name for parent in nearest[id_]]),
            outlines.of_causes(change.because),
            batches_per_query(graph, node, change.ranges, pace) if is_batched else 1,
        )
        models.append(choices[id_].applied_to(model, graph) if id_ in choices else model)
    # Seeds share layer 0 with the models that read them.
    return tuple(sorted(models, key=lambda model: (model.layer, model.node.is_model, model.name)))


def _refuse_bad_repairs(graph: Graph, models: Iterable[PlannedModel], start: Start) -> None:
    repairs = ((model.node, repair_of(graph, model.node, start)) for model in models)
    problems = ((node, repair_problem(graph, node, repair)) for node, repair in repairs if repair)
    if found := [str(problem.of(node)) for node, problem in problems if problem]:
        raise ModelError("\n".join(found))


def _refuse_too_many_batches(models: tuple[PlannedModel, ...]) -> None:
    total = sum(model.batch_count for model in models)
    if total > MAX_BATCHES:
        largest = max(models, key=lambda model: model.batch_count)
        raise RequestError(
            f"the plan has {total:,} batches, and the limit is {MAX_BATCHES:,}. The most are in "
            f"{largest.name} ({largest.batch_count:,}). Narrow the dates or the selection."
        )


def _cut_by_begin(selection: Selection, changes: Mapping[str, Change]) -> Iterator[PlanWarning]:
    """Warn only if the change itself is before `begin`, and not if only a lookahead reaches there."""
    for id_, change in changes.items():
        if not change.before_begin or id_ not in selection.ids:
            continue
        node = selection.graph[id_]
        begin = node.batch_size.floor(node.begin)
        if any(cause.ranges and DAWN < cause.ranges.start < begin for cause in change.because):
            message = (
                f"the change reaches {describe_ranges(change.before_begin.outline(3), node.grain)}, "
                f"but dbt builds nothing before its begin ({date_or_timestamp(begin)}). Any rows "
                "that it holds there stay as they are. Move `begin` back to rebuild them"
            )
            yield PlanWarning(node.name, message, "before_begin")


def _up_to_the_horizon(entry: Stale, start: Start) -> Stale:
    past = entry.ranges.clip(DAWN, entry.node.batch_size.ceil(start.horizon))
    return replace(entry, ranges=past) if past and entry.ranges != ALWAYS else entry
