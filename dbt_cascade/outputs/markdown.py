"""The plan as a comment on a pull request."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from dbt_cascade.cascade.outcome import Outcome, PlannedModel
from dbt_cascade.execution.expected import Expected
from dbt_cascade.execution.tasks import Task
from dbt_cascade.outputs import summary
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.plan_text import dates_in_brief, work_in_words
from dbt_cascade.outputs.totals import Totals
from dbt_cascade.words import counted

# A GitHub comment holds 65,536 characters. These budgets count bytes, to be on the safe side.
_FOR_STALE, _FOR_WARNINGS, _FOR_DATED, _FOR_WHOLE = 12_000, 6_000, 30_000, 12_000
_ROWS_SHOWN_OPEN = 15
_LONGEST_TEXT = 400
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|(?P<link>[@#]|:(?=//|[a-z_]+:)|(?<=www)\.)"
)


def render_markdown(
    origin: Origin,
    outcome: Outcome,
    totals: Totals,
    expected: Expected | None,
    tasks: Sequence[Task],
) -> str:
    replaced = {task.unique_id for task in tasks if task.replaces_table}
    facts = summary.totals_rows(outcome, totals, expected)
    lines = ["### dbt-cascade plan", ""]
    lines += [_text(origin.start.note), ""] if origin.start.note else []
    lines += [f"- **{label.capitalize()}:** {_text(value)}" for label, value in facts.items()]

    def row(model: PlannedModel) -> list[str]:
        work = work_in_words(model) + ", into a new table" * (model.unique_id in replaced)
        dates = [dates_in_brief(model)] if model.action != "rebuild" else [""]
        time = [expected.of(model.unique_id)] if expected else []
        return [_code(model.name), work, *dates, *time, _text(_why(model))]

    stale = ([_code(e.name), _text(summary.stale_in_words(e))] for e in outcome.stale)
    warnings = ([_code(w.model) if w.model else "", _text(w.message)] for w in outcome.warnings)
    run = [model for model in outcome.models if model.action != "inline"]
    dated = [model for model in run if model.action != "rebuild"]
    whole = [model for model in run if model.action == "rebuild"]
    headings = ["Model", "Work", "Dates", *(["Time"] if expected else []), "Why"]
    lines += _table("Left stale", ["Model", "What to do"], stale, len(outcome.stale), _FOR_STALE)
    lines += _table(
        "Warnings", ["Model", "Warning"], warnings, len(outcome.warnings), _FOR_WARNINGS
    )
    lines += _table("Incremental models", headings, map(row, dated), len(dated), _FOR_DATED)
    lines += _table("Rebuilt whole", headings, map(row, whole), len(whole), _FOR_WHOLE)
    return "\n".join(lines) + "\n"


def _why(model: PlannedModel) -> str:
    cause = model.because[0]
    return f"{cause.parent.name} changes" if cause.parent else str(cause.setting)


def _table(
    title: str, headings: list[str], rows: Iterable[list[str]], count: int, budget: int
) -> Iterator[str]:
    if not count:
        return
    is_folded = count > _ROWS_SHOWN_OPEN
    heading = f"{title} ({count:,})"
    yield from ("", f"<details><summary>{heading}</summary>" if is_folded else f"**{heading}**", "")
    yield from (_row(headings), _row(["---"] * len(headings)))
    for shown, line in enumerate(map(_row, rows)):
        budget -= len(line.encode(errors="backslashreplace")) + 1
        if budget < 0:
            yield from (
                "",
                f"And {counted(count - shown, 'more row')}. The plan JSON has them all.",
            )
            break
        yield line
    yield from ("", "</details>") if is_folded else ()


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _code(name: str) -> str:
    """A name as inline code. One with a pipe is plain text, as a pipe in code ends a table cell."""
    text = _one_line(name)
    if "|" in text:
        return _text(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _text(text: str) -> str:
    return _MARKUP.sub(_escaped, _one_line(text))


def _escaped(match: re.Match[str]) -> str:
    """GitHub makes links of mentions, issue numbers and addresses even if they are escaped."""
    return f"{match[0]}&NoBreak;" if match["link"] else f"&#{ord(match[0])};"


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 1]}…"
