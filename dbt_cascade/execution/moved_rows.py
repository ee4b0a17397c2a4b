"""Batches that a job changes as it runs, by moving a key's row from one batch to another.

The journal records them before the write. The next round adds them to the change.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.cascade.start import Start
from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.time.ranges import NEVER, Ranges, RangesById, joined
from dbt_cascade.time.text import describe_ranges


@dataclass(frozen=True)
class Moved:
    vacated: RangesById = field(default_factory=dict)
    """Batches that a row has left. Only their downstream models are rebuilt, because the batches
    are correct already, and their source rows may have been deleted."""
    wrong: RangesById = field(default_factory=dict)
    """Batches that must be rebuilt, to get a row back or to lose one."""

    def __bool__(self) -> bool:
        return bool(self.vacated or self.wrong)

    def __or__(self, other: Moved) -> Moved:
        return Moved(joined(self.vacated, other.vacated), joined(self.wrong, other.wrong))

    @property
    def batches(self) -> RangesById:
        return joined(self.vacated, self.wrong)

    def added_to(self, start: Start) -> Start:
        causes = dict(start.causes)
        for id_, ranges in self.batches.items():
            cause = Cause(None, ranges, "a key has moved between batches")
            causes[id_] = (*causes.get(id_, ()), cause)
        return replace(start, causes=causes)

    def unbuilt(self, built: RangesById) -> dict[str, Ranges]:
        """`built` without these batches, so that all that was built from them is built again."""
        batches = self.batches
        return {id_: ranges - batches.get(id_, NEVER) for id_, ranges in built.items()}

    def without_vacated(
        self, tasks: Sequence[Task], built: RangesById, planned: Sequence[Task]
    ) -> tuple[tuple[Task, ...], dict[str, Ranges]]:
        """Take the vacated batches as built, unless they were `planned` for another reason."""
        needed = joined(self.wrong, {task.unique_id: task.ranges for task in planned})
        right = {id_: ranges - needed.get(id_, NEVER) for id_, ranges in self.vacated.items()}
        left: dict[str, Task] = {}
        for task in tasks:
            if ranges := task.ranges - right.get(task.unique_id, NEVER):
                after = tuple(id_ for id_ in task.after if id_ in left or id_ not in right)
                left[task.unique_id] = replace(task, ranges=ranges, after=after)
        return tuple(left.values()), joined(built, right)

    def pending_beside(self, tasks: Sequence[Task]) -> tuple[Task, ...]:
        """The tasks with these batches added, to report what is left without parsing the project."""
        by_id = {task.unique_id: task for task in tasks}
        for id_, ranges in self.batches.items():
            task = by_id.get(id_) or Task(id_, id_.split(".", 2)[-1], TaskKind.WHOLE, ranges=NEVER)
            by_id[id_] = replace(task, ranges=task.ranges | ranges)
        return tuple(by_id.values())

    def in_words(self, graph: Graph, knows_whole_plan: bool) -> Iterator[str]:
        for id_, ranges in self.batches.items():
            node = graph[id_]
            dates = describe_ranges(ranges, node.grain)
            yield f"note: keys of {node.name} have moved between batches, which changes {dates} too"
            if not knows_whole_plan and graph.children(node):
                yield (
                    f"warning: the models downstream of {node.name} are left stale on those dates, "
                    "because other tasks build them. To rebuild them, give the dates to "
                    "`dbt-cascade apply --changed`"
                )
