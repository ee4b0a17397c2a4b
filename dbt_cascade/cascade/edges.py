"""An edge of the graph: which dates of a model follow from which dates of a parent, and why."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from dbt_cascade.cascade.graph import Node
from dbt_cascade.cascade.model_sql import Way
from dbt_cascade.cascade.reach import Reach
from dbt_cascade.sql import Link, Reading
from dbt_cascade.time.ranges import NEVER, Ranges
from dbt_cascade.time.relations import ALL_TIME, NO_TIME, Relation

Verdict = Literal["proved", "declared", "unsure"]
Direction = Literal["earlier", "later", "both"]

_DOUBTED_DATES = {"earlier": "earlier dates", "later": "later dates", "both": "any date"}


class Read(NamedTuple):
    """One way in which a model reads a parent."""

    way: Way
    link: Link
    """From the parent's time to the model's, by the SQL alone: no filter or declaration limits it."""
    reading: Reading
    table: str
    """The parent's name in `reading`."""
    seen: Relation = ALL_TIME
    """From the parent's time to the batches whose filters keep its row."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why a change to `parent` may alter more of `model` than the best guess."""

    model: Node
    parent: Node
    cause: str
    """The end of a sentence about the model."""
    sql: str = ""
    limit: Relation = ALL_TIME
    """No date outside this can differ."""

    @property
    def direction(self) -> Direction:
        earlier = any(span.first is None for span in self.limit.spans)
        later = any(span.last is None for span in self.limit.spans)
        return "both" if earlier == later else "earlier" if earlier else "later"

    def __str__(self) -> str:
        fragment = f" (`{self.sql}`)" if self.sql else ""
        return (
            f"{self.model.name} {self.cause}{fragment}, so a change to {self.parent.name} "
            f"may affect {_DOUBTED_DATES[self.direction]}"
        )


@dataclass(frozen=True, slots=True)
class Edge:
    verdict: Verdict
    basis: str
    """The reason for the verdict, in a few words. Empty if `relation` explains it."""
    relation: Relation = NO_TIME
    """What is proved, or the best guess."""
    declared: Reach | None = None
    """The window in `meta.zhao`. The plan follows it as well as `relation`."""
    doubt: Doubt | None = None
    reads: tuple[Read, ...] = ()
    needs_window: Read | None = None
    """A read that provably gives a batch less than the SQL needs."""

    @property
    def is_open_ended(self) -> bool:
        """Whether the SQL sets no bound to the dates that a change may alter."""
        return self.doubt is not None or not self.relation.is_bounded

    def affected_by(self, change: Ranges) -> Ranges:
        """A guess is never empty, or a table that may differ would not be rebuilt."""
        affected = NEVER if self.declared is None else self.declared.affected_by(change)
        if self.relation is not NO_TIME:
            affected |= self.relation.affected_by(change)
        return change if self.doubt and not affected else affected

    def read_by(self, output: Ranges) -> Ranges:
        declared = NEVER if self.declared is None else self.declared.read_by(output)
        read = declared | self.relation.read_by(output)
        return output if self.doubt and not read else read

    def may_affect(self, change: Ranges) -> Ranges:
        """The dates that the plan rebuilds, together with those in doubt."""
        doubted = self.doubt.limit.affected_by(change) if self.doubt else NEVER
        return self.affected_by(change) | doubted

    def __str__(self) -> str:
        """`lookback 6 days`, or `a row affects the same date to 6 days later`."""
        if self.basis:
            return self.basis
        followed = f"{'at a guess, ' * bool(self.doubt)}{in_words(self.relation)}"
        return f"{self.declared}, and {followed}" if self.declared else followed


@lru_cache(maxsize=1024)
def in_words(relation: Relation) -> str:
    return f"a row affects {relation}"
