"""Resolve column names in one select, even when the columns of some tables are not known.

A name that such a table may have is read as a column of that table. The name may really be an alias
or an outer column. The assumed column then takes part in the same conditions, and no change starts
from it, so the mistake can lose a proof but cannot make a wrong one.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Literal

from dbt_cascade.sql.dialects import Dialect
from dbt_cascade.sql.links import Cause, Doubt
from dbt_cascade.sql.queries import Source
from dbt_cascade.sql.values import Choice, Kind, Value

Clause = Literal["early", "late"]
"""HAVING, QUALIFY and ORDER BY are late. Warehouses differ on what an alias hides in them."""


class Names:
    def __init__(self, dialect: Dialect, depth: int, outer: Names | None) -> None:
        self.depth, self.outer, self._dialect = depth, outer, dialect
        self.sources: list[Source] = []
        self.merged: list[tuple[str, Value, set[Source]]] = []
        """The columns of USING, each with the sources of its join."""
        self.aliases: dict[str, Callable[[], Value | None]] = {}
        """Each function returns None while the alias's own expression is being read."""
        self.sole_aliases: set[str] = set()
        """Aliases that are selected next to `*`, so no input column can have the same name."""
        self.grouped_aliases: set[str] = set()
        """Aliases that cannot also be grouped columns, so they win outside aggregates."""
        self._choices: dict[Hashable, Value] = {}

    def source(self, alias: str) -> Source | None:
        found = next((source for source in self.sources if source.alias == alias), None)
        return found or (self.outer.source(alias) if self.outer else None)

    def qualified(self, source: Source, name: str) -> Value | None:
        source.named.add(name)
        return source.column(name)

    def unqualified(self, name: str, clause: Clause = "early") -> Value | None:
        rule = self._dialect.aliases
        is_visible = clause == "late" or rule == "before_columns"
        is_visible |= rule == "after_columns" and not self._is_column(name)
        alias = self.aliases[name]() if is_visible and name in self.aliases else None
        is_column = self._is_column(name)  # Reading the alias may have revealed such a column.
        if alias and (rule == "before_columns" or (name in self.sole_aliases and not is_column)):
            return alias
        column = self.column(name, self.sources)
        outer = self.outer.unqualified(name) if self.outer and not is_column else None
        if column is None:
            return self._either("any", [alias, outer]) if alias and outer else alias or outer
        if outer:
            column.uses |= outer.uses
        if alias is None and len(self.sources) == 1 and not outer:
            self.sources[0].named.add(name)
        if alias is None or alias is column or (is_column and clause == "early"):
            return column
        return self._either("any", [column, alias], Doubt(Cause.AMBIGUOUS_NAME, name))

    def _is_column(self, name: str) -> bool:
        return any(source.has(name) for source in self.sources) or name in self.using(self.sources)

    def using(self, sources: Sequence[Source]) -> dict[str, Value]:
        return {name: value for name, value, joined in self.merged if joined.issubset(sources)}

    def column(self, name: str, sources: Sequence[Source]) -> Value | None:
        if self.merged and (value := self.using(sources).get(name)):
            return value
        sure = [source for source in sources if source.has(name)]
        found = [value for source in sure[:1] or sources if (value := source.column(name))]
        return self._either("existing", found) if found else None

    def starred(self, name: str, value: Value, earlier: Sequence[Source]) -> Value:
        """A column of `*`. If one of the `earlier` tables has the same name, that column wins."""
        rivals = [source.column(name) for source in earlier if not source.is_computed]
        options = [rival for rival in rivals if rival and rival is not value]
        if not self._dialect.repeats_names or not name:
            return value
        return self._either("earliest", [*options, value], Doubt(Cause.AMBIGUOUS_NAME, name))

    def _either(self, kind: Kind, options: list[Value], doubt: Doubt | None = None) -> Value:
        if len(options) == 1:
            return options[0]
        key = kind, *options
        if key not in self._choices:
            self._choices[key] = Choice(kind, options, doubt=doubt)
        return self._choices[key]
