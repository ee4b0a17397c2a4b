"""The words that tell a user how to repair what a plan leaves stale."""

from __future__ import annotations

from collections.abc import Callable
from shlex import join, quote

from dbt_cascade.cascade.edges import Doubt
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges
from dbt_cascade.time.relations import Relation
from dbt_cascade.time.text import typed_range

AsCommand = Callable[[list[str]], str]
"""Makes a shell command of dbt arguments, with the plan's own target and vars."""


def plain_dbt(args: list[str]) -> str:
    return join(["dbt", *args])


def changed_flags(node: Node, ranges: Ranges) -> str:
    """The `--changed` arguments that name `ranges` of `node`."""
    if ranges.start == DAWN or ranges.end == DUSK:
        return f"--changed {quote(node.name)}"
    return " ".join(f"--changed {quote(f'{node.name}={typed_range(w)}')}" for w in ranges)


def by_planning(node: Node, ranges: Ranges) -> str:
    return f"plan again with {changed_flags(node, ranges)}"


def by_planning_what_is_left(node: Node) -> str:
    flag = quote(f"{node.name}=DATE..")
    return f"plan again with --changed {flag}, from the first date that its sources still hold"


def whole_rebuild(node: Node) -> list[str] | None:
    """The dbt arguments that rebuild a manual model from nothing. dbt would ignore them
    under `full_refresh: false`."""
    if node.keeps_history:
        return None
    return [
        "run",
        "-s",
        node.selector,
        *(["--full-refresh"] if node.kind is Kind.INCREMENTAL else []),
    ]


def by_hand(node: Node, ranges: Ranges, command: str | None) -> str:
    first = f"run `{command}`" if command else "correct its old rows yourself"
    return f"{first}, then {by_planning(node, ranges)} --exclude {quote(node.name)}"


def by_rewriting(node: Node, how: str) -> str:
    if node.keeps_history:
        return (
            "it sets `full_refresh: false`, so its sources may no longer have its old dates. Plan "
            "with --modified --history-from DATE, and give the first date that they still hold"
        )
    return how


def after_parent(origin: Node) -> str:
    return f"it is downstream of stale rows in {origin.name}. Repair {origin.name} first"


def by_comparing(doubt: Doubt) -> str:
    return f"{doubt}. `dbt-cascade apply` compares those dates, and rebuilds the ones that differ"


def by_widening(parent: Node, needed: Relation) -> str:
    return (
        f"a row of {parent.name} affects {needed}, but dbt gives each batch only its own rows. "
        "Run `dbt-cascade check --fix`, or declare the window and read it with wref()"
    )
