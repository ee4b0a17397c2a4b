"""The result of a code change: the nodes whose history has to be rebuilt."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dbt_cascade.time.ranges import ALWAYS, Ranges

IS_NEW = "it is new"


class Rewrite(NamedTuple):
    """One node's history to rebuild.

    It does not spread along edges, since a downstream model may use none of the changed columns.
    """

    why: str
    ranges: Ranges = ALWAYS
    """The part of the history to rebuild."""
    needs_new_table: bool = False
    """Whether the new code needs different columns or a different layout than the table has."""


@dataclass(frozen=True)
class CodeChange:
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)
    left: Mapping[str, Ranges] = field(default_factory=dict)
    """For each affected node, the dates that the change affects but the plan does not rebuild."""
    advice: str = ""
    """How the user can rebuild the dates in `left`."""

    def with_pending(self, pending: Mapping[str, Rewrite]) -> CodeChange:
        """Add the rewrites that an earlier job has not finished."""
        rewrites = {**pending, **self.rewrites}
        for id_, (_, ranges, needs_new_table) in pending.items():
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
