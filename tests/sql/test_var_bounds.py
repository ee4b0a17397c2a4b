"""`check --fix` writes a `repair` only where a var is a plain filter on the model's dates."""

import pytest

from dbt_cascade.sql.var_bounds import bounds_on

DAY, DAYS = "2701-03-11", "70001"
PLAIN, NOT_PLAIN, NO_BOUND = True, False, None


@pytest.mark.parametrize(
    ("dialect", "rest", "expected"),
    [
        ("duckdb", f"* from t where k > 0 and (d >= date '{DAY}')", PLAIN),
        ("duckdb", f"* from t join u on t.k = u.k and t.d >= '{DAY}'", PLAIN),
        ("duckdb", f"* from t where d >= current_date - {DAYS}", PLAIN),
        ("duckdb", f"* from t where d >= current_date + interval '-{DAYS} days'", PLAIN),
        ("snowflake", f"* from t where d >= dateadd(day, -{DAYS}, current_date)", PLAIN),
        ("bigquery", f"* from t where d >= date_sub(current_date, interval {DAYS} day)", PLAIN),
        ("duckdb", f"* from t where d >= current_date + {DAYS}", NOT_PLAIN),
        ("duckdb", f"* from t where d >= current_date - interval {DAYS} quarter", NOT_PLAIN),
        ("duckdb", f"case when d >= '{DAY}' then v end as v from t", NOT_PLAIN),
        ("duckdb", f"sum(v) filter (where d >= '{DAY}') as v from t", NOT_PLAIN),
        ("duckdb", f"* from t where d >= '{DAY}' or k = 1", NOT_PLAIN),
        ("duckdb", f"* from t left join u on t.k = u.k and t.d >= '{DAY}'", NOT_PLAIN),
        ("duckdb", f"* from t where not (d >= '{DAY}')", NO_BOUND),
        ("postgres", f"* from t where d not between '{DAY}' and current_date", NO_BOUND),
    ],
)
def test_which_uses_of_a_var_are_plain_filters(dialect, rest, expected):
    mark = DAY if DAY in rest else DAYS
    [bound] = bounds_on(f"select {rest}", dialect, [mark])[mark]
    assert (bound and bound.is_plain) == expected
