"""What the macros make of their arguments and their parents, inside a batch."""

import pytest

from tests.harness import microbatch
from tests.macros.support import PARENT, Run, dates, new_project

pytestmark = pytest.mark.versions

WEEK = {"lookback": 7}
# The batch is January 15. name: (call, meta.zhao, first day read, first day not read)
READS = {
    "same_as_meta": ("wref('a', expand_back=7, expand_forward=0)", WEEK, 8, 16),
    "same_length": ("wref('a', expand_back='1', expand_back_unit='Weeks')", WEEK, 8, 16),
    "none_is_unset": ("wref('a', expand_back=none, version=none)", WEEK, 8, 16),
    "one_side_only": ("wref('a', expand_back=7)", {**WEEK, "lookahead": 1}, 8, 17),
    "same_as_override": (
        "wref('a', expand_back=2)",
        {**WEEK, "lookback_overrides": {"a": 2}},
        13,
        16,
    ),
    "unseen": (
        "wref('a', expand_back=2, expand_forward=1, expand_forward_unit='week')",
        None,
        13,
        23,
    ),
    "unseen_source": ("wsource('raw', 'events', expand_back=3)", {}, 12, 16),
    "unseen_beside_other_keys": ("wref('a', expand_back=3)", {"merge_batches": 31}, 12, 16),
}
# name: (call, meta.zhao, part of the error)
ERRORS = {
    "other_amount": (
        "wref('a', expand_back=3)",
        WEEK,
        "dbt_cascade.wref in other_amount: expand_back is 3 days, but meta.zhao gives this parent "
        "a lookback of 7 days. Remove expand_back: meta.zhao is enough.",
    ),
    "other_unit": ("wref('a', expand_back=7, expand_back_unit='hour')", WEEK, "is 7 hours, but"),
    "days_for_a_month": (
        "wref('a', expand_back=31)",
        {"lookback": 1, "lookback_unit": "month"},
        "is 31 days, but",
    ),
    "other_side": ("window_end('a', expand_forward=1)", WEEK, "a lookahead of 0 days"),
    "unit_alone": ("wref('a', expand_forward_unit='day')", None, "there is no expand_forward."),
    "bad_amount": ("wref('a', expand_back=-1)", None, "expand_back must be a whole number"),
    "bad_unit": ("wref('a', expand_back=1, expand_back_unit='eon')", None, "but is 'eon'"),
    "stray_argument": ("wref('a', lookback=6)", None, "there is no argument 'lookback'"),
    "stray_source_argument": ("wsource('raw', 'events', v=1)", None, "there is no argument 'v'"),
    "stray_bound_argument": ("window_start('a', expand=6)", WEEK, "there is no argument 'expand'"),
    "no_event_time": ("wref('timeless')", WEEK, "'timeless' has no event_time"),
    "source_without": ("wsource('raw', 'plain')", WEEK, "read all of it with plain source()"),
    "not_a_parent": ("window_start('b')", WEEK, "'b' must name exactly one of the model's parents"),
    "bad_column": ("in_batch(3)", None, "such as in_batch('o.ordered_at'), but is 3"),
    "misspelt_override": (
        "wref('timeless')",
        {"lookback_overrides": {"timeles": 1}},
        "lookback_overrides names 'timeles', which is not in the project. Did you mean 'timeless'?",
    ),
    "pattern_as_override": ("wref('a')", {"lookahead_overrides": {".*": 1}}, "Its parents are a."),
    "source_as_override": ("wref('a')", {"lookback_overrides": {"raw": 1}}, "not in the project"),
}
# name: (call, meta.zhao, the plain call that it must equal)
PLAIN = {
    "no_block": ("wref('a')", None, "ref('a')"),
    "zero": ("wref('p', 'a')", {"lookback": 0, "lookahead_unit": "month"}, "ref('a')"),
    "no_window_no_event_time": ("wref('timeless')", {"sparse": True}, "ref('timeless')"),
    "plain_source": ("wsource('raw', 'events')", None, "source('raw', 'events')"),
}
BY_HAND = """
    select max(day) as day, min(day) as first
    from {{ source('raw', 'plain') }}
    where day >= {{ dbt_cascade.window_start('plain') }}
      and day < {{ dbt_cascade.window_end('raw.plain') }}
"""


