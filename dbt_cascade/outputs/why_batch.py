"""The chain from the change to one batch, traced back through a saved plan."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.walk import CUMULATIVE
from dbt_cascade.errors import RequestError
from dbt_cascade.outputs.document import windows_document
from dbt_cascade.time.ranges import DAWN, DUSK, NEVER, Ranges, Window
from dbt_cascade.time.text import describe_ranges, parse_start


class ChainStep(NamedTuple):
    node: Node
    ranges: Ranges
    setting: str
    """How the step before affects this one. For the first step, what the request says."""
    verdict: str | None


@dataclass(frozen=True)
class BatchChain:
    model: str
    dates: str
    is_planned: bool
    steps: tuple[ChainStep, ...]
    """From the change to the batch. Empty if the change does not reach the batch in this plan."""
    stale: tuple[str, ...]
    """Why the batch is, or may be, left stale."""

    def to_dict(self) -> dict[str, Any]:
        chain = [
            {
                "name": step.node.name,
                "windows": windows_document(step.ranges),
                "setting": step.setting,
                "verdict": step.verdict,
            }
            for step in self.steps
        ]
        return {
            "model": self.model,
            "is_planned": self.is_planned,
            "chain": chain,
            "stale": [*self.stale],
        }

    def __str__(self) -> str:
        if self.steps:
            outcome = "is rebuilt" if self.is_planned else "is reached, but is not in the job"
        else:
            outcome = "is not rebuilt" + (", as the change does not reach it" * (not self.stale))
        names = [f"{s.node.name} {describe_ranges(s.ranges, s.node.grain)}" for s in self.steps]
        width = max(map(len, names), default=0)
        chain = [
            f"  {name:<{width}}  {f'{step.verdict}: ' if step.verdict else ''}{step.setting}"
            for name, step in zip(names, self.steps, strict=True)
        ]
        return "\n".join(
            [f"{self.model} {self.dates} {outcome}{':' if chain else '.'}", *chain, *self.stale]
        )


class _Cause(NamedTuple):
    parent: str | None
    ranges: Ranges
    setting: str
    verdict: str | None


class _Reached(NamedTuple):
    ranges: Ranges
    because: list[_Cause]


@dataclass(frozen=True)
class SavedPlan:
    target: str
    planned: frozenset[str]
    reached: Mapping[str, _Reached]
    stale: list[tuple[str, Ranges, str]]

    @classmethod
    def read(cls, path: Path) -> SavedPlan:
        try:
            plan = json.loads(path.read_bytes())
            return cls(
                plan["metadata"]["target"],
                frozenset(model["name"] for model in plan["models"]),
                {
                    node["name"]: _reached(node)
                    for node in plan["models"] + plan.get("unplanned", [])
                },
                [(entry["name"], _ranges(entry), _stale_words(entry)) for entry in plan["stale"]],
            )
        except FileNotFoundError:
            problem = "there is no plan"
        except (ValueError, KeyError, TypeError, AttributeError):
            problem = "there is no plan that can be run"
        raise RequestError(
            f"why: {problem} at {path}. Make a plan, or give its path with --plan-file."
        )

    def chain(self, graph: Graph, node: Node, moment: Window) -> BatchChain:
        batch = node.grain.cover(Ranges([moment])) if node.grain else Ranges([moment])
        reached = self.reached.get(node.name)
        steps: list[ChainStep] = []
        here: tuple[Node, Ranges] | None = (
            node,
            reached.ranges & batch if reached else NEVER,
        )
        while here and here[1]:
            step, here = self._step_back(graph, *here)
            steps.append(step)
        stale = (
            words for name, ranges, words in self.stale if name == node.name and (ranges & batch)
        )
        is_planned = bool(steps) and node.name in self.planned
        dates = describe_ranges(batch, node.grain)
        return BatchChain(node.name, dates, is_planned, tuple(reversed(steps)), tuple(stale))

    def _step_back(
        self, graph: Graph, node: Node, ranges: Ranges
    ) -> tuple[ChainStep, tuple[Node, Ranges] | None]:
        """Find the parent whose changed dates `ranges` read, and return that step of the chain."""
        because = self.reached[node.name].because if node.name in self.reached else []
        parents = {parent.name: parent for parent in graph.parents(node)}
        batches = node.grain.cover(ranges) if node.grain else ranges
        # A cumulative model's batch also builds on all those before it.
        for read in [batches, Ranges.between(DAWN, batches.end)][: 1 + node.is_cumulative]:
            for cause in because:
                parent = parents.get(cause.parent or "")
                if parent:
                    changed = cause.ranges & graph.edge(node, parent).read_by(read)
                else:
                    is_request = cause.parent is None and cause.setting != CUMULATIVE
                    changed = (cause.ranges & read) if is_request else NEVER
                if changed:
                    step = ChainStep(node, ranges, cause.setting, cause.verdict)
                    return step, (parent, changed) if parent else None
        if not because:  # A plan of release 0.1 does not list its sources.
            return ChainStep(node, ranges, "changed", None), None
        raise RequestError(
            f"why: {node.name} or its parents have changed since the plan was made. Plan again."
        )


def _reached(node: Mapping[str, Any]) -> _Reached:
    because = [
        _Cause(c["parent"], _ranges(c), c["setting"], c.get("verdict")) for c in node["because"]
    ]
    return _Reached(_ranges(node), because)


def _ranges(entry: Mapping[str, Any]) -> Ranges:
    return Ranges(
        Window(
            parse_start(window["start"], "why") if window["start"] else DAWN,
            parse_start(window["end"], "why") if window["end"] else DUSK,
        )
        for window in entry["windows"]
    )


def _stale_words(entry: Mapping[str, Any]) -> str:
    return f"It {'may be' if entry.get('doubt') else 'is left'} stale: {entry['repair']}."
