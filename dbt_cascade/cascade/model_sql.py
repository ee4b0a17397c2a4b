"""What reading a model's SQL has found, and the source from which the cascade gets that."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.repair import Repair
from dbt_cascade.sql import BATCH_END, BATCH_START, Link, Reading
from dbt_cascade.sql.links import IDENTITY

THIS = "__this__"

PLACEHOLDER = re.compile(r"__(batch|window|whole)_(\d+)__", re.IGNORECASE)
_BOUND = re.compile(r"'(2[78]\d\d)-\d\d-\d\d[^']*'")


class Way(Enum):
    """What limits a read of a parent before the SQL sees it."""

    BATCH = "batch"  # dbt's filter, on ref() or source() in a microbatch model.
    WINDOW = "window"  # The declared window, on wref() or wsource().
    WHOLE = "whole"  # Nothing: .render(), a parent with no event_time, or any other model.

    def table(self, position: int) -> str:
        """The name in the rendered SQL for the parent at `position` in `Node.parents`."""
        return f"__{self.value}_{position}__"


class Query(NamedTuple):
    reading: Reading
    inputs: tuple[tuple[int, Way], ...]
    """The position of each parent that it names, and the way in which it reads that."""
    hides_bounds: bool = False
    """Whether this is the query of one batch only, as no rule explains how the SQL uses the batch."""


@dataclass(frozen=True, eq=False)
class ModelSql:
    queries: tuple[Query, ...] = ()
    """A microbatch model has several where its SQL differs between runs or between batches."""
    problem: str | None = None
    """Why there are no queries, as the end of a sentence about the model."""
    read_by_name: frozenset[int] = frozenset()
    """The positions of the parents that it may also read by their names in the warehouse."""
    reads_itself: bool = False

    @property
    def is_unread(self) -> bool:
        """Whether it could not be rendered, or not be parsed."""
        return not self.queries or any(query.reading.failure for query in self.queries)

    def reads_of(self, position: int) -> Iterator[tuple[Query, Way, str]]:
        """Each way in which a query selects from one parent, and the table's name in it."""
        for query in self.queries:
            for at, way in query.inputs:
                if at == position:
                    table = way.table(at)
                    # A `-- depends_on` comment names a parent too.
                    if query.reading.failure or table in query.reading.flows:
                        yield query, way, table


class TimeColumn(NamedTuple):
    name: str
    to_event_time: Link = IDENTITY
    """Where `event_time` is an expression such as `cast(ts as date)`, the step from the column."""


class VarBounds(NamedTuple):
    repair: Repair
    """With the vars that the model compares with its dates. There may be none."""
    is_plain: bool = False
    """Whether those vars do nothing else, and have no offset."""


class SqlSource:
    """Gives the cascade each model's SQL. This base class has none, and `SqlReader` reads it."""

    has_our_macros = True

    def sql(self, graph: Graph, node: Node) -> ModelSql:
        return ModelSql(problem="has SQL that was not read")

    def texts(self, graph: Graph, node: Node) -> Iterator[str]:
        """The model's Jinja, and then all other Jinja that may go into its run."""
        yield node.code.text

    def var_bounds(self, graph: Graph, node: Node) -> VarBounds:
        return VarBounds(Repair("vars"))

    def goes_on_from_itself(self, graph: Graph, node: Node) -> bool:
        """Whether a plain run of an incremental model may look at its table to see what is new."""
        return True

    def high_water_test(self, graph: Graph, node: Node) -> str | None:
        """`>` or `>=`, where a plain run takes the rows after the latest event time in its table."""
        return None

    def event_column(self, event_time: str) -> TimeColumn:
        return TimeColumn(event_time.lower())

    def remember(self, kind: str, node: Node, compute: Callable[[], Any], *inputs: object) -> Any:
        """The JSON that `compute` returns. It may be cached, by the node's text and `inputs`."""
        return compute()

    def save(self) -> None:
        """Keep what has been read for the next run."""


def as_written(fragment: str, parents: list[Node]) -> str:
    """A piece of rendered SQL, with the parents' names and the batch in place of placeholders."""
    named = PLACEHOLDER.sub(lambda match: parents[int(match[2])].name, fragment)
    return _BOUND.sub(_bound_in_words, named).replace(THIS, "this")


def _bound_in_words(match: re.Match[str]) -> str:
    is_end = int(match[1]) > (BATCH_START.year + BATCH_END.year) // 2
    bound, word = (BATCH_END, "end") if is_end else (BATCH_START, "start")
    days = bound.fromisoformat(match[0][1:11]).toordinal() - bound.toordinal()
    return f"<batch {word}{f' {days:+} days' if days else ''}>"
