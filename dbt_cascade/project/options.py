"""The user's dbt options, from our flags, `--dbt-args` and `DBT_*`, in one table.

dbt's own option definitions say what each one is called and which command takes it.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import yaml

from dbt_cascade.errors import ProjectError, RequestError, suggestion
from dbt_cascade.project.settings import StrPath, absolute, with_home
from dbt_cascade.project.unsafe_variables import UNSAFE

Value = str | bool

_SET_BY_THE_PLAN = {
    "select",
    "exclude",
    "selector",
    "event_time_start",
    "event_time_end",
    "project_dir",
}
_RECORDED_FROM_ENVIRONMENT = (
    *("target", "profile", "profiles_dir", "target_path", "state", "defer", "defer_state"),
    *("indirect_selection", "exclude_resource_types", *UNSAFE),
)
_MACHINE_SPECIFIC = ("profiles_dir", "target_path")
_PATHS = ("profiles_dir", "state", "defer_state")
_AFFECT_LOADING = (
    *("project_dir", "profiles_dir", "profile", "target", "vars", "indirect_selection"),
    *("partial_parse", "static_parser", "use_experimental_parser", "version_check"),
)


@dataclass(frozen=True)
class DbtOptions:
    """Values by dbt's parameter name. Paths are absolute, so that commands run from any cwd."""

    values: Mapping[str, Value]
    skipped_types: frozenset[str]
    """Resource types that the user's `dbt build` would leave out."""

    @classmethod
    def gather(
        cls,
        project_dir: Path,
        dbt_args: Sequence[str],
        profiles_dir: StrPath | None,
        target: str | None,
        variables: str | Mapping[str, Any] | None,
        recorded: Mapping[str, Value] | None = None,
    ) -> DbtOptions:
        """If a saved job has `recorded` its options, they replace those from the environment."""
        values = dict(_from_environment())
        if recorded is not None:
            here = {k: v for k, v in values.items() if k in _MACHINE_SPECIFIC}
            is_gone = not Path(str(recorded.get("profiles_dir")), "profiles.yml").is_file()
            kept = {k: v for k, v in recorded.items() if not (is_gone and k == "profiles_dir")}
            values = {**here, **kept}
        values.update(_from_words(dbt_args))
        for name in values.keys() & _PATHS:
            values[name] = str(locate(str(values[name]), project_dir))
        if profiles_dir:
            values["profiles_dir"] = str(absolute(profiles_dir))
        if target:
            values["target"] = target
        if variables or "vars" in values:
            values["vars"] = vars_text(variables or str(values["vars"]))
        values["project_dir"] = str(project_dir)
        values["profiles_dir"] = str(_profiles_dir(values.get("profiles_dir"), project_dir))
        skipped = str(values.pop("exclude_resource_types", "")).split()
        return cls({k: v for k, v in values.items() if k not in UNSAFE}, frozenset(skipped))

    def but(self, **changes: Value) -> DbtOptions:
        return DbtOptions({**self.values, **changes}, self.skipped_types)

    def for_running(self) -> DbtOptions:
        """Once the selection is made, only deferral needs the state."""
        unused = () if self.values.get("defer") else ("state",)
        return DbtOptions(
            {k: v for k, v in self.values.items() if k not in unused}, self.skipped_types
        )

    def for_loading(self) -> list[str]:
        """Flags for our own calls: those that decide what the project and the selection are."""
        return _flags({k: v for k, v in self.values.items() if k in _AFFECT_LOADING})

    def for_steps(self) -> list[str]:
        """Steps name their own tests, so `--indirect-selection` is theirs to set."""
        return _flags({k: v for k, v in self.values.items() if k != "indirect_selection"})

    def for_stage(self, command: str, selection: Path) -> list[str]:
        """A stage selects its nodes through `--state`. It writes no run_results.json."""
        values = {"defer": False, "send_anonymous_usage_stats": False, **self.values}
        if "state" in values:
            values.setdefault("defer_state", values["state"])
        values.update(state=str(selection), indirect_selection="empty", write_json=False)
        taken = _parameters(command)
        return _flags({k: v for k, v in values.items() if k in taken})

    def for_retry(self) -> list[str]:
        """`dbt retry` loads the project with its own flags before it reads those in the job."""
        taken = _parameters("retry").keys() - {"state", "indirect_selection"}
        if "vars" in self.values and not _survives_retry(str(self.values["vars"])):
            taken.remove("vars")
        return _flags({k: v for k, v in self.values.items() if k in taken})


