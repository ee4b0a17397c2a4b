"""Mistakes that can be seen in a model without running it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.reach import Side
from dbt_cascade.cascade.sql_scan import READ_MACROS, Call, Scan, cuts_before_window, scan
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN

_TRIM = "select * from <the CTE that holds the query> where {{ dbt_cascade.in_batch() }}"
_SOME_MIDNIGHT = DAWN.replace(year=2000)
_OUR_MACROS = READ_MACROS | {"in_batch"}


@dataclass(frozen=True)
class Finding:
    model: str
    file: str
    code: str
    message: str
    fix: str
    stops_run: bool

    def __str__(self) -> str:
        return f"{self.model} ({self.file}): {self.message} {self.fix}"


Problem = tuple[str, str, str, bool]


def check_node(graph: Graph, node: Node) -> list[Finding]:
    problems = dict.fromkeys(_problems(node, graph.parents(node)))
    return [Finding(node.name, node.file, *problem) for problem in problems]


def may_hide_parents(node: Node) -> bool:
    """A bare `wref()` with no shim parses without its edge, so no change would reach the model."""
    text = node.code.text
    return any(
        text.count(f"{macro}(") > text.count(f".{macro}(")
        for macro in ("wref", "wsource")
        if macro not in node.code.shims
    )


def _problems(node: Node, parents: list[Node]) -> Iterator[Problem]:
    if node.fault:
        yield "invalid_meta", node.fault, "Correct it where the model's meta is set.", True
        return
    for key in node.declaration.overridden:
        if not any(key in parent.override_keys for parent in parents):
            message = f"the override for '{key}' does nothing, as that is not a direct parent."
            yield "override_not_parent", message, "Put it on the model that reads it.", False
    if node.kind is Kind.MICROBATCH and node.is_cumulative:
        yield from _cumulative(node)
    text = node.code.text
    has_window = node.kind is Kind.MICROBATCH and any(map(node.reach, parents))
    if not text or not (
        has_window or node.code.through_macros or any(m in text for m in _OUR_MACROS)
    ):
        return
    scanned = scan(text)
    for call in scanned.calls:
        if call.is_bare and call.macro in _OUR_MACROS - node.code.shims:
            message = (
                f"it calls {call.macro}() by its bare name, and the project has no such macro."
            )
            yield (
                "missing_shim",
                message,
                f"Write dbt_cascade.{call.macro}(), or add the shim.",
                True,
            )
    if node.kind is Kind.MICROBATCH:
        yield from _reads(node, parents, scanned)


def _cumulative(node: Node) -> Iterator[Problem]:
    if node.may_run_concurrently:
        message = "it is cumulative, but dbt may run its batches at the same time."
        yield "cumulative_concurrent", message, "Set `concurrent_batches: false`.", True
    if node.declaration.merge_batches > 1:
        message = "it is cumulative, so its batches are never merged."
        yield "cumulative_merged", message, "Remove `merge_batches`.", False


def _reads(node: Node, parents: list[Node], scanned: Scan) -> Iterator[Problem]:
    windowed = [parent for parent in parents if node.reach(parent)]
    # A read whose parent we cannot name may be of any of them.
    is_unclear = not READ_MACROS.isdisjoint(node.code.through_macros)
    is_widened = is_unclear and windowed == parents and bool(windowed)
    read: set[Node] = set()
    for call in (call for call in scanned.calls if call.macro in READ_MACROS):
        parent = _parent_of(call, parents)
        if parent is None:
            is_unclear = True
            is_widened |= windowed == parents and bool(windowed)
            continue
        read.add(parent)
        expands = "expand_" in call.arguments
        if expands:
            yield from _expansions(node, parent, call)
        if parent in windowed or (expands and _expands(call)):
            is_widened = True
            if not parent.event_time and call.macro in ("wref", "wsource"):
                yield _untimed(parent, stops_run=True)
    if is_widened and not node.declaration.trimmed:
        yield from _trim(node, scanned)
    # Hand-written bounds and `.render()` are other ways to read beyond the batch.
    if not is_unclear and not any(call.macro == "render" for call in scanned.calls):
        yield from _unread(node, [parent for parent in windowed if parent not in read], bool(read))


def _parent_of(call: Call, parents: list[Node]) -> Node | None:
    names = call.names
    if not names or None in names:
        return None
    key = ".".join(map(str, names)) if call.macro == "wsource" else names[-1]
    matches = [parent for parent in parents if key in parent.override_keys]
    if call.macro == "wref":
        matches = [parent for parent in matches if len(parent.override_keys) == 1]
    return matches[0] if len(matches) == 1 else None


def _unread(node: Node, unread: list[Node], reads_another: bool) -> Iterator[Problem]:
    """Beside a windowed read, a plain ref() is a lookup unless an override names its parent."""
    named = [p for p in unread if not set(node.declaration.overridden).isdisjoint(p.override_keys)]
    meant = named if reads_another else named + ([p for p in unread if p.event_time] or unread)
    for parent in meant:
        if not parent.event_time:
            yield _untimed(parent, stops_run=False)
            continue
        macro = "wsource" if parent.kind is Kind.SOURCE else "wref"
        message = (
            f"it declares {node.reach(parent)} on {parent.name}, but reads it with plain "
            f"{macro[1:]}(), which sees only the batch."
        )
        yield "window_not_read", message, f"Read it with dbt_cascade.{macro}().", False


def _untimed(parent: Node, stops_run: bool) -> Problem:
    message = f"it has a window on {parent.name}, which has no event_time."
    fix = f"Set event_time on {parent.name}, or override its window to 0 and read it whole."
    return "parent_without_event_time", message, fix, stops_run


def _trim(node: Node, scanned: Scan) -> Iterator[Problem]:
    if not scanned.trims:
        message = (
            "it reads beyond its batch and does not trim its output, which corrupts other batches."
        )
        yield "untrimmed", message, f"End it with `{_TRIM}`.", True
    elif cuts_before_window(scanned.outline, node.event_time or ""):
        message = "in_batch() filters a select that has an OVER, so the window sees only the batch."
        yield (
            "trim_misplaced",
            message,
            f"Take it out of there, and end the model with `{_TRIM}`.",
            True,
        )


def _expands(call: Call) -> bool:
    return any(
        call.keywords.get(name) not in (None, "0") for name in ("expand_back", "expand_forward")
    )


def _expansions(node: Node, parent: Node, call: Call) -> Iterator[Problem]:
    reach, keywords = node.reach(parent), call.keywords
    sides = ("expand_back", "lookback", reach.back), ("expand_forward", "lookahead", reach.ahead)
    for name, key, side in sides:
        if name not in keywords:
            if f"{name}_unit" in keywords:
                yield (
                    "expand_conflict",
                    f"{name}_unit has no amount.",
                    f"Add {name}, or remove it.",
                    True,
                )
        elif not node.declaration.speaks_of_time:
            if keywords[name] != "0":
                message = f"the planner cannot see {name}, so its plans miss batches of this model."
                yield "expand_unseen", message, f"Declare it as meta.zhao.{key}.", False
        elif _differs(side, keywords[name], keywords.get(f"{name}_unit", "day")):
            message = f"{name} differs from meta.zhao, which gives {reach} on {parent.name}."
            yield "expand_conflict", message, f"Remove {name}, or make the two agree.", True


def _differs(side: Side, amount: str | None, unit: str | None) -> bool:
    """Only where both are plain literals. A week and seven days are the same."""
    try:
        given = Side(int(amount or ""), Grain.named(unit or ""))
    except (KeyError, ValueError):
        return False
    return given.later(_SOME_MIDNIGHT) != side.later(_SOME_MIDNIGHT)
