"""The plan as one line a model."""

from __future__ import annotations

from dbt_cascade.cascade.outcome import Outcome, PlannedModel
from dbt_cascade.cascade.repair import Repair
from dbt_cascade.time.text import first_and_last
from dbt_cascade.words import counted

_ACTION_REMARKS = {
    "rebuild": "rebuilt whole",
    "inline": "ephemeral",
    "run": "runs",
    "manual": "not repaired",
}
_REPAIR_WORDS = {
    "vars": "repaired by its vars",
    "replace": "rows replaced",
    "full_refresh": "full refresh",
}


def render_tree(outcome: Outcome) -> str:
    stale = {entry.unique_id for entry in outcome.stale}
    lines = []
    for model in outcome.models:
        grain = model.node.grain
        ranges = " ".join("[{} .. {}]".format(*first_and_last(w, grain)) for w in model.windows)
        remarks = _remarks(model, model.unique_id in stale) if outcome.can_run else []
        line = f"{'  ' * model.layer}[layer {model.layer}] {model.name} {ranges}"
        lines.append(f"{line} ({', '.join(remarks)})" if remarks else line)
    return "\n".join(lines)


def repair_in_words(repair: Repair) -> str:
    return _REPAIR_WORDS[repair.method]


def _remarks(model: PlannedModel, is_stale: bool) -> list[str]:
    remarks = [_ACTION_REMARKS[model.action]] if model.action in _ACTION_REMARKS else []
    if model.repair:
        remarks.append(repair_in_words(model.repair))
    if model.node.is_cumulative:
        remarks.append("cumulative")
    if model.node.asks_to_merge and model.query_count < model.batch_count:
        remarks.append(f"{model.batch_count} batches in {counted(model.query_count, 'query')}")
    if is_stale and model.action != "manual":
        remarks.append("partly stale")
    return remarks