def locate(path: StrPath, project_dir: Path) -> Path:
    """dbt takes a relative path from the project. We also try the current folder."""
    in_project = absolute(project_dir / with_home(path))
    return in_project if in_project.exists() else absolute(path)


def _parameters(command: str = "build") -> dict[str, click.Option]:
    from dbt.cli.main import cli

    options = (param for param in cli.commands[command].params if isinstance(param, click.Option))
    return {str(option.name): option for option in options}


def _flags(values: Mapping[str, Value]) -> list[str]:
    options = _parameters()
    words: list[str] = []
    for name, value in sorted(values.items()):
        flag = f"--{name.replace('_', '-')}"
        if flag not in options[name].opts:
            flag = max(options[name].opts, key=len)
        if isinstance(value, str):
            words += [flag, value]
        else:
            words += [flag] if value else options[name].secondary_opts[:1]
    return words


def _from_environment() -> Iterator[tuple[str, Value]]:
    options = _parameters()
    context = click.Context(click.Command("build"))
    for name in _RECORDED_FROM_ENVIRONMENT:
        option = options[name]
        if text := option.resolve_envvar_value(context):
            value = (
                text.strip().lower() in ("1", "t", "true", "y", "yes", "on")
                if option.is_flag
                else text
            )
            if value and name in UNSAFE:
                raise RequestError(f"DBT_{name.upper()} is set, and {UNSAFE[name]}. Unset it.")
            yield name, value


def _from_words(dbt_args: Sequence[str]) -> Iterator[tuple[str, Value]]:
    options = _parameters()
    names = {flag: name for name, o in options.items() for flag in (*o.opts, *o.secondary_opts)}
    words = list(dbt_args)
    while words:
        flag, has_value, text = words.pop(0).partition("=")
        if flag not in names:
            raise RequestError(
                f"--dbt-args: dbt build has no option '{flag}'.{suggestion(flag, names)}"
            )
        name = names[flag]
        if name in _SET_BY_THE_PLAN or name == "resource_types":
            raise RequestError(
                f"--dbt-args: the plan decides {flag}. Use dbt-cascade's own options."
            )
        if name in UNSAFE and flag in options[name].opts:
            raise RequestError(f"--dbt-args: {flag} {UNSAFE[name]}. Leave it out.")
        if options[name].is_flag and has_value:
            raise RequestError(f"--dbt-args: {flag} takes no value. Leave out '={text}'.")
        if options[name].is_flag:
            yield name, flag in options[name].opts
            continue
        if not has_value and not words:
            raise RequestError(f"--dbt-args: {flag} needs a value.")
        text = text if has_value else words.pop(0)
        while options[name].multiple and words and not words[0].startswith("-"):
            text += f" {words.pop(0)}"
        _refuse_bad_value(options[name], flag, text)
        yield name, text


def _refuse_bad_value(option: click.Option, flag: str, text: str) -> None:
    """Otherwise dbt would refuse it only when the job runs."""
    if isinstance(option.type, click.types.IntParamType | click.Choice) and not option.multiple:
        try:
            option.type(text, option)
        except click.BadParameter as error:
            raise RequestError(
                f"--dbt-args: correct the value of {flag}: {error.message}"
            ) from None


def vars_text(variables: str | Mapping[str, Any]) -> str:
    try:
        text = variables
        if not isinstance(text, str):
            text = yaml.safe_dump(dict(text), default_flow_style=True, width=sys.maxsize).strip()
        is_mapping = isinstance(yaml.safe_load(text), dict)
    except (yaml.YAMLError, ValueError):
        is_mapping = False
    if not is_mapping or not isinstance(text, str):
        raise RequestError("--vars must be a YAML mapping of plain values, such as '{region: eu}'.")
    return text


def _survives_retry(variables: str) -> bool:
    """`dbt retry` reads the vars on its command line back from their Python repr, as YAML."""
    parsed = yaml.safe_load(variables)
    try:
        return bool(yaml.safe_load(repr(parsed)) == parsed)
    except yaml.YAMLError:
        return False


def _profiles_dir(given: Value | None, project_dir: Path) -> Path:
    folders = [Path(str(given))] if given else [project_dir, Path.cwd(), Path.home() / ".dbt"]
    for folder in folders:
        if (folder / "profiles.yml").is_file():
            return folder
    searched = " or ".join(map(str, dict.fromkeys(folders)))
    raise ProjectError(
        f"there is no profiles.yml in {searched}. Name its folder with --profiles-dir."
    )
