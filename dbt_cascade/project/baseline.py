"""Parse the project as it was at a git merge base, without touching the repository."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from dbt_cascade.errors import RequestError
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.runner import invoke

_DEFAULT_REFS = ("master", "main", "origin/master", "origin/main")
_PACKAGE_FILES = ("packages.yml", "dependencies.yml", "package-lock.yml")
_OR_STATE = "or give a folder of artifacts with --state."


def parse_merge_base(project: DbtProject, against: str | None, folder: Path) -> Path:
    """Return a state folder, inside `folder`, that holds the merge base's manifest.json."""
    top = _git(project.root, "rev-parse", "--show-toplevel")
    if top is None:
        raise RequestError(
            f"'state:' needs something to compare with, and {project.root} is not in a git "
            f"repository. Run from a clone, {_OR_STATE}"
        )
    repository, tree = Path(top).resolve(), folder / "tree"
    commit = _merge_base(repository, against)
    _check_out(repository, commit, tree)
    old_root = tree / project.root.relative_to(repository)
    if not (old_root / "dbt_project.yml").is_file():
        raise RequestError(
            f"the project did not exist at the merge base {commit[:10]}. "
            f"Name a later ref with --against, {_OR_STATE}"
        )
    flags = project.options.but(project_dir=str(old_root)).for_loading()
    if _has_same_packages(project.root, old_root):
        _link_packages(project, old_root, repository, tree)
    else:
        invoke(["deps", *flags], f"install the packages of the merge base {commit[:10]}")
    state = folder / "state"
    invoke(
        ["parse", *flags, "--write-json", f"--target-path={state}"],
        f"parse the merge base {commit[:10]}",
    )
    return state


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
            f"`git fetch --unshallow` (`fetch-depth: 0` on GitHub Actions), {_OR_STATE}"
        )
    raise RequestError(f"{problem}. Fetch it, name another with --against, {_OR_STATE}")


def _check_out(repository: Path, commit: str, tree: Path) -> None:
    """An index of our own leaves the user's index and worktree list as they are."""
    tree.mkdir(parents=True)
    index = {"GIT_INDEX_FILE": str(tree.parent / "index")}
    for command in (["read-tree", commit], ["checkout-index", "--all", f"--prefix={tree}/"]):
        if _git(repository, "-c", "core.splitIndex=false", *command, **index) is None:
            raise RequestError(
                f"git could not read the merge base {commit[:10]}. Fetch it, {_OR_STATE}"
            )


def _has_same_packages(root: Path, old_root: Path) -> bool:
    def text(path: Path) -> bytes | None:
        return path.read_bytes() if path.exists() else None

    # Many projects leave the lock file untracked.
    names = _PACKAGE_FILES if (old_root / "package-lock.yml").exists() else _PACKAGE_FILES[:2]
    return all(text(root / name) == text(old_root / name) for name in names)


def _link_packages(project: DbtProject, old_root: Path, repository: Path, tree: Path) -> None:
    """Borrow the installed packages, but take those kept in this repository as they were."""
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


def _git(folder: Path, *args: str, **variables: str) -> str | None:
    """The command's output, or None if it fails."""
    try:
        finished = subprocess.run(
            ["git", *args], cwd=folder, env={**os.environ, **variables}, capture_output=True
        )
    except FileNotFoundError:
        raise RequestError(
            f"'state:' needs git to find the merge base. Install it, {_OR_STATE}"
        ) from None
    return None if finished.returncode else os.fsdecode(finished.stdout).strip()
