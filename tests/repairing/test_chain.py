"""A chain of every kind of model ends equal to a full rebuild, by `apply` and by the steps."""

import logging
import re

import pytest

from dbt_cascade import plan
from dbt_cascade.execution.subprocess_run import DbtRun
from dbt_cascade.integrations.pipeline import Pipeline
from tests.repairing.chain import AS_OF, CHANGE, RIGHT, Chain


@pytest.fixture
def chain(project):
    return Chain(project)


@pytest.mark.versions
def test_one_apply_repairs_the_whole_chain(chain):
    planned = chain.project.cascade(*CHANGE, *AS_OF, "--pretty", "--html", "--strict")
    assert [line.split("] ", 1)[1].partition(" <-")[0] for line in planned.stdout.splitlines()][
        :5
    ] == [
        "lines [2026-03-05 .. 2026-03-05]",
        "by_vars [2026-03-05 .. 2026-03-05] (repaired by its vars)",
        "rolling [2026-03-05 .. 2026-03-07]",
        "by_max [2026-03-05 .. 2026-03-07] (rows replaced)",
        "running [2026-03-05 .. end] (full refresh)",
    ]
    assert "dbt retry" not in planned.stderr
    assert chain.wrong_tables() == set(RIGHT)

    applied = chain.project.cascade("apply")

    assert chain.wrong_tables() == set()
    assert "with end_date=2026-03-05, start_date=2026-03-05" in applied.stderr
    assert applied.stderr.splitlines()[-3:] == [
        "built       7 models, 4 batches, 2 tests",
        "left        nothing",
        "left stale  nothing",
    ]


@pytest.mark.slow
def test_it_goes_on_after_each_model_in_turn_has_failed(chain):
    chain.project.cascade(*CHANGE, *AS_OF)
    names = ["lines", "by_vars", "rolling", "by_max", "running", "history", "report"]
    for number, name in enumerate(names):
        failed = chain.project.cascade("apply", env={"FAIL": name}, status=1)
        assert f"failed: {name}: " in failed.stderr
        assert chain.wrong_tables() == set(names[number:]) - {"history"}
        started = {other for other in names if re.search(rf"START .*app\.{other} ", failed.stdout)}
        assert {name} <= started <= {name, names[number - 1]}
    chain.project.cascade("apply")
    assert chain.wrong_tables() == set()


@pytest.mark.slow
@pytest.mark.versions
def test_the_steps_repair_it_with_nothing_but_dbt(chain):
    steps = plan(changed=CHANGE[1], as_of=AS_OF[1], project_dir=chain.project.dir).steps
    assert [step.args[0] for step in steps].count("run-operation") == 1
    for step in steps:
        chain.project.dbt(*step.args)
    assert chain.wrong_tables() == set()


@pytest.mark.slow
def test_dbt_retry_cannot_start_it_and_a_new_plan_takes_over_its_repairs(duckdb_project):
    chain = Chain(duckdb_project)
    args = plan(changed=CHANGE[1], as_of=AS_OF[1], project_dir=duckdb_project.dir).write_job()
    assert "dbt-cascade apply" in duckdb_project.dbt(*args, status=2).output
    duckdb_project.cascade("apply", env={"FAIL": "by_max"}, status=1)
    duckdb_project.sql("update events set amount = 0 where day = '2026-03-15'")

    duckdb_project.cascade("apply", "--changed", "source:raw.events=2026-03-15", *AS_OF)

    assert chain.wrong_tables() == set()


@pytest.mark.slow
def test_missing_tables_are_built_whole(duckdb_project):
    chain = Chain(duckdb_project)
    duckdb_project.sql("drop table by_vars; drop table by_max; drop table running")
    duckdb_project.cascade("apply", *CHANGE, *AS_OF)
    assert chain.wrong_tables() == set()


@pytest.mark.slow
def test_a_nightly_plan_passes_strict_and_moves_every_model_forward(duckdb_project):
    chain = Chain(duckdb_project)
    duckdb_project.sql("update events set amount = amount - 100 where day = '2026-03-05'")
    duckdb_project.sql("insert into events values ('2026-03-21', 99, 7)")

    nightly = "-s", "fqn:*", "--as-of", "2026-03-22T03:00", "--strict"
    applied = duckdb_project.cascade("apply", *nightly)

    assert chain.wrong_tables() == set()
    assert "dbt_cascade_replace" not in applied.stdout
    models = duckdb_project.read_json("target/zhao/dbt_plan.json")["models"]
    actions = {model["name"]: model["action"] for model in models}
    assert [actions[name] for name in ("by_vars", "by_max", "running", "history")] == [
        "repair",
        *["run"] * 3,
    ]


@pytest.mark.slow
def test_an_orchestrators_tasks_carry_the_repairs(duckdb_project):
    chain = Chain(duckdb_project)
    duckdb_project.dbt("parse")
    pipeline = Pipeline.define(duckdb_project.dir)

    jobs = pipeline.plan({"changed": [CHANGE[1]]}, None, logging.getLogger(__name__))

    for task in filter(jobs.__contains__, pipeline.tasks.after):
        DbtRun(jobs[task], duckdb_project.dir).run(print)
    assert chain.wrong_tables() == set()
