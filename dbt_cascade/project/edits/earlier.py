"""The project as it was: at the git merge base, or in the manifest.json of a `--state` folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.errors import ProjectError, RequestError
from dbt_cascade.project import loading, seeds
from dbt_cascade.project.baseline import check_out_merge_base
from dbt_cascade.project.graphing import PACKAGE, GraphReader
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.runner import as_guest, explain, scratch_folder
from dbt_cascade.project.sql_reader import SqlReader


@dataclass(frozen=True)
class Earlier:
    name: str
    project: DbtProject
    graph: Graph
    files: Path | None
    """The folder with its dbt_project.yml and seeds, as a manifest has no vars or seed rows."""

    def seed(self, now: DbtProject, node: Node) -> bytes | None:
        """The seed's earlier file, if that can be found."""
        old: Any = self.project.manifest.nodes[node.unique_id]
        if self.project.is_parsed:
            return seeds.path_of(self.project, self.graph[node.unique_id]).read_bytes()
        places = [self.files / old.original_file_path] if self.files else []
        return seeds.find_version(now, node, old.checksum.checksum, places)


@contextmanager
def earlier_version(now: DbtProject, state: Path | None, against: str | None) -> Iterator[Earlier]:
    with as_guest(), scratch_folder() as scratch:
        files: Path | None
        if state is None:
            options, commit = check_out_merge_base(now, against, scratch)
            name = f"the merge base {commit[:10]}"
            try:
                project = loading.load(options, None)
            except ProjectError as error:
                raise ProjectError(f"at {name}, {error}") from None
            files = project.root
        else:
            name, files = str(state / "manifest.json"), _files_beside(state, now.root)
            project = _from_state(now, state / "manifest.json", files)
        _upgrade_built_in_macros(project.manifest, now.manifest)
        # This reader may use the cache, but it never saves to it.
        reader = SqlReader(project.manifest, project.config, now.cache_dir)
        graph = GraphReader(project.manifest, project.runs_batches).graph(reader)
        yield Earlier(name, project, graph, files)


def _from_state(now: DbtProject, manifest: Path, files: Path | None) -> DbtProject:
    from dbt.config.project import VarProvider, load_raw_project

    if not manifest.is_file():
        raise RequestError(
            f"--state: {manifest.parent} has no manifest.json. Give the folder that holds "
            "production's manifest, or leave out --state to compare with the git merge base."
        )
    project = loading.load(now.options, manifest)
    project.manifest.build_flat_graph()
    if files:
        try:
            project.config.vars = VarProvider(load_raw_project(str(files)).get("vars") or {})
        except Exception as error:  # For a broken file, dbt can raise any type of error.
            raise ProjectError(f"dbt could not read {files}: {explain(error)}") from None
    return project


def _files_beside(state: Path, root: Path) -> Path | None:
    """The state folder may hold a copy of dbt_project.yml, or be another checkout's target."""
    folders = (folder for folder in (state, state.parent) if folder.resolve() != root.resolve())
    return next((folder for folder in folders if (folder / "dbt_project.yml").is_file()), None)


def _upgrade_built_in_macros(old: Any, new: Any) -> None:
    """An upgrade of dbt, of its adapter or of our package does not count as an edit."""
    from dbt.adapters.factory import get_adapter_package_names

    built_in = {*get_adapter_package_names(None), PACKAGE}
    old.macros.update((id_, m) for id_, m in new.macros.items() if m.package_name in built_in)
