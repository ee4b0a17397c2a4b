"""How rows are compared, and which models are not judged. One audit covers every case."""

import pytest

from tests.harness import microbatch
from tests.macros.support import WAREHOUSES, new_project
from tests.warehouse.support import audited, wrong

DAY = "date '2026-01-02' as day"


def rows(columns, *values):
    listed = ", ".join(f"({value})" for value in values)
    return f"select {DAY}, * from (values {listed}) as v ({columns})"


def floats(*values):
    """Rows with no key: only the day and one float."""
    return rows("f", *(f"cast({value} as float8)" for value in values))


def two_floats(*pairs):
    return rows("f, g", *(f"cast({f} as float8), cast({g} as float8)" for f, g in pairs))


def typed(value, type_):
    return f"select {DAY}, cast({value} as {type_}) as v"


# name: (the stored rows, the model's SQL, the missing and extra rows)
COMPARED = {
    "nulls": (typed("null", "int"), typed("null", "int"), None),
    "null_for_empty_text": (typed("null", "text"), typed("''", "text"), (1, 1)),
    "duplicates_that_agree": (rows("a", 1, 1), rows("a", 1, 1), None),
    "duplicates_that_moved": (rows("a", 1, 1, 2), rows("a", 1, 2, 2), (1, 1)),
    "float_noise": (floats(0.3, 0), floats("0.30000000000000004", "1e-17"), None),
    "floats_across_an_edge": (floats("0.9999999999999"), floats("1.0000000000001"), None),
    "floats_across_a_half": (floats("0.12345678949999"), floats("0.12345678950001"), None),
    "large_floats": (floats("1e18"), floats("1.000000000001e18"), None),
    "wrong_float": (floats(1, 2), floats(1, "2.000001"), (1, 1)),
    "null_float": (floats("null", 1), floats(0, "1.000000000001"), (1, 1)),
    "one_float_missing": (floats(2, 3), floats(1, "2.000000000001", "3.000000000001"), (1, 0)),
    "float_duplicates": (floats(1, 1, 1), floats("1.000000000001", "0.999999999999"), (0, 1)),
    "infinity": (floats("'inf'", "'nan'"), floats(5, 6), (2, 2)),
    "nan_beside_noise": (
        two_floats(("'nan'", 1), ("null", 2)),
        two_floats(("'nan'", "1.000000000001"), ("null", "2.000000000001")),
        None,
    ),
    "noise_that_reorders": (
        two_floats(("1.000000000001", 5), (1, 7)),
        two_floats((1, 5), ("1.000000000001", 7)),
        None,
    ),
    "swapped_floats": (two_floats((1, 5), (2, 7)), two_floats((1, 7), (2, 5)), (2, 2)),
    # Each value is within the tolerance of the next, but the nth of each side are not.
    "creeping_floats": (
        floats("1e9", "1e9 + 0.8"),
        floats("1e9 + 1.6", "1e9 + 2.4"),
        (2, 2),
    ),
    "single_precision": (typed(0.1, "real"), typed("0.10000001", "float8"), None),
    "rounded_numeric": (typed(1.23, "numeric(9, 2)"), typed("1.2345", "numeric(9, 4)"), None),
    "rounded_float": (typed(0.12, "numeric(9, 2)"), typed("0.1250000000001", "float8"), None),
    "wrongly_rounded": (typed(0.12, "numeric(9, 2)"), typed(0.126, "float8"), (1, 1)),
    "rounded_time": (
        typed("'2026-01-02 10:00:00'", "timestamp(0)"),
        typed("'2026-01-02 10:00:00.4'", "timestamp"),
        None,
    ),
    "large_integers": (typed(10**17, "bigint"), typed(10**17 + 1, "bigint"), (1, 1)),
    "short_text": (typed("'abc'", "varchar(3)"), typed("'abcd'", "text"), (1, 1)),
    "same_json": (typed("'[1]'", "json"), typed("'[1]'", "json"), None),
    "other_json": (typed("'[1]'", "json"), typed("'[2]'", "json"), (1, 1)),
    "arrays": (typed("array[1, 2]", "int[]"), typed("array[2, 1]", "int[]"), (1, 1)),
    "order_and_case": (rows('"Sum", "a b"', "1, 2"), rows('"a b", "SUM"', "2, 1"), None),
    "our_own_names": (rows("surplus, c1, weight", "1, 2, 3"),) * 2 + (None,),
    "trailing_comment": (rows("a", 1), f"{rows('a', 1)} -- 100% of it", None),
    "ignored": (rows("a, built_at", "1, 1"), rows("a, built_at", "1, 2"), None),
    "ignored_here": (rows("b", 1), rows("b", 2), None),
    "not_ignored_here": (rows("b", 1), rows("b", 2), (1, 1)),
    "outside_the_span": (
        "select date '2025-12-31' as day union all select date '2026-01-04'",
        "select cast(null as date) as day",
        None,
    ),
}

