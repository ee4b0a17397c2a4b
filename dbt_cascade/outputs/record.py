"""What the outputs need to know beyond the cascade's outcome."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from dbt_cascade.cascade.outcome import PlannedModel
from dbt_cascade.cascade.start import Start
from dbt_cascade.time.ranges import Ranges

# In a windowed run each of these destroys data, or skips work and reports success.
_UNSAFE = (
    "FULL_REFRESH",
    "EMPTY",
    "SAMPLE",
    "FAVOR_STATE",
    "RESOURCE_TYPES",
    "EXCLUDE_RESOURCE_TYPES",
)
UNSAFE_VARIABLES = tuple(
    f"{prefix}{name}" for name in _UNSAFE for prefix in ("DBT_", "DBT_ENGINE_")
)


@dataclass(frozen=True)
class Launch:
    """How the user's dbt is to be started."""

    dbt_command: tuple[str, ...]
    project_dir: str
    results_path: str
    options: Mapping[str, str | bool]
    """By dbt's parameter name, with the resolved `target`."""
    retry_flags: tuple[str, ...]
    step_flags: tuple[str, ...]

    def with_threads(self, count: int) -> Launch:
        flag = ("--threads", str(count))  # dbt takes the last one given.
        return replace(
            self,
            options={**self.options, "threads": str(count)},
            retry_flags=(*self.retry_flags, *flag),
            step_flags=(*self.step_flags, *flag),
        )

    def standalone_command(self, args: list[str]) -> str:
        """A shell command that acts on the plan's project and target from any folder."""
        return shlex.join([*self.dbt_command, *args, *self.step_flags])


@dataclass(frozen=True)
class Origin:
    """The request that a plan answers, and when and from what it was made."""

    generated_at: datetime
    as_of: datetime
    follows_clock: bool
    """False where the user fixed `as_of`."""
    selection: str
    anchor: str | None
    start: Start
    manifest_path: str | None
    manifest_generated_at: datetime
    max_days: int
    compat: str | None


@dataclass(frozen=True)
class Totals:
    models: int
    batches: int
    queries: int
    wide_window_batches: int
    """What one dbt window wide enough for every planned batch would run."""

    @classmethod
    def of(cls, models: Sequence[PlannedModel]) -> Totals:
        batched = [model for model in models if model.action == "batches"]
        wide = span(batched)
        grains = [model.node.batch_size for model in batched]
        counts = {grain: grain.count(grain.cover(wide)) for grain in set(grains)}
        return cls(
            len(models),
            sum(model.batch_count for model in batched),
            sum(model.query_count for model in batched),
            sum(counts[grain] for grain in grains),
        )


def span(models: Sequence[PlannedModel]) -> Ranges:
    """The one window that holds the ranges of all `models`."""
    if not models:
        return Ranges()
    return Ranges.between(min(m.ranges.start for m in models), max(m.ranges.end for m in models))
