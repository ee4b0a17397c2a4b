"""The job, and each trap of `dbt retry`."""

import pytest

from dbt_cascade import plan
from tests.harness import microbatch
from tests.running.ledger import AS_OF, CHANGE, EXPECTED_DAYS, RIGHT, days_run, results


def statuses(project):
    return {name: result["status"] for name, result in results(project.dir).items()}


@pytest.mark.versions
def test_the_job_runs_each_models_own_batches_from_any_folder(ledger_on_each_database, tmp_path):
    ledger, project = ledger_on_each_database, ledger_on_each_database.project
    # dbt 1.10 would wait for ever on concurrent batches with no thread to spare.
    project.connect(threads=1)
    args = ledger.plan()
    job = (project.dir / "target/zhao/job/run_results.json").read_bytes()
    assert ledger.wrong_tables() == set(RIGHT)

    project.dbt(*args, cwd=tmp_path, env={"DBT_EMPTY": "true"})

    assert ledger.wrong_tables() == set()
    assert days_run(project.dir) == EXPECTED_DAYS
    assert list(statuses(project).values()).count("pass") == 4
    assert (project.dir / "target/zhao/job/run_results.json").read_bytes() == job


@pytest.mark.versions
def test_merged_batches_give_the_same_rows_but_a_cumulative_model_is_never_merged(
    ledger_on_each_database,
):
    ledger, project = ledger_on_each_database, ledger_on_each_database.project
    ledger.write_models(merge_batches=3)
    project.dbt(*ledger.plan("--no-tests"))
    assert ledger.wrong_tables() == set()
    assert days_run(project.dir) == {
        **EXPECTED_DAYS,
        "rolling": [5],
        "smooth": [4, 7],
        "outlook": [4, 7, 10],
    }
    assert set(statuses(project)) == set(RIGHT)
    totals = project.read_json("target/zhao/dbt_plan.json")["metadata"]["totals"]
    assert (totals["batches"], totals["queries"]) == (21, 13)


@pytest.mark.versions
def test_the_job_keeps_its_target_and_vars(ledger):
    project = ledger.project
    awkward = {"none": None, "text": "it's a \"\\\n", "rate": 2}
    text = "select {{ var('rate') }} as rate, {{ var('none') is none }} as is_none, {{ var('text') | length }} as n"
    project.write({"models/probe.sql": "{{ config(materialized='table') }}" + text})
    project.dbt(
        *plan(changed="probe", project_dir=project.dir, target="other", vars=awkward).write_job()
    )
    assert project.sql("select * from other.probe") == [(2, True, len(awkward["text"]))]

    project.configure(models={"p": {"+tags": "{{ var('needed_to_load') }}"}})
    variables = "--vars '{needed_to_load: x, rate: 3, text: a}'"
    args = plan(changed="probe", project_dir=project.dir, dbt_args=variables).write_job()
    project.write({"models/probe.sql": "select {{ var('rate') }} as rate"})
    project.dbt(*args, env={"DBT_TARGET": "other"})
    assert project.sql("select * from app.probe") == [(3,)]


@pytest.mark.versions
def test_the_job_defers_to_the_state_for_what_it_does_not_build(ledger):
    project = ledger.project
    project.dbt("parse", "--target-path", "prod")
    request = {"event_time_start": "2026-03-01", "event_time_end": "2026-03-03", "no_tests": True}
    planned = plan(
        "rolling",
        project_dir=project.dir,
        target="other",
        dbt_args="--defer --state prod",
        **request,
    )
    project.dbt(*planned.write_job())
    # A table that is missing is created with the planned batches alone.
    assert sorted(project.sql("select total from other.rolling")) == [(2,), (7,), (17,)]


@pytest.mark.versions
def test_a_failing_test_holds_back_what_is_below_it_even_through_a_view(ledger):
    project = ledger.project
    project.write(
        {
            "models/a_view.sql": "{{ config(event_time='day') }} select * from {{ ref('rolling') }}",
            "models/far_below.sql": microbatch("select * from {{ ref('a_view') }}"),
        }
    )
    project.sql("create table far_below as select * from rolling")
    project.dbt(
        *ledger.plan("--exclude", "a_view test_name:relationships"), env={"FAIL": "test"}, status=1
    )
    assert ledger.wrong_tables() == {"smooth", "report"}
    assert (statuses(project)["rolling_is_sane"], statuses(project)["far_below"]) == (
        "fail",
        "skipped",
    )


