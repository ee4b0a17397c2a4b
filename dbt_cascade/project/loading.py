"""Get dbt's Manifest, by parsing or from the user, and what dbt resolved on the way."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt_cascade.errors import ProjectError
from dbt_cascade.project.destination import Destination
from dbt_cascade.project.options import DbtOptions
from dbt_cascade.project.runner import explain, invoke, scratch_folder
from dbt_cascade.project.secrets import refuse_secrets
from dbt_cascade.project.settings import StrPath, absolute

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

PARSE_CACHE = "partial_parse.msgpack"


@dataclass(frozen=True)
class DbtProject:
    """A parsed project. All of this module runs inside `as_guest`."""

    manifest: Manifest
    manifest_path: Path | None
    is_parsed: bool
    """False where the user gave the manifest, which may be older than the files."""
    options: DbtOptions
    root: Path
    target: str
    destination: Destination
    target_dir: Path
    packages_dir: Path
    selectors: dict[str, Any]
    runs_batches: bool
    """False where a custom strategy makes dbt run microbatch models whole."""
    selects_eagerly: bool
    """Whether selecting a node selects all its tests, as it does by default."""
    hangs_at: int | None
    """dbt 1.10 deadlocks with this many models waiting on concurrent batches."""
    config: Any
    """dbt's RuntimeConfig."""

    @property
    def threads(self) -> int:
        return _threads(self.options, self.config.threads)

    @property
    def cache_dir(self) -> Path | None:
        """The folder of our caches and timings, unless it is inside the `--state` folder."""
        return None if _holds_state(self.options, self.target_dir) else self.target_dir / "zhao"

    @property
    def parse_cache(self) -> Path:
        return _parse_folder(self.options, self.target_dir) / PARSE_CACHE

    @cached_property
    def manifest_without_tests(self) -> Manifest:
        nodes = {id_: n for id_, n in self.manifest.nodes.items() if not id_.startswith("test.")}
        return replace(self.manifest, nodes=nodes, unit_tests={})


def load(options: DbtOptions, given: StrPath | Manifest | None) -> DbtProject:
    from dbt.adapters.capability import Capability
    from dbt.adapters.factory import FACTORY
    from dbt.version import __version__ as dbt_version

    root = Path(str(options.values["project_dir"]))
    refuse_secrets(options.values, root, options.values.get("target"))  # dbt caches its parse.
    target_dir = _target_dir(root, options)
    path = absolute(given) if isinstance(given, str | os.PathLike) else None
    with scratch_folder() as scratch:
        flags = [*options.for_loading(), "--no-write-json"]
        if given is None:
            cache = _cache_folder(options, target_dir) or scratch
            manifest = invoke(["parse", *flags, f"--target-path={cache}"], "parse the project")
        else:
            manifest = _read_manifest(path) if path else _checked(given)
            # The cheapest command that resolves the profile and the project's flags.
            nothing = ["--select=resource_type:analysis", "--resource-type=exposure"]
            invoke(
                ["ls", *flags, *nothing, f"--target-path={scratch}"], "load the project", manifest
            )
    adapter: Any = next(iter(FACTORY.adapters.values()))
    config = adapter.config
    if manifest.metadata.project_name not in (None, config.project_name):
        raise ProjectError(
            f"the manifest is of project '{manifest.metadata.project_name}', but {root} is "
            f"'{config.project_name}'. Name the manifest's project with --project-dir."
        )
    can_hang = dbt_version.startswith("1.10.") and adapter.supports(
        Capability.MicrobatchConcurrency
    )
    return DbtProject(
        manifest=manifest,
        manifest_path=path,
        is_parsed=given is None,
        options=options,
        root=root,
        target=config.target_name,
        destination=Destination.of(config),
        target_dir=target_dir,
        packages_dir=root / config.packages_install_path,
        selectors=config.manifest_selectors,
        runs_batches=manifest.use_microbatch_batches(config.project_name),
        selects_eagerly=config.args.INDIRECT_SELECTION == "eager",
        hangs_at=_threads(options, config.threads) if can_hang else None,
        config=config,
    )


def _threads(options: DbtOptions, in_profile: int) -> int:
    given = str(options.values.get("threads", ""))
    return int(given) if given.isdecimal() else in_profile


def _target_dir(root: Path, options: DbtOptions) -> Path:
    from dbt.config.project import load_raw_project
    from dbt.config.renderer import DbtProjectYamlRenderer
    from dbt.config.utils import parse_cli_vars

    if "target_path" in options.values:
        return absolute(root / str(options.values["target_path"]))
    try:
        renderer = DbtProjectYamlRenderer(
            None, parse_cli_vars(str(options.values.get("vars", "{}")))
        )
        written = load_raw_project(str(root)).get("target-path", "target")
        return absolute(root / renderer.render_value(written))
    except Exception:  # The parse that follows says what is wrong with dbt_project.yml.
        return root / "target"


def _cache_folder(options: DbtOptions, target_dir: Path) -> Path | None:
    """Where dbt keeps its partial parse, or None if that is read-only or the `--state` folder.

    dbt keys that cache on `--target` as typed, and `dbt retry` of a job always names its target. With
    a typed target the two share one cache. Without, each would throw away the other's, so
    ours is a copy.
    """
    if _holds_state(options, target_dir):
        return None
    folder = _parse_folder(options, target_dir)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / PARSE_CACHE).exists():
            shutil.copyfile(target_dir / PARSE_CACHE, folder / PARSE_CACHE)
    return folder if os.access(folder, os.W_OK) else None


def _parse_folder(options: DbtOptions, target_dir: Path) -> Path:
    return target_dir if "target" in options.values else target_dir / "zhao" / "parse"


def _holds_state(options: DbtOptions, target_dir: Path) -> bool:
    return "state" in options.values and target_dir.is_relative_to(str(options.values["state"]))


def _read_manifest(path: Path) -> Manifest:
    from dbt.artifacts.schemas.manifest import WritableManifest
    from dbt.contracts.graph.manifest import Manifest

    try:
        written = WritableManifest.read_and_check_versions(str(path))
        return Manifest.from_writable_manifest(written)
    except Exception as error:  # dbt raises errors of any type for a broken file.
        raise ProjectError(
            f"{path} is not a manifest that dbt can read. Write it again with `dbt parse`, or "
            f"leave out the option that names it. ({explain(error)[:300]})"
        ) from None


def _checked(given: object) -> Manifest:
    from dbt.contracts.graph.manifest import Manifest

    if not isinstance(given, Manifest):
        raise ProjectError(f"manifest= takes a path or dbt's Manifest, not {type(given).__name__}.")
    return given
