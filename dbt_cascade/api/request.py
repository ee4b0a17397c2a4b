"""Read what a user asks for, and refuse what cannot be planned before dbt is even imported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from dbt_cascade.api.typed_changes import Changed, read_changes
from dbt_cascade.cascade.graph import Graph, Kind
from dbt_cascade.cascade.repair import Method, read_method
from dbt_cascade.cascade.start import ANY_MODEL
from dbt_cascade.errors import RequestError
from dbt_cascade.execution.verifying import Verify, read_verify
from dbt_cascade.project.selecting import Criteria
from dbt_cascade.project.settings import StrPath
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.text import (
    When,
    is_relative,
    parse_as_of,
    parse_start,
    parse_window,
    with_real_dates,
)

Words = str | Sequence[str]
Repairs = Words | Mapping[str, str]


@dataclass(frozen=True)
class Request:
    criteria: Criteria
    dates: Window | None
    anchor: str | None
    changed: Mapping[str, Ranges] | None
    changed_since: When | StrPath | None
    fill_gaps: bool
    as_of: datetime | None
    state: StrPath | None
    against: str | None
    compat: str | None
    no_tests: bool
    strict: bool
    verify: Verify | None
    repairs: Mapping[str, Method]
    catch_up: bool
    state_file: StrPath | None
    modified: bool
    history_from: datetime | None

    @classmethod
    def read(
        cls,
        select: Words | None = None,
        *,
        exclude: Words | None = None,
        selector: str | None = None,
        event_time_start: When | None = None,
        event_time_end: When | None = None,
        anchor: str | None = None,
        changed: Changed | None = None,
        changed_since: When | StrPath | None = None,
        fill_gaps: bool = False,
        as_of: When | None = None,
        state: StrPath | None = None,
        against: str | None = None,
        compat: str | None = None,
        no_tests: bool = False,
        strict: bool = False,
        verify: str | int | None = None,
        repair: Repairs | None = None,
        catch_up: bool = False,
        state_file: StrPath | None = None,
        modified: bool = False,
        history_from: When | None = None,
    ) -> Request:
        present = read_as_of(as_of)
        now = present or datetime.now(timezone.utc)
        if history_from is not None:
            history_from = parse_start(_dated(history_from, now), "--history-from")
        request = cls(
            criteria=read_criteria(select, exclude, selector),
            dates=read_dates(event_time_start, event_time_end, now),
            anchor=anchor,
            changed=None if changed is None else read_changes(changed, now),
            changed_since=_dated(changed_since, now)
            if is_relative(changed_since)
            else changed_since,
            fill_gaps=fill_gaps,
            as_of=present,
            state=state,
            against=against,
            compat=compat,
            no_tests=no_tests,
            strict=strict,
            verify=read_verify(verify),
            repairs=read_repairs(repair),
            catch_up=catch_up,
            state_file=state_file,
            modified=modified,
            history_from=history_from,
        )
        request._refuse_contradictions()
        return request

    @property
    def asks_warehouse(self) -> bool:
        return self.changed_since is not None or self.fill_gaps

    @property
    def names_changes(self) -> bool:
        return self.changed is not None or self.finds_changes

    @property
    def finds_changes(self) -> bool:
        """Whether the planner must find the changes. By default it searches the whole project."""
        return self.asks_warehouse or self.catch_up or self.modified

    def _refuse_contradictions(self) -> None:
        names_changes = self.names_changes
        if self.anchor and not self.dates:
            raise RequestError("--anchor needs dates. Add --event-time-start and --event-time-end.")
        if names_changes and self.dates:
            raise RequestError(
                "--changed, --changed-since, --fill-gaps, --catch-up and --modified bring their own "
                "dates. Leave out --event-time-start and --event-time-end."
            )
        if self.state_file and not self.catch_up:
            raise RequestError(
                "--state-file is for --catch-up. Add --catch-up, or use --state for dbt's artifacts."
            )
        if self.history_from and not self.modified:
            raise RequestError("--history-from limits what --modified rebuilds. Add --modified.")
        if self.catch_up and self.modified:
            raise RequestError(
                "--catch-up and --modified cannot be combined. Run one after the other."
            )
        if not names_changes and not str(self.criteria):
            raise RequestError("nothing is selected. Give --select, --selector or --changed.")
        if self.compat not in (None, "zhao"):
            raise RequestError(f"--compat takes only 'zhao', not '{self.compat}'.")
        if self.compat and names_changes:
            raise RequestError(
                "zhao-dbt-plan takes only dates. With --compat zhao, give --event-time-start and "
                "--event-time-end instead of a change."
            )


def read_criteria(select: Words | None, exclude: Words | None, selector: str | None) -> Criteria:
    criteria = Criteria(_joined(select), _joined(exclude), selector or "")
    if criteria.selector and (criteria.select or criteria.exclude):
        raise RequestError(
            "dbt ignores --select and --exclude when --selector is given. Give one or the other."
        )
    return criteria


def read_as_of(as_of: When | None) -> datetime | None:
    return None if as_of is None else parse_as_of(_dated(as_of, datetime.now(timezone.utc)))


def read_dates(start: When | None, end: When | None, now: datetime) -> Window | None:
    if start is None and end is None:
        return None
    if start is None or end is None:
        missing = "--event-time-start" if start is None else "--event-time-end"
        raise RequestError(
            f"{missing} is missing. Give both dates or neither. For one day, give the same date twice."
        )
    return parse_window(_dated(start, now), _dated(end, now), "--event-time-start/--event-time-end")


def read_repairs(given: Repairs | None) -> dict[str, Method]:
    """The repair method by model name. A method that names no model has the key `ANY_MODEL`."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = [given] if isinstance(given, str) else given or ()
        pairs = [(name, word) for name, _, word in (str(text).rpartition("=") for text in texts)]
    repairs = {}
    for name, word in pairs:
        if not (method := read_method(str(word))):
            raise RequestError(
                f"--repair takes replace or full_refresh, alone or as MODEL=replace, not '{word}'. "
                "A repair by vars belongs in the model's meta.zhao."
            )
        repairs[name.strip() or ANY_MODEL] = method
    return repairs


def repairs_by_id(graph: Graph, by_name: Mapping[str, Method]) -> dict[str, Method]:
    found = {}
    for name, method in by_name.items():
        node = None if name == ANY_MODEL else graph.find(name, "--repair")
        if node and node.kind is not Kind.INCREMENTAL:
            raise RequestError(
                f"--repair: {node.name} is not an ordinary incremental model. Leave it out."
            )
        found[node.unique_id if node else name] = method
    return found


def _dated(when: Any, now: datetime) -> Any:
    return with_real_dates(when, now) if isinstance(when, str) else when


def _joined(words: Words | None) -> str:
    text = words if isinstance(words, str) else " ".join(words or ())
    return " ".join(text.split())
