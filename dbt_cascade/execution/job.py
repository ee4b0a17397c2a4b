"""The whole plan as one `dbt retry`: a run_results.json in which exactly the plan is unfinished."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.tasks import Task
from dbt_cascade.time.ranges import Ranges


@dataclass(frozen=True)
class Job:
    tasks: tuple[Task, ...]
    """In an order in which they can run."""
    launch: Launch
    created_at: datetime
    horizon: datetime
    follows_clock: bool
    ends_at_midnight: bool
    """The daily default stops at the last complete day."""
    past_horizon: Mapping[str, Ranges] = field(default_factory=dict)
    """Batches that the change reaches only once the horizon has moved on."""

    @cached_property
    def mark(self) -> str:
        """A selector that matches nothing. dbt copies it into the results of this job's runs."""
        identity = f"{self.created_at.isoformat()} {[task.unique_id for task in self.tasks]}"
        return f"tag:dbt_cascade_job_{hashlib.sha256(identity.encode()).hexdigest()[:16]}"


def retry_args(folder: Path, launch: Launch) -> list[str]:
    return ["retry", "--state", str(folder), *launch.retry_flags]
