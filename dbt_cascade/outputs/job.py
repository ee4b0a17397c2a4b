"""The whole plan as one `dbt retry`: a run_results.json in which exactly the plan is unfinished."""

from __future__ import annotations

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from dbt_cascade.cascade.tasks import Task
from dbt_cascade.outputs.record import Launch, Origin
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import NEVER, Ranges


@dataclass(frozen=True)
class JobTask:
    unique_id: str
    name: str
    after: tuple[str, ...]
    is_test: bool = False
    grain: Grain | None = None
    """Set for a microbatch model, as are the fields below."""
    ranges: Ranges = NEVER
    batches_per_query: int = 1
    is_cumulative: bool = False
    past_horizon: Ranges = NEVER
    """Batches that the change reaches only once the horizon has moved on."""

    @classmethod
    def of(cls, task: Task, unbounded: Mapping[str, Ranges]) -> JobTask:
        model = task.model
        if model is None or model.action != "batches":
            return cls(task.unique_id, task.name, task.after, is_test=model is None)
        return cls(
            task.unique_id,
            task.name,
            task.after,
            grain=model.node.batch_size,
            ranges=model.ranges,
            batches_per_query=model.node.batches_per_query,
            is_cumulative=model.node.is_cumulative,
            past_horizon=unbounded.get(task.unique_id, NEVER) - model.ranges,
        )

    @property
    def batch_count(self) -> int:
        return self.grain.count(self.ranges) if self.grain else 0


@dataclass(frozen=True)
class Job:
    tasks: tuple[JobTask, ...]
    """In an order in which they can run."""
    launch: Launch
    created_at: datetime
    horizon: datetime
    follows_clock: bool
    ends_at_midnight: bool
    """The daily default stops at the last complete day."""

    @classmethod
    def of(
        cls,
        tasks: Sequence[Task],
        unbounded: Mapping[str, Ranges],
        launch: Launch,
        origin: Origin,
        created_at: datetime,
    ) -> Job:
        return cls(
            tuple(JobTask.of(task, unbounded) for task in tasks),
            launch,
            created_at,
            origin.start.horizon,
            origin.follows_clock,
            origin.start.source == "default_yesterday",
        )

    @cached_property
    def mark(self) -> str:
        """A selector that matches nothing. dbt copies it into the results of this job's runs."""
        identity = f"{self.created_at.isoformat()} {[task.unique_id for task in self.tasks]}"
        return f"tag:dbt_cascade_job_{hashlib.sha256(identity.encode()).hexdigest()[:16]}"


def retry_args(folder: Path, launch: Launch) -> list[str]:
    return ["retry", "--state", str(folder), *launch.retry_flags]


def shell_command(args: Sequence[str], launch: Launch) -> str:
    return shlex.join([*launch.dbt_command, *args])
