"""The columns and expressions of one select, and the links between them that hold in every row."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Literal

from dbt_cascade.sql.links import IDENTITY, ONLY_NULL, Doubt, Link
from dbt_cascade.sql.parsing import Node
from dbt_cascade.sql.reading import Column

CONSTANT = -1
"""The depth of a value that is the same in all rows, such as a bound of the batch."""


# These markers are tracked in `Value.uses` like columns, but belong to no table.
BATCH = Column("", "a bound of the batch")
VOLATILE = Column("", "the current time or a random value")
MARKS = frozenset([BATCH, VOLATILE])

Kind = Literal["first", "any", "existing", "earliest"]


class Owner:
    """An item of a FROM clause, or anything else that brings values into a select."""

    is_padded = False
    """Whether an outer join or a rollup can replace its values with NULL."""


class Value:
    """A column or an expression. Only its links to other values say anything about its date."""

    def __init__(self, depth: int, owners: Iterable[Owner] = (), inputs: Sequence[Value] = ()):
        self.depth: int = max([depth, *(value.depth for value in inputs)])
        """How deeply its select is nested. In a deeper select, the value acts as a parameter."""
        self.owners: frozenset[Owner] = frozenset(owners).union(*(v.owners for v in inputs))
        self.uses: frozenset[Column] = frozenset().union(*(value.uses for value in inputs))
        self.origins: frozenset[Column] = frozenset()
        self.guesses: frozenset[Column] = frozenset().union(*(v.guesses for v in inputs))
        """The columns in `uses` that may not exist in their table."""
        self.node: Node = None
        """The expression, if dates cannot be followed through it."""
        self.is_column = False
        self.operand: Value | None = None
        """Set if this value is a date function of another value."""
        self.links: dict[Value, Link] = {}
        """Links to its operand and to its date functions. Both ends are NULL in the same rows."""
        self.choices: list[Choice] = []
        self._functions: dict[Hashable, Value] = {}
        self._is_nullable = True
        self._grain = [0]  # A list, so that values with the same grain can share updates.

    @classmethod
    def of_table(cls, column: Column, owners: Iterable[Owner]) -> Value:
        value = cls(0, owners)
        value.uses = value.origins = frozenset([column])
        value._is_nullable = False
        return value

    @classmethod
    def like(cls, other: Value, depth: int, owners: Iterable[Owner]) -> Value:
        """A new value that is copied from `other`, though not necessarily from the same row."""
        value = cls(depth, owners)
        value.uses, value.origins, value.node = other.uses, other.origins, other.node
        value.guesses = other.guesses
        value._is_nullable, value._grain = other.may_be_null, other._grain
        return value

    @property
    def grain(self) -> int:
        """The value is a multiple of this many seconds. It is 0 if that is not known."""
        return self._grain[0]

    @grain.setter
    def grain(self, seconds: int) -> None:
        self._grain[0] = seconds

    @property
    def may_be_null(self) -> bool:
        return self._is_nullable or any(owner.is_padded for owner in self.owners)

    @may_be_null.setter
    def may_be_null(self, is_nullable: bool) -> None:
        self._is_nullable = is_nullable

    @property
    def base(self) -> Value:
        """The value without the date functions around it."""
        return self.operand.base if self.operand else self

    def columns(self) -> Iterator[Value]:
        """The columns whose dates it passes on."""
        if self.operand:
            yield from self.operand.columns()
        elif self.is_column:
            yield self

    def moved(self, link: Link, grain: int | None = None, name: Hashable = None) -> Value:
        """A date function of this value. `name` separates functions with the same inexact link."""
        if link == IDENTITY:
            return self
        key = (link.limit, grain, name)
        if key not in self._functions:
            result = self._functions[key] = Value.like(self, self.depth, self.owners)
            result.operand = self
            if grain is not None:
                result._grain = [grain]
            inverse = link.limit.inverse()
            self.links[result] = link
            result.links[self] = link._replace(relation=inverse, limit=inverse)
        return self._functions[key]


Bounds = dict[Value, Link]
"""How each value of some rows relates to the time of a change. A missing value can be anything."""


class Choice(Value):
    """A value that equals one of its options.

    The kinds are:
    - `first`: COALESCE.
    - `any`: CASE and similar functions.
    - `existing`: a name that only one of several tables can have. A bound on any option shows
      that it is the real one.
    - `earliest`: a name that several tables may have, where the first table wins.

    With a `doubt`, a bound on only some options gives a guess. `whole` is the full expression, if
    it uses more than the options.
    """

    def __init__(
        self,
        kind: Kind,
        options: Sequence[Value],
        *,
        or_null: bool = False,
        whole: Value | None = None,
        doubt: Doubt | None = None,
    ) -> None:
        super().__init__(CONSTANT, inputs=[whole] if whole else options)
        self.node = whole and whole.node
        self.kind, self.options, self._or_null, self.doubt = kind, options, or_null, doubt
        self.origins = frozenset().union(*(option.origins for option in options))
        if kind == "existing" or doubt:
            self.guesses |= self.origins if kind != "any" else options[0].origins
        self.grain = min(option.grain for option in options)
        nullable = [option.may_be_null for option in options]
        self.may_be_null = or_null or (all(nullable) if kind == "first" else any(nullable))
        for option in options:
            option.choices.append(self)

    def columns(self) -> Iterator[Value]:
        for option in self.options:
            yield from option.columns()

    def bound(self, bounds: Bounds) -> Link | None:
        links = [bounds.get(option) for option in self.options]
        if self.kind == "existing":
            return next((link for link in links if link and link.limit.spans), None)
        if self.kind == "earliest" and links[0]:
            return links[0]
        if self.doubt and not all(links):
            guess = next(filter(None, links), None)
            return guess and guess.doubted(self.doubt)
        found = ONLY_NULL if self._or_null else None
        for link in links:
            if link is None:
                return None
            found = found.either(link) if found else link
            if self.kind == "first" and not link.may_be_null:
                return found._replace(may_be_null=False)
        return found


def hull(cases: Sequence[Bounds]) -> Bounds:
    """The bounds that are true in every one of `cases`."""
    common = cases[0]
    for case in cases[1:]:
        common = {
            value: link.either(case[value]) for value, link in common.items() if value in case
        }
    return common
