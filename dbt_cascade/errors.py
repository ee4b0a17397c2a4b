"""Everything that dbt_cascade raises. Each message names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class CascadeError(Exception):
    """The base of all our errors."""


class RequestError(CascadeError):
    """The options cannot be planned: bad dates, an unknown name, an empty selection."""


class ProjectError(CascadeError):
    """dbt cannot load the project, or one of its files is broken."""


class ModelError(CascadeError):
    """A model's `meta.zhao` or SQL would make the run fail or write wrong rows."""


class StrictError(CascadeError):
    """Under `strict=True`, the plan has warnings, leaves something stale or has changed."""

    def __init__(self, message: str, plan: Any = None) -> None:
        super().__init__(message)
        self.plan = plan
        """The plan that was refused."""


class OutputError(CascadeError):
    """A file cannot be written."""


class ResumeError(CascadeError):
    """The job is missing, or dbt's results belong to another run."""


class StateFileError(CascadeError):
    """The state file of `--catch-up` is damaged, or belongs to another target."""


class UnsafeJobError(CascadeError):
    """Running the job here would lose rows or write wrong ones, so nothing was built."""


class JobRunningError(CascadeError):
    """Another process is running the job."""


class WarehouseError(CascadeError):
    """A query that only reads from the warehouse has failed, or cannot be run."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Return ` Did you mean 'x'?` if one of `known` is close to `typed`, and otherwise ''."""
    close = get_close_matches(typed.lower(), known, n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
