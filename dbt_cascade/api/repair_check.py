"""After a repair by vars, compare the repaired days with the model's SQL. The vars may be wrong."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from shlex import quote

from dbt_cascade.api.model_comparison import compare_unless_unable
from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.outcome import Stale
from dbt_cascade.cascade.start import Start
from dbt_cascade.execution import stale_at_run_time
from dbt_cascade.outputs.audit_result import ModelAudit
from dbt_cascade.time.ranges import NEVER, Ranges
from dbt_cascade.time.text import describe_ranges
from dbt_cascade.words import counted, say, some_of


@dataclass
class RepairCheck:
    workspace: Workspace
    defers: bool
    _wrong: dict[str, tuple[Ranges, str]] = field(default_factory=dict)
    _unchecked: dict[str, Ranges] = field(default_factory=dict)

    def __call__(self, repaired: Mapping[str, Ranges]) -> dict[str, str]:
        """For each model that is still wrong, what is wrong and what to do about it."""
        graph = self.workspace.graph
        days = {graph[id_]: ranges for id_, ranges in repaired.items()}
        days = {node: ranges for node, ranges in days.items() if node.declaration.audit}
        if self.defers:
            results = [
                ModelAudit(node, reason="rows cannot be compared under --defer") for node in days
            ]
        else:
            results = compare_unless_unable(self.workspace, days)
        for result in results:
            id_ = result.node.unique_id
            if result.reason:
                say(f"note: the repair of {result.name} is not checked, as {result.reason}")
                self._unchecked[id_] = self._unchecked.get(id_, NEVER) | repaired[id_]
            elif result.wrong:
                self._wrong[id_] = result.wrong, _in_words(result)
        return {id_: why for id_, (_, why) in self._wrong.items() if id_ in repaired}

    def stale(self, start: Start) -> Iterator[Stale]:
        graph = self.workspace.graph
        for id_, (ranges, why) in self._wrong.items():
            yield from stale_at_run_time.with_readers(
                graph, start, id_, ranges, "not_repaired", why
            )
        yield from stale_at_run_time.of_suspects(graph, start, self._unchecked)


def _in_words(result: ModelAudit) -> str:
    dates = some_of([describe_ranges(Ranges([window])) for window in result.wrong])
    counts = f"{counted(result.missing_rows, 'row')} missing, {result.extra_rows:,} extra"
    fix = "Correct the vars in meta.zhao.repair, or the filter that reads them"
    if not result.missing_rows:
        fix = "Its strategy may keep rows that the SQL no longer gives. Delete them"
    if not result.node.keeps_history:
        fix += f", or apply with --repair {quote(f'{result.name}=replace')}"
    return f"after its repair it still differs from its full SQL on {dates} ({counts}). {fix}"
