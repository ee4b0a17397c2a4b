"""The findings that come from reading the SQL, and from calls to macros that are gone."""

import pytest

from dbt_cascade import Project
from dbt_cascade.errors import ModelError
from tests.harness import DbtProject, DuckDB, microbatch
from tests.planning.small import JULY_1, write_small

REF, WREF, WHOLE = "{{ ref('a') }}", "{{ dbt_cascade.wref('a') }}", "{{ ref('a').render() }}"
START, END = (
    f"'{{{{ model.batch.event_time_{end} if model.batch }}}}'" for end in ("start", "end")
)
MERGED = {"merge_batches": 31}


def trimmed(sql):
    return f"select * from ({sql}) as q where {{{{ dbt_cascade.in_batch() }}}}"


def trailing(table, length="6 days"):
    frame = f"order by day range between interval '{length}' preceding and current row"
    return f"select day, sum(x) over ({frame}) as x from {table}"


def joined(table, condition):
    return f"with t as (select * from {table}) select l.day, r.x from t as l join t as r on {condition}"


def by_hand(days):
    return trailing(f"{WHOLE} where day >= cast({START} as date) - {days} and day < {END}")


LAG = "select day, lag(x) over (order by day) as x from "
LOCAL = "select cast(timezone('Asia/Tokyo', timezone('UTC', day)) as date) as day, x from "
STRICT = "r.day > l.day - 7 and r.day <= l.day"
AS_DAY = f"select cast({START} as date) as day, sum(x) as x from {REF}"
CUT = trimmed(f"select * from {WREF}")
YEAR_AGO = "r.day = l.day - interval '1 year'"

