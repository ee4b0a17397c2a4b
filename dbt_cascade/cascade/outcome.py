"""What a cascade finds: the work, what stays stale, and the warnings."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from dbt_cascade.cascade.edges import Doubt, Edge, Verdict
from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.cascade.repair import Repair
from dbt_cascade.time.ranges import Ranges, RangesById, Window
from dbt_cascade.time.text import describe_ranges

Action = Literal["batches", "rebuild", "inline", "repair", "run", "manual"]
FoundByApply = Literal["columns_differ", "edited", "past_horizon", "not_repaired", "before_begin"]
Reason = (
    Literal["manual", "not_selected", "anchor", "needs_window", "old_code", "keeps_history"]
    | Literal["reads_stale", "time_link_assumed"]
    | FoundByApply
)

ACTIONS: dict[Kind, Action] = {
    Kind.MICROBATCH: "batches",
    Kind.TABLE: "rebuild",
    Kind.VIEW: "rebuild",
    Kind.SEED: "rebuild",
    Kind.EPHEMERAL: "inline",
    Kind.INCREMENTAL: "manual",
    Kind.SNAPSHOT: "run",
    Kind.FULL_REFRESH: "manual",
}


@dataclass(frozen=True, slots=True)
class Cause:
    """One reason for a model's work: a parent's ranges and the edge from it, or the request."""

    parent: Node | None
    ranges: Ranges
    setting: Edge | str
    """The edge from the parent, or words about the request."""

    @property
    def edge(self) -> Edge | None:
        return self.setting if isinstance(self.setting, Edge) else None

    def __str__(self) -> str:
        if self.parent is None:
            return f"{self.setting}: {describe_ranges(self.ranges)}"
        ranges = describe_ranges(self.ranges, self.parent.grain)
        return f"{self.parent.name} changes over {ranges} ({self.setting})"


@dataclass(frozen=True, slots=True)
class NodeRanges:
    node: Node
    ranges: Ranges

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def unique_id(self) -> str:
        return self.node.unique_id

    @property
    def windows(self) -> tuple[Window, ...]:
        return self.ranges.windows

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} {self.name} {describe_ranges(self.ranges, self.node.grain)}>"
        )


@dataclass(frozen=True, slots=True, repr=False)
class Unplanned(NodeRanges):
    """A source or an unselected node that the change reaches, or passes through."""

    because: tuple[Cause, ...]


@dataclass(frozen=True, slots=True, repr=False)
class PlannedModel(NodeRanges):
    """A selected node that the change reaches."""

    layer: int
    depends_on: tuple[str, ...]
    because: tuple[Cause, ...]
    batches_per_query: int = 1
    repair: Repair | None = None
    moves_forward: bool = False
    """Whether an ordinary incremental model gets a plain run: before its repair, if it has one."""
    has_old_dates: bool = True

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """For each changed parent by name, how sure the plan is of the edge from it."""
        return {c.parent.name: c.edge.verdict for c in self.because if c.parent and c.edge}

    @property
    def action(self) -> Action:
        if self.repair:
            return "repair"
        return ACTIONS[self.node.kind] if self.has_old_dates else "run"

    @property
    def is_run(self) -> bool:
        """Whether it is part of the job and the steps."""
        if self.node.kind is Kind.INCREMENTAL:
            return self.moves_forward or self.repair is not None
        return self.node.kind not in (Kind.EPHEMERAL, Kind.FULL_REFRESH)

    @property
    def batch_count(self) -> int:
        return self.node.batch_size.count(self.ranges) if self.action == "batches" else 0

    @property
    def query_count(self) -> int:
        """The batch queries that the job sends: fewer than the batches where those are merged."""
        size = self.batches_per_query
        if size == 1 or self.action != "batches":
            return self.batch_count
        return self.node.batch_size.count_runs(self.ranges, size)


@dataclass(frozen=True, slots=True, repr=False)
class Stale(NodeRanges):
    """Ranges that the change reaches and the plan does not repair."""

    reason: Reason
    repair: str
    """The way to repair it, in words."""
    command: str | None = None
    """The dbt command in those words, if there is one."""
    doubt: Doubt | None = None
    """The unsure edge that may have made it stale."""

    @property
    def is_doubt(self) -> bool:
        """Whether it may be stale, rather than is known to be."""
        return self.reason in ("time_link_assumed", "edited")


@dataclass(frozen=True, slots=True)
class PlanWarning:
    model: str | None
    message: str
    code: str

    def __str__(self) -> str:
        return f"{self.model}: {self.message}" if self.model else self.message


@dataclass(frozen=True)
class Outcome:
    models: tuple[PlannedModel, ...]
    stale: tuple[Stale, ...] = ()
    warnings: tuple[PlanWarning, ...] = ()
    can_run: bool = True
    """False for `--compat zhao`, whose dates are only for comparison."""
    unplanned: tuple[Unplanned, ...] = ()
    passes_horizon: bool = False
    """Whether the change may reach batches that have not begun yet."""
    before_begin: RangesById = field(default_factory=dict)
    """The changed dates before each model's `begin`. Only its table shows if it has rows there."""
