"""How dbt is started for a plan: its command, folders and options."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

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

    def command(self, args: Sequence[str]) -> str:
        return shlex.join([*self.dbt_command, *args])

    def standalone_command(self, args: list[str]) -> str:
        """A shell command that acts on the plan's project and target from any folder."""
        return self.command([*args, *self.step_flags])
