"""What counts as an edit to a model that a job is waiting to build."""

import pytest

from dbt_cascade import Project
from tests.harness import microbatch

SQL = "select day, '-- a' as text, {{ rate() }} as rate from {{ ref('inlined') }}"
FILES = {
    "models/m.sql": microbatch(SQL),
    "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('a') }}",
    "macros/rate.sql": "{% macro rate() %}1{% endmacro %}",
}


def properties(**fields):
    return {"models/m.yml": {"models": [{"name": "m", **fields}]}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "is_edit"),
    [
        ({"models/m.sql": microbatch(f"{{# Why. #}} /* It's so. */\n{SQL}  -- Isn't it?")}, False),
        (properties(description="New.", config={"tags": "x"}), False),
        (properties(config={"meta": {"zhao": {"merge_batches": 3}}}), False),
        (properties(config={"meta": {"zhao": {"lookback": 0}}}), True),
        ({"models/m.sql": microbatch(SQL.replace("-- a", "-- b"))}, True),
        ({"macros/rate.sql": "{% macro rate() %}2{% endmacro %}"}, True),
        ({"models/inlined.sql": FILES["models/inlined.sql"] + " where false"}, True),
    ],
)
def test_edits(small, files, is_edit):
    def fingerprint():
        return Project.load(small.dir).plan(changed="m=2026-07-01").to_job().fingerprints

    small.write(FILES)
    before = fingerprint()
    small.write(files)
    assert (fingerprint() != before) == is_edit
