"""The file in which `--catch-up` records its progress for one target."""

from __future__ import annotations

import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dbt_cascade.cascade.catching_up import Backlog
from dbt_cascade.errors import OutputError, StateFileError
from dbt_cascade.execution.ranges_document import pairs_by_id, ranges_by_id
from dbt_cascade.files import write_whole
from dbt_cascade.project.destination import Destination
from dbt_cascade.project.warehouse.new_rows import Loads, RowCount
from dbt_cascade.time.text import as_utc
from dbt_cascade.words import say

FORMAT_VERSION = 1

_START_OVER = (
    "Restore it, or delete it to start over. If you start over, run `dbt-cascade audit --plan` to "
    "find the rows that arrived late in the meantime."
)


@dataclass(frozen=True)
class State:
    project: str
    target: str
    destination: Destination
    run: str | None = None
    """The id of the run that wrote the file."""
    built_until: Mapping[str, datetime] = field(default_factory=dict)
    """For each node, the time up to which its work is either done or recorded in `backlog`."""
    sources: Mapping[str, Loads] = field(default_factory=dict)
    seeds: Mapping[str, str] = field(default_factory=dict)
    """dbt's checksum of each file."""
    backlog: Backlog = field(default_factory=Backlog)


@dataclass(frozen=True)
class CatchUp:
    """One run's update to the state file."""

    file: Path
    planned_from: str | None
    state: State
    """The state once all of the run's work has succeeded."""

    @classmethod
    def after(cls, file: Path, before: State, **changes: Any) -> CatchUp:
        return cls(file, before.run, replace(before, run=uuid.uuid4().hex, **changes))

    def record(self, backlog: Backlog) -> None:
        """Write the state with `backlog` as unfinished work, so that a later run can do it."""
        from filelock import FileLock

        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.file}.lock"):
                if read_state(self.file, self.state).run not in (self.planned_from, self.state.run):
                    say(f"note: {self.file} was not updated, as a later catch-up has written it")
                    return
                state = replace(self.state, backlog=self.state.backlog | backlog)
                write_whole(self.file, json.dumps(_state_document(state)) + "\n", durable=True)
        except OSError as error:
            raise OutputError(
                f"cannot write {self.file}: {error.strerror}. Name another place with --state-file."
            ) from None

    def to_document(self, project_dir: Path) -> dict[str, Any]:
        is_inside = self.file.is_relative_to(project_dir)
        return {
            "file": str(self.file.relative_to(project_dir) if is_inside else self.file),
            "planned_from": self.planned_from,
            "state": _state_document(self.state),
        }

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> CatchUp:
        """The file's path may be relative. Call `at` to resolve it."""
        return cls(Path(document["file"]), document["planned_from"], _state(document["state"]))

    def at(self, project_dir: Path) -> CatchUp:
        return replace(self, file=project_dir / self.file)


def default_file(project_dir: Path, target: str) -> Path:
    return project_dir / ".dbt-cascade" / f"catch-up-{quote(target, safe='')}.json"


def read_state(file: Path, ours: State) -> State:
    """The file must be for the project and target of `ours`. A missing file means a first run."""
    try:
        state = _state(json.loads(file.read_bytes()))
    except FileNotFoundError:
        return State(ours.project, ours.target, ours.destination)
    except OSError as error:
        raise StateFileError(
            f"cannot read {file}: {error.strerror}. Name the state file with --state-file."
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise StateFileError(f"{file} is not a valid state file: {cause}. {_START_OVER}") from None
    is_ours = (state.project, state.target) == (ours.project, ours.target)
    if not (is_ours and state.destination.is_same_as(ours.destination)):
        theirs, found = _in_words(state), _in_words(ours)
        found += " on another server or in another file" if found == theirs else ""
        raise StateFileError(
            f"{file} belongs to {theirs}, but this run is for {found}. "
            "Give each target its own --state-file."
        )
    return state


def _in_words(state: State) -> str:
    return f"target '{state.target}' of project '{state.project}' ({state.destination.label})"


def _state_document(state: State) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "project": state.project,
        "target": state.target,
        "destination": asdict(state.destination),
        "run": state.run,
        "owed": pairs_by_id(state.backlog.pending),
        "doubted": pairs_by_id(state.backlog.doubted),
        "unfinished_since": state.backlog.since and state.backlog.since.isoformat(),
        "built_until": {id_: when.isoformat() for id_, when in state.built_until.items()},
        "seeds": state.seeds,
        "sources": {
            id_: {
                "column": loads.column,
                "since": loads.since.isoformat(),
                "loads": [
                    [start.isoformat(), count.rows, count.last.isoformat()]
                    for start, count in loads.counts.items()
                ],
            }
            for id_, loads in state.sources.items()
        },
    }


def _state(document: Mapping[str, Any]) -> State:
    if document["format_version"] > FORMAT_VERSION:
        raise StateFileError("a newer dbt_cascade wrote the state file. Upgrade dbt-cascade.")
    destination, since = document["destination"], document["unfinished_since"]
    return State(
        document["project"],
        document["target"],
        Destination(destination["label"], tuple(destination["digests"])),
        document["run"],
        {id_: _instant(when) for id_, when in document["built_until"].items()},
        {id_: _loads(each) for id_, each in document["sources"].items()},
        dict(document["seeds"]),
        Backlog(
            ranges_by_id(document["owed"]),
            ranges_by_id(document["doubted"]),
            since and _instant(since),
        ),
    )


def _loads(document: Mapping[str, Any]) -> Loads:
    counts = {
        _instant(at): RowCount(int(rows), _instant(last)) for at, rows, last in document["loads"]
    }
    return Loads(document["column"], _instant(document["since"]), counts)


def _instant(text: str) -> datetime:
    return as_utc(datetime.fromisoformat(text))
