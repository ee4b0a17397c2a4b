"""What a cascade starts from: the selected nodes, and the dates that have changed in each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Literal

from dbt_cascade.cascade.code_change import CodeChange
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause, PlanWarning
from dbt_cascade.cascade.repair import Method
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, NEVER, Ranges, union
from dbt_cascade.time.text import SECOND

NAMED = "changed"
"""The setting of a cause that the user gave with `--changed`."""
ANY_MODEL = "*"
SINCE_LAST_RUN = "new since the last run"
YESTERDAY = "yesterday has arrived"
OWN_LOOKBACK = "dbt's own lookback"


@dataclass(frozen=True)
class Selection:
    """The selected nodes, and their place in the whole graph."""

    graph: Graph
    ids: frozenset[str]

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for node in self.graph if node.unique_id in self.ids]

    @cached_property
    def above(self) -> set[str]:
        return self.graph.ancestors(self.ids)

    @cached_property
    def layers(self) -> dict[str, int]:
        """For every node, the longest chain of selected models above it."""
        layers: dict[str, int] = {}
        models = {node.unique_id for node in self.nodes if node.is_model}
        for node in self.graph:
            above = [layers[parent] + (parent in models) for parent in node.parents]
            layers[node.unique_id] = max(above, default=0)
        return layers

    def trusts(self, node: Node, start: Start) -> bool:
        """A daily plan assumes that the unselected models upstream have had their own run."""
        id_ = node.unique_id
        return start.is_daily and id_ not in self.ids and id_ in self.above and not self.layers[id_]

    @property
    def entries(self) -> list[Node]:
        """Selected seeds, and selected models with no selected model above them."""
        built = (node for node in self.nodes if node.kind is not Kind.SOURCE)
        return [node for node in built if not self.layers[node.unique_id]]


@dataclass(frozen=True)
class Start:
    source: Literal["explicit", "default_yesterday", "changed", "catch_up"]
    asked: Ranges
    horizon: datetime
    """Writes stop at the end of the batch that holds the last instant before this one."""
    causes: Mapping[str, tuple[Cause, ...]]
    """What the request itself gives to each node."""
    pinned: frozenset[str] = frozenset()
    """Nodes that get what the request gives them, and no more."""
    note: str | None = None
    warnings: list[PlanWarning] = field(default_factory=list)
    unchanged: frozenset[str] = frozenset()
    """Nodes that are rebuilt but do not count as changed, such as a seed with no event_time."""
    settled: Mapping[str, Ranges] = field(default_factory=dict)
    """Doubted batches that were compared with their SQL. Those that differed are in `causes`."""
    repairs: Mapping[str, Method] = field(default_factory=dict)
    """What `--repair` gives, by unique id or for `ANY_MODEL`."""
    unfinished_since: datetime | None = None
    """Where the new dates of an earlier run began, if it did not finish. They are still new."""
    first_new_dates: Mapping[str, datetime] = field(default_factory=dict)
    """The date from which a plain run continues, for incremental models whose last row is known."""
    code: CodeChange = field(default_factory=CodeChange)

    @property
    def is_daily(self) -> bool:
        """Whether it brings in new dates, beside any correction of older ones."""
        return self.source in ("default_yesterday", "catch_up")

    @property
    def is_found_unasked(self) -> bool:
        """Whether nobody has named the change, as with `--catch-up` and `--modified`."""
        return self.source == "catch_up" or bool(self.code.rewrites)

    def corrections(self, unique_id: str) -> Ranges:
        """The node's changed dates, without those that are only due to time passing."""
        causes = () if unique_id in self.unchanged else self.causes.get(unique_id, ())
        by_the_clock = SINCE_LAST_RUN, YESTERDAY, OWN_LOOKBACK
        return union(c.ranges for c in causes if not str(c.setting).startswith(by_the_clock))

    def with_found(self, found: Found) -> Start:
        causes = dict(self.causes)
        for id_, more in found.causes.items():
            causes[id_] = (*causes.get(id_, ()), *more)
        return replace(self, causes=causes, warnings=[*self.warnings, *found.warnings])

    def today(self, now: datetime) -> datetime:
        """For `days_back`. The SQL counts from the real date, and a later date only rebuilds more."""
        return Grain.DAY.floor(max(now, self.horizon - SECOND))

    def is_new_day_for(self, node: Node) -> bool:
        """Whether the node only gets new dates. Older work that is taken over is a correction."""
        if not self.is_daily:
            return False
        first_new = Grain.DAY.floor(min(self.asked.start, self.unfinished_since or DUSK))
        return not self.corrections(node.unique_id).clip(DAWN, first_new)


@dataclass(frozen=True)
class Found:
    """Changes seen in the warehouse, by unique id. Unlike typed dates, they move no horizon."""

    causes: Mapping[str, tuple[Cause, ...]] = field(default_factory=dict)
    warnings: tuple[PlanWarning, ...] = ()


def horizon_of(as_of: datetime, typed: Ranges = NEVER) -> datetime:
    return max([as_of + SECOND, *(window.end for window in typed if window.end != DUSK)])


def writable(node: Node, ranges: Ranges, horizon: datetime) -> Ranges:
    """Round `ranges` to the node's batches, and keep those that dbt may write."""
    if node.grain is None or not ranges:
        return ranges
    if node.kind is not Kind.MICROBATCH:
        return node.grain.cover(ranges)
    return _batches_between(node.grain, ranges, node.begin, horizon)


@lru_cache(maxsize=256)
def _batches_between(grain: Grain, ranges: Ranges, begin: datetime, horizon: datetime) -> Ranges:
    return grain.cover(ranges).clip(grain.floor(begin), grain.ceil(horizon))
