"""The columns and expressions of one select, and the links between them that hold in every row."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Literal

from dbt_cascade.sql.links import IDENTITY, ONLY_NULL, Doubt, Link
from dbt_cascade.sql.parsing import Node
from dbt_cascade.sql.reading import Column

CONSTANT = -1
"""The depth of what is the same in all rows of a query, such as a bound of the batch."""


# These stand among the columns that a value uses, though they are of no table.
BATCH = Column("", "a bound of the batch")
VOLATILE = Column("", "the clock, or chance")
MARKS = frozenset([BATCH, VOLATILE])

Kind = Literal["first", "any", "existing", "earliest"]


class Owner:
    """An item of a FROM clause, or anything else that brings values into a select."""

    is_padded = False
    """An outer join or a rollup can put NULL in place of its values."""


class Value:
    """Something that each row has. Unless it is linked to another, nothing is known of it."""

    def __init__(self, depth: int, owners: Iterable[Owner] = (), inputs: Sequence[Value] = ()):
        self.depth: int = max([depth, *(value.depth for value in inputs)])
        """How deep its select is nested. To a deeper select it is a parameter."""
        self.owners: frozenset[Owner] = frozenset(owners).union(*(v.owners for v in inputs))
        self.uses: frozenset[Column] = frozenset().union(*(value.uses for value in inputs))
        self.origins: frozenset[Column] = frozenset()
        self.guesses: frozenset[Column] = frozenset().union(*(v.guesses for v in inputs))
        """The columns among `uses` that their table may not have."""
        self.node: Node = None
        """The expression, if dates cannot be followed through it."""
        self.is_column = False
        self.operand: Value | None = None
        """Set for a date function of another value."""
        self.links: dict[Value, Link] = {}
        """To its operand and to the date functions of it. Both ends are NULL in the same rows."""
        self.choices: list[Choice] = []
        self._functions: dict[Hashable, Value] = {}
        self._is_nullable = True
        self._grain = [0]  # Shared by all the values that are as round as one another.

    @classmethod
    def of_table(cls, column: Column, owners: Iterable[Owner]) -> Value:
        value = cls(0, owners)
        value.uses = value.origins = frozenset([column])
        value._is_nullable = False
        return value

    @classmethod
    def like(cls, other: Value, depth: int, owners: Iterable[Owner]) -> Value:
        """A value that is taken from `other`, in some row or other."""
        value = cls(depth, owners)
        value.uses, value.origins, value.node = other.uses, other.origins, other.node
        value.guesses = other.guesses
        value._is_nullable, value._grain = other.may_be_null, other._grain
        return value

    @property
    def grain(self) -> int:
        """It is a multiple of so many seconds, or 0 if that is not known."""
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
        """What is left without the date functions around it."""
        return self.operand.base if self.operand else self

    def columns(self) -> Iterator[Value]:
        """The columns whose dates it passes on."""
        if self.operand:
            yield from self.operand.columns()
        elif self.is_column:
            yield self

    def moved(self, link: Link, grain: int | None = None, name: Hashable = None) -> Value:
        """A date function of this value. An inexact link needs a `name` to tell which function."""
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
"""For some rows, how each value relates to the instant of a change. A missing one can be anything."""


class Choice(Value):
    """A value that equals one of its options.

    `first` is COALESCE and `any` is CASE or the like. `existing` is a name that only one of
    several tables can have, so whatever is known of an option shows that it is the one.
    `earliest` is a name that several may have, where the first of them wins.
    With a `doubt`, one option that is known makes a guess. `whole` is the expression,
    if it holds more than the options.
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
    """What holds in every case."""
    common = cases[0]
    for case in cases[1:]:
        common = {
            value: link.either(case[value]) for value, link in common.items() if value in case
        }
    return common
