"""What a plan does with an ordinary incremental model: repair it, or just let it move forward."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import PlannedModel
from dbt_cascade.cascade.repair import EPOCH, Repair
from dbt_cascade.cascade.repair_checks import repair_problem
from dbt_cascade.cascade.start import ANY_MODEL, Start
from dbt_cascade.cascade.walk import Change
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, DUSK, NEVER, Ranges, union
from dbt_cascade.time.text import SECOND

_PERIODS = (Grain.WEEK, Grain.MONTH, Grain.QUARTER, Grain.YEAR)


class Choice(NamedTuple):
    old_dates: Ranges
    """The changed dates that a plain run of the model would not rebuild."""
    has_new_dates: bool
    repair: Repair | None = None
    days: Ranges = NEVER
    """What the repair is asked to rebuild."""

    def applied_to(self, model: PlannedModel, graph: Graph) -> PlannedModel:
        node = model.node
        if self.repair is None:
            # Run twice, a model that appends the dates of the clock or of a var duplicates them.
            is_harmless = not node.only_appends or graph.source.goes_on_from_itself(graph, node)
            runs = is_harmless or self.has_new_dates
            return replace(model, moves_forward=runs, has_old_dates=bool(self.old_dates))
        # If the model continues from its max(), a repair could move that past rows it still lacks.
        is_whole = self.repair.method == "full_refresh"
        runs_first = not is_whole and graph.source.goes_on_from_itself(graph, node)
        return replace(model, ranges=self.days, repair=self.repair, moves_forward=runs_first)


def repair_of(graph: Graph, node: Node, start: Start) -> Repair | None:
    """`--repair MODEL=...` comes first, then the model's own block, then a bare `--repair`."""
    if node.kind is not Kind.INCREMENTAL:
        return None
    if named := start.repairs.get(node.unique_id):
        return _with_known_vars(graph, node, Repair(named))
    repair = _usual_repair(graph, node, start)
    if repair and start.code.rebuilds_all_of(node.unique_id) and not node.keeps_history:
        return _with_known_vars(graph, node, Repair("full_refresh"))  # Its columns may differ.
    return repair


def _usual_repair(graph: Graph, node: Node, start: Start) -> Repair | None:
    declared = node.declaration.repair
    if declared and declared.method == "vars":
        return declared
    repair = declared or (Repair(start.repairs[ANY_MODEL]) if ANY_MODEL in start.repairs else None)
    if repair is None or node.keeps_history:
        return None
    if declared is None and repair_problem(graph, node, repair):
        return None
    return _with_known_vars(graph, node, repair)


def bounding_vars(graph: Graph, node: Node) -> Repair:
    """The vars that may bound even the model's full SQL."""
    declared = node.declaration.repair
    if declared and declared.vars:
        return declared
    found = graph.source.var_bounds(graph, node).repair
    return found if found.names_a_run else Repair("vars")


def choose(graph: Graph, start: Start, changes: Mapping[str, Change]) -> dict[str, Choice]:
    """For each incremental model that the change reaches."""
    reached = [graph[id_] for id_, c in changes.items() if c.ranges]
    models = [node for node in reached if node.kind is Kind.INCREMENTAL]
    new_from = _where_plain_runs_start(graph, start, changes, models) if start.is_daily else {}
    choices = {}
    for node in models:
        id_ = node.unique_id
        change, repair = changes[id_], repair_of(graph, node, start)
        old = change.passed_on.clip(DAWN, new_from.get(id_, DUSK))
        old |= start.corrections(id_) | change.rewritten
        old = NEVER if start.code.creates(id_) else old  # Its first run builds all of it.
        has_new = bool(change.ranges - old)
        if repair is None:  # A comparison has shown that its plain run rebuilt these.
            old -= start.settled.get(id_, NEVER)
        # A model whose vars name its dates has to be told the new ones too.
        takes_dates_as_vars = (
            repair and repair.method == "vars" and repair.has_end and change.passed_on
        )
        if repair and (old or takes_dates_as_vars):
            choices[node.unique_id] = Choice(
                old, has_new, repair, _days(graph, node, repair, change, start)
            )
        else:
            choices[node.unique_id] = Choice(old, has_new)
    return choices


def _with_known_vars(graph: Graph, node: Node, repair: Repair) -> Repair:
    """A full refresh is just what dbt would run, unless the model has named its vars."""
    known = bounding_vars(graph, node) if repair.method == "replace" else node.declaration.repair
    return replace(repair, vars=known.vars if known else ())


def _where_plain_runs_start(
    graph: Graph, start: Start, changes: Mapping[str, Change], models: list[Node]
) -> dict[str, datetime]:
    """A model that reads itself makes up for missed days. One that filters by the clock does not."""
    if not models:
        return {}
    today = Grain.DAY.floor(start.asked.end - SECOND)
    yesterday = Grain.DAY.back(today, 1) if start.source == "catch_up" else today
    last_run = Grain.DAY.floor(start.asked.start)
    firsts = _first_new_dates(graph, changes, yesterday)
    if last_run < yesterday:
        earlier = _first_new_dates(graph, changes, last_run)
        own = (n.unique_id for n in models if graph.source.goes_on_from_itself(graph, n))
        firsts.update((id_, earlier[id_]) for id_ in own)
    return {**firsts, **start.first_new_dates}


def _first_new_dates(
    graph: Graph, changes: Mapping[str, Change], first_day: datetime
) -> dict[str, datetime]:
    """For each node, the first date that new data from `first_day` on adds rows to.

    For a monthly total, that is the start of the month. A lookahead and dbt's own lookback do not
    move it, because they write old dates again.
    """
    firsts: dict[str, datetime] = {}
    for id_, change in changes.items():
        node, dates = graph[id_], [first_day]
        for cause in change.because:
            if cause.parent and cause.edge and cause.parent.unique_id in firsts:
                first, relation = firsts[cause.parent.unique_id], cause.edge.relation
                is_one_date = relation.inverse().then(relation).stays_within(Grain.DAY)
                moved = relation.affected_by(Ranges.between(first, DUSK)) if is_one_date else NEVER
                dates.append(moved.start if moved else first)
        firsts[id_] = node.grain.floor(min(dates)) if node.grain else min(dates)
    return firsts


def _days(graph: Graph, node: Node, repair: Repair, change: Change, start: Start) -> Ranges:
    days = Grain.DAY.cover(change.passed_on | change.rewritten)
    if repair.method != "vars":
        return days
    days |= union(_whole_periods(graph, node, days))
    first = Grain.DAY.floor(max(node.begin, EPOCH)) if days.start == DAWN else days.start
    end = Grain.DAY.ceil(max(start.horizon, days.windows[-1].start)) if days.end == DUSK else DUSK
    return days.clip(first, end) or Ranges.between(first, Grain.DAY.forward(first, 1))


def _whole_periods(graph: Graph, node: Node, days: Ranges) -> list[Ranges]:
    """A month's total is dated on the 1st, but its vars may filter the days that it adds up."""
    edges = (graph.edge(node, parent) for parent in graph.parents(node))
    relations = [edge.relation for edge in edges if edge.relation.is_bounded and not edge.doubt]
    return [
        read
        for relation in relations
        if (read := relation.read_by(days)) != days
        if any(period.cover(days) == read for period in _PERIODS)
    ]
