"""Give each edge its verdict, from dbt's filter, the declaration and the SQL."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from dbt_cascade.cascade.edges import Doubt, Edge, Read
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_sql import Query, TimeColumn, Way, as_written
from dbt_cascade.sql import Cause, Link
from dbt_cascade.sql.links import IDENTITY, UNAFFECTED
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation

_BY_FILTER = "dbt's filter gives it only the batch"
_UNDATED = "it has no time column, so all of it may change"
_BY_NAME = "reads a parent by its name in the warehouse"
_HIDDEN_BOUNDS = "uses model.batch in a way that cannot be followed"
_READS_ITSELF = "reads its own table through a macro"
_NULL_DATES = "may have rows without a date"


def judge(graph: Graph, node: Node, parent: Node) -> Edge:
    times = graph.time_columns
    return _Case(graph, node, parent, times.of(node), times.of(parent)).edge()


@dataclass(slots=True)
class _Case:
    graph: Graph
    node: Node
    parent: Node
    column: TimeColumn | None
    parent_column: TimeColumn | None

    def edge(self) -> Edge:
        node, sql = self.node, self.graph.sql(self.node)
        position = node.parents.index(self.parent.unique_id)
        found = [
            (query, self._read(query, way, way.table(position)))
            for query in sql.queries
            for at, way in query.inputs
            if at == position
        ]
        found = [(query, read) for query, read in found if not _is_only_mentioned(read)]
        reads = tuple(read for _, read in found)
        if sql.problem or not reads or position in sql.read_by_name:
            cause = sql.problem or (_BY_NAME if reads else Cause.NOT_IN_SQL.value)
            edge = self._whole(IDENTITY, Doubt(node, self.parent, cause), reads)
        elif whole := [
            self._limited(query, read) for query, read in found if read.way is Way.WHOLE
        ]:
            edge = self._whole(reduce(Link.either, whole), None, reads)
        else:
            edge = self._filtered(reads)
        if sql.reads_itself and not node.names_this and node.declaration.cumulative is None:
            limit = SAME.onward() | (edge.doubt.limit if edge.doubt else NO_TIME)
            doubt = Doubt(node, self.parent, _READS_ITSELF, "this", limit)
            return replace(edge, verdict="unsure", doubt=doubt)
        return edge

    def _read(self, query: Query, way: Way, table: str) -> Read:
        reading, own, above = query.reading, self.column, self.parent_column
        if own is None:
            return Read(way, IDENTITY, reading, table)
        if above is None:
            link = reading.link(own.name, table, None)
        else:
            link = self.graph.time_columns.link(reading, own.name, table, self.parent, above.name)
            link = _undone(above.to_event_time).then(link)
        return Read(way, link.then(own.to_event_time), reading, table)

    def _filtered(self, reads: tuple[Read, ...]) -> Edge:
        """Whatever the SQL does, a batch cannot depend on rows that it never sees."""
        node, keys = self.node, self.parent.override_keys
        if not node.declaration.speaks_of(keys):
            return Edge("proved", _BY_FILTER, SAME, None, None, reads, self._too_wide(reads))
        reach = node.reach(self.parent)
        by_batch = any(read.way is Way.BATCH for read in reads)
        relation = SAME if by_batch and reach.offsets else NO_TIME
        return Edge("declared", str(reach), relation, reach, None, reads, self._too_wide(reads))

    def _whole(self, link: Link, unseen: Doubt | None, reads: tuple[Read, ...]) -> Edge:
        """`link` holds for the reads that nothing filters."""
        node, doubt = self.node, unseen or self._doubt(link)
        relation = SAME if link.may_be_null and link.relation == NO_TIME else link.relation
        if any(read.way is Way.BATCH for read in reads):
            relation |= SAME
        too_wide, is_declared = self._too_wide(reads), self._is_declared(doubt, reads)
        if is_declared:
            reach = node.reach(self.parent)
            adds_nothing = doubt or relation.stays_within(Grain.DAY)
            basis = str(reach) if adds_nothing else ""
            return Edge("declared", basis, relation, reach, None, reads, too_wide)
        declared = node.reach(self.parent) if node.declaration.speaks_of_time else None
        if doubt:
            return Edge("unsure", "", relation, declared, doubt, reads, too_wide)
        return Edge(
            "proved", "" if self.column else _UNDATED, relation, declared, None, reads, too_wide
        )

    def _limited(self, query: Query, read: Read) -> Link:
        """The link, as far as the model's own filters on the batch let a batch see the parent."""
        link, own, above = read.link, self.column, self.parent_column
        if query.hides_bounds and not link.limit.is_bounded:
            return Link(SAME, link.limit, link.doubt or _HIDDEN)
        if not self.node.runs_in_batches or own is None or above is None:
            return link
        seen = read.reading.batches_reading(read.table, above.name)
        if seen == ALL_TIME or link is UNAFFECTED:
            return link
        grain = self.node.batch_size
        seen = _undone(above.to_event_time).limit.then(seen)
        is_trimmed = read.reading.batches_writing(own.name).stays_within(grain)
        if link.is_proved and is_trimmed and seen.covers(link.relation, grain):
            return link
        if link.is_proved and is_trimmed and link.relation != ALL_TIME:
            return Link.proved(link.relation & seen.then(Relation.whole(grain)))
        if seen.is_bounded or (link.is_proved and is_trimmed):
            return Link.proved(seen)
        return (
            link
            if link.is_proved
            else link._replace(limit=link.limit & seen.then(Relation.whole(grain)))
        )

    def _doubt(self, link: Link) -> Doubt | None:
        node = self.node
        if link.doubt:
            cause = _HIDDEN_BOUNDS if link.doubt is _HIDDEN else link.doubt.cause.value
            fragment = as_written(link.doubt.fragment, self.graph.parents(node))
            return Doubt(node, self.parent, cause, fragment, link.limit)
        if link.may_be_null and self.column and not node.event_time:
            return Doubt(node, self.parent, _NULL_DATES, self.column.name)
        return None

    def _is_declared(self, doubt: Doubt | None, reads: tuple[Read, ...]) -> bool:
        """A window is meant for the parents that give the model its dates, not for its lookups."""
        declaration, keys = self.node.declaration, self.parent.override_keys
        if not set(declaration.overridden).isdisjoint(keys):
            return True
        if self.parent_column is None and self.parent.declaration.speaks_of_time:
            return True
        if not declaration.speaks_of(keys):
            return False
        if len(self.node.parents) == 1 or doubt is None or self.column is None:
            return True
        if not reads or any(read.reading.failure for read in reads):
            return bool(self.parent.event_time)
        return bool(self.graph.time_columns.taken_from(self.node, self.column.name, self.parent))

    def _too_wide(self, reads: tuple[Read, ...]) -> Read | None:
        for read in reads:
            is_unwidened = read.way is Way.BATCH or (
                read.way is Way.WINDOW and not self.node.declaration.speaks_of_time
            )
            if (
                is_unwidened
                and read.link.is_proved
                and not read.link.relation.stays_within(self.node.batch_size)
                # A model that labels its rows with the batch's own start means to total its batch.
                and self.column
                and read.reading.origins(self.column.name)
            ):
                return read
        return None


def _is_only_mentioned(read: Read) -> bool:
    """As in a `-- depends_on` comment."""
    return not read.reading.failure and read.table not in read.reading.flows


def _undone(link: Link) -> Link:
    if link is IDENTITY:
        return link
    return link._replace(relation=link.relation.inverse(), limit=link.limit.inverse())


_HIDDEN = Link.unsure(Cause.EXPRESSION, "").doubt
