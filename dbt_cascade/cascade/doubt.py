"""Find the stored dates that the change may also affect, beyond the dates in the plan."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dbt_cascade.cascade import advice
from dbt_cascade.cascade.edges import Doubt
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.cascade.outcome import ACTIONS, Stale
from dbt_cascade.cascade.outlines import Outlines
from dbt_cascade.cascade.repair_checks import how_to_add
from dbt_cascade.cascade.repair_choice import Choice, repair_of
from dbt_cascade.cascade.start import Selection, Start
from dbt_cascade.cascade.walk import UNTOUCHED, Change, spread
from dbt_cascade.time.ranges import NEVER, Ranges


class _Doubted(NamedTuple):
    may_differ: Ranges
    """The dates whose rows may be different after the change."""
    may_be_wrong: Ranges
    """The dates that may be wrong after the plan. A full rebuild from correct rows leaves none."""
    doubt: Doubt


def possibly_stale(
    selection: Selection,
    start: Start,
    changes: Mapping[str, Change],
    choices: Mapping[str, Choice],
    outlines: Outlines,
) -> Iterator[Stale]:
    doubted: dict[str, _Doubted] = {}
    for node in selection.graph:
        id_ = node.unique_id
        change = changes.get(id_, UNTOUCHED)
        if selection.trusts(node, start) or not (
            found := _from_parents(node, selection, start, changes, doubted)
        ):
            continue
        may_differ, may_be_wrong = spread(node, found[0], start), spread(node, found[1], start)
        may_differ -= start.settled.get(id_, NEVER)
        is_planned = id_ in selection.ids and bool(change.ranges)
        is_rebuilt_whole = is_planned and _is_built_whole(node, choices.get(id_))
        is_snapshot = node.kind is Kind.SNAPSHOT  # It only records what it sees.
        if node.is_stored and not (is_rebuilt_whole or is_snapshot):
            may_be_wrong |= may_differ - change.ranges - change.affected
        if may_differ or may_be_wrong:
            doubted[id_] = _Doubted(may_differ, may_be_wrong, found.doubt)
        if may_be_wrong and node.is_stored and not is_snapshot:
            repair = advice.by_comparing(found.doubt)
            if node.kind is Kind.INCREMENTAL and not repair_of(selection.graph, node, start):
                line = how_to_add(selection.graph, node)
                repair = (
                    f"{found.doubt}. To let `dbt-cascade apply` compare and rebuild those dates, "
                    f"{line}"
                )
            yield Stale(
                node,
                outlines.of_node(node, may_be_wrong),
                "time_link_assumed",
                repair,
                doubt=found.doubt,
            )


def _is_built_whole(node: Node, choice: Choice | None) -> bool:
    repair = choice.repair if choice else None
    return repair.method == "full_refresh" if repair else ACTIONS.get(node.kind) == "rebuild"


def _from_parents(
    node: Node,
    selection: Selection,
    start: Start,
    changes: Mapping[str, Change],
    doubted: Mapping[str, _Doubted],
) -> _Doubted | None:
    graph = selection.graph
    may_differ, may_be_wrong, doubts = NEVER, NEVER, []
    for parent_id in node.parents:
        change, above = changes.get(parent_id, UNTOUCHED), doubted.get(parent_id)
        changed = change.passed_on
        if not changed and not above:
            continue
        parent = graph[parent_id]
        edge = graph.edge(node, parent)
        if not (above or edge.doubt):
            continue
        if change.is_new_day and graph.dimensions.moves_on(node, parent):
            continue
        own = edge.doubt.limit.affected_by(changed) if edge.doubt else NEVER
        inherited = edge.may_affect(above.may_differ) if above else NEVER
        may_differ |= own | inherited
        may_be_wrong |= edge.may_affect(above.may_be_wrong) if above else NEVER
        # Report the doubt with the most dates outside the plan, since planned dates need no
        # warning.
        planned = changes.get(node.unique_id, UNTOUCHED).ranges
        for ranges, doubt in ((own, edge.doubt), (inherited, above and above.doubt)):
            if ranges and doubt:
                doubts.append(((spread(node, ranges, start) - planned).duration, doubt))
    if not doubts:
        return None
    return _Doubted(may_differ, may_be_wrong, max(doubts, key=lambda pair: pair[0])[1])
