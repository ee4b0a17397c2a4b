"""What is known of how one date follows from another: a proof, or a guess and its doubt."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation
from dbt_cascade.time.steps import DAY


class Cause(Enum):
    """Why the SQL alone cannot bound a change. Each value ends a sentence about the model."""

    JOIN_BY_KEY = "joins on a key, not on dates"
    AS_OF_JOIN = "matches dates on one side only, as in an as-of join"
    VALIDITY_JOIN = "joins on a period whose length depends on the data"
    GROUP_BY_KEY = "groups rows without their date"
    WINDOW_BY_KEY = "has a window function that is not partitioned by date"
    ROW_OFFSET = "counts rows, not dates, in a window function"
    LIMIT = "keeps only some rows of all dates"
    SUBQUERY = "has a subquery that is not matched on dates"
    RECURSION = "has a recursive CTE"
    UNION_BY_POSITION = "unions `select *` of tables whose columns are not known"
    OTHER_COLUMN = "takes its date from another column"
    EXPRESSION = "computes its date in a way that cannot be followed"
    AMBIGUOUS_NAME = (
        "uses a name that could also be a column of a table whose columns are not known"
    )
    NO_SUCH_COLUMN = "does not show the column that holds its date"
    NOT_IN_SQL = "depends on a parent that its SQL does not select from"
    UNKNOWN_SYNTAX = "uses SQL whose effect on dates is not known"
    NOT_PARSED = "has SQL that could not be parsed"


@dataclass(frozen=True, slots=True)
class Doubt:
    cause: Cause
    fragment: str
    """The SQL that is the cause, on one line. It names tables as the query does."""


class Link(NamedTuple):
    """From the dates of changed parent rows to the dates of the output rows that may differ."""

    relation: Relation
    """What to follow: the proof, or the best guess where there is doubt."""
    limit: Relation
    """No row outside this can differ. It gives a doubt its direction: `lag` has `SAME.onward()`."""
    doubt: Doubt | None = None
    margin: int = 0
    """By how many seconds an end may lie further out than the model needs, because SQL does not
    show a type, a time zone or the day on which a week starts."""
    may_be_null: bool = False
    """Rows with NULL for this date may differ too, as after an outer join or a rollup."""
    evidence: tuple[str, ...] = ()
    """The frames, conditions and shifts that take the relation beyond the same day."""

    @classmethod
    def proved(cls, relation: Relation, evidence: str = "", margin: int = 0) -> Link:
        return cls(relation, relation, None, margin, False, (evidence,) if evidence else ())

    @classmethod
    def unsure(cls, cause: Cause, fragment: str) -> Link:
        """The guess is the same date, and any other date may differ."""
        return cls(SAME, ALL_TIME, Doubt(cause, fragment))

    @property
    def is_proved(self) -> bool:
        return self.doubt is None

    @property
    def is_loose(self) -> bool:
        """It is safe to follow, but it does not prove that the model needs all of it."""
        return self.margin > 0

    def then(self, other: Link) -> Link:
        """This link, and `other` on its result."""
        if self is IDENTITY or other is IDENTITY:
            return other if self is IDENTITY else self
        relations = self.relation.then(other.relation), self.limit.then(other.limit)
        return self._with(other, *relations, self.margin + other.margin)

    def either(self, other: Link) -> Link:
        """What holds where one of the two does."""
        if self is other or self == other:
            return self
        relations = self.relation | other.relation, self.limit | other.limit
        return self._with(other, *relations, max(self.margin, other.margin))

    def both(self, other: Link) -> Link:
        """What holds where both do. Two open ends that face each other make a proof."""
        if self is other or self == other:
            return self
        limit, may_be_null = self.limit & other.limit, self.may_be_null and other.may_be_null
        kept = self if limit == self.limit else other if limit == other.limit else None
        kept = kept or self._with(other, self.relation, limit, max(self.margin, other.margin))
        if (kept.doubt or kept.relation != limit) and (
            limit.is_bounded or self.is_proved or other.is_proved
        ):
            kept = kept._replace(relation=limit, doubt=None)
        return kept if kept.may_be_null == may_be_null else kept._replace(may_be_null=may_be_null)

    def or_null(self) -> Link:
        return self._replace(may_be_null=True)

    def doubted(self, doubt: Doubt) -> Link:
        """The same guess, unless it has no end, and nothing left of the proof."""
        guess = self.relation if self.relation.is_bounded else SAME
        return Link(guess, ALL_TIME, self.doubt or doubt, self.margin, True, self.evidence)

    def _with(self, other: Link, guess: Relation, limit: Relation, margin: int) -> Link:
        # A guess that takes in the whole limit leaves nothing in doubt.
        doubt = None if guess == limit else self.doubt or other.doubt
        evidence = tuple(dict.fromkeys(self.evidence + other.evidence))
        return Link(guess, limit, doubt, margin, self.may_be_null or other.may_be_null, evidence)


IDENTITY = Link.proved(SAME)
TO_DATE = Link.proved(Relation.floor(DAY))
UNAFFECTED = Link.proved(NO_TIME)
ONLY_NULL = UNAFFECTED.or_null()
