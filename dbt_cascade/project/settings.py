"""Find the project and read its zhao.yml files. Nothing here needs dbt."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from dbt_cascade.cascade.build_outcome import DEFAULT_MAX_DAYS
from dbt_cascade.errors import ProjectError, RequestError, suggestion

StrPath = str | os.PathLike[str]

_TEXT_KEYS = ("dbt-command", "dbt-args", "against")
_MAX_DAYS = "max-window-expansion-days"


@dataclass(frozen=True)
class Settings:
    dbt_command: str = "dbt"
    dbt_args: str = ""
    against: str | None = None
    max_days: int = DEFAULT_MAX_DAYS


def with_home(path: StrPath) -> Path:
    """Expand `~` as a shell does. `Path.expanduser` raises an error if the user is unknown."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def absolute(path: StrPath) -> Path:
    return with_home(path).resolve()


def find_project(project_dir: StrPath | None) -> Path:
    """Look where dbt would: the folder given, `DBT_PROJECT_DIR`, or here and above."""
    given = project_dir or os.getenv("DBT_ENGINE_PROJECT_DIR") or os.getenv("DBT_PROJECT_DIR")
    folder = absolute(given or ".")
    for candidate in [folder] if given else [folder, *folder.parents]:
        if (candidate / "dbt_project.yml").is_file():
            return candidate
    raise ProjectError(
        f"there is no dbt_project.yml in {folder}. "
        "Run from a dbt project, or name its folder with --project-dir."
    )


def shell_words(words: str | Sequence[str], option: str) -> list[str]:
    try:
        return shlex.split(words) if isinstance(words, str) else [str(word) for word in words]
    except ValueError as error:
        raise RequestError(f"{option}: {error}. Quote it as you would in a shell.") from None


def read_settings(project_dir: Path) -> Settings:
    """Merge the zhao.yml files from the git root down to the project."""
    upward = [project_dir, *project_dir.parents]
    root = next((i for i, folder in enumerate(upward) if (folder / ".git").exists()), 0)
    settings = Settings()
    for path in (folder / "zhao.yml" for folder in reversed(upward[: root + 1])):
        if path.exists():
            settings = replace(settings, **_read(path))
    return settings


def _read(path: Path) -> dict[str, Any]:
    try:
        document = _mapping(yaml.safe_load(_with_plain_spaces(path.read_bytes())), path, "the file")
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise ProjectError(
            f"{path} is not readable YAML. Fix it or save it as UTF-8: {error}"
        ) from None
    values: dict[str, Any] = {}
    for key, value in document.items():
        if key not in (*_TEXT_KEYS, "dbt-plan"):
            # Other keys belong to other tools, but a misspelt key of ours must not be ignored.
            meant = str(key).strip().lower().replace("_", "-")
            if meant in (*_TEXT_KEYS, "dbt-plan"):
                raise ProjectError(f"{path}: write '{key}' as '{meant}'.")
            if meant == _MAX_DAYS:
                raise ProjectError(f"{path}: indent '{key}' under 'dbt-plan:'.")
        elif key != "dbt-plan" and value is not None:
            values[key.replace("-", "_")] = _text(value, path, key)
    for key, value in _mapping(document.get("dbt-plan"), path, "dbt-plan").items():
        if key != _MAX_DAYS:
            hint = suggestion(str(key), [_MAX_DAYS]) or f" Its only key is {_MAX_DAYS}."
            raise ProjectError(f"{path}: dbt-plan has no key '{key}'.{hint}")
        days = str(value).strip().removesuffix(".0")
        if not days.isdecimal():
            raise ProjectError(f"{path}: {key} must be a whole number of days, but is {value!r}.")
        values["max_days"] = int(days)
    return values


def _with_plain_spaces(text: bytes) -> bytes:
    """Lines pasted from a web page hold no-break spaces."""
    return text.replace("\N{NO-BREAK SPACE}".encode(), b" ")


def _mapping(value: Any, path: Path, what: str) -> dict[Any, Any]:
    if value is not None and not isinstance(value, dict):
        raise ProjectError(f"{path}: {what} must hold `key: value` lines, but holds {value!r}.")
    return value or {}


def _text(value: Any, path: Path, key: str) -> str:
    if isinstance(value, list) and key != "against":
        return shlex.join(map(str, value))
    if not isinstance(value, str):
        raise ProjectError(f"{path}: {key} must be text, but is {value!r}. Put it in quotes.")
    return value.strip()
