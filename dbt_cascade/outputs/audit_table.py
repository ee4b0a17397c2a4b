"""An audit as text: one line for each model, and the totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from dbt_cascade.outputs.audit_result import ModelAudit
from dbt_cascade.outputs.plan_text import columns
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import counted, some_of

_HEADINGS = ("model", "result", "wrong batches", "missing rows", "extra rows", "")
_ALIGNMENTS = "<<>>><"


def render_audit(models: Sequence[ModelAudit]) -> str:
    return columns([_HEADINGS, *map(_cells, models)], _ALIGNMENTS)


def verdict(model: ModelAudit) -> str:
    return model.status.replace("_", " ")


def audit_totals(models: Sequence[ModelAudit], not_compared: Sequence[str]) -> str:
    counts = Counter(model.status for model in models)
    others = f". Tables and snapshots, not compared: {len(not_compared):,}" if not_compared else ""
    return (
        f"{counted(len(models), 'model')}: {counts['ok']:,} ok, {counts['differs']:,} different, "
        f"{counts['not_judged']:,} not judged{others}"
    )


def incurable_in_words(model: ModelAudit) -> str:
    which = _dates(model, model.incurable) if model.curable else "this"
    return f"a rebuild cannot cure {which}: {model.incurable_because}"


def _dates(model: ModelAudit, ranges: Ranges) -> str:
    return some_of([describe_ranges(Ranges([window]), model.node.grain) for window in ranges])


def _cells(model: ModelAudit) -> tuple[str, ...]:
    counts = ("-", "-", "-")
    if model.covered:
        wrong = f"{len(model.wrong_batches):,} of {model.batch_count:,}"
        counts = (wrong, f"{model.missing_rows:,}", f"{model.extra_rows:,}")
    return (model.name, verdict(model), *counts, "; ".join(_remarks(model)))


def _remarks(model: ModelAudit) -> Iterator[str]:
    if model.reason:
        yield model.reason
    if model.has_no_table:
        yield "its table does not exist"
    if model.wrong:
        yield _dates(model, model.wrong)
    if model.incurable:
        yield incurable_in_words(model)
    if model.unchecked_parents:
        yield f"it reads {some_of(model.unchecked_parents)}, which went unchecked"
    if model.only_in_sql:
        yield f"the table has no column {some_of(model.only_in_sql)}"
    if model.only_in_table:
        yield f"the SQL has no column {some_of(model.only_in_table)}"