PLAIN = rows("a", 1)
BOUND = "'{{ model.batch.event_time_%s }}'"
# name: (the model's SQL, words from the reason, or None where it is judged)
JUDGED = {
    "a_failing_query": ("select * from nowhere", "its query failed"),
    "uncompilable": (PLAIN + "{{ 1 / 0 if execute else '' }}", "does not compile without a batch"),
    "uncompilable_too": ("select * from {{ ref('unsound') }}", "does not compile without a batch"),
    "incremental": (PLAIN + "{% if is_incremental() %} {% endif %}", "uses is_incremental()"),
    "batch_id": (PLAIN + "-- {{ model.batch.id if model.batch }}", None),
    "batch_by_key": (PLAIN + "{% if model['batch'] %} limit 1 {% endif %}", None),
    "unguarded_batch": (PLAIN + "-- {{ model.batch.id.upper() if execute }}", None),
    "uncompilable_batch": (PLAIN + "{{ 1 / 0 if model.batch else '' }}", "does not compile: "),
    "bound": (
        PLAIN + "{% set since = dbt_cascade.window_start('inlined') %} -- {{ ref('inlined') }}",
        None,
    ),
    "by_macro": (PLAIN + "{{ outer() if execute }}", "uses `this`, through default__inner"),
    "by_ephemeral": ("select * from {{ ref('restless') }}", "is_incremental(), through restless"),
    "opted_out": (PLAIN + "{{ config(meta={'zhao': {'audit': false}}) }}", "`audit: false`"),
    "invalid": (PLAIN + "{{ config(meta={'zhao': {'lookbak': 1}}) }}", "lookbak"),
    "headed": (PLAIN + "{{ config(sql_header='set x = 1;') }}", "sql_header"),
    "in_the_future": (PLAIN + "{{ config(begin='2030-01-01') }}", "no batch is complete yet"),
    "with_ephemeral": ("with i as (select * from {{ ref('inlined') }}) select * from i", None),
    "with_a_hook": (PLAIN + "{{ config(post_hook='{{ outer() }}') }} -- this is fine", None),
    "trimmed_by_hand": (
        f"select * from ({PLAIN}) as p {{% if model.batch %}}\n"
        f"where day >= {BOUND % 'start'} and day < {BOUND % 'end'} {{% endif %}}",
        None,
    ),
    "filtered_by_hand": (
        "select * from {{ ref('inlined').render() }} "
        "where day >= {{ dbt_cascade.window_start('inlined') }} "
        "and day < {{ dbt_cascade.window_end('inlined') }}",
        None,
    ),
}
OTHER_FILES = {
    "models/inlined.sql": "{{ config(materialized='ephemeral') }}" + PLAIN + " -- a comment",
    "models/restless.sql": "{{ config(materialized='ephemeral') }}{{ is_incremental() }}",
    "models/unsound.sql": "{{ config(materialized='ephemeral') }}{{ 1 / 0 if execute else '' }}",
    "macros/macros.sql": """
        {% macro outer() %}{{ adapter.dispatch('inner')() }}{% endmacro %}
        {% macro default__inner() %}-- {{ this }}{% endmacro %}
    """,
    "models/in_python.py": """
        def model(dbt, session):
            dbt.config(materialized="incremental", incremental_strategy="microbatch",
                       event_time="day", batch_size="day", begin="2026-01-01")
            return None
    """,
    "models/unbuilt.sql": microbatch(PLAIN),
    "models/reshaped.sql": microbatch(rows("a, added", "1, 2")),
    "models/hourly.sql": microbatch(
        "select timestamptz '2026-01-01 23:30:00+00' as ts", event_time="ts", batch_size="hour"
    ),
    "models/by_expression.sql": microbatch(
        "select timestamp '2026-01-02 23:00' as ts", event_time="ts + interval '2 hours'"
    ),
}
OTHER_TABLES = {
    "reshaped": rows("a, dropped", "1, 2"),
    "hourly": "select timestamptz '2026-01-02 03:00:00+00' as ts",
    "by_expression": "select timestamp '2025-01-01' as ts",
}