# name: (SQL, meta.zhao, codes)
MODELS = {
    "wide_enough": (trimmed(trailing(WREF)), {"lookback": 6}, []),
    "wider_than_needed": (trimmed(trailing(WREF)), {"lookback_to": "year", "lookback": 6}, []),
    "a_day_short": (trimmed(trailing(WREF)), {"lookback": 5}, ["window_too_narrow"]),
    "wrong_side": (trimmed(trailing(WREF)), {"lookahead": 6}, ["window_too_narrow"]),
    "thirty_days_for_a_month": (trimmed(trailing(WREF, "1 month")), {"lookback": 30}, ["window_too_narrow"]),
    "most_days_of_a_month": (trimmed(trailing(WREF, "1 month")), {"lookback": 31}, []),
    "right_offsets": (trimmed(joined(WREF, YEAR_AGO)), {"offsets": [0, "-1 year"]}, []),
    "no_leap_day": (trimmed(joined(WREF, YEAR_AGO)), {"offsets": [0, -365]}, ["window_too_narrow"]),
    "own_date_left_out": (trimmed(joined(WREF, YEAR_AGO)), {"offsets": ["-1 year"]}, ["window_too_narrow"]),
    "own_date_by_ref": (
        trimmed(f"select day + 7 as day, x from {WREF} union all select day, x from {REF}"), {"offsets": [-7]}, []
    ),
    # Right if these are dates, which the SQL does not show.
    "strict_bound": (trimmed(joined(WREF, STRICT)), {"lookback": 6}, []),
    "strict_bound_short": (trimmed(joined(WREF, STRICT)), {"lookback": 5}, ["window_too_narrow"]),
    "local_days": (trimmed(LOCAL + WREF), {"lookback": 9, "lookback_unit": "hour"}, []),
    "declared_lag": (trimmed(LAG + WREF), {"lookback": 1}, []),
    "plain_frame": (trailing(REF), None, ["needs_window"]),
    "plain_shift": (f"select day + 2 as day, x from {REF}", None, ["needs_window"]),
    "plain_local_days": (LOCAL + REF, None, ["needs_window"]),
    "plain_under_other_keys": (trailing(REF), {"sparse": True}, ["needs_window"]),
    "undeclared_wref": (trimmed(trailing(WREF)), None, ["needs_window"]),
    "declared_and_plain": (trailing(REF), {"lookback": 6}, ["window_not_read", "needs_window"]),
    "plain_lag": (LAG + REF, None, []),
    "within_the_day": (f"select day, x / sum(x) over (partition by day) as x from {REF}", None, []),
    "meant_for_one_batch": (f"select day, x / sum(x) over () as x from {REF}", {"audit": False}, []),
    "cumulative": (trailing(REF) + " -- {{ this }}", None, []),
    "unfiltered": (trimmed(trailing(WHOLE)), {"lookback": 1}, []),
    "by_hand": (trimmed(by_hand(6)), None, []),
    "short_by_hand": (trimmed(by_hand(3)), None, ["needs_window"]),
    "short_by_hand_and_declared": (trimmed(by_hand(3)), {"lookback": 3}, ["window_too_narrow"]),
    "trimmed_before_the_window": (trailing(f"({CUT}) as t"), {"lookback": 6}, ["trim_misplaced"]),
    "start_as_the_day": (AS_DAY, None, []),
    "merged_start_as_the_day": (AS_DAY, MERGED, ["merge_unsafe"]),
    "merged_top_rows": (f"select day, x from {REF} order by x limit 3", MERGED, ["merge_unsafe"]),
    "merged_totals": (f"select day, sum(x) as x from {REF} group by 1", MERGED, []),
    "merged_window": (trimmed(trailing(WREF)), {"lookback": 6, **MERGED}, []),
    "unreadable": ("select from where ((" + REF, MERGED, []),
    "left_over": ("select * from {{ zhao_utils.wref('a') }}", {"lookback": 6}, ["unknown_macro"]),
    "misspelt": ("select * from {{ dbt_cascade.wreff('a') }}", None, ["unknown_macro"]),
    "gone_but_unused": (f"select * from {REF} {{{{ spark_utils.x() if target.type == 'spark' }}}}", None, []),
    "not_packages": (
        "{% set columns = [] %}{% do columns.append(dbt.type_int()) %}{% do adapter.quote('x') %}"
        f"select safe.abs(x) as x, day from {REF} {{# zhao_utils.wref('a') #}}",
        None,
        [],
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings")
    project = write_small(DbtProject(folder, DuckDB(folder)))
    project.write({f"models/{name}.sql": microbatch(*case[:2]) for name, case in MODELS.items()})
    own = microbatch("select day, x from {{ source('raw', 'events') }}")
    project.write({"models/a.sql": own})
    return Project.load(project.dir)


def findings(project, name):
    return [finding for finding in project.check() if finding.model == name]


@pytest.mark.parametrize("name", MODELS)
def test_findings(project, name):
    assert [finding.code for finding in findings(project, name)] == MODELS[name][2]


@pytest.mark.parametrize(
    ("name", "stops_run", "sql", "fix"),
    [
        ("a_day_short", True, "preceding", "lookback 6 days"),
        ("plain_frame", False, "preceding", "dbt_cascade.wref()"),
        ("plain_shift", False, "day + 2", "check --fix"),
        ("merged_start_as_the_day", True, "<batch start>", "merge_batches: 1"),
        ("left_over", True, "zhao_utils.wref('a')", "Write dbt_cascade.wref()."),
        ("misspelt", True, "dbt_cascade.wreff('a')", "Did you mean 'wref'?"),
    ],
)
def test_a_finding_has_the_file_the_sql_and_the_fix(project, name, stops_run, sql, fix):
    (finding,) = findings(project, name)
    assert (finding.file, finding.stops_run) == (f"models/{name}.sql", stops_run)
    assert sql in finding.sql.lower()
    assert fix in finding.fix


@pytest.mark.parametrize("name", ["a_day_short", "merged_start_as_the_day", "left_over"])
def test_a_plan_that_would_run_it_is_refused(project, name):
    with pytest.raises(ModelError, match=f"models/{name}.sql"):
        project.plan(f"a {name}", **JULY_1)


@pytest.mark.versions
def test_a_plan_reports_a_hidden_edge_wherever_it_is(project):
    warnings = {w.model: w.message for w in project.plan("a", **JULY_1).warnings}
    assert set(warnings) == {"left_over", "misspelt"}
    assert "the project has no package zhao_utils" in warnings["left_over"]
