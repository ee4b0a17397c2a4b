"""Select nodes by asking `dbt ls`."""

from __future__ import annotations

import json
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_cascade import __version__
from dbt_cascade.errors import RequestError, suggestion
from dbt_cascade.project.baseline import parse_merge_base
from dbt_cascade.project.cache import Cache, digest
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.naming import ids_by_fqn
from dbt_cascade.project.runner import invoke, scratch_folder
from dbt_cascade.project.secrets import scrub

EVERYTHING = "fqn:* source:*"

_STATE_METHODS = r"(state|result|source_status)"
_STATE_FILES = {
    "state": "manifest.json",
    "result": "run_results.json",
    "source_status": "sources.json",
}
_BUILT_OR_READ = ("model", "seed", "snapshot", "source")
_BY_NAME = {"fqn", "tag", "path", "file", "package", "source"}
_SELECTABLE = (
    "nodes",
    "sources",
    "functions",
    "exposures",
    "metrics",
    "semantic_models",
    "saved_queries",
)
_SELECTED_BY = (
    "unique_id",
    "fqn",
    "tags",
    "original_file_path",
    "patch_path",
    "empty",
    "depends_on_nodes",
)
_TESTS = ("test", "unit_test")
# Only through these operators can a test bring a model into a selection.
_ANCESTORS = re.compile(r"(?:^|[\s,])(?:\d*\+|@)")


@dataclass(frozen=True)
class Criteria:
    select: str = ""
    exclude: str = ""
    selector: str = ""

    def __str__(self) -> str:
        return f"selector:{self.selector}" if self.selector else self.select


@dataclass(frozen=True)
class Listing:
    unique_ids: frozenset[str]
    lists_tests: bool
    """If not, dbt selects every test of a selected node."""
    unmatched: tuple[str, ...]
    """The parts of the criteria that match nothing."""


def state_methods(project: DbtProject, criteria: Criteria) -> set[str]:
    """The selection methods in use that compare with earlier artifacts."""
    if not criteria.selector:
        return set(
            re.findall(rf"(?:^|[\s,+@]){_STATE_METHODS}:", f"{criteria.select} {criteria.exclude}")
        )
    if criteria.selector not in project.selectors:
        hint = suggestion(criteria.selector, project.selectors) or " Add it, or use --select."
        raise RequestError(f"--selector: selectors.yml has no '{criteria.selector}'.{hint}")
    definition = json.dumps(project.selectors[criteria.selector], default=str)
    return set(re.findall(rf'"method": "{_STATE_METHODS}"', definition))


def list_nodes(
    project: DbtProject, criteria: Criteria, state: Path | None, against: str | None
) -> Listing:
    """Call it inside `as_guest`. The latest plain selection is kept, as `dbt ls` is slow."""
    may_keep = _is_plain(criteria) and scrub(criteria.select) == criteria.select
    if not (project.cache_dir and project.selects_eagerly and may_keep):
        return _ask_dbt(project, criteria, state, against)
    cache = Cache(project.cache_dir / "selection.json", _names_and_edges(project))
    if kept := cache.get("ls", criteria.select):
        ids, unmatched = json.loads(kept)
        return Listing(frozenset(ids), False, tuple(unmatched))
    listing = _ask_dbt(project, criteria, state, against)
    cache.put(
        "ls", criteria.select, "", json.dumps([sorted(listing.unique_ids), listing.unmatched])
    )
    cache.save({criteria.select})
    return listing


def _is_plain(criteria: Criteria) -> bool:
    """Whether only the names, tags, files and parents of nodes decide it, and no test does."""
    if criteria.exclude or criteria.selector or _ANCESTORS.search(criteria.select):
        return False
    return set(re.findall(r"([\w.]+):", criteria.select)) <= _BY_NAME


def _names_and_edges(project: DbtProject) -> str:
    manifest = project.manifest_without_tests
    groups = (getattr(manifest, kind, {}) for kind in _SELECTABLE)
    nodes = [
        [getattr(node, name, None) for name in _SELECTED_BY]
        for group in groups
        for _, node in sorted(group.items())
    ]
    return digest(__version__, manifest.metadata.dbt_version, str(project.root), nodes)


def _ask_dbt(
    project: DbtProject, criteria: Criteria, state: Path | None, against: str | None
) -> Listing:
    methods = state_methods(project, criteria)
    unmatched: list[str] = []

    def note_unmatched(event: Any) -> None:
        if event.info.name == "NoNodesForSelectionCriteria":
            unmatched.append(event.data.spec_raw)

    with scratch_folder() as scratch:
        if methods == {"state"} and state is None:
            state = parse_merge_base(project, against, scratch / "baseline")
        for method in sorted(methods):
            _require_artifact(method, state)
        if "source_status" in methods:
            _copy_current_freshness(project, scratch)
        # Listing costs time for each node, and most nodes are tests.
        lists_tests = bool(criteria.exclude or criteria.selector) or not project.selects_eagerly
        types = [*_BUILT_OR_READ, *(_TESTS if lists_tests else ())]
        needs_tests = lists_tests or methods or _ANCESTORS.search(criteria.select)
        manifest = project.manifest if needs_tests else project.manifest_without_tests
        by_fqn = ids_by_fqn(manifest)
        args = [
            *("ls", *project.options.for_loading(), "--no-write-json", f"--target-path={scratch}"),
            *(f"--{name}={value}" for name, value in vars(criteria).items() if value),
            # Spelled out, so that no DBT_* variable changes them.
            f"--state={state if methods else scratch / 'none'}",
            f"--resource-type={' '.join(types)}",
            "--exclude-resource-type=analysis",
            *(["--output=selector"] if by_fqn else ["--output=json", "--output-keys=unique_id"]),
        ]
        rows = invoke(args, f"select '{criteria}'", manifest, note_unmatched)
    ids = frozenset(by_fqn[row] if by_fqn else json.loads(row)["unique_id"] for row in rows)
    return Listing(ids, lists_tests, tuple(unmatched))


def _require_artifact(method: str, state: Path | None) -> None:
    file = _STATE_FILES[method]
    if state is None or not (state / file).is_file():
        problem = "no --state was given" if state is None else f"{state} has none"
        raise RequestError(
            f"'{method}:' compares with an earlier {file}, and {problem}. "
            "Name the folder that holds it with --state."
        )


def _copy_current_freshness(project: DbtProject, scratch: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.copyfile(project.target_dir / "sources.json", scratch / "sources.json")
        return
    raise RequestError(
        f"'source_status:' needs today's sources.json in {project.target_dir}. "
        "Run `dbt source freshness` first."
    )
