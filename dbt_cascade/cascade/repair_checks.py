"""Find repairs that cannot work, and suggest a `repair` line for a model that has none."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dbt_cascade.cascade.findings import FIX_CAN_DO_IT, NEEDS_REPAIR, Finding, Problem
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_text import text_of
from dbt_cascade.cascade.repair import Repair
from dbt_cascade.errors import suggestion
from dbt_cascade.time.grain import Grain

WOULD_DUPLICATE = "it only appends, so a run for old dates would duplicate their rows."
AVOID_DUPLICATES = (
    "Give it a unique_key and the merge or delete+insert strategy, or use `repair: replace`."
)

_VAR_CALL = re.compile(r"""\bvar\s*\(\s*(?:['"]([^'"]+)['"]\s*[,)]|)""")


def repair_problem(graph: Graph, node: Node, repair: Repair) -> Problem | None:
    found = _vars_problems if repair.method == "vars" else _rebuild_problems
    return next((Problem("invalid_repair", *p, True) for p in found(graph, node, repair)), None)


def repair_findings(graph: Graph, node: Node) -> list[Finding]:
    """The findings for `check`. A plan reports a model that it cannot repair as stale instead."""
    if node.kind is not Kind.INCREMENTAL or node.fault or not node.parents:
        return []
    declared = node.declaration.repair
    if declared and (declared.method == "vars" or not node.keeps_history):
        problem = repair_problem(graph, node, declared)
        return [problem.of(node)] if problem else []
    message = "it has no repair, so a plan cannot rebuild its old dates and reports them as stale."
    fix = f"{how_to_add(graph, node)}."
    if certain_repair(graph, node):
        fix += f" {FIX_CAN_DO_IT}"
    return [Problem(NEEDS_REPAIR, message, fix[0].upper() + fix[1:], False).of(node)]


def how_to_add(graph: Graph, node: Node) -> str:
    """Advice to add the cheapest repair that can work."""
    by_vars = graph.source.var_bounds(graph, node).repair
    others = () if node.keeps_history else (Repair("replace"), Repair("full_refresh"))
    for repair in (by_vars, *others) if by_vars.vars else others:
        if not repair_problem(graph, node, repair):
            return f"add `repair: {repair}` to its meta.zhao"
    return "filter its SQL by vars for the first and last day, and name them in meta.zhao.repair"


def certain_repair(graph: Graph, node: Node) -> Repair | None:
    """The repair, if the vars only filter the model's own dates and no day reads another day."""
    repair, is_plain = graph.source.var_bounds(graph, node)
    if not (repair.names_a_run and is_plain) or repair_problem(graph, node, repair):
        return None
    dated = (parent for parent in graph.parents(node) if graph.time_columns.of(parent))
    edges = [graph.edge(node, parent) for parent in dated]
    stays = all(not edge.doubt and edge.relation.stays_within(Grain.DAY) for edge in edges)
    return repair if edges and stays else None


def _vars_problems(graph: Graph, node: Node, repair: Repair) -> Iterator[tuple[str, str]]:
    # An empty name comes from a var() call with a computed name, which may read any var.
    read = {name for text in graph.source.texts(graph, node) for name in _VAR_CALL.findall(text)}
    for var in repair.vars:
        if var.name not in read and "" not in read:
            fix = suggestion(var.name, read).strip() or (
                f"Filter its dates by var('{var.name}'), or give it another repair."
            )
            yield f"its repair sets the var '{var.name}', which it never reads.", fix
    # A computed config may pick another strategy once the vars are set. `apply` checks that.
    if node.only_appends and not text_of(graph, node).has_computed_config:
        yield WOULD_DUPLICATE, AVOID_DUPLICATES


def _rebuild_problems(graph: Graph, node: Node, repair: Repair) -> Iterator[tuple[str, str]]:
    if node.keeps_history:
        message = "it sets `full_refresh: false`, so its history may be gone upstream."
        yield message, f"Repair it with vars instead of {repair.method}."
    if repair.method != "replace":
        return
    if not node.code.text:
        yield "`replace` needs SQL, but this is a Python model.", "Use vars or full_refresh."
    elif graph.time_columns.of(node) is None:
        message = "`replace` needs an event time, but none was found in its config or its SQL."
        yield message, "Set event_time on it, or use full_refresh."
    elif not graph.source.has_our_macros:
        message = "`replace` needs the dbt_cascade macro package, which is not installed."
        yield message, "Add it to packages.yml and run `dbt deps`."
