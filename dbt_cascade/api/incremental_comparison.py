"""Compare ordinary incremental models with their full SQL, day by day."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timezone

from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.repair_choice import bounding_vars
from dbt_cascade.outputs.audit_result import ModelAudit, WrongBatch
from dbt_cascade.project.warehouse.by_day import by_day, first_days, full_sql
from dbt_cascade.project.warehouse.comparing import Part, Terms
from dbt_cascade.project.warehouse.macro_queries import Answer, Question, ask
from dbt_cascade.project.warehouse.session import Failure, Session
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import DAWN, Ranges, Window

_ALL_HISTORY = tuple(datetime(year, 1, 1, tzinfo=timezone.utc) for year in (1970, 2100))
# A table with no event time is compared whole, as if all its rows had this date.
_ONE_DAY = Ranges.between(*(datetime(2000, 1, day, tzinfo=timezone.utc) for day in (1, 2)))
_ONE_DATE = "cast('2000-01-01' as date)"

AsResult = Callable[[Node, Ranges, list[Answer]], ModelAudit]


def compare_incrementals(
    workspace: Workspace,
    session: Session,
    ranges: Mapping[Node, Ranges],
    terms: Terms,
    as_result: AsResult,
    record: Callable[[ModelAudit], None],
) -> None:
    graph, questions = workspace.graph, []
    columns = {node: graph.event_time(node) or _ONE_DATE for node in ranges}
    session = by_day(session, columns)
    for node, covered in ranges.items():
        sql = _sql_or_reason(workspace, session, node, covered)
        if isinstance(sql, Failure):
            record(ModelAudit(node, reason=sql.message))
        else:
            days = covered.clip(*_ALL_HISTORY) if graph.event_time(node) else _ONE_DAY
            questions.append(terms.question(node, [Part(sql, days)]))
    asked = [graph[question["unique_id"]] for question in questions]
    without_start = [n for n in asked if ranges[n].start == DAWN and graph.event_time(n)]
    firsts = first_days(session, without_start)

    def receive(question: Question, answer: Answer) -> None:
        node = graph[question["unique_id"]]
        result = as_result(node, ranges[node], [answer])
        if result.wrong and not graph.event_time(node):
            span = Window(ranges[node].start, ranges[node].end)
            whole = WrongBatch(span, result.missing_rows, result.extra_rows)
            result = replace(result, wrong_batches=(whole,))
        record(replace(result, first_day=firsts.get(node)))

    ask(session, "_audit", questions, receive)


def columns_of_the_run(graph: Graph, node: Node) -> Iterator[str]:
    """The columns that record when or how a row was written, and so differ in every run."""
    for query in graph.sql(node).queries:
        yield from query.reading.volatile_columns
    if not node.runs_in_batches:
        names = [
            "invocation_id",
            "run_started_at",
            *(v.name for v in bounding_vars(graph, node).vars),
        ]
        stamp = rf"\{{\{{[^}}]*\b(?:{'|'.join(map(re.escape, names))})\b[^}}]*\}}\}}"
        item = re.compile(rf"(?:,|select)\s*(?:\w+\s*\(?\s*)?'{stamp}'[^,\n]*\bas\s+(\w+)", re.I)
        for text in graph.source.texts(graph, node):
            yield from item.findall(text)


def _sql_or_reason(
    workspace: Workspace, session: Session, node: Node, covered: Ranges
) -> str | Failure:
    graph, model = workspace.graph, session.manifest.nodes[node.unique_id]
    column = graph.time_columns.of(node)
    volatile = (name for q in graph.sql(node).queries for name in q.reading.volatile_columns)
    if node.fault:
        return Failure(f"{node.fault} ({node.file})")
    if not node.declaration.audit:
        return Failure("it sets `audit: false`")
    if not node.code.text:
        return Failure("it is a Python model")
    if model.config.get("sql_header"):
        return Failure("it has a sql_header, which a read-only audit does not run")
    if column and column.name in volatile:
        return Failure("its event time is the time at which it runs")
    if not covered.clip(*_ALL_HISTORY):
        return Failure("it has no day in the range")
    today = Grain.DAY.floor(datetime.now(timezone.utc))
    sql = full_sql(session, node, dict(bounding_vars(graph, node).wide_values(covered, today)))
    if isinstance(sql, Failure):
        return Failure(f"its full SQL does not compile: {sql.message}")
    reads_itself = re.search(rf"{re.escape(str(model.relation_name))}(?!\w)", sql)
    return Failure("it reads `this` even in a full refresh") if reads_itself else sql
