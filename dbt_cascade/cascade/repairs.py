"""The words that tell a user how to repair what a plan leaves stale."""

from __future__ import annotations

from shlex import quote

from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges
from dbt_cascade.time.text import typed_range


def changed_flags(node: Node, ranges: Ranges) -> str:
    """The `--changed` arguments that name `ranges` of `node`."""
    if ranges.start == DAWN or ranges.end == DUSK:
        return f"--changed {quote(node.name)}"
    return " ".join(f"--changed {quote(f'{node.name}={typed_range(w)}')}" for w in ranges)


def by_planning(node: Node, ranges: Ranges) -> str:
    return f"plan again with {changed_flags(node, ranges)}"


def by_hand(node: Node, ranges: Ranges, dbt_command: str) -> str:
    name = quote(node.name)
    below = f"{by_planning(node, ranges)} --exclude {name}"
    if node.kind is Kind.SNAPSHOT:
        return f"dbt cannot rewrite a snapshot's history: correct its old rows, then {below}"
    flag = "" if node.kind is Kind.FULL_REFRESH else " --full-refresh"
    return f"run `{dbt_command} run -s {name}{flag}`, then {below}"


def after_parent(origin: Node) -> str:
    return f"it reads what stays stale in {origin.name}: repair that first"


def by_declaring(untimed: Node) -> str:
    return (
        f"{untimed.name} has no event_time, so it may be a total over all dates. If it keeps dates "
        "apart, declare `meta: {zhao: {lookback: 0}}` on it; if not, `lookback: all` and "
        "`lookahead: all`"
    )