def test_a_failing_source_test_holds_back_everything(ledger):
    ledger.project.sql("insert into events values ('2026-03-05', null)")
    ledger.project.dbt(*ledger.plan("--exclude", "test_name:relationships"), status=1)
    assert set(statuses(ledger.project).values()) == {"fail", "skipped"}


def test_a_failing_test_of_two_models_holds_back_what_is_below_both(ledger):
    ledger.project.sql("insert into smooth values ('2026-02-01', 1)")
    ledger.project.dbt(*ledger.plan(), status=1)
    assert [name for name, status in statuses(ledger.project).items() if status == "skipped"] == [
        "report"
    ]


def test_a_test_that_is_not_in_the_job_holds_nothing_back(ledger):
    ledger.project.dbt(*ledger.plan("--exclude", "rolling_is_sane"), env={"FAIL": "test"})
    assert ledger.wrong_tables() == set()


@pytest.mark.versions
def test_a_unit_test_runs_after_its_model(ledger):
    unit_test = {
        "name": "sums",
        "model": "report",
        "given": [{"input": "ref('smooth')", "rows": [{"total": 1}, {"total": 2}]}],
        "expect": {"rows": [{"total": 4}]},
    }
    ledger.project.write({"models/unit.yml": {"unit_tests": [unit_test]}})
    ledger.project.dbt(*ledger.plan(), status=1)
    failed = [r["unique_id"] for r in results(ledger.project.dir).values() if r["status"] == "fail"]
    assert (failed, ledger.wrong_tables()) == (["unit_test.p.report.sums"], set())


@pytest.mark.versions
def test_an_empty_plan_does_nothing_and_succeeds(ledger):
    planned = plan(changed="daily=2020-01-01", project_dir=ledger.project.dir)
    ledger.project.dbt(*planned.write_job())
    assert (planned.models, planned.steps, ledger.wrong_tables()) == ((), (), set(RIGHT))


@pytest.mark.versions
@pytest.mark.slow
def test_a_bare_retry_leaves_nothing_stale_in_models_that_are_not_cumulative(ledger):
    ledger.project.dbt(*ledger.plan(), env={"FAIL": "rolling@20260305"}, status=1)
    ledger.project.dbt("retry")
    assert ledger.wrong_tables() == set()
    assert days_run(ledger.project.dir) == {"rolling": [5, 6, 7], "smooth": [4, 5, 6, 7, 8, 9, 10]}


def test_a_changed_seed_is_reloaded_before_the_models_that_read_it(duckdb_project):
    project = duckdb_project
    project.configure(seeds={"+event_time": "day"})
    project.write(
        {
            "seeds/rates.csv": "day,rate\n2026-01-01,1\n2026-01-02,2\n",
            "models/priced.sql": microbatch("select * from {{ ref('rates') }}"),
        }
    )
    project.dbt(*plan(changed="rates", as_of="2026-01-02", project_dir=project.dir).write_job())
    assert project.sql("select rate from priced order by day") == [(1,), (2,)]


def test_a_model_that_always_refreshes_is_never_in_the_job(ledger):
    project = ledger.project
    project.configure(models={"p": {"rolling": {"+full_refresh": True}}})
    project.dbt(*ledger.plan())
    document = project.read_json("target/zhao/dbt_plan.json")
    assert len(project.sql("select * from rolling")) == 10
    assert ledger.wrong_tables() == {entry["name"] for entry in document["stale"]}
    folders = f"--profiles-dir {project.dir} --project-dir {project.dir}"
    assert document["stale"][0]["command"] == f"dbt run -s rolling {folders} --target dev"
    assert not any("rolling" in step["args"] for step in document["steps"])


@pytest.mark.parametrize(
    ("args", "env"),
    [
        (["--dbt-args", "--full-refresh"], {}),
        (["--dbt-args=-f"], {}),
        (["--dbt-args", "--empty"], {}),
        (["--dbt-args", "--sample '3 days'"], {}),
        (["--dbt-args", "--defer --favor-state"], {}),
        ([], {"DBT_FULL_REFRESH": "True"}),
        ([], {"DBT_EMPTY": "1"}),
        ([], {"DBT_SAMPLE": "3 days"}),
    ],
)
def test_what_would_destroy_data_is_refused(duckdb_project, args, env):
    refused = duckdb_project.cascade(
        "--changed", CHANGE, "--as-of", AS_OF, *args, env=env, status=2
    )
    assert " would " in refused.stderr
