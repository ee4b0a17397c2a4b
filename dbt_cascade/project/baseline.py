"""Parse the project as it was at a git merge base, without touching the repository."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dbt_cascade.errors import RequestError
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.options import DbtOptions
from dbt_cascade.project.runner import invoke

_DEFAULT_REFS = ("master", "main", "origin/master", "origin/main")
_PACKAGE_FILES = ("packages.yml", "dependencies.yml", "package-lock.yml")
_VERSIONS_TRIED = 30
_OR_USE_STATE = "or give a folder of artifacts with --state."


def parse_merge_base(project: DbtProject, against: str | None, folder: Path) -> Path:
    """Return a state folder, inside `folder`, that holds the merge base's manifest.json."""
    options, commit = check_out_merge_base(project, against, folder)
    state = Path(str(options.values["target_path"]))
    invoke(
        ["parse", *options.for_loading(), "--write-json", f"--target-path={state}"],
        f"parse the merge base {commit[:10]}",
    )
    return state


def check_out_merge_base(
    project: DbtProject, against: str | None, folder: Path
) -> tuple[DbtOptions, str]:
    """Check the merge base out inside `folder`. Return the options to parse it, and its commit."""
    top = _git(project.root, "rev-parse", "--show-toplevel")
    if top is None:
        raise RequestError(
            f"there is no earlier version to compare with, as {project.root} is not in a git "
            f"repository. Run from a clone, {_OR_USE_STATE}"
        )
    repository, tree = Path(top).resolve(), folder / "tree"
    commit = _merge_base(repository, against)
    _check_out(repository, commit, tree)
    old_root = tree / project.root.relative_to(repository)
    if not (old_root / "dbt_project.yml").is_file():
        raise RequestError(
            f"the project did not exist at the merge base {commit[:10]}. "
            f"Name a later ref with --against, {_OR_USE_STATE}"
        )
    state = folder / "state"
    options = project.options.but(project_dir=str(old_root), target_path=str(state))
    if _has_same_packages(project.root, old_root):
        _link_packages(project, old_root, repository, tree)
    else:
        doing = f"install the packages of the merge base {commit[:10]}"
        invoke(["deps", *options.for_loading()], doing)
    state.mkdir()
    with suppress(OSError):  # With the cache, dbt parses only the files that differ.
        shutil.copyfile(project.parse_cache, state / project.parse_cache.name)
    return options, commit


def _merge_base(repository: Path, against: str | None) -> str:
    refs = (against,) if against else _DEFAULT_REFS
    verify = ("rev-parse", "--verify", "--end-of-options")
    tip = next(filter(None, (_git(repository, *verify, f"{ref}^{{commit}}") for ref in refs)), None)
    if commit := tip and _git(repository, "merge-base", "HEAD", tip):
        return commit
    named = against or "master or main"
    problem = f"HEAD has no merge base with {named}" if tip else f"git knows no ref {named}"
    if _git(repository, "rev-parse", "--is-shallow-repository") == "true":
        raise RequestError(
            f"{problem}, and this clone is shallow. Fetch that branch and the history with "
            f"`git fetch --unshallow` (`fetch-depth: 0` on GitHub Actions), {_OR_USE_STATE}"
        )
    raise RequestError(f"{problem}. Fetch it, name another ref with --against, {_OR_USE_STATE}")


def _check_out(repository: Path, commit: str, tree: Path) -> None:
    """An index of our own leaves the user's index and worktree list as they are."""
    tree.mkdir(parents=True)
    index = {"GIT_INDEX_FILE": str(tree.parent / "index")}
    for command in (["read-tree", commit], ["checkout-index", "--all", f"--prefix={tree}/"]):
        if _git(repository, "-c", "core.splitIndex=false", *command, **index) is None:
            raise RequestError(
                f"git could not read the merge base {commit[:10]}. Fetch it, {_OR_USE_STATE}"
            )


def _has_same_packages(root: Path, old_root: Path) -> bool:
    def text(path: Path) -> bytes | None:
        return path.read_bytes() if path.exists() else None

    # Many projects leave the lock file untracked.
    names = _PACKAGE_FILES if (old_root / "package-lock.yml").exists() else _PACKAGE_FILES[:2]
    return all(text(root / name) == text(old_root / name) for name in names)


def _link_packages(project: DbtProject, old_root: Path, repository: Path, tree: Path) -> None:
    """Link the installed packages. For one that is in this repository, link its old version."""
    if not project.packages_dir.is_dir() or not project.packages_dir.is_relative_to(project.root):
        return
    old_packages = old_root / project.packages_dir.relative_to(project.root)
    old_packages.mkdir(parents=True, exist_ok=True)
    for installed in project.packages_dir.iterdir():
        source, link = installed.resolve(), old_packages / installed.name
        if source.is_relative_to(repository):
            as_it_was = tree / source.relative_to(repository)
            source = as_it_was if (as_it_was / "dbt_project.yml").exists() else source
        if not link.exists():
            link.unlink(missing_ok=True)
            link.symlink_to(source)


def versions_in_git(file: Path) -> Iterator[bytes]:
    """The file's content in its latest commits, newest first. Nothing if it is not in git."""
    if shutil.which("git") is None:
        return
    log = _git(file.parent, "log", "--all", f"-{_VERSIONS_TRIED}", "--format=%H", "--", file.name)
    for commit in (log or "").split():
        if content := _git_output(file.parent, "cat-file", "--filters", f"{commit}:./{file.name}"):
            yield content


def _git(folder: Path, *args: str, **variables: str) -> str | None:
    output = _git_output(folder, *args, **variables)
    return None if output is None else os.fsdecode(output).strip()


def _git_output(folder: Path, *args: str, **variables: str) -> bytes | None:
    """None if the command fails."""
    try:
        finished = subprocess.run(
            ["git", *args], cwd=folder, env={**os.environ, **variables}, capture_output=True
        )
    except FileNotFoundError:
        raise RequestError(
            f"finding the merge base needs git. Install it, {_OR_USE_STATE}"
        ) from None
    return None if finished.returncode else finished.stdout
