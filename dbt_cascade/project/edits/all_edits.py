"""Find every node that was edited, and how."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dbt_cascade.cascade.code_change import IS_NEW
from dbt_cascade.cascade.column_changes import NO_COLUMNS, Edit
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause, PlanWarning
from dbt_cascade.project import seeds
from dbt_cascade.project.edits.config_edits import MOVED, config_edits, place_of
from dbt_cascade.project.edits.earlier import Earlier
from dbt_cascade.project.edits.sql_edits import SqlComparison
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.macro_texts import MacroTexts
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.words import some_of


@dataclass
class Edits:
    of_code: dict[str, list[Edit]] = field(default_factory=dict)
    of_rows: dict[str, Cause] = field(default_factory=dict)
    """The dates of a seed's changed rows, and the dates that an earlier `begin` adds."""
    warnings: list[PlanWarning] = field(default_factory=list)


def find_edits(earlier: Earlier, project: DbtProject, graph: Graph) -> Edits:
    old_macros, macros = MacroTexts(earlier.project.manifest), MacroTexts(project.manifest)
    edits, sql = Edits(), SqlComparison(earlier, project, graph, old_macros, macros)
    is_same_target = earlier.project.is_parsed
    for node in graph:
        id_, found = node.unique_id, []
        if id_ not in earlier.graph:
            found = [] if node.kind is Kind.SOURCE else [Edit(IS_NEW)]
        elif node.kind is Kind.SOURCE:
            versions = _dbt_node(earlier.project, id_), _dbt_node(project, id_)
            found = list(_source_edits(*versions, is_same_target))
        else:
            old = earlier.graph[id_]
            if node.kind is Kind.SEED:
                found += _seed_edits(earlier, project, graph, node, edits)
            else:
                found += sql.edits(old, node)
            before = old, _dbt_node(earlier.project, id_), old_macros
            found += config_edits(before, (node, _dbt_node(project, id_), macros), is_same_target)
            if added := old.kind is node.kind and Ranges.between(node.begin, old.begin):
                edits.of_rows[id_] = Cause(None, added, "its `begin` is now earlier")
        if found:
            edits.of_code[id_] = found
        if found and id_.startswith("function."):
            message = f"a plan does not build functions, so run `dbt build -s {node.name}` first"
            edits.warnings.append(PlanWarning(node.name, message, "function_changed"))
        for parent in graph.parents(node) if node.kind is Kind.VIEW else ():
            if any(edit.why == MOVED for edit in edits.of_code.get(parent.unique_id, ())):
                why = f"it reads {parent.name}, whose table has a new name"
                edits.of_code.setdefault(id_, []).append(Edit(why, NO_COLUMNS))
    if sql.unseen_vars:
        message = (
            f"{earlier.name} does not record vars, so a change to "
            f"{some_of(sorted(sql.unseen_vars))} would not be seen. Copy that version's "
            "dbt_project.yml into the same folder"
        )
        edits.warnings.append(PlanWarning(None, message, "not_compared"))
    return edits


def _dbt_node(project: DbtProject, unique_id: str) -> Any:
    manifest = project.manifest
    return (
        manifest.nodes.get(unique_id)
        or manifest.sources.get(unique_id)
        or manifest.expect(unique_id)
    )


def _source_edits(old: Any, new: Any, is_same_target: bool) -> Iterator[Edit]:
    if new.resource_type == "function" and old.raw_code != new.raw_code:
        yield Edit("its code has changed")
    is_source = new.resource_type == "source"
    if is_source and place_of(old, is_same_target) != place_of(new, is_same_target):
        yield Edit("it now points to a different table")


def _seed_edits(
    earlier: Earlier, project: DbtProject, graph: Graph, seed: Node, edits: Edits
) -> Iterator[Edit]:
    old, new = (_dbt_node(each, seed.unique_id).checksum for each in (earlier.project, project))
    is_large = new.name == "path"  # dbt takes no checksum of a file above 1 MB.
    if old == new and not is_large:
        return
    before = earlier.seed(project, seed)
    if before is None and old == new:
        message = (
            "dbt keeps no checksum of a seed above 1 MB. If it has changed, name it with --changed"
        )
        edits.warnings.append(PlanWarning(seed.name, message, "not_compared"))
        return
    dates, columns = seeds.compare(project, graph, seed, before)
    if dates:
        edits.of_rows[seed.unique_id] = Cause(None, dates, "rows in its file have changed")
    if dates or columns:  # The column types that dbt now infers need a new table.
        yield Edit("its file has changed", columns or NO_COLUMNS, needs_new_table=True)
