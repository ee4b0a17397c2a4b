"""What is known of how one date follows from another: a proof, or a guess and its doubt."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation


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
    is_loose: bool = False
    """The proof has a margin for what SQL does not show, such as the day on which a week starts.
    It is safe to follow, but it does not prove that the model needs all of it."""
    may_be_null: bool = False
    """Rows with NULL for this date may differ too, as after an outer join or a rollup."""

    @classmethod
    def proved(cls, relation: Relation, *, is_loose: bool = False) -> Link:
        return cls(relation, relation, None, is_loose)

    @classmethod
    def unsure(cls, cause: Cause, fragment: str) -> Link:
        """The guess is the same date, and any other date may differ."""
        return cls(SAME, ALL_TIME, Doubt(cause, fragment))

    @property
    def is_proved(self) -> bool:
        return self.doubt is None

    def then(self, other: Link) -> Link:
        """This link, and `other` on its result."""
        if self is IDENTITY or other is IDENTITY:
            return other if self is IDENTITY else self
        return _settled(
            self.relation.then(other.relation),
            self.limit.then(other.limit),
            self.doubt or other.doubt,
            self.is_loose or other.is_loose,
            self.may_be_null or other.may_be_null,
        )

    def either(self, other: Link) -> Link:
        """What holds where one of the two does."""
        if self == other:
            return self
        return _settled(
            self.relation | other.relation,
            self.limit | other.limit,
            self.doubt or other.doubt,
            self.is_loose or other.is_loose,
            self.may_be_null or other.may_be_null,
        )

    def both(self, other: Link) -> Link:
        """What holds where both do. Two open ends that face each other make a proof."""
        if self == other:
            return self
        limit, may_be_null = self.limit & other.limit, self.may_be_null and other.may_be_null
        tight = self if limit == self.limit else other if limit == other.limit else None
        is_loose = tight.is_loose if tight else self.is_loose or other.is_loose
        if limit.is_bounded or self.is_proved or other.is_proved:
            return Link(limit, limit, None, is_loose, may_be_null)
        return Link(self.relation, limit, self.doubt, is_loose, may_be_null)

    def or_null(self) -> Link:
        return self._replace(may_be_null=True)

    def doubted(self, doubt: Doubt) -> Link:
        """The same guess, with nothing left of the proof."""
        return _settled(self.relation, ALL_TIME, self.doubt or doubt, self.is_loose, True)


def _settled(guess: Relation, limit: Relation, doubt: Doubt | None, *flags: bool) -> Link:
    """A guess that takes in the whole limit leaves nothing in doubt."""
    return Link(guess, limit, None if guess == limit else doubt, *flags)


IDENTITY = Link.proved(SAME)
TOTAL = Link.proved(ALL_TIME)
UNAFFECTED = Link.proved(NO_TIME)
ONLY_NULL = UNAFFECTED.or_null()
