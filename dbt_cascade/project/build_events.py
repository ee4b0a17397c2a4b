"""Follow a running `dbt build` through its events: what has finished, and what has failed."""

from __future__ import annotations

import json
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dbt_cascade.project.runner import explain
from dbt_cascade.time.ranges import Ranges, Window
from dbt_cascade.time.text import parse_range

FINISHED = ("success", "pass", "warn", "no-op")
_FAILED = ("error", "fail", "runtime error")
_FROM_A_THREAD = "Exception on worker thread. "
_ALSO_REPLACES = "dbt_cascade also replaces "
"""How macros/repair/_moved_keys.sql starts its line in the log."""

OnDone = Callable[[str, Window | None, float], object]
"""Takes the unique id, the batch if it is one, and the seconds that it took."""


class BuildListener:
    """A callback for dbt, which calls it from all of its threads."""

    def __init__(
        self,
        batches: Mapping[str, Sequence[Window]],
        on_done: OnDone,
        on_failed_test: Callable[[str], object],
        on_also_replaced: Callable[[str, Ranges], object] | None = None,
    ) -> None:
        self._batches = batches
        self._on_done = on_done
        self._on_failed_test = on_failed_test
        self._on_also_replaced = on_also_replaced
        self.failures: dict[str, str] = {}
        """dbt's first message for each node or hook that failed, by unique id."""
        self.failed_queries: set[tuple[str, Window]] = set()

    def __call__(self, event: Any) -> None:
        name = event.info.name
        if name == "LogBatchResult":
            data = event.data
            id_ = data.node_info.unique_id
            if data.node_info.node_status == "success" and data.status != "skipped":
                self._on_done(id_, self._batches[id_][data.batch_index - 1], data.execution_time)
            elif data.status == "error":
                self.failed_queries.add((id_, self._batches[id_][data.batch_index - 1]))
        elif name == "NodeFinished":
            id_, result = event.data.node_info.unique_id, event.data.run_result
            if result.status in _FAILED:
                self._fail(id_, result.message)
                if result.status == "fail":
                    self._on_failed_test(id_)
            elif result.status in FINISHED and id_ not in self._batches:
                self._on_done(id_, None, result.execution_time)
        elif name == "GenericExceptionOnRun":  # The result of a batch says only ERROR.
            self._fail(event.data.unique_id, event.data.exc)
        elif name == "LogHookEndLine" and event.data.status in _FAILED:
            self._fail(event.data.node_info.unique_id, "the hook failed")
        elif name == "JinjaLogDebug" and event.data.msg.startswith(_ALSO_REPLACES):
            self._also_replaced(**json.loads(event.data.msg.removeprefix(_ALSO_REPLACES)))

    def _also_replaced(self, unique_id: str, days: list[str]) -> None:
        if self._on_also_replaced:
            self._on_also_replaced(unique_id, Ranges(parse_range(day, unique_id) for day in days))

    def _fail(self, unique_id: str, message: str) -> None:
        self.failures.setdefault(unique_id, explain(message.removeprefix(_FROM_A_THREAD)))


class CleanStop:
    """A callback that ends a run once `is_due`: running queries finish, and no other starts.

    dbt has no such switch. But a node whose start raises an error is simply not run.
    """

    def __init__(self, is_due: Callable[[], bool], passes_to: Callable[[Any], None]) -> None:
        self._is_due = is_due
        self._passes_to = passes_to
        self._busy: set[int] = set()
        self._turn = threading.Condition()
        self._has_stopped = False

    def __call__(self, event: Any) -> None:
        name = event.info.name
        if not self._has_stopped:
            self._passes_to(event)
        if name == "NodeCompiling":
            self._start_or_stop()
        elif name == "NodeFinished":
            with self._turn:
                self._busy.discard(threading.get_ident())
                self._turn.notify_all()
        elif name == "MainEncounteredError" and isinstance(sys.exc_info()[1], KeyboardInterrupt):
            _close_the_log()  # dbt would go on to print a traceback.

    def _start_or_stop(self) -> None:
        from dbt_common.exceptions import DbtRuntimeError

        with self._turn:
            if not self._is_due():
                self._busy.add(threading.get_ident())
                return
            self._busy.discard(threading.get_ident())
            self._turn.notify_all()
            self._turn.wait_for(lambda: not self._busy)
            self._has_stopped = True
            _close_the_log()  # It would show an error for all that is left.
        raise DbtRuntimeError("dbt-cascade ran out of time, and did not start this.")


def _close_the_log() -> None:
    from dbt_common.events.event_manager_client import get_event_manager

    get_event_manager().loggers = []
