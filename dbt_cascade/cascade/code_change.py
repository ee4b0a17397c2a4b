"""What a change of code comes to: the nodes whose history it alters."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dbt_cascade.time.ranges import ALWAYS, Ranges

IS_NEW = "it is new"


class Rewrite(NamedTuple):
    """It does not travel along edges, since a reader may use nothing that has changed."""

    why: str
    ranges: Ranges = ALWAYS
    """As much of the history as is to be rebuilt."""
    needs_new_table: bool = False
    """Whether its table has other columns, or another layout, than the new code gives."""


@dataclass(frozen=True)
class CodeChange:
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)
    left: Mapping[str, Ranges] = field(default_factory=dict)
    """For every node that it reaches, the dates that it alters and that are not to be rebuilt."""
    advice: str = ""
    """How to rebuild those."""

    def with_owed(self, owed: Mapping[str, Rewrite]) -> CodeChange:
        rewrites = {**owed, **self.rewrites}
        for id_, (_, ranges, needs_new_table) in owed.items():
            now = rewrites[id_]
            rewrites[id_] = Rewrite(
                now.why, now.ranges | ranges, now.needs_new_table or needs_new_table
            )
        return replace(self, rewrites=rewrites)

    def with_new_tables(self, unique_ids: Iterable[str]) -> CodeChange:
        new = {id_: self.rewrites[id_]._replace(needs_new_table=True) for id_ in unique_ids}
        return replace(self, rewrites={**self.rewrites, **new})

    def of(self, unique_ids: Collection[str]) -> CodeChange:
        return CodeChange({id_: each for id_, each in self.rewrites.items() if id_ in unique_ids})

    def creates(self, unique_id: str) -> bool:
        return unique_id in self.rewrites and self.rewrites[unique_id].why == IS_NEW

    def reaches(self, unique_id: str) -> bool:
        return unique_id in self.rewrites or unique_id in self.left

    def rebuilds_all_of(self, unique_id: str) -> bool:
        return unique_id in self.rewrites and self.rewrites[unique_id].ranges == ALWAYS

    def replaces(self, unique_id: str) -> bool:
        return self.rebuilds_all_of(unique_id) and self.rewrites[unique_id].needs_new_table
