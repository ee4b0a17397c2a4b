"""Graphs and plans made by hand, with real SQL and no dbt."""

import re
from functools import cache
from sys import intern

from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.graph import Code, Graph, Kind, Node
from dbt_cascade.cascade.make_start import from_changes, from_yesterday
from dbt_cascade.cascade.model_sql import ModelSql, Query, SqlSource, Way
from dbt_cascade.cascade.start import Found, Selection
from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.project.parent_tables import batch_filtered
from dbt_cascade.sql import BATCH_END, BATCH_START, Table, read_query
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, Ranges
from dbt_cascade.time.text import describe_ranges, parse_as_of, parse_range, parse_start

AS_OF = parse_as_of("2026-12-31")
read_once = cache(lambda sql, tables: read_query(sql, "duckdb", dict(tables)))


class PlainSql(SqlSource):
    """`{a}` is ref('a'), `{a:window}` is wref('a') and `{a:whole}` is ref('a').render().

    `{start}` and `{end}` are the batch's bounds. A model with no SQL unions its parents.
    """

    def sql(self, graph, node):
        if not node.parents or node.code.text.startswith("def "):
            return ModelSql(problem="is a Python model")
        inputs = {}

        def table(parent, way):
            is_filtered = node.runs_in_batches and parent.event_time
            way = Way(way or "batch") if is_filtered else Way.WHOLE
            position = node.parents.index(parent.unique_id)
            known = Table((parent.event_time,) if parent.event_time else ())
            inputs[position, way] = batch_filtered(graph, node, parent, known, way)
            return way.table(position)

        sql = node.code.text or " union all ".join(
            f"select day from {table(parent, 'window')}" for parent in graph.parents(node)
        )
        sql = sql.replace("{start}", f"'{BATCH_START}'").replace("{end}", f"'{BATCH_END}'")
        sql = re.sub(r"\{(\w+):?(\w*)\}", lambda m: table(graph.find(m[1], "sql"), m[2]), sql)
        tables = tuple((way.table(position), known) for (position, way), known in inputs.items())
        return ModelSql((Query(read_once(sql, tables), tuple(inputs)),))


def node(name, reads="", zhao=None, kind=Kind.MICROBATCH, begin="2026-01-01", sql="", **fields):
    """With no `reads`, its parents are those in `sql`."""
    named = [name for name in re.findall(r"\{(\w+)", sql) if name not in ("start", "end")]
    fields = {
        "event_time": "day",
        "grain": Grain.DAY if kind is Kind.MICROBATCH else None,
        **fields,
    }
    return Node(
        intern(name),
        name,
        kind,
        parents=tuple(map(intern, dict.fromkeys(reads.split() or named))),
        override_keys=(name,),
        selector=name,
        begin=parse_start(begin, "begin"),
        code=Code(sql),
        declaration=read_declaration(zhao),
        **fields,
    )


def ranges(text):
    return Ranges(parse_range(part, "test") for part in text.split(",")) if text else ALWAYS


def selection(nodes, without=""):
    ids = frozenset(n.name for n in nodes) - set(without.split())
    return Selection(Graph(nodes, PlainSql()), ids)


def plan_changes(nodes, without="", as_of=AS_OF, **changed):
    selected = selection(nodes, without)
    typed = {name: ranges(text) for name, text in changed.items()}
    return cascade(selected, from_changes(selected, typed, as_of, Found()))


def plan_nightly(nodes, without=""):
    """Yesterday is 2026-07-01."""
    selected = selection(nodes, without)
    return cascade(selected, from_yesterday(selected, parse_as_of("2026-07-02T02:00")))


def work(outcome):
    return {m.name: describe_ranges(m.ranges, m.node.grain) for m in outcome.models}


def stale(outcome):
    return {(s.name, s.reason): describe_ranges(s.ranges, s.node.grain) for s in outcome.stale}
