"""Set dbt up to repair incremental models: with other vars, or through our materialization."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_text import text_of
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.macro_texts import MacroTexts
from dbt_cascade.project.runner import invoke, scratch_folder
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges
from dbt_cascade.time.text import timestamp

REPLACE = "dbt_cascade_replace"
"""The materialization in macros/repair/, and the config that holds its arguments."""

_NAMING_MACROS = "generate_alias_name() generate_schema_name() generate_database_name()"
_CONFIG_CALL = re.compile(r"\bconfig\s*(\.\s*set\s*)?\(")


def replace_arguments(event_time: str, days: Ranges) -> dict[str, Any]:
    windows = [[None if end in (DAWN, DUSK) else timestamp(end) for end in w] for w in days]
    return {"event_time": event_time, "windows": windows}


def as_replacement(event_time: str, days: Ranges) -> dict[str, Any]:
    """The config under which a model replaces these days. is_incremental() is then false."""
    return {"materialized": REPLACE, REPLACE: replace_arguments(event_time, days)}


def scoped_vars(project: DbtProject, unique_id: str) -> dict[str, Any]:
    """The vars that dbt_project.yml scopes to the model's package. Our operations cannot see them."""
    scoped = project.config.vars.vars.get(project.manifest.nodes[unique_id].package_name)
    found = scoped if isinstance(scoped, dict) else {}
    return {name: value for name, value in found.items() if name not in project.config.cli_vars}


def parsed_for(
    project: DbtProject, graph: Graph, nodes: Collection[Node], names: Collection[str], text: str
) -> DbtProject:
    """The project under the `--vars` in `text`, of which `names` are new.

    dbt renders SQL in each run, but renders config only when it parses, and other vars force a full
    parse. So parse again only if a var may affect the config of one of `nodes`.
    """
    if not any(_may_reach_config(project, graph, node, names) for node in nodes):
        return project
    with scratch_folder() as scratch:
        flags = [*project.options.but(vars=text).for_loading(), f"--target-path={scratch}"]
        manifest = invoke(["parse", *flags, "--no-write-json"], f"parse with --vars {text}")
    return replace(project, manifest=manifest)


def _may_reach_config(
    project: DbtProject, graph: Graph, node: Node, names: Collection[str]
) -> bool:
    _, *called = graph.source.texts(graph, node)
    if text_of(graph, node).has_computed_config or any(map(_CONFIG_CALL.search, called)):
        return True
    read = re.compile(rf"""var\s*\(\s*['"]+({"|".join(map(re.escape, names))})['"]""")
    return any(map(read.search, _config_texts(project, node)))


def _config_texts(project: DbtProject, node: Node) -> Iterator[str]:
    """The YAML files and macros that set the config and name of the model and of its sources."""
    manifest = project.manifest
    model = manifest.nodes[node.unique_id]
    files = [source.file_id for id_ in node.parents if (source := manifest.sources.get(id_))]
    for file_id in filter(None, (model.patch_path, *files)):
        package, _, path = file_id.partition("://")
        is_own = package == project.config.project_name
        with suppress(OSError):
            root = project.root if is_own else project.packages_dir / package
            yield (root / path).read_text(encoding="utf-8", errors="replace")
    yield (project.root / "dbt_project.yml").read_text(encoding="utf-8", errors="replace")
    yield from MacroTexts(manifest).with_called(_NAMING_MACROS)