@pytest.fixture(scope="module", params=WAREHOUSES)
def results(request, tmp_path_factory):
    with new_project(tmp_path_factory, request.param) as project:
        project.connect(time_zone="America/Los_Angeles")
        models = {name: case[1] for name, case in COMPARED.items()}
        models.update({name: case[0] for name, case in JUDGED.items()})
        project.write({f"models/{name}.sql": microbatch(sql) for name, sql in models.items()})
        project.write(OTHER_FILES)
        tables = {name: case[0] for name, case in COMPARED.items()}
        tables.update(dict.fromkeys(JUDGED, PLAIN), **OTHER_TABLES)
        project.sql(";".join(f"create table {name} as {sql}" for name, sql in tables.items()))
        ignored = ("--ignore-column", "BUILT_AT", "--ignore-column", "ignored_here.b")
        return audited(project, "--as-of", "2026-01-04T12:00:00", *ignored, status=1)


@pytest.mark.parametrize("name", COMPARED)
def test_rows_are_compared(results, name):
    counts = COMPARED[name][2]
    assert results[name]["reason"] is None
    assert results[name]["status"] == ("differs" if counts else "ok")
    assert wrong(results[name]) == ({2: counts} if counts else {})


@pytest.mark.parametrize("name", JUDGED)
def test_sql_is_judged_unless_it_rests_on_the_state_of_a_run(results, name):
    words = JUDGED[name][1]
    assert (words or "") in (results[name]["reason"] or "")
    assert results[name]["status"] == ("not_judged" if words else "ok"), results[name]["reason"]


def test_a_python_model_is_not_judged(results):
    assert results["in_python"]["reason"] == "it is a Python model"


def test_it_covers_begin_to_the_last_complete_batch(results):
    assert results["nulls"]["covered"] == {
        "start": "2026-01-01T00:00:00",
        "end": "2026-01-04T00:00:00",
    }
    assert results["hourly"]["batch_count"] == 3 * 24 + 12


def test_batches_are_in_utc_whatever_the_session(results):
    assert wrong(results["hourly"]) == {
        "2026-01-01T23:00:00": (1, 0),
        "2026-01-02T03:00:00": (0, 1),
    }


def test_the_event_time_may_be_an_expression(results):
    assert wrong(results["by_expression"]) == {3: (1, 0)}


def test_a_missing_table_differs(results):
    assert (results["unbuilt"]["status"], results["unbuilt"]["has_no_table"]) == ("differs", True)


def test_a_column_on_one_side_differs_though_the_others_agree(results):
    result = results["reshaped"]
    assert (result["status"], wrong(result)) == ("differs", {})
    assert (result["only_in_table"], result["only_in_sql"]) == (["dropped"], ["added"])
