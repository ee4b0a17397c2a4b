"""A link says how one date follows from another. It is a proof, or a guess with a doubt."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation
from dbt_cascade.time.steps import DAY


class Cause(Enum):
    """Why the SQL alone cannot limit a change. Each value completes "The model ..."."""

    JOIN_BY_KEY = "joins on a key, not on dates"
    AS_OF_JOIN = "joins on a date range with an open end, as in an as-of join"
    VALIDITY_JOIN = "joins on a period whose length depends on the data"
    GROUP_BY_KEY = "groups rows without their date"
    WINDOW_BY_KEY = "has a window function that is not partitioned by date"
    ROW_OFFSET = "counts rows, not dates, in a window function"
    LIMIT = "limits or samples its rows across all dates"
    SUBQUERY = "has a subquery that is not matched on dates"
    RECURSION = "has a recursive CTE"
    UNION_BY_POSITION = "unions `select *` of tables whose columns are not known"
    OTHER_COLUMN = "takes its date from another column"
    EXPRESSION = "computes its date with an expression that cannot be analysed"
    AMBIGUOUS_NAME = (
        "uses a name that could also be a column of a table whose columns are not known"
    )
    NO_SUCH_COLUMN = "does not select its event time column by name"
    NOT_IN_SQL = "depends on a parent that its SQL does not select from"
    UNKNOWN_SYNTAX = "uses SQL whose effect on dates is not known"
    NOT_PARSED = "has SQL that could not be parsed"


@dataclass(frozen=True, slots=True)
class Doubt:
    cause: Cause
    fragment: str
    """The SQL that causes the doubt, on one line, with the query's own table names."""


class Link(NamedTuple):
    """From the dates of changed parent rows to the dates of the output rows that may differ."""

    relation: Relation
    """What a plan follows: the proof, or the best guess if there is a doubt."""
    limit: Relation
    """No row outside this can differ. For `lag` it is `SAME.onward()`: only later dates."""
    doubt: Doubt | None = None
    margin: int = 0
    """How many seconds wider than necessary each end may be.

    SQL does not always show a column's type, a time zone or the first day of the week.
    """
    may_be_null: bool = False
    """Whether rows in which this date is NULL may differ too, as after an outer join or rollup."""
    evidence: tuple[str, ...] = ()
    """The SQL of the frames, conditions and shifts that reach beyond the same day."""

    @classmethod
    def proved(cls, relation: Relation, evidence: str = "", margin: int = 0) -> Link:
        return cls(relation, relation, None, margin, False, (evidence,) if evidence else ())

    @classmethod
    def unsure(cls, cause: Cause, fragment: str) -> Link:
        """A link that guesses the same date, while any other date may differ too."""
        return cls(SAME, ALL_TIME, Doubt(cause, fragment))

    @property
    def is_proved(self) -> bool:
        return self.doubt is None

    @property
    def is_loose(self) -> bool:
        """Whether the link may be wider than the model needs. It is still safe to follow."""
        return self.margin > 0

    def then(self, other: Link) -> Link:
        """Apply this link, then apply `other` to the result."""
        if self is IDENTITY or other is IDENTITY:
            return other if self is IDENTITY else self
        relations = self.relation.then(other.relation), self.limit.then(other.limit)
        return self._with(other, *relations, self.margin + other.margin)

    def either(self, other: Link) -> Link:
        """The link for rows to which at least one of the two links applies."""
        if self is other or self == other:
            return self
        relations = self.relation | other.relation, self.limit | other.limit
        return self._with(other, *relations, max(self.margin, other.margin))

    def both(self, other: Link) -> Link:
        """The link for rows to which both apply. A lower and an upper limit make a proof."""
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
        """Turn the link into a guess with no limit. An open-ended guess becomes the same date."""
        guess = self.relation if self.relation.is_bounded else SAME
        return Link(guess, ALL_TIME, self.doubt or doubt, self.margin, True, self.evidence)

    def _with(self, other: Link, guess: Relation, limit: Relation, margin: int) -> Link:
        # A guess that covers the whole limit leaves nothing in doubt.
        doubt = None if guess == limit else self.doubt or other.doubt
        evidence = tuple(dict.fromkeys(self.evidence + other.evidence))
        return Link(guess, limit, doubt, margin, self.may_be_null or other.may_be_null, evidence)


IDENTITY = Link.proved(SAME)
TO_DATE = Link.proved(Relation.floor(DAY))
UNAFFECTED = Link.proved(NO_TIME)
ONLY_NULL = UNAFFECTED.or_null()
