"""Ask the warehouse what changed: `--changed-since` and `--fill-gaps`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.build_outcome import refuse_faults
from dbt_cascade.cascade.catching_up import sources_of
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.outcome import Cause, PlanWarning
from dbt_cascade.cascade.repair import EPOCH
from dbt_cascade.cascade.start import Found, Selection, horizon_of
from dbt_cascade.errors import WarehouseError
from dbt_cascade.project.settings import StrPath
from dbt_cascade.project.warehouse.by_day import by_day, first_days
from dbt_cascade.project.warehouse.compiling import compile_unbatched
from dbt_cascade.project.warehouse.load_times import Marks, read_marks
from dbt_cascade.project.warehouse.macro_queries import Answer, ask, batches_at
from dbt_cascade.project.warehouse.session import Failure, Session, visit
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges
from dbt_cascade.time.relations import SAME, Relation
from dbt_cascade.time.text import When, timestamp

NO_TABLE = "its table does not exist"


def ask_warehouse(
    workspace: Workspace,
    selection: Selection,
    changed_since: When | StrPath | None,
    fill_gaps: bool,
    as_of: datetime,
) -> Found:
    marks = None if changed_since is None else read_marks(changed_since, workspace.dbt.root)
    if not selection.ids:
        return Found()
    with visit(workspace.dbt) as session:
        late = _late_rows(session, selection, marks) if marks else Found()
        gaps = _gaps(session, selection, as_of) if fill_gaps else Found()
    return Found({**late.causes, **gaps.causes}, (*late.warnings, *gaps.warnings))


def from_begin(node: Node, as_of: datetime) -> Cause:
    """A job on a missing table creates it with only the planned batches, so plan them all."""
    ranges = Ranges.between(node.batch_size.floor(node.begin), horizon_of(as_of))
    return Cause(None, node.batch_size.cover(ranges), NO_TABLE)


def event_times(graph: Graph, nodes: Iterable[Node]) -> dict[Node, str]:
    """Each node's time column: its `event_time`, or the one traced from downstream models."""
    return {node: column for node in nodes if (column := graph.event_time(node))}


def _late_rows(session: Session, selection: Selection, marks: Marks) -> Found:
    sources = [n for n in sources_of(selection) if n.unique_id in session.manifest.sources]
    questions = [{"unique_id": n.unique_id, "since": marks.of(n.unique_id)} for n in sources]
    answers = ask(by_day(session, event_times(selection.graph, sources)), "_changes_in", questions)

    causes, unasked = {}, {}
    for node, answer in _answered("--changed-since", sources, answers):
        mark = marks.of(node.unique_id)
        if answer["problem"] or not mark:
            unasked[node.name] = answer["problem"] or (
                f"{marks.file} has no max_loaded_at for it. Give it a `freshness` config, "
                "and check that `dbt source freshness` can query it"
            )
        elif ranges := batches_at(answer["batches"], Grain.named(answer["batch_size"])):
            causes[node.unique_id] = (Cause(None, ranges, f"rows loaded since {mark}"),)
    if len(unasked) == len(sources):
        fixes = "".join(f"\n  {name}: {fix}" for name, fix in unasked.items())
        raise WarehouseError(
            "--changed-since: no source in or above the selection can be searched for new rows."
            + (fixes or " The models read no source. Read your raw tables with source().")
        )
    warnings = (
        PlanWarning(name, f"it was not searched for new rows: {fix}", "source_not_asked")
        for name, fix in unasked.items()
    )
    return Found(causes, tuple(warnings))


def _gaps(session: Session, selection: Selection, as_of: datetime) -> Found:
    models = [node for node in selection.nodes if node.kind is Kind.MICROBATCH]
    daily = [node for node in selection.nodes if _has_rows_each_day(selection.graph, node)]
    refuse_faults([*models, *daily])
    if daily:
        columns = event_times(selection.graph, daily)
        firsts = first_days(by_day(session, columns), daily)
        # With no rows or no table, any day of its parents is a gap.
        session = by_day(session, columns, {n: firsts.get(n, EPOCH) for n in daily})
        models += daily
    inlined = {node: list(_inlined_parents(selection.graph, node)) for node in models}
    compiled = compile_unbatched(session, list({p: p for ps in inlined.values() for p in ps}))
    sql = {id_: text for id_, text in compiled.items() if not isinstance(text, Failure)}
    questions = [
        {
            "unique_id": node.unique_id,
            "until": timestamp(horizon_of(as_of)),
            "compiled": {p.unique_id: sql[p.unique_id] for p in parents if p.unique_id in sql},
        }
        for node, parents in inlined.items()
    ]

    causes, warnings = {}, []
    for node, answer in _answered("--fill-gaps", models, ask(session, "_gaps_in", questions)):
        gaps = batches_at(answer["batches"], node.batch_size)
        cause = from_begin(node, as_of) if answer["is_missing"] else Cause(None, gaps, "no rows")
        if cause.ranges:
            causes[node.unique_id] = (cause,)
        if answer["problem"]:
            message = f"it was not searched for gaps: {answer['problem']}"
            warnings.append(PlanWarning(node.name, message, "gaps_not_sought"))
    return Found(causes, tuple(warnings))


def _has_rows_each_day(graph: Graph, node: Node) -> bool:
    """Whether an ordinary incremental model keeps the dates of a parent's rows."""
    if node.kind is not Kind.INCREMENTAL or not graph.event_time(node):
        return False
    dated = [parent for parent in graph.parents(node) if graph.time_columns.of(parent)]
    relations = [graph.edge(node, parent).relation for parent in dated]
    return any(r.then(Relation.whole(Grain.DAY)).covers(SAME, Grain.DAY) for r in relations)


def _inlined_parents(graph: Graph, node: Node) -> Iterator[Node]:
    """The nearest ephemeral models above `node` that have dates of their own."""
    for parent in graph.parents(node):
        if parent.kind is Kind.EPHEMERAL:
            yield from [parent] if parent.event_time else _inlined_parents(graph, parent)


def _answered(
    option: str, nodes: Sequence[Node], answers: Sequence[Answer]
) -> Iterator[tuple[Node, dict[str, Any]]]:
    """A failed query stops the plan. Otherwise it would look as if nothing had changed."""
    for node, answer in zip(nodes, answers, strict=True):
        if isinstance(answer, Failure):
            raise WarehouseError(
                f"{option}: the query for {node.name} failed: {answer.message}\n"
                f"Check the tables and the time columns that {node.file} names."
            )
        yield node, answer
