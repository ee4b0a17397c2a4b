"""A widened read that is not trimmed, or is trimmed too early, fails before it writes."""

from pathlib import Path

import pytest
import yaml

from tests.harness import microbatch
from tests.macros.support import PARENT, Run, dates, new_project

pytestmark = pytest.mark.versions

CASES = yaml.safe_load(Path(__file__).with_name("trim_cases.yml").read_text())
SQL = {case["name"]: case["sql"] for case in CASES}
REASONS = {"untrimmed": "does not trim its output", "misplaced": "a select that has an OVER"}
UNGUARDED = {
    "lifted_untrimmed": (SQL["no_trim"], {"lookback": 2, "trimmed": True}),
    "lifted_misplaced": (SQL["trim_in_having"], {"lookback": 2, "trimmed": "TRUE"}),
    "no_block": (SQL["no_trim"], None),
    "no_width": (SQL["trim_in_having"], {"lookback": 0}),
    "overridden_to_zero": (SQL["no_trim"], {"lookback": 2, "lookback_overrides": {"a": 0}}),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    models = {c["name"]: (c["sql"], c.get("zhao", {"lookback": 2})) for c in CASES} | UNGUARDED
    models["first_of_month"] = (SQL["no_trim"], {"lookback_to": "month"})
    with new_project(tmp_path_factory) as project:
        project.write({f"models/{name}.sql": microbatch(*model) for name, model in models.items()})
        project.write({"models/a.sql": PARENT})
        yield Run(project, "run", *dates("2026-01-01", "2026-01-02"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_verdict_on_each_case(run, case):
    name = case["name"]
    if case["expect"] == "ok":
        assert (run.status(name), run.said_of(name)) == ("success", "")
    else:
        assert run.status(name) == "error"
        assert REASONS[case["expect"]] in run.said_of(name)


def test_a_refused_model_has_no_table(run):
    tables = {name for (name,) in run.project.sql("show tables")}
    assert tables == {"a", *UNGUARDED, *(case["name"] for case in CASES if case["expect"] == "ok")}


def test_the_error_shows_the_line_to_add(run):
    assert "where {{ dbt_cascade.in_batch() }}" in run.output


@pytest.mark.parametrize("name", UNGUARDED)
def test_the_guards_leave_it_alone(run, name):
    assert run.status(name) == "success"


def test_a_batch_that_happens_to_need_no_widening_is_guarded_too(run):
    assert REASONS["untrimmed"] in run.said_of("first_of_month")


@pytest.mark.postgres
def test_on_postgres_the_guards_keep_right_rows_from_being_overwritten(postgres_project):
    """DuckDB cuts an insert to the batch by itself. Postgres merges whatever it is given."""
    project = postgres_project
    window = "sum(x) over (order by day rows 2 preceding) as total"
    untrimmed = f"select day, {window} from {{{{ dbt_cascade.wref('a') }}}}"
    trim = "where {{ dbt_cascade.in_batch() }}"
    edits = {
        "untrimmed": (untrimmed, {}),
        "misplaced": (f"{untrimmed} {trim}", {}),
        "unguarded": (untrimmed, {"trimmed": True}),
    }

    def build(models):
        for name, (sql, zhao) in models.items():
            model = microbatch(sql, {"lookback": 2, **zhao}, unique_key="day")
            project.write({f"models/{name}.sql": model})
        return Run(project, "run", *dates("2026-01-05", "2026-01-08"))

    def totals(name):
        return [total for (total,) in project.sql(f"select total from {name} order by day")]

    project.write({"models/a.sql": PARENT})
    build(dict.fromkeys(edits, (f"select * from ({untrimmed}) as rolled {trim}", {})))
    run = build(edits)

    for name, reason in REASONS.items():
        assert reason in run.said_of(name)
        assert totals(name) == [12, 15, 18]
    assert totals("unguarded") == [3, 4, 5, 11, 18]
