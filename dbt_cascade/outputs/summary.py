"""The last lines that a command prints: one for each kind of warning, then the totals."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dbt_cascade.cascade.outcome import NodeRanges, Outcome, PlanWarning, Stale
from dbt_cascade.execution.expected import Expected
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.retry_file import can_retry
from dbt_cascade.execution.tasks import Task, amount_of
from dbt_cascade.files import nearby
from dbt_cascade.outputs.plan_text import dates_in_brief
from dbt_cascade.outputs.totals import Totals
from dbt_cascade.time.ranges import DAWN, DUSK
from dbt_cascade.words import counted, some_of

_LONGEST_MESSAGE = 300
_MOST_STALE_LINES = 20
_STALE_WORDS = {
    "manual": "left stale over {}, as its old dates are not rebuilt",
    "not_selected": "left stale over {}, as it is outside the selection",
    "anchor": "left stale over {}, as the anchor does not read those batches",
    "needs_window": "left stale over {}",
    "old_code": "left stale over {}, as its rows there come from code that has changed",
    "keeps_history": "left stale over {}, as it sets `full_refresh: false` and its source rows may be gone",
    "reads_stale": "left stale over {}",
    "time_link_assumed": "may be stale over {}",
    "columns_differ": "left stale, as its table cannot hold what its SQL gives",
    "edited": "may be stale over {}",
    "before_begin": "left stale over {}, as dbt builds nothing before its begin",
    "not_repaired": "left stale over {}",
    "past_horizon": "left stale over {}, as those batches are after --as-of",
}


def warning_lines(warnings: Sequence[PlanWarning], stale: Sequence[Stale] = ()) -> Iterator[str]:
    by_code: dict[str, list[PlanWarning]] = {}
    for warning in warnings:
        by_code.setdefault(warning.code, []).append(warning)
    for first, *rest in by_code.values():
        yield f"warning: {first}{_likewise([other.model or other.message for other in rest])}"
    for reason in _STALE_WORDS:
        if entries := [entry for entry in stale if entry.reason == reason]:
            entry = entries[0]
            message = stale_in_words(entry)
            yield f"warning: {entry.name}: {message}{_likewise([e.name for e in entries[1:]])}"


def stale_in_words(entry: Stale) -> str:
    return f"{_STALE_WORDS[entry.reason].format(dates_in_brief(entry))}: {entry.repair}"


def totals_rows(outcome: Outcome, totals: Totals, expected: Expected | None) -> dict[str, str]:
    if not outcome.can_run:
        return {}
    rows = {"planned": "nothing: the change reaches no selected model"}
    if outcome.models:
        rows["planned"] = f"{counted(totals.models, 'model')}, {counted(totals.batches, 'batch')}"
    if totals.batches < totals.wide_window_batches:
        rows["planned"] += f" (one wide window would run {totals.wide_window_batches:,})"
    if totals.batches:
        queries, days = counted(totals.queries, "query"), counted(totals.days_read, "day")
        rows["cost"] = f"{queries}, {days} of upstream data read"
        wide = totals.wide_window_batches, totals.wide_window_days_read
        if wide != (totals.queries, totals.days_read):
            queries, days = counted(wide[0], "query"), counted(wide[1], "day")
            rows["cost"] += f" (one wide window: {queries}, {days})"
    rows |= {"time": str(expected)} if expected else {}
    return {**rows, "left stale": _stale_total(outcome.stale)}


def verify_row(to_verify: Sequence[NodeRanges]) -> dict[str, str]:
    work = f"up to {amount_to_compare(to_verify)} of {counted(len(to_verify), 'model')}"
    return {"to compare": f"{work}, under apply (see --verify)"} if to_verify else {}


def amount_to_compare(models: Sequence[NodeRanges]) -> str:
    """A count of batches, or "all history" if a model has no `begin` from which to count."""
    if any(model.ranges.start == DAWN or model.ranges.end == DUSK for model in models):
        return "all history"
    return counted(sum(model.node.batch_size.count(model.ranges) for model in models), "batch")


def ways_to_run(folder: JobFolder, job: Job) -> dict[str, str]:
    args = folder.retry_args(job.launch)
    if Path.cwd() == Path(job.launch.project_dir):
        args = [nearby(folder.path) if word == str(folder.path) else word for word in args]
    retry = job.launch.from_here(job.launch.command(args))
    with_dbt = {"dbt alone": retry} if can_retry(job) else {}
    return {**with_dbt, "run it with": folder.command("apply", job.launch)}


def applied_lines(
    built: Sequence[Task],
    left: Sequence[Task],
    to_compare: Sequence[str],
    stale: Sequence[Stale],
    failures: Mapping[str, str],
    command: str,
    is_catch_up: bool,
) -> Iterator[str]:
    after_correcting = (
        "the next --catch-up builds them again" if is_catch_up else "name them with --changed"
    )
    for name, message in failures.items():
        yield f"failed: {name}: {' '.join(message.split())[:_LONGEST_MESSAGE]}"
    if any(task.is_test and task.name in failures for task in left):
        yield f"note: if you correct the rows that a test failed on, {after_correcting}"
    for entry in stale[:_MOST_STALE_LINES]:
        yield from warning_lines((), [entry])
    if rest := [entry.name for entry in stale[_MOST_STALE_LINES:]]:
        yield f"warning: these models are or may be stale too: {some_of(rest)}"
    rows = {"built": amount_of(built), "left": amount_of(left), "left stale": _stale_total(stale)}
    if left:
        rows["left"] += f" ({some_of([str(task) for task in left])})"
    if to_compare:
        rows["to compare"] = some_of(to_compare)
    if left or to_compare:
        rows["go on with"] = command
    yield from aligned(rows)


def _stale_total(stale: Sequence[Stale]) -> str:
    sure, doubted = stale_counts(stale)
    parts = (sure, counted(sure, "model")), (doubted, f"perhaps {counted(doubted, 'model')}")
    return ", and ".join(words for count, words in parts if count) or "nothing"


def stale_counts(stale: Sequence[Stale]) -> tuple[int, int]:
    """How many models are left stale, and how many others may be."""
    sure = {entry.unique_id for entry in stale if not entry.is_doubt}
    return len(sure), len({entry.unique_id for entry in stale} - sure)


def aligned(rows: Mapping[str, str]) -> Iterator[str]:
    width = max(map(len, rows), default=0)
    return (f"{label:<{width}}  {value}" for label, value in rows.items())


def _likewise(names: Sequence[str]) -> str:
    return f" (likewise {some_of(names)}; the plan JSON has each)" if names else ""
