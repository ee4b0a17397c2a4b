"""The cascade alone, with no dbt: its cost follows edges and ranges."""

import gc
from statistics import mean

from benchmarks.projects import DAY, SHAPES, parents_and_blocks
from benchmarks.timing import duration, header, row, seconds_of
from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.graph import Graph
from dbt_cascade.cascade.make_start import from_changes
from dbt_cascade.cascade.start import Found, Selection
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.text import parse_as_of
from tests.rules.graphs import PlainSql, node, ranges


def timed(nodes, change=DAY):
    graph, ids = Graph(nodes, PlainSql()), frozenset(each.name for each in nodes)

    def plan():
        selection = Selection(graph, ids)
        cascade(
            selection,
            from_changes(selection, {"m0": ranges(change)}, parse_as_of("2026-07-31"), Found()),
        )

    # As in the product, which all but pauses the collector while it works.
    gc.disable()
    seconds = seconds_of(plan, 5)
    gc.enable()
    return seconds


def mean_over_seeds(count, shape):
    """One graph of 1,000 may have a tenth more windows than another."""
    graphs = (parents_and_blocks(count, shape, seed) for seed in range(5))
    return mean(
        timed(
            [
                node(name, " ".join(parents), zhao, begin="2026-06-01")
                for name, parents, zhao in graph
            ]
        )
        for graph in graphs
    )


def main():
    header("Graph", "1,000 models", "10,000 models", "Growth")
    for shape in SHAPES:
        small, large = mean_over_seeds(1000, shape), mean_over_seeds(10_000, shape)
        row(shape, duration(small), duration(large), f"{large / small:.1f}x")
    chain = [node("m0"), *(node(f"m{n + 1}", f"m{n}") for n in range(4999))]
    hourly = [node("m0", begin="2016-08-01", grain=Grain.HOUR)]
    print(
        f"\nA chain 5,000 deep: {duration(timed(chain))}. Ten years of hours: {duration(timed(hourly, ''))}."
    )
