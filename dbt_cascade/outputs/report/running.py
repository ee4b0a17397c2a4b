"""What the report needs to know about how a plan is run."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from dbt_cascade.execution.expected import Expected
from dbt_cascade.execution.job_folder import JobFolder
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.steps import Step
from dbt_cascade.execution.tasks import Task

_FLAGS_THAT_APPLY_SHARES = ("--project-dir", "--profiles-dir", "--target", "--vars")


@dataclass(frozen=True)
class Running:
    launch: Launch
    steps: Sequence[Step]
    tasks: Mapping[str, Task]
    steps_of: Callable[[Sequence[Task]], Sequence[Step]]
    expected: Expected | None
    left_by_dbt_alone: str | None
    folder: JobFolder | None
    """Where the plan's job was saved, if it was."""

    def apply_saved_job(self) -> str:
        place = ["--project-dir", self.launch.project_dir, *self._job_dir_flag]
        return self.launch.our_command(["apply", *place])

    def apply_new_plan(self, request: Sequence[str]) -> str:
        """The command that plans and applies `request` on this project and target, from any folder."""
        shared: list[str] = []
        for_dbt: list[str] = []
        words = iter(self.launch.step_flags)
        for word in words:
            if word in _FLAGS_THAT_APPLY_SHARES:
                shared += [word, next(words)]
            else:
                for_dbt.append(word)
        shared += ["--dbt-args", shlex.join(for_dbt)] if for_dbt else []
        return self.launch.our_command(["apply", *request, *shared, *self._job_dir_flag])

    @property
    def _job_dir_flag(self) -> list[str]:
        if (
            not self.folder
            or self.folder.path == JobFolder.find(None, self.launch.project_dir).path
        ):
            return []
        return ["--job-dir", str(self.folder.path)]
