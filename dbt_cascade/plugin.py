"""A dbt plugin that makes `dbt retry` of one of our jobs safe, and does nothing else.

dbt creates it in every command, so the rest of dbt_cascade is imported only once a job is seen.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from dbt.flags import get_flags
from dbt.plugins.manager import dbtPlugin
from dbt_common.events.event_manager_client import add_callback_to_manager
from dbt_common.exceptions import DbtRuntimeError

from dbt_cascade.execution.job_signs import MARK_PREFIX, ONLY_APPLY

_HEAD_BYTES = 4096


class RetryGuard(dbtPlugin):
    """Listens to dbt's events. Under --no-write-json, dbt skips the hook that gets the manifest."""

    def initialize(self) -> None:
        flags: Any = get_flags()
        if getattr(flags, "WHICH", None) != "retry":
            return
        self._state: Path | None = getattr(flags, "STATE", None)
        self._until_the_end = ExitStack()
        self._keep_journal: Callable[[Any], None] | None = None
        head = self._head_of_results(flags)
        if ONLY_APPLY.encode() in head:
            raise DbtRuntimeError(
                "This dbt_cascade job needs several dbt invocations, or replaces a table, so "
                "`dbt retry` cannot run it. Run `dbt-cascade apply` instead."
            )
        if MARK_PREFIX.encode() in head and getattr(flags, "warn_error", None) is False:
            # dbt would pass this project flag to itself as --no-warn-error, and then reject it.
            object.__setattr__(flags, "warn_error", None)
        add_callback_to_manager(self._on_event)

    def _head_of_results(self, flags: Any) -> bytes:
        with suppress(OSError, TypeError, AttributeError):
            results = Path(flags.PROJECT_DIR, self._state or "target", "run_results.json")
            with results.open("rb") as file:
                return file.read(_HEAD_BYTES)
        return b""

    def _on_event(self, event: Any) -> None:
        name = event.info.name
        if name == "CommandCompleted":
            self._until_the_end.close()
        elif self._keep_journal:
            self._keep_journal(event)
        elif name == "FoundStats":  # The project is parsed, and no hook or node has run.
            excluded = getattr(get_flags(), "EXCLUDE", None) or ()
            if any(str(selector).startswith(MARK_PREFIX) for selector in excluded):
                self._guard()

    def _guard(self) -> None:
        from dbt_cascade.errors import CascadeError
        from dbt_cascade.execution.retry_guard import guard
        from dbt_cascade.project.retrying import Retry

        try:
            self._keep_journal = guard(Retry(self._state), self._until_the_end)
        except CascadeError as error:
            raise DbtRuntimeError(
                f"dbt_cascade stopped this job before any write: {error}"
            ) from None
