"""Find the column that gives the date of each node's rows, even if it has no event_time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import reduce

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_sql import TimeColumn
from dbt_cascade.cascade.node_memo import NodeMemo
from dbt_cascade.sql import Link, Reading
from dbt_cascade.sql.links import IDENTITY
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import ALL_TIME, NO_TIME, Relation

# How many models upstream we search for the link between two columns that are passed through.
_DEEPEST = 50


class TimeColumns:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._followed = NodeMemo(self._untimed_children, self._find_followed)
        self._columns = NodeMemo(self._parents_if_unread, self._find)
        self._steps: dict[tuple[Node, str, str], Link | None] = {}

    def of(self, node: Node) -> TimeColumn | None:
        """The column from `followed`, or else one that takes its time from a parent.

        The parent's is used only if no downstream model has an event_time. A total or a dimension
        has no time column.
        """
        return self._columns[node]

    def followed(self, node: Node) -> TimeColumn | None:
        """Its event_time, or the column from which downstream models take their time."""
        return self._followed[node][0]

    def taken_from(self, node: Node, column: str, parent: Node) -> list[str]:
        """The parent's columns that give `column` its time, or that are joined to it."""
        found: list[str] = []
        for reading, table in self._readings(node, parent):
            matched = (
                used.name
                for used in sorted(reading.row_uses - reading.origins(column))
                if used.table == table and _is_bounded(reading.link(column, table, used.name))
            )
            found += _origins(reading, column, table) or matched
        return found

    def links(
        self, reading: Reading, output: str, table: str, parent: Node, column: TimeColumn
    ) -> tuple[Link, Relation]:
        """From the parent's time to `output`, and to the batches whose filters keep its row."""
        link, seen = self._links(reading, output, table, parent, column.name, 0)
        if column.to_event_time is IDENTITY:
            return link, seen
        step = column.to_event_time
        back = step._replace(relation=step.relation.inverse(), limit=step.limit.inverse())
        return back.then(link), back.limit.then(seen)

    def _links(
        self, reading: Reading, output: str, table: str, parent: Node, column: str, depth: int
    ) -> tuple[Link, Relation]:
        """The query may use another form of the parent's time, such as its date, so try those."""
        link, seen = reading.link(output, table, column), reading.batches_reading(table, column)
        if _is_bounded(link) and (seen.is_bounded or not reading.batch_filters):
            return link, seen
        used = {c.name for c in reading.origins(output) | reading.row_uses if c.table == table}
        for other in sorted(used - {column}):
            by_other, kept = (
                reading.link(output, table, other),
                reading.batches_reading(table, other),
            )
            is_tighter = _closed_ends(by_other) > _closed_ends(link)
            is_filtered = seen == ALL_TIME != kept
            if (is_tighter or is_filtered) and (step := self._step(parent, column, other, depth)):
                link = step.then(by_other) if is_tighter else link
                seen = step.relation.then(kept) if is_filtered else seen
        return link, seen

    def _step(self, node: Node, first: str, second: str, depth: int) -> Link | None:
        """The link between two columns of one row, as from `ordered_at` to `order_date`."""
        if (node, first, second) not in self._steps:
            links = [
                query.reading.row_link(first, second) for query in self._graph.sql(node).queries
            ]
            if not all(link and _is_bounded(link) for link in links) and depth < _DEEPEST:
                links = list(self._steps_above(node, first, second, depth + 1))
            sure = [link for link in links if link and _is_bounded(link)]
            is_known = sure and len(sure) == len(links)
            self._steps[node, first, second] = reduce(Link.either, sure) if is_known else None
        return self._steps[node, first, second]

    def _steps_above(
        self, node: Node, first: str, second: str, depth: int
    ) -> Iterator[Link | None]:
        """Find that link through the parents: the row that dates `first` also limits `second`."""
        for parent in self._graph.parents(node):
            for reading, table in self._readings(node, parent):
                for origin in _origins(reading, first, table):
                    to_first = reading.link(first, table, origin)
                    back = to_first.relation.inverse()
                    is_one_date = back.then(to_first.relation).stays_within(Grain.DAY)
                    if _is_bounded(to_first) and is_one_date and not to_first.may_be_null:
                        to_second, _ = self._links(reading, second, table, parent, origin, depth)
                        yield Link.proved(back).then(to_second)
                    else:
                        yield None

    def _untimed_children(self, node: Node) -> list[Node]:
        return [] if node.event_time else self._graph.children(node)

    def _find_followed(self, node: Node) -> tuple[TimeColumn | None, bool]:
        """The column, and whether the node or any model downstream of it has an event_time."""
        if node.event_time:
            return self._graph.source.event_column(node.event_time), True
        votes, is_read = Counter[str](), False
        for child in self._graph.children(node):
            column, is_child_read = self._followed[child]
            is_read |= is_child_read
            votes.update(self.taken_from(child, column.name, node) if column else ())
        names = [name for name, _ in votes.most_common()]
        if len(names) > 1:
            names.sort(key=lambda name: not self._comes_from_event_time(node, name))
        return TimeColumn(names[0]) if names else None, is_read

    def _comes_from_event_time(self, node: Node, column: str) -> bool:
        waiting, seen = [(node, column)], set()
        while waiting:
            seen.add(here := waiting.pop())
            node, column = here
            if node.event_time and self._graph.source.event_column(node.event_time).name == column:
                return True
            for parent in self._graph.parents(node):
                waiting += {(parent, c) for c in self.taken_from(node, column, parent)} - seen
        return False

    def _parents_if_unread(self, node: Node) -> list[Node]:
        return [] if self._followed[node][1] else self._graph.parents(node)

    def _find(self, node: Node) -> TimeColumn | None:
        column, is_read = self._followed[node]
        return column if is_read else next(map(TimeColumn, self._inherited(node)), None)

    def _inherited(self, node: Node) -> Iterator[str]:
        for parent in self._graph.parents(node):
            if above := self._columns[parent]:
                for reading, table in self._readings(node, parent):
                    for name in (above.name, *reading.columns):
                        if above.name in _origins(reading, name, table):
                            yield name

    def _readings(self, node: Node, parent: Node) -> Iterator[tuple[Reading, str]]:
        position = node.parents.index(parent.unique_id)
        return (
            (query.reading, table) for query, _, table in self._graph.sql(node).reads_of(position)
        )


def _origins(reading: Reading, output: str, table: str) -> list[str]:
    return sorted(
        column.name for column in reading.origins(output, sure=True) if column.table == table
    )


def _is_bounded(link: Link) -> bool:
    return link.is_proved and link.relation.is_bounded and link.relation != NO_TIME


def _closed_ends(link: Link) -> int:
    """How many ends have a limit: 2 if the link is bounded, and 0 if any date may differ."""
    return sum(all(span[end] is not None for span in link.limit.spans) for end in (0, 1))
