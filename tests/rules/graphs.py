"""Graphs and plans made by hand, with no dbt."""

from sys import intern

from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.graph import Graph, Kind, Node
from dbt_cascade.cascade.start import Found, Selection, from_changes
from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, Ranges
from dbt_cascade.time.text import describe_ranges, parse_as_of, parse_range, parse_start

AS_OF = parse_as_of("2026-12-31")


def node(name, reads="", zhao=None, kind=Kind.MICROBATCH, begin="2026-01-01", **fields):
    fields = {
        "event_time": "day",
        "grain": Grain.DAY if kind is Kind.MICROBATCH else None,
        **fields,
    }
    return Node(
        intern(name),
        name,
        kind,
        parents=tuple(map(intern, reads.split())),
        override_keys=(name,),
        selector=name,
        begin=parse_start(begin, "begin"),
        declaration=read_declaration(zhao),
        **fields,
    )


def ranges(text):
    return Ranges(parse_range(part, "test") for part in text.split(",")) if text else ALWAYS


def selection(nodes, without=""):
    return Selection(Graph(nodes), frozenset(n.name for n in nodes) - set(without.split()))


def plan_changes(nodes, without="", as_of=AS_OF, **changed):
    selected = selection(nodes, without)
    typed = {name: ranges(text) for name, text in changed.items()}
    return cascade(selected, from_changes(selected, typed, as_of, Found()))


def work(outcome):
    return {m.name: describe_ranges(m.ranges, m.node.grain) for m in outcome.models}


def stale(outcome):
    return {(s.name, s.reason): describe_ranges(s.ranges, s.node.grain) for s in outcome.stale}
