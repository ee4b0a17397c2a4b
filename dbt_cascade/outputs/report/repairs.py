"""How to repair what a plan leaves stale: numbered steps, upstream first."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dbt_cascade.cascade.advice import changed_flags
from dbt_cascade.cascade.graph import Graph, Kind
from dbt_cascade.cascade.outcome import ACTIONS, Outcome, Stale
from dbt_cascade.cascade.repair_checks import how_to_add
from dbt_cascade.cascade.repair_choice import repair_of
from dbt_cascade.cascade.start import ANY_MODEL
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.outputs.report.commands import chained
from dbt_cascade.outputs.report.running import Running
from dbt_cascade.outputs.report.words import STALE_WORDS, sentence
from dbt_cascade.time.ranges import ALWAYS
from dbt_cascade.time.text import describe_ranges, timestamp
from dbt_cascade.words import some_of

_BY_PLANNING = (
    "The plan leaves out dates that the change reaches. "
    "This command rebuilds them, and what is downstream of them in the whole project."
)
_MOST_NAMED_STEPS = 4


class RepairStep(NamedTuple):
    models: str
    text: str
    command: str = ""
    needs_edit: bool = False
    """Whether the user has something to do besides running the command."""


@dataclass(frozen=True)
class Repairs:
    steps: Sequence[RepairStep]
    last_step: Mapping[str, int]
    """By unique id, the index of the step after which the model is no longer stale."""

    @classmethod
    def of(cls, origin: Origin, outcome: Outcome, graph: Graph, running: Running) -> Repairs:
        own = {
            entry.unique_id: entry
            for entry in outcome.stale
            if not entry.is_doubt and entry.reason != "reads_stale"
        }
        writer = _Writer(origin, graph, running)
        apart = {id_ for id_, entry in own.items() if writer.needs_own_step(entry)}
        groups = _with_old_code_joined(_in_order(own, apart, graph))
        last_step = {e.unique_id: place for place, group in enumerate(groups) for e in group}
        for node in graph if groups else ():
            if above := [last_step[parent] for parent in node.parents if parent in last_step]:
                last_step[node.unique_id] = max(*above, last_step.get(node.unique_id, 0))
        return cls([writer.step(group) for group in groups], last_step)

    @property
    def order(self) -> str:
        names = [step.models for step in self.steps]
        if len(names) == 1:
            return f"After the plan has run, repair {names[0]}."
        what = ", then ".join(names)
        if len(names) > _MOST_NAMED_STEPS:
            what = f"the stale models in {len(names):,} steps"
        return (
            f"After the plan has run, repair {what}. Keep this order, because a model that is "
            "rebuilt before the models upstream of it reads their stale rows again."
        )

    @property
    def command(self) -> str:
        """All steps as one command. Empty if a step needs an edit from the user."""
        if any(step.needs_edit for step in self.steps):
            return ""
        return chained(step.command for step in self.steps)


def _in_order(own: Mapping[str, Stale], apart: Collection[str], graph: Graph) -> list[list[Stale]]:
    """Group the models that one plan can repair. Each model in `apart` gets its own group."""
    depths: dict[str, int] = {}
    groups: dict[tuple[int, bool, str], list[Stale]] = {}
    for node in graph if own else ():
        id_ = node.unique_id
        depths[id_] = max((depths[p] + (p in apart) for p in node.parents), default=0)
        if id_ in own:
            key = depths[id_], id_ in apart, id_ if id_ in apart else ""
            groups.setdefault(key, []).append(own[id_])
    return [groups[key] for key in sorted(groups)]


def _with_old_code_joined(groups: Sequence[list[Stale]]) -> list[list[Stale]]:
    """One plan with `--modified` rebuilds all the edited models, so they share the first step."""
    joined: dict[str | int, list[Stale]] = {}
    for place, group in enumerate(groups):
        key = group[0].repair if group[0].reason == "old_code" else place
        joined.setdefault(key, []).extend(group)
    return list(joined.values())


@dataclass(frozen=True)
class _Writer:
    origin: Origin
    graph: Graph
    running: Running

    def needs_own_step(self, entry: Stale) -> bool:
        return entry.reason not in ("not_selected", "anchor") or self._has_no_repair(entry)

    def step(self, entries: Sequence[Stale]) -> RepairStep:
        entry, names = entries[0], _names(entries)
        if not self.needs_own_step(entry):
            return RepairStep(names, _BY_PLANNING, self._apply(entries))
        if entry.reason in ("manual", "not_selected", "anchor") and self._has_no_repair(entry):
            return self._by_full_refresh_or_by_hand(entry)
        if entry.reason == "needs_window":
            return self._after_widening(entry)
        if entry.reason == "old_code":
            return self._with_the_new_code(entries)
        text = f"{sentence(STALE_WORDS[entry.reason])} {sentence(entry.repair)}"
        return RepairStep(names, text, needs_edit=True)

    def _after_widening(self, entry: Stale) -> RepairStep:
        """Rebuild every batch, as all have read too few dates, not only those of this change."""
        text = f"{sentence(STALE_WORDS[entry.reason])} {sentence(entry.repair)} "
        if entry.node.keeps_history:
            text += (
                "Then run this command. The model sets `full_refresh: false`, so the command "
                "rebuilds only these dates. Find other wrong batches with `dbt-cascade audit`."
            )
        else:
            text += "Then run this command. It rebuilds all batches, as each read too few dates."
            entry = replace(entry, ranges=ALWAYS)
        return RepairStep(entry.name, text, self._apply([entry]), needs_edit=True)

    def _with_the_new_code(self, entries: Sequence[Stale]) -> RepairStep:
        text = f"Older code built the stored rows. {sentence(entries[0].repair)}"
        incremental = (e for e in entries if e.node.kind is Kind.INCREMENTAL)
        if whole := [e for e in incremental if self._has_no_repair(e) and not e.node.keeps_history]:
            text += f" Add `--repair full_refresh` to rebuild {_names(whole)} too."
        return RepairStep(_names(entries), f"{text} Then apply that plan.", needs_edit=True)

    def _has_no_repair(self, entry: Stale) -> bool:
        node = entry.node
        if ACTIONS[node.kind] != "manual":
            return False
        return bool(entry.command) or not repair_of(self.graph, node, self.origin.start)

    def _by_full_refresh_or_by_hand(self, entry: Stale) -> RepairStep:
        node, dates = entry.node, describe_ranges(entry.ranges, entry.node.grain)
        commands = [entry.command] if entry.command else []
        is_read = bool(self.graph.children(node))
        if entry.command:
            text = f"It is stale over {dates}, and dbt cannot rebuild only those dates. "
            text += f"{'The first' if is_read else 'This'} command rebuilds the whole table."
        else:
            text = f"It sets `full_refresh: false`, so correct its rows over {dates} yourself."
        if is_read:
            commands.append(self._apply([entry], "--exclude", node.selector))
            text += " The second rebuilds" if entry.command else " Then run this to rebuild"
            text += " what is downstream of it."
        if node.kind is Kind.INCREMENTAL:
            text += f" To let later plans repair it, {how_to_add(self.graph, node)}."
        return RepairStep(node.name, text, chained(commands), not entry.command)

    def _apply(self, entries: Sequence[Stale], *more: str) -> str:
        words = [w for e in entries for w in shlex.split(changed_flags(e.node, e.ranges))]
        words += more
        for id_, method in self.origin.start.repairs.items():
            if id_ == ANY_MODEL:
                words += ["--repair", method]
            elif id_ in self.graph:
                words += ["--repair", f"{self.graph[id_].name}={method}"]
        if not self.origin.follows_clock:
            words += ["--as-of", timestamp(self.origin.as_of)]
        return self.running.apply_new_plan(words)


def _names(entries: Sequence[Stale]) -> str:
    names = [entry.name for entry in entries]
    return " and ".join(names) if len(names) == 2 else some_of(names)
