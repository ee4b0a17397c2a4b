"""The plan on the terminal: as a short table, or as one line for every model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from dbt_cascade.cascade.outcome import NodeRanges, Outcome, PlannedModel
from dbt_cascade.cascade.repair import Repair
from dbt_cascade.execution.expected import Expected
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.text import describe_ranges, first_and_last
from dbt_cascade.words import counted, some_of

_ACTION_WORDS = {
    "rebuild": "rebuilt whole",
    "inline": "ephemeral",
    "run": "runs",
    "manual": "runs, but its old dates are not rebuilt",
}
_REPAIR_WORDS = {
    "vars": "repaired by its vars",
    "replace": "rows replaced",
    "full_refresh": "full refresh",
}
_ROWS_IN_THE_TABLE = 20


def render_table(outcome: Outcome, expected: Expected | None) -> str:
    """List the microbatch models, then other incremental ones. Views and tables are only counted."""
    dated = [m for m in outcome.models if m.action in ("batches", "repair", "manual")]
    dated.sort(key=lambda model: model.action != "batches")
    rows = [
        (m.name, work_in_words(m), dates_in_brief(m), expected.of(m.unique_id) if expected else "")
        for m in dated[:_ROWS_IN_THE_TABLE]
    ]
    lines = (
        [columns([("model", "work", "dates", "time" if expected else ""), *rows])] if rows else []
    )
    if more := dated[_ROWS_IN_THE_TABLE:]:
        batches = counted(sum(model.batch_count for model in more), "batch")
        lines.append(f"{counted(len(more), 'more model')} with {batches}: --pretty lists them")
    for action, words in (("rebuild", "rebuilt whole"), ("run", "run as usual")):
        kinds = Counter(m.node.kind.value for m in outcome.models if m.action == action)
        names = (
            counted(n, "incremental model" if k == "incremental" else k) for k, n in kinds.items()
        )
        lines += [f"{words}: {', '.join(names)}"] if kinds else []
    return "\n".join(lines)


def render_tree(outcome: Outcome, expected: Expected | None = None) -> str:
    stale = {entry.unique_id for entry in outcome.stale}
    lines = []
    for model in outcome.models:
        grain = model.node.grain
        ranges = " ".join("[{} .. {}]".format(*first_and_last(w, grain)) for w in model.windows)
        line = f"{'  ' * model.layer}[layer {model.layer}] {model.name} {ranges}"
        if outcome.can_run:
            remarks = _remarks(model, model.unique_id in stale)
            remarks += filter(None, [expected.of(model.unique_id)] if expected else ())
            line += f" ({', '.join(remarks)})" if remarks else ""
            line += f" <- {', '.join(model.depends_on)}" if model.depends_on else ""
        lines.append(line)
    return "\n".join(lines)


def columns(rows: Sequence[Sequence[str]], alignments: str = "") -> str:
    """Each of `alignments` is `<` or `>`. Any further columns are aligned left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{alignments[n : n + 1]}{width or ''}" for n, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in rows)


def work_in_words(model: PlannedModel) -> str:
    if model.action == "batches":
        return counted(model.batch_count, "batch")
    if model.repair:
        return repair_in_words(model.repair)
    return _ACTION_WORDS[model.action] if model.is_run or model.action != "manual" else "not run"


def dates_in_brief(entry: NodeRanges) -> str:
    return some_of([describe_ranges(Ranges([w]), entry.node.grain) for w in entry.windows])


def repair_in_words(repair: Repair) -> str:
    return _REPAIR_WORDS[repair.method]


def _remarks(model: PlannedModel, is_stale: bool) -> list[str]:
    remarks = [] if model.action == "batches" else [work_in_words(model)]
    if model.node.is_cumulative:
        remarks.append("cumulative")
    if model.node.asks_to_merge and model.query_count < model.batch_count:
        remarks.append(f"{model.batch_count} batches in {counted(model.query_count, 'query')}")
    if is_stale and model.action != "manual":
        remarks.append("partly stale")
    return remarks
