"""Mistakes in how a model calls our macros. The macros' own guards refuse most of them too."""

from __future__ import annotations

from collections.abc import Iterator

from dbt_cascade.cascade.findings import Problem
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_text import OUR_MACROS, READ_MACROS, Call, ModelText, text_of
from dbt_cascade.cascade.reach import Side
from dbt_cascade.cascade.trim_checks import trim_problems
from dbt_cascade.time.grain import Grain


def may_lack_shim(node: Node) -> bool:
    """dbt parses a bare `wref()` with no shim without its parent, so plans would miss the model."""
    text = node.code.text
    return any(
        text.count(f"{macro}(") > text.count(f".{macro}(")
        for macro in ("wref", "wsource")
        if macro not in node.code.shims
    )


def call_problems(graph: Graph, node: Node) -> Iterator[Problem]:
    parents, code = graph.parents(node), node.code
    has_window = node.kind is Kind.MICROBATCH and any(map(node.reach, parents))
    may_call = has_window or code.through_macros or any(m in code.text for m in OUR_MACROS)
    if not code.text or not may_call:
        return
    text = text_of(graph, node)
    for call in text.calls:
        if call.owner == "" and call.macro in OUR_MACROS - code.shims:
            message = (
                f"it calls {call.macro}() with no package name, but the project has no such macro."
            )
            fix = f"Write dbt_cascade.{call.macro}(), or add a macro of that name that calls it."
            yield Problem("missing_shim", message, fix, True)
    if node.kind is Kind.MICROBATCH:
        yield from _reads(graph, node, parents, text)


def _reads(graph: Graph, node: Node, parents: list[Node], text: ModelText) -> Iterator[Problem]:
    windowed = [parent for parent in parents if node.reach(parent)]
    # If we cannot identify a call's parent, it may read any of them.
    is_unclear = not READ_MACROS.isdisjoint(node.code.through_macros)
    is_widened = False
    read: set[Node] = set()
    for call in (call for call in text.calls if call.macro in READ_MACROS):
        parent = _parent_of(call, parents)
        if parent is None:
            is_unclear = True
            continue
        read.add(parent)
        if call.keywords:
            yield from _expansions(node, parent, call)
        if parent in windowed or _expands(call):
            is_widened = True
            if not parent.event_time and call.macro in ("wref", "wsource"):
                yield _no_event_time(parent, stops_run=True)
    is_widened |= is_unclear and windowed == parents and bool(windowed)
    if is_widened and not node.declaration.trimmed:
        yield from trim_problems(graph, node, text)
    # Hand-written bounds and `.render()` are other ways to read beyond the batch.
    if not is_unclear and not any(call.macro == "render" for call in text.calls):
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
    """Declared windows that are not read with wref().

    If another parent is read with wref(), a plain ref() is a lookup unless an override names it.
    """
    named = [p for p in unread if not set(node.declaration.overridden).isdisjoint(p.override_keys)]
    meant = named if reads_another else named + ([p for p in unread if p.event_time] or unread)
    for parent in meant:
        if not parent.event_time:
            yield _no_event_time(parent, stops_run=False)
            continue
        macro = "wsource" if parent.kind is Kind.SOURCE else "wref"
        message = (
            f"it declares {node.reach(parent)} on {parent.name}, but reads it with plain "
            f"{macro[1:]}(), which reads only the dates of the batch."
        )
        yield Problem("window_not_read", message, f"Read it with dbt_cascade.{macro}().", False)


def _no_event_time(parent: Node, stops_run: bool) -> Problem:
    message = f"it has a window on {parent.name}, which has no event_time."
    fix = f"Set event_time on {parent.name}, or override its window to 0 and read all of it."
    return Problem("parent_without_event_time", message, fix, stops_run)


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
                message = f"it passes {name}_unit without {name}."
                fix = f"Add {name}, or remove {name}_unit."
                yield Problem("expand_conflict", message, fix, True)
        elif not node.declaration.speaks_of_time:
            if keywords[name] != "0":
                message = f"the planner cannot see {name}, so its plans miss batches of this model."
                yield Problem("expand_unseen", message, f"Declare it as meta.zhao.{key}.", False)
        elif _differs(side, keywords[name], keywords.get(f"{name}_unit", "day")):
            message = f"{name} differs from meta.zhao, which declares {reach} on {parent.name}."
            yield Problem(
                "expand_conflict", message, f"Remove {name}, or make the two agree.", True
            )


def _differs(side: Side, amount: str | None, unit: str | None) -> bool:
    """Compares only literal values. A week equals seven days, but no number of days is a month."""
    try:
        is_all = str(amount).strip().lower() == "all"
        given = Side("all" if is_all else int(amount or ""), Grain.named(unit or ""))
    except (KeyError, ValueError):
        return False
    return _length(given) != _length(side)


def _length(side: Side) -> tuple[int, int] | None:
    _, hours, months = side.unit.value
    return None if side.amount == "all" else (side.amount * hours, side.amount * months)
