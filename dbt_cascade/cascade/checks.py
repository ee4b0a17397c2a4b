"""Mistakes that can be seen in a model without running it."""

from __future__ import annotations

from collections.abc import Iterator

from dbt_cascade.cascade.call_checks import call_problems
from dbt_cascade.cascade.findings import Finding, Problem
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.merge_checks import merge_problems
from dbt_cascade.cascade.window_checks import window_problem


def check_node(graph: Graph, node: Node) -> list[Finding]:
    return [problem.of(node) for problem in dict.fromkeys(_problems(graph, node))]


def _problems(graph: Graph, node: Node) -> Iterator[Problem]:
    if node.fault:
        yield Problem("invalid_meta", node.fault, "Fix it where the model's meta is set.", True)
        return
    for key in node.declaration.overridden:
        if not any(key in parent.override_keys for parent in graph.parents(node)):
            message = f"its override for '{key}' has no effect, as '{key}' is not a direct parent."
            fix = f"Move the override to the model that selects from '{key}'."
            yield Problem("override_not_parent", message, fix, False)
    yield from call_problems(graph, node)
    if node.kind is Kind.MICROBATCH and node.is_cumulative:
        yield from _cumulative(node)
    elif node.kind is Kind.MICROBATCH:
        yield from filter(None, (window_problem(graph, node, p) for p in graph.parents(node)))
        yield from merge_problems(graph, node)


def _cumulative(node: Node) -> Iterator[Problem]:
    if node.may_run_concurrently:
        message = "it is cumulative, but dbt may run its batches at the same time."
        yield Problem("cumulative_concurrent", message, "Set `concurrent_batches: false`.", True)
    if node.asks_to_merge:
        message = "it is cumulative, so its batches are never merged."
        yield Problem("cumulative_merged", message, "Remove `merge_batches`.", False)
