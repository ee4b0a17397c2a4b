"""A job: the change that was planned, the work that it needs, and how much of that is done."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from dbt_cascade.cascade.code_change import CodeChange
from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.cascade.repair import Method
from dbt_cascade.cascade.start import Start, horizon_of
from dbt_cascade.execution.catch_up_state import CatchUp
from dbt_cascade.execution.job_signs import MARK_PREFIX
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.moved_rows import Moved
from dbt_cascade.execution.tasks import Task
from dbt_cascade.execution.verifying import Verify
from dbt_cascade.project.destination import Destination
from dbt_cascade.project.fingerprints import Fingerprint
from dbt_cascade.project.selecting import Criteria
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges


@dataclass(frozen=True)
class Scope:
    """What a job may build besides its own tasks, once the project has changed."""

    criteria: Criteria | None = None
    """None where selecting again would give another answer, as with `state:modified`."""
    is_whole_project: bool = False
    """True where the user did not narrow it, so that missing parents may be built too."""
    has_tests: bool = True
    verify: Verify | None = None
    """None for the default."""


@dataclass(frozen=True)
class Unfinished:
    """What an earlier job left, for a new plan to take over."""

    tasks: tuple[Task, ...]
    """A task with no ranges has no work of its own, but is downstream of a task that has."""
    horizon: datetime
    unchanged: frozenset[str] = frozenset()
    to_verify: Mapping[str, Ranges] = field(default_factory=dict)
    moved: Moved = field(default_factory=Moved)
    code: CodeChange = field(default_factory=CodeChange)
    """The work that is due to changed code. It does not count as a change downstream."""

    def added_to(self, start: Start) -> Start:
        pending = {task.unique_id: task.ranges for task in self.tasks if not task.is_test}
        causes = dict(start.causes)
        for id_, ranges in pending.items():
            if ranges and id_ not in self.code.rewrites:
                cause = Cause(None, ranges, "left unfinished by an earlier job")
                causes[id_] = (*causes.get(id_, ()), cause)
        changed = (start.causes.keys() - start.unchanged) | (pending.keys() - self.unchanged)
        repairs = {t.unique_id: t.repair.method for t in self.tasks if t.repair}
        return replace(
            start,
            causes=causes,
            repairs={**{k: v for k, v in repairs.items() if v != "vars"}, **start.repairs},
            code=start.code.with_pending(self.code.rewrites),
            horizon=max(start.horizon, self.horizon),
            unchanged=(start.unchanged | self.unchanged) - changed,
        )


@dataclass(frozen=True)
class Job:
    tasks: tuple[Task, ...]
    """What was left when the job was last written, in an order in which it can run."""
    launch: Launch
    created_at: datetime
    start: Start
    follows_clock: bool
    """False where `--as-of` fixed the present."""
    scope: Scope = field(default_factory=Scope)
    past_horizon: Mapping[str, Ranges] = field(default_factory=dict)
    """Batches that the change reaches only once the horizon has moved on."""
    destination: Destination | None = None
    fingerprints: Mapping[str, Fingerprint] = field(default_factory=dict)
    named_stale: frozenset[str] | None = None
    """None where the job does not know the whole plan, as in an orchestrator's task."""
    inherited: Unfinished | None = None
    was_started: bool = False
    built: Mapping[str, Ranges] = field(default_factory=dict)
    """What runs had finished when the job was last written. The journal has the rest."""
    edited: frozenset[str] = frozenset()
    """Nodes whose code has changed since the plan."""
    to_verify: Mapping[str, Ranges] = field(default_factory=dict)
    """Doubted batches that `apply` has yet to compare with their SQL."""
    compared: Mapping[str, Ranges] = field(default_factory=dict)
    """Doubted batches that it has tried to compare. `start.settled` has those with a result."""
    suspect: Mapping[str, Ranges] = field(default_factory=dict)
    """Batches that are in doubt for another reason, such as an earlier job."""
    moved: Moved = field(default_factory=Moved)
    """Other batches that its writes have changed, and that are not planned yet."""
    unrepaired: frozenset[str] = frozenset()
    """The ordinary incremental models whose old dates the plan did not rebuild."""
    catch_up: CatchUp | None = None

    @cached_property
    def mark(self) -> str:
        """A selector that matches nothing. dbt copies it into the results of this job's runs."""
        identity = f"{self.created_at.isoformat()} {[task.unique_id for task in self.tasks]}"
        return MARK_PREFIX + hashlib.sha256(identity.encode()).hexdigest()[:16]

    @property
    def defers(self) -> bool:
        """Whether dbt runs with `--defer`."""
        return bool(self.launch.options.get("defer"))

    def horizon_at(self, as_of: datetime | None) -> datetime:
        """The horizon never moves back, and the daily default stops at the last complete day."""
        if as_of is None:
            return self.start.horizon
        ends_at_midnight = self.start.source == "default_yesterday"
        return max(
            self.start.horizon, Grain.DAY.floor(as_of) if ends_at_midnight else horizon_of(as_of)
        )

    def part(self, tasks: Sequence[Task], graph: Graph) -> Job:
        """A job of only these tasks, with as much of the change as can reach them."""
        ids = {task.unique_id for task in tasks}
        reaching = ids | graph.ancestors(ids)
        causes = {id_: causes for id_, causes in self.start.causes.items() if id_ in reaching}
        return Job(
            tuple(tasks),
            self.launch,
            self.created_at,
            replace(
                self.start,
                causes=causes,
                pinned=self.start.pinned & reaching,
                unchanged=self.start.unchanged & reaching,
                first_new_dates={k: v for k, v in self.start.first_new_dates.items() if k in ids},
                code=self.start.code.of(ids),
            ),
            self.follows_clock,
            Scope(verify=self.scope.verify),
            destination=self.destination,
            fingerprints={id_: self.fingerprints[id_] for id_ in ids & self.fingerprints.keys()},
        )

    def with_repairs(self, repairs: Mapping[str, Method]) -> Job:
        return replace(self, start=replace(self.start, repairs={**self.start.repairs, **repairs}))

    def with_new_tables(self, unique_ids: Collection[str]) -> Job:
        start = replace(self.start, code=self.start.code.with_new_tables(unique_ids))
        built = {id_: ranges for id_, ranges in self.built.items() if id_ not in unique_ids}
        return replace(self, start=start, built=built)

    def in_doubt_again(self) -> Job:
        return replace(self, start=replace(self.start, settled={}), compared={})

    def present(self, now: datetime) -> datetime | None:
        return now if self.follows_clock else None
