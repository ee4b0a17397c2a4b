"""Whether a batch reads as many dates of each parent as the model's SQL needs."""

from __future__ import annotations

from dbt_cascade.cascade.batch_reads import is_enough
from dbt_cascade.cascade.edges import Read
from dbt_cascade.cascade.findings import FIX_CAN_DO_IT, Problem
from dbt_cascade.cascade.fitting import Need
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.model_sql import Way, as_written
from dbt_cascade.time.relations import SAME


def window_problem(graph: Graph, node: Node, parent: Node) -> Problem | None:
    """The problem, if a batch is proved to read fewer dates of `parent` than the SQL needs."""
    edge = graph.edge(node, parent)
    if edge.needs_window is None and not node.declaration.speaks_of_time:
        return None
    narrow = (read for read in edge.reads if _is_too_narrow(node, parent, read))
    if read := next(narrow, None):
        message = (
            f"{_effect_in_words(parent, read)}, but meta.zhao declares "
            f"{node.reach(parent)}. A run would write wrong rows."
        )
        needed = Need(read.link.relation, node.batch_size).narrowest()
        fix = f"Widen meta.zhao to cover {needed}. {FIX_CAN_DO_IT}"
        return Problem("window_too_narrow", message, fix, True, _cause(graph, node, read))
    if read := edge.needs_window:
        message = f"{_effect_in_words(parent, read)}, but a batch does not read that far."
        return Problem(
            "needs_window", message, _widen(parent, read), False, _cause(graph, node, read)
        )
    return None


def _is_too_narrow(node: Node, parent: Node, read: Read) -> bool:
    link, declaration = read.link, node.declaration
    if not (link.is_proved and parent.event_time and declaration.speaks_of(parent.override_keys)):
        return False
    if read.reading.other_batch_use or (read.way is Way.BATCH and not declaration.audit):
        return False
    given = node.reach(parent).relation
    if read.way is not Way.WINDOW:  # The plan also follows the dates that this read really sees.
        given |= read.seen if read.way is Way.WHOLE else SAME
    return not is_enough(given, link, node.batch_size)


def _effect_in_words(parent: Node, read: Read) -> str:
    return f"a changed row in {parent.name} affects {read.link.relation}"


def _widen(parent: Node, read: Read) -> str:
    if read.way is Way.WHOLE:
        return "Widen its filter on the batch."
    macro = "wsource" if parent.kind is Kind.SOURCE else "wref"
    return (
        f"Declare the window in meta.zhao, read with dbt_cascade.{macro}() and trim with "
        f"in_batch(). {FIX_CAN_DO_IT}"
    )


def _cause(graph: Graph, node: Node, read: Read) -> str:
    return as_written("; ".join(read.link.evidence), graph.parents(node))
