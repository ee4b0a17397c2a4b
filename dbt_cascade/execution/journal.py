"""The journal beside a job: a line for each run that starts, and each batch or node that ends."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from dbt_cascade.errors import OutputError
from dbt_cascade.execution.moved_rows import Moved
from dbt_cascade.execution.ranges_document import pairs, ranges_of
from dbt_cascade.time.ranges import ALWAYS, Ranges, Window

APPLY = "apply"
"""The name of a run of `apply`. A run of `dbt retry` is named by dbt's invocation id."""


class Done(NamedTuple):
    unique_id: str
    batch: Window | None


@dataclass
class History:
    """What has happened since a job was last written."""

    runs: set[str] = field(default_factory=set)
    done: list[Done] = field(default_factory=list)
    failed_tests: set[str] = field(default_factory=set)
    moved: Moved = field(default_factory=Moved)
    timed: list[tuple[str, Window | None, float]] = field(default_factory=list)
    """Each batch, model or test, with its seconds."""


class Journal:
    """Each line has the job's mark, so lines from an earlier job or version of it are ignored."""

    def __init__(self, path: Path, mark: str) -> None:
        self._path = path
        self._mark = mark
        self._lock = threading.Lock()

    def read(self) -> History:
        history = History()
        for line in self._lines():
            # A kill can leave half a line. That batch then runs again, which does no harm.
            with suppress(ValueError, LookupError, TypeError):
                self._add(history, json.loads(line))
        return history

    def start(self, run: str) -> None:
        self._write({"run": run}, before="\n")

    def record(
        self, unique_id: str, batch: Window | None, seconds: float, is_whole: bool = False
    ) -> None:
        """`is_whole` says that the seconds are those of a full refresh."""
        bounds = {"batch": [bound.isoformat() for bound in batch]} if batch else {}
        whole = {"is_whole": True} if is_whole else {}
        self._write({"done": unique_id, **bounds, "seconds": round(seconds, 3), **whole})

    def record_moved(self, unique_id: str, vacated: Ranges, wrong: Ranges) -> None:
        self._write({"moved": unique_id, "vacated": pairs(vacated), "wrong": pairs(wrong)})

    def record_failed_test(self, unique_id: str) -> None:
        self._write({"failed_test": unique_id})

    def _add(self, history: History, entry: dict[str, Any]) -> None:
        if entry["job"] != self._mark:
            return
        if "run" in entry:
            history.runs.add(entry["run"])
        elif "moved" in entry:
            id_ = entry["moved"]
            vacated, wrong = ranges_of(entry["vacated"]), ranges_of(entry["wrong"])
            history.moved |= Moved({id_: vacated}, {id_: wrong})
        elif "failed_test" in entry:
            history.failed_tests.add(entry["failed_test"])
        else:
            bounds = [datetime.fromisoformat(bound) for bound in entry.get("batch", ())]
            done = Done(entry["done"], Window(*bounds) if bounds else None)
            history.done.append(done)
            if entry["seconds"]:
                timed = ALWAYS.windows[0] if entry.get("is_whole") else done.batch
                history.timed.append((done.unique_id, timed, float(entry["seconds"])))

    def _lines(self) -> Iterator[bytes]:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            yield from file

    def _write(self, entry: dict[str, Any], before: str = "") -> None:
        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        line = json.dumps({"job": self._mark, "at": now, **entry})
        try:
            with self._lock, self._path.open("a") as file:
                file.write(f"{before}{line}\n")
        except OSError as error:
            raise OutputError(
                f"cannot write the journal {self._path}: {error.strerror}. "
                "Check the folder's permissions and free space."
            ) from None
