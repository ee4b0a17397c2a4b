"""How dbt is started for a plan: its command, folders and options."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

_FOLDERS = ("_PROJECT_DIR", "_PROFILES_DIR")


@dataclass(frozen=True)
class Launch:
    dbt_command: tuple[str, ...]
    project_dir: str
    results_path: str
    options: Mapping[str, str | bool]
    """By dbt's parameter name, with the resolved `target`."""
    retry_flags: tuple[str, ...]
    step_flags: tuple[str, ...]
    names_target: bool = True
    """Whether the user typed the target. dbt's parse cache depends on that."""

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

    def from_here(self, text: str) -> str:
        """Commands for this terminal, without the folders that dbt finds by itself."""
        here = Path.cwd()
        if here != Path(self.project_dir) or any(name.endswith(_FOLDERS) for name in os.environ):
            return text
        profiles = here if (here / "profiles.yml").exists() else Path.home() / ".dbt"
        for flag in (["--project-dir", str(here)], ["--profiles-dir", str(profiles)]):
            text = re.sub(rf" {re.escape(shlex.join(flag))}(?![^\s`])", "", text)
        return text

    def our_command(self, args: Sequence[str]) -> str:
        """dbt-cascade is installed beside dbt, so `uv run dbt` makes it `uv run dbt-cascade`."""
        *wrapper, program = self.dbt_command
        return shlex.join([*(wrapper if program == "dbt" else ()), "dbt-cascade", *args])

    def portable(self) -> Launch:
        """The same launch with relative paths inside the project, such as `./profiles`."""
        root = Path(self.project_dir)

        def shorten(word: str) -> str:
            is_inside = word.startswith(self.project_dir) and Path(word).is_relative_to(root)
            return f"./{Path(word).relative_to(root).as_posix()}" if is_inside else word

        return self._with_words(shorten)

    def at(self, root: Path) -> Launch:
        """The same launch for the project in `root`."""
        portable = self.portable() if Path(self.project_dir).is_absolute() else self
        return portable._with_words(lambda word: str(root / word) if word[:2] == "./" else word)

    def _with_words(self, change: Callable[[str], str]) -> Launch:
        return replace(
            self,
            dbt_command=tuple(map(change, self.dbt_command)),
            project_dir=change(self.project_dir),
            results_path=change(self.results_path),
            options={k: change(v) if isinstance(v, str) else v for k, v in self.options.items()},
            retry_flags=tuple(map(change, self.retry_flags)),
            step_flags=tuple(map(change, self.step_flags)),
        )
