"""Whether a column can hold a type, against what DuckDB really does to a value."""

import duckdb
import pytest

from dbt_cascade.project.warehouse.column_types import can_hold

SAMPLES = {
    "INTEGER": "7",
    "HUGEINT": "7",
    "DECIMAL(10,2)": "1.25",
    "DECIMAL(18,4)": "1.2345",
    "FLOAT": "1.23456",
    "DOUBLE": "1.23456789012",
    "DATE": "'2026-03-01'",
    "TIMESTAMP": "'2026-03-01 09:30'",
}
PAIRS = [
    (stored, given)
    for stored in SAMPLES
    for given in SAMPLES
    if SAMPLES[stored].startswith("'") == SAMPLES[given].startswith("'")
]


@pytest.mark.parametrize(("stored", "given"), PAIRS)
def test_it_holds_exactly_what_comes_back_unchanged(stored, given):
    value = f"cast({SAMPLES[given]} as {given})"
    ((is_kept,),) = duckdb.sql(f"select {value} = {value}::{stored}::{given}").fetchall()
    assert can_hold(stored, given) == is_kept


@pytest.mark.parametrize(
    ("stored", "given", "holds"),
    [
        ("LONGINTEGER", "DECIMAL", False),
        ("FIXED(38,0)", "FIXED(38,6)", False),
        ("INT64", "FLOAT64", False),
        ("character varying(16)", "TEXT", True),
        ("INTEGER", "VARCHAR", False),
        ("GEOGRAPHY", "STRUCT(a INTEGER)", True),
    ],
)
def test_other_engines_names(stored, given, holds):
    assert can_hold(stored, given) == holds
