"""Work out the edits that one model needs, and check the edited SQL before anything is written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

from dbt_cascade.cascade.checks import check_node
from dbt_cascade.cascade.findings import NEEDS_REPAIR
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_sql import Way, as_written
from dbt_cascade.cascade.model_text import read_text
from dbt_cascade.cascade.repair_checks import certain_repair
from dbt_cascade.cascade.window_checks import window_problem
from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.project.fixing import sql_edits
from dbt_cascade.project.fixing.block_edits import Block, Read, block_edits, block_of
from dbt_cascade.project.fixing.edits import CannotFixError, Edit, edited
from dbt_cascade.project.fixing.widening import widened_block
from dbt_cascade.time.relations import Relation

FIXABLE = ("needs_window", "window_too_narrow", "untrimmed", "merge_unsafe", NEEDS_REPAIR)


@dataclass(frozen=True)
class ModelFix:
    edits: Mapping[str, list[Edit]]
    """By file."""
    codes_left: frozenset[str]


def fix_model(graph: Graph, node: Node, model: Any, dialect: str, read: Read) -> ModelFix:
    """`model` is dbt's own node. Raises CannotFixError if no fix can be proved right."""
    text, block = read(node.file), block_of(model)
    if text.strip() != node.code.text:
        raise CannotFixError("its file has changed since the project was parsed")

    if node.kind is Kind.INCREMENTAL:
        return _with_repair(graph, node, model, read)

    edits: list[Edit] = []
    if needs := _needs(graph, node):
        widened = widened_block(block, node, graph.parents(node), needs)
        if widened is None:
            raise CannotFixError("no single meta.zhao block can cover all the dates that it reads")
        block = widened
        for parent in needs:
            edits += sql_edits.widened_reads(text, *_call_of(parent))

    trial = _Trial.of(graph, node, edited(text, edits), block)
    if (needs or "untrimmed" in trial.codes) and not trial.is_trimmed:
        edits += sql_edits.trim(text, dialect)
        trial = _Trial.of(graph, node, edited(text, edits), block)
    if needs or edits:
        trial.prove()
    if "merge_unsafe" in trial.codes:
        block = {**block, "merge_batches": 1}

    by_file = {node.file: edits}
    if block != block_of(model):
        file, more = block_edits(model, block, read)
        by_file[file] = more + by_file.get(file, [])
    return ModelFix(by_file, trial.codes - {"merge_unsafe"})


def _with_repair(graph: Graph, node: Node, model: Any, read: Read) -> ModelFix:
    if not (repair := certain_repair(graph, node)):
        raise CannotFixError(
            "its SQL does not prove that this repair is right, so review it and add it yourself"
        )
    block = {**block_of(model), "repair": {"vars": {var.name: var.text for var in repair.vars}}}
    file, edits = block_edits(model, block, read)
    return ModelFix({file: edits}, frozenset(finding.code for finding in check_node(graph, node)))


def _needs(graph: Graph, node: Node) -> dict[Node, Relation]:
    """For each parent of which a batch reads too few dates, the dates that the SQL needs."""
    parents = graph.parents(node)
    short = [parent for parent in parents if window_problem(graph, node, parent)]
    for parent in parents if short else ():
        for read in graph.edge(node, parent).reads:
            is_declared = read.way is Way.WINDOW and node.reach(parent) and parent not in short
            if read.link.doubt and read.way is not Way.WHOLE and not is_declared:
                cause, fragment = read.link.doubt.cause.value, read.link.doubt.fragment
                raise CannotFixError(
                    f"it also {cause} (`{as_written(fragment, parents)}`), so its SQL does not "
                    f"show how many dates of {parent.name} it needs"
                )
    return {
        parent: reduce(or_, (read.link.relation for read in graph.edge(node, parent).reads))
        for parent in short
    }


def _call_of(parent: Node) -> tuple[str, tuple[str, ...]]:
    """The macro that reads the parent, and its last arguments."""
    if parent.kind is Kind.SOURCE and len(parent.override_keys) > 1:
        full_name, table = parent.override_keys
        return "source", (full_name.removesuffix(f".{table}"), table)
    return "ref", parent.override_keys


@dataclass(frozen=True)
class _Trial:
    """The model as it would be after the edits."""

    graph: Graph
    node: Node
    codes: frozenset[str]

    @classmethod
    def of(cls, graph: Graph, node: Node, text: str, block: Block) -> _Trial:
        code = replace(node.code, text=text.strip())
        new = replace(node, code=code, declaration=read_declaration(block))
        return cls(graph, new, frozenset(finding.code for finding in check_node(graph, new)))

    @property
    def is_trimmed(self) -> bool:
        node, column = self.node, self.graph.time_columns.of(self.node)
        assert column is not None
        writes = (q.reading.batches_writing(column.name) for q in self.graph.sql(node).queries)
        is_proved = all(batches.stays_within(node.batch_size) for batches in writes)
        return node.declaration.trimmed or (is_proved and read_text(node.code.text).names_trim)

    def prove(self) -> None:
        graph, node = self.graph, self.node
        queries = graph.sql(node).queries
        if not queries or any(query.reading.failure for query in queries):
            raise CannotFixError("its SQL could not be read after the edits")
        for finding in check_node(graph, node):
            if finding.code == "needs_window":
                raise CannotFixError(
                    "it reads the parent in a macro, or through its own filter on the batch"
                )
            if finding.stops_run and finding.code != "merge_unsafe":
                raise CannotFixError(f"after the edits, it would have the finding {finding.code}")