def reading(call, zhao):
    sql = f"""
        -- depends_on: {{{{ ref('a') }}}}
        select * from {{{{ dbt_cascade.{call} }}}}
        where {{{{ dbt_cascade.in_batch() }}}}
    """
    return microbatch(sql, zhao)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    tables = [
        {"name": "events", "config": {"event_time": "day"}},
        {"name": "plain", "identifier": "events"},
    ]
    models = {name: reading(call, zhao) for name, (call, zhao, *_) in (READS | ERRORS).items()}
    for name, (call, zhao, plain) in PLAIN.items():
        sql = (
            f"select * from {{{{ dbt_cascade.{call} }}}} union all select * from {{{{ {plain} }}}}"
        )
        models[name] = microbatch(sql, zhao)
    models["by_hand"] = microbatch(
        BY_HAND, {"lookback_overrides": {"raw.plain": 4}, "trimmed": True}
    )
    models |= {"a": PARENT, "timeless": "select date '2026-01-15' as day"}
    with new_project(tmp_path_factory) as project:
        project.sql(
            "create table events as select date '2026-01-01' + range::int as day from range(31)"
        )
        project.write({f"models/{name}.sql": sql for name, sql in models.items()})
        project.write(
            {"models/raw.yml": {"sources": [{"name": "raw", "schema": "app", "tables": tables}]}}
        )
        yield Run(project, "run", *dates("2026-01-15", "2026-01-17"))


@pytest.mark.parametrize("name", READS)
def test_expand_arguments_repeat_the_declaration_or_stand_in_for_it(run, name):
    start, end = (f"'2026-01-{day:02} 00:00:00+00:00'" for day in READS[name][2:])
    assert run.status(name) == "success"
    assert f"where day >= {start} and day < {end})" in run.batch_sql(name)
    assert ("the planner cannot see" in run.said_of(name)) == name.startswith("unseen")


def test_the_warning_comes_once_however_many_batches_run(run):
    assert run.said_of("unseen_source") == (
        "dbt_cascade.wsource in unseen_source: the planner cannot see expand_back, so its plans "
        "will miss batches of this model. Declare it instead: "
        "meta: {zhao: {lookback: 3, lookback_unit: day}}"
    )


@pytest.mark.parametrize("strict", ["--warn-error", "--warn-error-options={error: all}"])
def test_where_warnings_are_errors_it_stops_the_model_and_still_shows(duckdb_project, strict):
    """Any warning that dbt had about the package itself would stop the run sooner."""
    duckdb_project.configure(flags={"validate_macro_args": True})
    duckdb_project.write({"models/a.sql": PARENT, "models/b.sql": reading(*READS["unseen"][:2])})

    run = Run(duckdb_project, "run", strict, *dates("2026-01-15", "2026-01-16"))

    assert (run.status("a"), run.status("b")) == ("success", "error")
    assert "the planner cannot see expand_back" in run.said_of("b")


@pytest.mark.parametrize("name", ERRORS)
def test_a_mistake_fails_the_model_and_says_why(run, name):
    assert run.status(name) == "error"
    assert ERRORS[name][2] in run.said_of(name)


@pytest.mark.parametrize("name", PLAIN)
def test_with_no_window_the_sql_is_that_of_the_plain_call(run, name):
    ours, plain = run.batch_sql(name).split(" union all ")
    assert ours == plain


def test_the_bounds_filter_a_parent_that_has_no_event_time(run):
    rows = run.project.sql("select day(first), day(day) from by_hand order by day")
    assert rows == [(11, 15), (12, 16)]
