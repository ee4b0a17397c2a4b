"""Find the rows that a source has gained since the last catch-up.

Storing only the latest load time would miss a row that has the same time or is committed late, and
one load time in the future would hide every new row. So a source's mark is a row count for each of
the last hours of loading. A source with no load time is counted by the days of its event time.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, NamedTuple

from dbt_cascade.project.warehouse.macro_queries import Question, ask, batches_at
from dbt_cascade.project.warehouse.session import Failure, Session
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.text import SECOND, parse_utc, timestamp, timestamp_pairs

_PERIODS_REMEMBERED = {Grain.HOUR: 2, Grain.DAY: 31}
_BEFORE_ANY_LOAD = datetime(1971, 1, 1, tzinfo=timezone.utc)
_MOST_WINDOWS_IN_A_QUERY = 50


class RowCount(NamedTuple):
    rows: int
    last: datetime

    def has_grown_from(self, old: RowCount | None) -> bool:
        """A lower count is not a change. The rows may have expired, and the models keep them."""
        return old is None or self.rows > old.rows or self.last > old.last


@dataclass(frozen=True)
class Loads:
    column: str
    since: datetime
    counts: Mapping[datetime, RowCount]
    """One for each hour or day from `since` on that has rows, by its start."""


class Source(NamedTuple):
    unique_id: str
    event_time: str
    load_time: str | None

    @property
    def column(self) -> str:
        return self.load_time or self.event_time

    @property
    def grain(self) -> Grain:
        return Grain.HOUR if self.load_time else Grain.DAY


@dataclass
class NewRows:
    marks: dict[str, Loads] = field(default_factory=dict)
    found: dict[str, Ranges] = field(default_factory=dict)
    """The event times of the new rows, for each source that had a mark."""
    failures: dict[str, str] = field(default_factory=dict)


def new_rows(
    session: Session, sources: Sequence[Source], marks: Mapping[str, Loads], now: datetime
) -> NewRows:
    """The counts come first, so a row that lands meanwhile is found again by the next run."""
    result = NewRows()

    def answers(macro: str, questions: Mapping[Source, Question]) -> dict[Source, dict[str, Any]]:
        asked = [{"unique_id": source.unique_id, **q} for source, q in questions.items()]
        given = dict(zip(questions, ask(session, macro, asked), strict=True))
        result.failures |= {
            s.unique_id: a.message for s, a in given.items() if isinstance(a, Failure)
        }
        return {source: a for source, a in given.items() if not isinstance(a, Failure)}

    old = {s: m for s in sources if (m := marks.get(s.unique_id)) and m.column == s.column}
    since = {source: mark.since for source, mark in old.items()}
    until = timestamp(now + SECOND)
    unmarked = {s: {"column": s.load_time, "until": until} for s in sources if s not in old}
    for source, answer in answers("_latest", unmarked).items():
        latest = answer["latest"]
        since[source] = _remembered_from(source, parse_utc(latest)) if latest else _BEFORE_ANY_LOAD
    counting = {
        source: {"column": source.load_time, "size": source.grain.word, "since": timestamp(first)}
        for source, first in since.items()
    }
    grown = {}
    for source, answer in answers("_loads", counting).items():
        counts = {
            parse_utc(at): RowCount(rows, parse_utc(last)) for at, rows, last in answer["loads"]
        }
        result.marks[source.unique_id] = _mark(source, since[source], counts, now)
        if source in old:
            starts = (
                at for at, s in counts.items() if s.has_grown_from(old[source].counts.get(at))
            )
            grown[source] = Ranges(Window(at, source.grain.forward(at, 1)) for at in starts)
    result.found = {source.unique_id: ranges for source, ranges in grown.items()}
    loaded = {
        source: {"windows": timestamp_pairs(hours.outline(_MOST_WINDOWS_IN_A_QUERY))}
        for source, hours in grown.items()
        if source.load_time and hours
    }
    for source, answer in answers("_loaded_within", loaded).items():
        grain = Grain.named(answer["batch_size"])
        result.found[source.unique_id] = batches_at(answer["batches"], grain)
    for id_ in result.failures:
        result.marks.pop(id_, None)
        result.found.pop(id_, None)
    return result


def _mark(
    source: Source, since: datetime, counts: dict[datetime, RowCount], now: datetime
) -> Loads:
    first = max([since, *(_remembered_from(source, at) for at in counts if at <= now)])
    return Loads(source.column, first, {at: count for at, count in counts.items() if at >= first})


def _remembered_from(source: Source, latest: datetime) -> datetime:
    return source.grain.back(source.grain.floor(latest), _PERIODS_REMEMBERED[source.grain])
