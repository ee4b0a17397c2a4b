"""Plans made by the real cascade from small graphs, without dbt."""

import random
from dataclasses import replace
from types import SimpleNamespace

from dbt_cascade.api.plan_result import Plan
from dbt_cascade.api.zhao_compat import ZhaoPlan
from dbt_cascade.cascade import make_start
from dbt_cascade.cascade.build_outcome import cascade
from dbt_cascade.cascade.graph import Code, Graph, Kind, Node
from dbt_cascade.cascade.outcome import PlanWarning
from dbt_cascade.cascade.reach import Declaration, Reach, Side
from dbt_cascade.cascade.start import Found, Selection
from dbt_cascade.execution.job import Scope
from dbt_cascade.execution.launch import Launch
from dbt_cascade.outputs.origin import Origin
from dbt_cascade.project.timings import Timing
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, Ranges
from dbt_cascade.time.text import parse_as_of, parse_range, parse_start
from tests.rules.graphs import PlainSql

LAUNCH = Launch(
    dbt_command=("dbt",),
    project_dir="shop",
    results_path="shop/target/run_results.json",
    options={"target": "prod"},
    retry_flags=(),
    step_flags=("--target", "prod"),
)
FIRST_ORDERS = "select min(day) as day, customer from {orders} group by customer"
LONG_NAME = ("fct_customer_lifetime_value_by_acquisition_channel_and_region_" * 2)[:120]
HOSTILE = "</script><img src=x onerror=\"document.title='run'\"><!-- ' ` $(x) {{ 7*7 }} \u2028&amp;"


def node(name, *parents, kind=Kind.MICROBATCH, back=0, ahead=0, **fields):
    reach = Reach(Side(back), Side(ahead))
    defaults = {
        "selector": name,
        "file": "" if kind is Kind.SOURCE else f"models/{name}.sql",
        "event_time": "day",
        "grain": Grain.DAY if kind is Kind.MICROBATCH else None,
        "begin": parse_start("2020-01-01", "begin"),
        "declaration": Declaration(reach, is_written=bool(reach)),
    }
    return Node(id_of(name), name, kind, tuple(map(id_of, parents)), **{**defaults, **fields})


def id_of(name):
    return "source.raw" if name == "raw" else f"model.{name}"


def ranges(*texts):
    return Ranges(parse_range(text, "range") for text in texts)


def plan_of(
    nodes,
    changed=None,
    *,
    dates=None,
    anchor=None,
    unselected=(),
    as_of="2026-07-14",
    compat=None,
    timings=None,
):
    graph, as_of = Graph(nodes, PlainSql()), parse_as_of(as_of)
    selected = frozenset(each.unique_id for each in nodes if each.name not in unselected)
    selection = Selection(graph, selected)
    if changed is not None:
        by_id = {id_of(name): ranges for name, ranges in changed.items()}
        start = make_start.from_changes(selection, by_id, as_of, Found())
    elif anchor:
        start = make_start.from_anchor(selection, graph[id_of(anchor)], *ranges(dates), as_of)
    elif dates:
        start = make_start.from_dates(selection, *ranges(dates), as_of)
    else:
        start = make_start.from_yesterday(selection, as_of)
    outcome = cascade(selection, start, as_command=LAUNCH.standalone_command)
    origin = Origin(as_of, as_of, False, "tag:daily", anchor, start, None, as_of, 90)
    plan = Plan(origin, outcome, selection, (), LAUNCH, None, workspace(timings), Scope())
    return ZhaoPlan.beside(plan, None) if compat else plan


def workspace(timings):
    """`timings` are the seconds that a day of each model takes, by name."""
    by_id = {
        id_of(name): [Timing(86_400, took), Timing(0, took)]
        for name, took in (timings or {}).items()
    }
    return SimpleNamespace(
        timings=SimpleNamespace(of=lambda id_: by_id.get(id_, [])),
        dbt=SimpleNamespace(threads=4),
        way_of=lambda _: SimpleNamespace(write=None),
    )


def shop_nodes():
    return [
        node("raw", kind=Kind.SOURCE),
        node("orders", "raw"),
        node("refunds", "orders"),
        node("revenue_7d", "orders", back=6, description="Revenue over seven days."),
        node("trend", "revenue_7d", back=2, ahead=2),
        node("report", "trend", "orders", kind=Kind.TABLE),
    ]


def shop():
    return plan_of(shop_nodes(), {"raw": ranges("2026-07-01")})


def timed():
    timings = {"orders": 20, "refunds": 5, "revenue_7d": 60, "trend": 1, "report": 4}
    return plan_of(shop_nodes(), {"raw": ranges("2026-07-01")}, timings=timings)


def months_apart():
    return plan_of(shop_nodes(), {"raw": ranges("2026-01-10", "2026-07-01")})


