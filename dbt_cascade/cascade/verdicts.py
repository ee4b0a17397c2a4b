"""Give each edge its verdict, from dbt's filter, the declaration and the SQL."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from dbt_cascade.cascade.batch_reads import is_cut_short, within_filters
from dbt_cascade.cascade.edges import Doubt, Edge, Read
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_sql import ModelSql, Query, TimeColumn, Way, as_written
from dbt_cascade.sql import Cause, Link
from dbt_cascade.sql.links import IDENTITY
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation

_BY_FILTER = "dbt's filter gives each batch its own dates"
_UNDATED = "it has no time column, so any of its rows may change"

_BY_NAME = "reads a parent by its name in the warehouse"
_HIDDEN_BOUNDS = "uses model.batch in a way that cannot be followed"
_NULL_DATES = "may have rows without a date"
_READS_ITSELF = "reads its own table through a macro"


def judge(graph: Graph, node: Node, parent: Node) -> Edge:
    times = graph.time_columns
    return _Case(graph, node, parent, graph.sql(node), times.of(node), times.of(parent)).edge()


@dataclass(slots=True)
class _Case:
    graph: Graph
    node: Node
    parent: Node
    sql: ModelSql
    column: TimeColumn | None
    parent_column: TimeColumn | None

    def edge(self) -> Edge:
        node, position = self.node, self.node.parents.index(self.parent.unique_id)
        reads = tuple(self._read(*each) for each in self.sql.reads_of(position))
        if not reads or position in self.sql.read_by_name:
            cause = self.sql.problem or (_BY_NAME if reads else Cause.NOT_IN_SQL.value)
            edge = self._unfiltered(reads, SAME, Doubt(node, self.parent, cause))
        elif any(read.way is Way.WHOLE for read in reads):
            edge = self._unfiltered(reads, *self._by_sql(reads))
        else:
            edge = self._filtered(reads)
        if self.sql.reads_itself and not node.names_this and node.declaration.cumulative is None:
            limit = SAME.onward() | (edge.doubt.limit if edge.doubt else NO_TIME)
            doubt = Doubt(node, self.parent, _READS_ITSELF, limit=limit)
            return replace(edge, verdict="unsure", basis="", doubt=doubt)
        return edge

    def _read(self, query: Query, way: Way, table: str) -> Read:
        reading, own, above = query.reading, self.column, self.parent_column
        if own is None:
            link = reading.link("", table, None) if reading.failure else IDENTITY
            return Read(way, link, reading, table)
        if above is None:
            link, seen = reading.link(own.name, table, None), ALL_TIME
        else:
            link, seen = self.graph.time_columns.links(reading, own.name, table, self.parent, above)
        return Read(way, link.then(own.to_event_time), reading, table, seen)

    def _filtered(self, reads: tuple[Read, ...]) -> Edge:
        """Whatever the SQL does, a batch cannot depend on rows that it never sees."""
        node, cut_short = self.node, self._cut_short(reads)
        if not node.declaration.speaks_of(self.parent.override_keys):
            return Edge("proved", _BY_FILTER, SAME, None, None, reads, cut_short)
        reach = node.reach(self.parent)
        misses_batch = reach.offsets and any(read.way is Way.BATCH for read in reads)
        relation = SAME if misses_batch else NO_TIME
        return Edge("declared", str(reach), relation, reach, None, reads, cut_short)

    def _by_sql(self, reads: tuple[Read, ...]) -> tuple[Relation, Doubt | None]:
        """The relation and the doubt that follow from the reads that dbt does not filter."""
        node, column = self.node, self.column
        whole = [read for read in reads if read.way is Way.WHOLE]
        if column and node.runs_in_batches:
            links = [within_filters(read, column.name, node.batch_size) for read in whole]
        else:
            links = [read.link for read in whole]
        link = reduce(Link.either, links)
        if link.doubt:
            fragment = as_written(link.doubt.fragment, self.graph.parents(node))
            cause = link.doubt.cause.value
            return link.relation, Doubt(node, self.parent, cause, fragment, link.limit)
        if not link.relation.is_bounded and any(q.hides_bounds for q in self.sql.queries):
            return SAME, Doubt(node, self.parent, _HIDDEN_BOUNDS, limit=link.limit)
        if link.may_be_null and column and not node.event_time:
            return link.relation | SAME, Doubt(node, self.parent, _NULL_DATES, column.name)
        # Rows without a date belong to no batch, but a table that holds them must be rebuilt.
        return SAME if link.may_be_null and link.relation == NO_TIME else link.relation, None

    def _unfiltered(self, reads: tuple[Read, ...], relation: Relation, doubt: Doubt | None) -> Edge:
        node, cut_short = self.node, self._cut_short(reads)
        if any(read.way is not Way.WHOLE for read in reads):
            relation |= SAME
        if self._is_declared(doubt, reads):
            reach = node.reach(self.parent)
            basis = str(reach) if doubt or relation.stays_within(Grain.DAY) else ""
            return Edge("declared", basis, relation, reach, None, reads, cut_short)
        declared = node.reach(self.parent) or None
        if doubt:
            return Edge("unsure", "", relation, declared, doubt, reads, cut_short)
        return Edge(
            "proved", "" if self.column else _UNDATED, relation, declared, None, reads, cut_short
        )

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
        if not reads or self.sql.is_unread:
            return bool(self.parent.event_time)
        return bool(self.graph.time_columns.taken_from(self.node, self.column.name, self.parent))

    def _cut_short(self, reads: tuple[Read, ...]) -> Read | None:
        if self.column and self.node.runs_in_batches:
            for read in reads:
                if is_cut_short(self.node, read, self.column.name):
                    return read
        return None
