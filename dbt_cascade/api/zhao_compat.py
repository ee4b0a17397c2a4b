"""`--compat zhao`: the windows that zhao-dbt-plan gives, to compare with. They leave rows stale.

Each model gets the dates that it reads, as one range (a "box"). Only the edges between selected
models count.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NoReturn

from dbt_cascade.api.plan_result import Plan
from dbt_cascade.cascade.build_outcome import expanded_windows, refuse_faults
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.outcome import Outcome, PlannedModel, PlanWarning
from dbt_cascade.cascade.reach import Reach
from dbt_cascade.cascade.start import Selection
from dbt_cascade.errors import RequestError
from dbt_cascade.execution.steps import Step
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import NEVER, Ranges, union

_MODEL_KEYS = (
    "name",
    "layer",
    "depends_on",
    "lookback",
    "lookback_unit",
    "lookahead",
    "lookahead_unit",
)


class ZhaoPlan(Plan):
    """A plan in the format of zhao-dbt-plan. It cannot be run."""

    @classmethod
    def beside(cls, exact: Plan, anchor: Node | None) -> ZhaoPlan:
        origin = exact.origin
        asked = origin.start.asked
        outcome = _outcome(exact._selection, asked, anchor, exact.outcome, origin.max_days)
        selection = replace(exact._selection, graph=Graph(model.node for model in outcome.models))
        return cls(**{**vars(exact), "outcome": outcome, "_selection": selection})

    @property
    def steps(self) -> tuple[Step, ...]:
        return ()

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict()
        metadata = document["metadata"]
        del metadata["totals"]
        metadata["anchor_window"].update(_days(metadata["anchor_window"]))
        models = [{**{key: m[key] for key in _MODEL_KEYS}, **_days(m)} for m in document["models"]]
        return {"metadata": {**metadata, "compat": "zhao"}, "models": models}

    def to_markdown(self) -> str:
        raise RequestError(
            "--compat zhao gives only windows to compare with, so it has no pull request comment. "
            "Print them with --pretty, or leave out --compat."
        )

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise RequestError(
            "zhao's windows leave rows stale, so they cannot be run. Leave out --compat."
        )

    to_job = write_job = write_script = apply = _refuse


def _days(span: dict[str, Any]) -> dict[str, str | None]:
    return {key: span[key] and span[key][:10] for key in ("event_time_start", "event_time_end")}


def _outcome(
    selection: Selection, dates: Ranges, anchor: Node | None, exact: Outcome, max_days: int
) -> Outcome:
    nodes = {n.unique_id: n for n in selection.nodes if n.unique_id.startswith("model.")}
    refuse_faults(nodes.values())
    parents = {
        node: [nodes[id_] for id_ in node.parents if id_ in nodes] for node in nodes.values()
    }
    order = list(_breadth_first(parents))
    dates = Grain.DAY.cover(dates)

    boxes = {anchor: dates} if anchor else {}
    for node in reversed(order):
        for parent in parents[node] if node in boxes else ():
            boxes[parent] = _box(boxes.get(parent, NEVER) | _read(node.reach(parent), boxes[node]))

    layers: dict[Node, int] = {}
    models = []
    for node in order:
        if node not in boxes:
            reads = union(_read(node.reach(parent), boxes[parent]) for parent in parents[node])
            boxes[node] = _box(reads or dates)
        layers[node] = max((layers[parent] + 1 for parent in parents[node]), default=0)
        names = tuple(parent.name for parent in parents[node])
        as_seen = replace(node, grain=Grain.DAY, parents=tuple(p.unique_id for p in parents[node]))
        models.append(PlannedModel(as_seen, boxes[node], layers[node], names, ()))
    warnings = (*expanded_windows(models, timedelta(), max_days), _missed(exact, boxes))
    return Outcome(tuple(models), (), warnings, can_run=False)


def _breadth_first(parents: dict[Node, list[Node]]) -> Iterator[Node]:
    children: dict[Node, list[Node]] = {node: [] for node in parents}
    by_id = sorted(parents, key=lambda node: node.unique_id)
    for node in by_id:
        for parent in parents[node]:
            children[parent].append(node)
    waiting = {node: len(above) for node, above in parents.items()}
    ready = deque(node for node in by_id if not waiting[node])
    while ready:
        yield (node := ready.popleft())
        for child in children[node]:
            waiting[child] -= 1
            if not waiting[child]:
                ready.append(child)


def _read(reach: Reach, box: Ranges) -> Ranges:
    """The dates that zhao takes a model to read for `box`.

    It adds the lookahead to the last day, not to the exclusive end. In a shorter month, it stops
    at that month's last day.
    """
    last_day = Grain.DAY.back(box.end, 1)
    moved = reach.ahead.later(last_day)
    fell_over = reach.ahead.earlier(moved) > last_day
    end: datetime = moved if fell_over else Grain.DAY.forward(moved, 1)
    return Grain.DAY.cover(Ranges.between(reach.back.earlier(box.start), end))


def _box(ranges: Ranges) -> Ranges:
    return Ranges.between(ranges.start, ranges.end)


def _missed(exact: Outcome, boxes: dict[Node, Ranges]) -> PlanWarning:
    missed = total = 0
    for model in exact.models:
        if model.action == "batches":
            grain = model.node.batch_size
            missed += grain.count(model.ranges - grain.cover(boxes[model.node]))
            total += model.batch_count
    message = f"zhao's windows miss {missed} of the {total} affected batches; do not run them"
    return PlanWarning(None, message, "compat_zhao")