def all_time():
    return plan_of(shop_nodes(), {"raw": ALWAYS})


def yesterday():
    return plan_of(shop_nodes())


def anchored():
    return plan_of(shop_nodes(), dates="2026-07-01", anchor="trend")


def compat():
    return plan_of(shop_nodes(), dates="2026-07-01", compat="zhao")


def empty():
    return plan_of([node("raw", kind=Kind.SOURCE), node("other")], {"raw": ranges("2026-07-01")})


def mixed_grains():
    nodes = [
        node("clicks", grain=Grain.HOUR),
        node("sessions", "clicks", grain=Grain.HOUR),
        node("daily", "sessions", back=1),
        node("monthly", "daily", grain=Grain.MONTH),
    ]
    return plan_of(nodes, {"clicks": ranges("2026-07-08T09:00..2026-07-08T12:00")})


def long_name():
    nodes = [node("orders"), node(LONG_NAME, "orders", back=3), node("日別売上" * 9, LONG_NAME)]
    return plan_of(nodes, dates="2026-07-01")


def every_kind():
    nodes = [
        node("raw", kind=Kind.SOURCE),
        node("rates", kind=Kind.SEED),
        node("orders", "raw", "rates", declaration=Declaration(merge_batches=7)),
        node("cleaned", "orders", kind=Kind.EPHEMERAL),
        node("weekly", "cleaned", back=6),
        node("ledger", "orders", kind=Kind.INCREMENTAL),
        node("replaced", "orders", kind=Kind.FULL_REFRESH),
        node("history", "orders", kind=Kind.SNAPSHOT),
        node("skipped", "orders", back=2),
        node("below_skipped", "skipped", back=3),
        node("hidden_view", "weekly", kind=Kind.VIEW),
        node("export", "hidden_view", kind=Kind.TABLE),
        node("customers", "orders", kind=Kind.TABLE, code=Code(FIRST_ORDERS)),
        node("ranked", "customers"),
        node("balance", "weekly", names_this=True),
    ]
    changed = {"raw": ranges("2026-03-01..2026-03-02"), "rates": ranges("2026-03-01")}
    return plan_of(nodes, changed, unselected={"skipped", "hidden_view", "export"})


def hostile():
    nodes = [node("orders", description=HOSTILE, selector=HOSTILE), node(HOSTILE, "orders")]
    plan = plan_of(nodes, {"orders": ranges("2026-07-01")})
    warnings = (PlanWarning("orders", HOSTILE, "code"), PlanWarning(HOSTILE, "odd name", "code"))
    return replace(
        plan,
        origin=replace(plan.origin, selection=HOSTILE),
        outcome=replace(plan.outcome, warnings=warnings),
        _launch=replace(LAUNCH, options={"target": HOSTILE}),
    )


def mostly_views():
    """80 models in ten chains, of which three end in a model that is left stale."""
    subjects = "orders payments sessions stock refunds adverts tickets parcels reviews coupons"
    kinds = {
        "stg": Kind.VIEW,
        "base": Kind.VIEW,
        "fct": Kind.MICROBATCH,
        "int": Kind.VIEW,
        "agg": Kind.MICROBATCH,
        "dim": Kind.TABLE,
        "mart": Kind.TABLE,
        "rpt": Kind.TABLE,
    }
    nodes = [node("raw", kind=Kind.SOURCE)]
    for number, subject in enumerate(subjects.split()):
        parent = "raw"
        for prefix, kind in {**kinds, **({} if number % 4 else {"rpt": Kind.INCREMENTAL})}.items():
            nodes.append(node(f"{prefix}_{subject}_by_region", parent, kind=kind))
            parent = nodes[-1].name
    return plan_of(nodes, {"raw": ranges("2026-07-01")})


def large(count):
    """Eight layers, in which most models read their neighbours and some read far back."""
    dice = random.Random(count)
    subjects = ["orders", "payments", "sessions", "inventory_moves", "refunds", "ad_spend"]
    prefixes = ["stg", "base", "int", "int", "fct", "fct", "agg", "rpt"]
    nodes, layers = [], []
    for number, prefix in enumerate(prefixes):
        names = [f"{prefix}_{dice.choice(subjects)}_{number}_{n}" for n in range(count // 8)]
        for place, name in enumerate(names):
            near = [layer[max(0, place - 2) : place + 3] for layer in layers]
            reads = near[-1:] + dice.sample(near, min(len(near), dice.randrange(2)))
            parents = dict.fromkeys(dice.choice(choices) for choices in reads)
            kind = Kind.TABLE if prefix == "rpt" else Kind.MICROBATCH
            back = dice.choice([0, 0, 0, 1, 2, 6]) if parents else 0
            nodes.append(node(name, *parents, kind=kind, back=back))
        layers.append(names)
    return plan_of(nodes, dates="2026-06-15")
