"""The tasks that a manifest gives, and how a job is shared out among them."""

import json
import re
from datetime import datetime, timezone
from graphlib import TopologicalSorter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dbt_cascade.cascade.graph import DbtTest, Graph, Kind, Node
from dbt_cascade.cascade.outcome import PlannedModel
from dbt_cascade.cascade.start import Selection, Start
from dbt_cascade.errors import ProjectError, RequestError
from dbt_cascade.execution.job import Job
from dbt_cascade.execution.tasks import Task, TaskKind, order_tasks
from dbt_cascade.integrations.task_graph import TaskGraph
from dbt_cascade.time.ranges import ALWAYS

NOW = datetime(2026, 7, 1, tzinfo=timezone.utc)
KINDS = {"model": Kind.TABLE, "ephemeral": Kind.EPHEMERAL, "source": Kind.SOURCE}


def node(kind, *parents, **fields):
    return {
        "resource_type": "model" if kind == "ephemeral" else kind,
        "config": {"materialized": "ephemeral" if kind == "ephemeral" else "table"},
        "depends_on": {"nodes": parents},
        **fields,
    }


@pytest.fixture(scope="module")
def shape_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("shape") / "manifest.json"

    def read(only=None, **nodes):
        path.write_text(json.dumps({"nodes": {k: {"name": k, **v} for k, v in nodes.items()}}))
        return TaskGraph.read(path, only)

    return read


def job_of(**after):
    tasks = tuple(Task(id_, id_, TaskKind.WHOLE, tuple(before)) for id_, before in after.items())
    return Job(tasks, None, NOW, Start("changed", ALWAYS, NOW, {}), follows_clock=True)


def test_order_holds_through_ephemerals_and_models_that_get_no_task(shape_of):
    shape = shape_of(
        lambda model: model["name"] != "left_out",
        a=node("seed"),
        inlined=node("ephemeral", "a"),
        left_out=node("model", "inlined"),
        b=node("snapshot", "left_out"),
        on_left_out=node("test", "left_out"),
    )
    assert shape.after == {"build_a": (), "build_b": ("build_a",)}


def test_a_test_runs_with_the_lowest_model_that_it_reads(shape_of):
    shape = shape_of(
        a=node("model"), b=node("model", "a"), both=node("test", "a", "b"), u=node("unit_test", "a")
    )
    assert (shape.homes["both"], shape.homes["u"]) == ("build_b", "build_a")


def test_a_test_across_branches_holds_back_only_what_is_below_both(shape_of):
    shape = shape_of(
        a=node("model"),
        b=node("model"),
        across=node("test", "a", "b"),
        below_a=node("model", "a"),
        below_both=node("model", "below_a", "b"),
    )
    assert shape.after["test_a_and_b"] == ("build_a", "build_b")
    assert shape.after["build_below_a"] == ("build_a",)
    assert "test_a_and_b" in shape.after["build_below_both"]


def test_names_are_distinct_and_valid_on_every_engine(shape_of):
    shape = shape_of(
        plan=node("model"),
        versioned=node("model", name="kpi", version=2),
        kpi_v2=node("model"),
        spaced=node("model", name="daily größe"),
        _hidden=node("model"),
        long=node("model", name="x" * 300),
    )
    assert len(shape.after) == 6
    assert all(re.fullmatch(r"build_\w{1,90}", name, re.ASCII) for name in shape.after)
    assert shape.homes["_hidden"] == "build__hidden"


def test_a_planned_model_with_no_task_is_refused(shape_of):
    with pytest.raises(ProjectError, match=r"the plan holds new, which no task runs.*dbt parse"):
        shape_of(a=node("model")).split(job_of(a=[], new=["a"]), Graph([]))


def test_an_order_that_the_tasks_lack_is_refused(shape_of):
    with pytest.raises(ProjectError, match=r"build_b does not wait for build_a.*dbt parse"):
        shape_of(a=node("model"), b=node("model")).split(job_of(a=[], b=["a"]), Graph([]))


def test_narrowing_to_nothing_is_refused(shape_of):
    with pytest.raises(RequestError, match="Let `only` accept at least one"):
        shape_of(lambda model: False, a=node("model"))


@pytest.mark.parametrize("text", [None, '{"nodes": {', "[]", "{}"])
def test_an_unreadable_manifest_names_the_fix(tmp_path, text):
    path = tmp_path / "manifest.json"
    if text:
        path.write_text(text)
    with pytest.raises(ProjectError, match="Run `dbt parse` when you deploy"):
        TaskGraph.read(path)


@st.composite
def projects(draw):
    """The kind and the parents of each node, and the parents of each test."""
    nodes = {"n0": ("source", ()), "n1": ("model", ())}

    def some(least):
        return tuple(draw(st.sets(st.sampled_from(list(nodes)), min_size=least, max_size=3)))

    for index in range(2, draw(st.integers(3, 9))):
        kind = draw(st.sampled_from(["model", *KINDS]))
        nodes[f"n{index}"] = kind, () if kind == "source" else some(0)
    return nodes, {f"t{index}": some(1) for index in range(draw(st.integers(0, 5)))}


@given(projects(), st.data())
@settings(deadline=None)
def test_every_plan_fits_the_shape_of_its_own_project(shape_of, project, data):
    nodes, tests = project
    models = [id_ for id_, (kind, _) in nodes.items() if kind != "source"]
    kept = {"n1", *data.draw(st.sets(st.sampled_from(models)))}
    planned = data.draw(st.sets(st.sampled_from(sorted(kept))))
    shape = shape_of(
        lambda model: model["name"] in kept,
        **{id_: node(kind, *parents) for id_, (kind, parents) in nodes.items()},
        **{id_: node("test", *parents) for id_, parents in tests.items()},
    )
    graph = Graph(Node(id_, id_, KINDS[kind], parents) for id_, (kind, parents) in nodes.items())
    tasks = order_tasks(
        Selection(graph, frozenset(nodes)),
        [PlannedModel(graph[id_], ALWAYS, 0, (), ()) for id_ in sorted(planned)],
        [DbtTest(id_, id_, id_, parents, False) for id_, parents in tests.items()],
    )
    after = {task.unique_id: task.after for task in tasks}

    jobs = shape.split(job_of(**after), graph)

    in_turn = (jobs[name] for name in TopologicalSorter(shape.after).static_order() if name in jobs)
    ran = [task.unique_id for job in in_turn for task in job.tasks]
    assert sorted(ran) == sorted(after)
    assert all(ran.index(before) < ran.index(id_) for id_ in after for before in after[id_])
