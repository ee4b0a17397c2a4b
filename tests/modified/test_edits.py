"""What each kind of edit plans, against the git merge base and against `--state`."""

import shutil

import pytest

from dbt_cascade.errors import RequestError
from dbt_cascade.time.text import describe_ranges
from tests.harness import DbtProject, DuckDB
from tests.modified.repository import AS_OF, Repository, batched, git
from tests.repairing.chain import AFTER_THE_LAST, incremental

pytestmark = pytest.mark.slow

ROLLING = """
    select * from (
        select day, id, sum(a) over (partition by id order by day range interval '1 day' preceding) as a
        from {{ dbt_cascade.wref('lines') }}
    ) as framed where {{ dbt_cascade.in_batch() }}"""
FILES = {
    "models/lines.sql": batched(
        "select day, id, a * {{ var('rate') }} as a, b + 0 as b from {{ source('raw', 'events') }} where id >= 0"
    ),
    "models/rolling.sql": batched(ROLLING, {"lookback": 1}),
    "models/copied.sql": batched("select * from {{ ref('lines') }}"),
    "models/of_b.sql": "{{ config(materialized='table') }} select sum(b) as b from {{ ref('copied') }}",
    "models/priced.sql": batched(
        "select day, id, a * price as a from {{ ref('lines') }} join {{ ref('prices') }} using (day)"
    ),
    "seeds/prices.csv": "day,price\n2026-03-02,1\n2026-03-04,2\n",
}
ALL = {"lines", "rolling", "copied", "of_b", "priced"}


def new_repository(project, **files):
    return Repository(project, {**FILES, **files}, vars={"rate": 1})


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    repository = new_repository(DbtProject(folder / "project", DuckDB(folder)))
    repository.parsed = repository.state(folder / "parsed")
    return repository


@pytest.fixture
def repository(shared):
    yield shared
    shared.undo()


def names(entries):
    return {entry.name for entry in entries}


def dates(entries):
    return {entry.name: describe_ranges(entry.ranges) for entry in entries}


@pytest.mark.parametrize(
    ("file", "old", "new", "planned"),
    [
        ("models/lines.sql", "select day,", "SELECT {# why #}\n  day, -- the date\n", set()),
        (
            "models/lines.sql",
            "batch_size=",
            "tags='x', lookback=3, post_hook='analyze', batch_size=",
            set(),
        ),
        ("models/lines.sql", " from", ", 1 as c from", {"lines", "copied"}),
        ("models/lines.sql", "b + 0", "b + 1", {"lines", "copied", "of_b"}),
        ("models/lines.sql", "id >= 0", "id > 0", ALL),
        ("models/lines.sql", "batch_size='day'", "batch_size='month'", ALL),
        (
            "models/copied.sql",
            "batch_size=",
            "post_hook='delete from {{ this }}', batch_size=",
            {"copied", "of_b"},
        ),
        ("models/of_b.sql", "'table'", "'view'", {"of_b"}),
        ("models/rolling.sql", "'lookback': 1", "'lookback': 2", {"rolling"}),
        ("seeds/prices.csv", "\n", "\r\n", set()),
        ("seeds/prices.csv", "\n", ",x\n", {"prices"}),
    ],
)
def test_what_an_edit_plans(repository, file, old, new, planned):
    repository.edit(file, old, new)
    for baseline in ({}, {"state": repository.parsed}):
        found = repository.plan(**baseline)
        assert (names(found), found.stale) == (planned, ())


def test_a_seeds_rows_give_their_dates_also_against_a_manifest(repository):
    repository.edit("seeds/prices.csv", "04,2", "04,3")
    for baseline in ({}, {"state": repository.parsed}):
        assert dates(repository.plan(**baseline))["priced"] == "2026-03-04"


def test_a_seed_with_two_columns_of_one_name_changes_all_its_dates(repository):
    repository.edit("seeds/prices.csv", "day,price\n", "day,price,PRICE\n")
    assert dates(repository.plan())["priced"] == "2026-03-01..2026-03-05"


def test_a_var_counts_through_the_sql_wherever_its_old_value_can_be_known(repository, tmp_path):
    repository.project.dbt("seed")
    compiled = repository.state(tmp_path / "compiled", "compile")
    beside = shutil.copytree(repository.parsed, tmp_path / "beside")
    shutil.copy(repository.project.dir / "dbt_project.yml", beside)
    assert (len(found := repository.plan(state=compiled)), found.warnings) == (0, ())

    repository.project.configure(vars={"rate": 2})

    assert names(repository.plan()) == names(repository.plan(state=beside)) == ALL - {"of_b"}
    assert names(repository.plan(state=compiled)) == ALL
    (warning,) = repository.plan(state=repository.parsed).warnings
    assert "a change to rate would not be seen" in warning.message


def test_an_earlier_begin_builds_only_the_dates_that_it_adds(repository):
    repository.edit("models/copied.sql", "2026-03-01", "2026-02-27")
    assert dates(repository.plan())["copied"] == "2026-02-27..2026-02-28"


def test_history_from_names_the_rest_and_combines_with_changed(repository):
    repository.edit("models/lines.sql", "b + 0", "b + 1")
    found = repository.plan(history_from="2026-03-04", changed="prices=2026-03-02")
    assert dates(found)["copied"] == "2026-03-04..2026-03-05"
    assert dates(found)["priced"] == "2026-03-02"
    assert {e.name: e.reason for e in found.stale} == {
        **dict.fromkeys(["lines", "copied"], "old_code"),
        "of_b": "reads_stale",
    }
    assert dates(found.stale)["lines"] == "2026-03-01..2026-03-03"


def test_a_selection_by_state_names_the_history_that_it_leaves(repository):
    repository.edit("models/lines.sql", "b + 0", "b + 1")
    found = repository.plan(select="state:modified+", modified=False)
    assert dates(found.stale) == dict.fromkeys(["lines", "copied"], "2026-03-01..2026-03-03") | {
        "of_b": "2026-03-01..2026-03-03"
    }
    assert found.stale[0].repair == "plan with --modified"
    assert found.warnings[0].code == "state_selection"

    repository.undo()
    repository.edit("seeds/prices.csv", "02,1", "02,5")
    found = repository.plan(select="state:modified+", modified=False)
    assert dates(e for e in found.stale if e.reason == "old_code") == {"priced": "2026-03-02"}


def test_what_is_outside_the_selection_is_named(repository):
    repository.edit("models/lines.sql", "b + 0", "b + 1")
    assert names(repository.plan(select="lines").stale) == {"copied", "of_b"}


def test_history_that_may_be_gone_is_not_rebuilt_unasked(repository):
    repository.edit("models/lines.sql", "batch_size=", "full_refresh=False, batch_size=")
    repository.edit("models/lines.sql", "b + 0", "b + 1")
    found = repository.plan()
    assert "lines" not in found
    assert "--history-from" in found.stale[0].repair


def test_nor_is_it_for_a_seed_that_has_no_dates(repository):
    repository.edit("models/priced.sql", "batch_size=", "full_refresh=False, batch_size=")
    repository.edit("models/priced.sql", "using (day)", "on id = price")
    repository.edit("models/priced.sql", "select day,", "select l.day,")
    repository.edit("models/priced.sql", "}} join", "}} l join")
    repository.commit()
    repository.edit("seeds/prices.csv", "04,2", "04,3")
    found = repository.plan()
    git(repository.project, "reset", "--hard", "HEAD~1")
    assert names(found) == {"prices"}
    assert [(entry.name, entry.reason) for entry in found.stale] == [("priced", "keeps_history")]


def test_meta_counts_through_the_sql_that_reads_it(repository):
    def with_limit(limit):
        listed = [{"name": "of_b", "config": {"meta": {"limit": limit}}}]
        repository.project.write({"models/of_b.yml": {"models": listed}})

    repository.edit("models/of_b.sql", "sum(b)", "sum(b) + {{ model.config.meta.limit }}")
    with_limit(1)
    repository.commit()
    with_limit(2)
    found = repository.plan()
    git(repository.project, "reset", "--hard", "HEAD~1")
    assert names(found) == {"of_b"}


def test_a_state_folder_with_no_manifest(repository, tmp_path):
    with pytest.raises(RequestError, match=r"has no manifest\.json"):
        repository.plan(state=tmp_path)


@pytest.mark.versions
def test_new_columns_and_types_reach_every_kind_of_table_even_after_a_failure(duckdb_project):
    kept = incremental("select * from {{ ref('lines') }} where true", AFTER_THE_LAST, "replace")
    repository = new_repository(duckdb_project, **{"models/kept.sql": kept}).build()
    repository.edit("models/lines.sql", "b + 0 as b", "b * 1.5 as b, 1 as c")
    duckdb_project.write(
        {"models/added.sql": batched("select day, id, b from {{ ref('copied') }}")}
    )
    duckdb_project.sql("alter table events rename to hidden")
    repository.apply(status=1)
    duckdb_project.sql("alter table hidden rename to events")

    assert "left stale  nothing" in repository.apply().stderr
    assert repository.planned() == {"lines", "copied", "of_b", "kept", "added"}
    assert repository.wrong_tables() == set()


def test_the_steps_make_new_tables_too(duckdb_project):
    repository = new_repository(duckdb_project).build()
    repository.edit("models/lines.sql", " from", ", 1 as c from")
    repository.edit("seeds/prices.csv", "\n", ",x\n")
    for step in repository.plan().steps:
        duckdb_project.dbt(*step.args)
    assert repository.wrong_tables() == set()


def test_a_new_table_never_costs_rows(duckdb_project):
    repository = new_repository(duckdb_project).build()
    repository.edit("models/lines.sql", " from", ", 1 as c from")
    limited = repository.apply("--history-from", AS_OF, status=2)
    assert "the table has no column c" in limited.stderr
    repository.edit("models/lines.sql", "2026-03-01", "2026-03-03")
    assert "would lose its rows before its begin" in repository.apply(status=2).stderr
    assert duckdb_project.sql("select count(*) from lines") == [(20,)]

    repository.undo()
    repository.edit("models/priced.sql", "select day,", "select day as sold_on,")
    repository.edit("models/priced.sql", "event_time='day'", "event_time='sold_on'")
    repository.edit("models/priced.sql", "2026-03-01", "2026-03-03")
    assert "may lose its rows before its begin" in repository.apply(status=2).stderr
    assert duckdb_project.sql("select count(day) from priced") == [(8,)]
    repository.edit("models/priced.sql", "2026-03-03", "2026-03-01")
    repository.apply()
    assert duckdb_project.sql("select count(sold_on) from priced") == [(8,)]


def test_another_targets_manifest_a_snapshot_and_code_that_cannot_be_read(duckdb_project, tmp_path):
    files = {
        "snapshots/history.sql": """
            {% snapshot history %}
            {{ config(unique_key='id', strategy='check', check_cols='all', target_schema=target.schema) }}
            select * from {{ ref('copied') }}
            {% endsnapshot %}""",
        "models/stamped.sql": "select 1 as x, '{{ invocation_id }}' as run from {{ ref('priced') }}",
        "models/asking.sql": "{% do run_query('select 1') if execute %} select 1 as x",
        "models/in_python.py": "def model(dbt, session):\n    return dbt.ref('rolling')\n",
    }
    repository = new_repository(duckdb_project, **files)
    duckdb_project.dbt("parse", "--target=other", f"--target-path={tmp_path / 'state'}")
    for file in ("stamped.sql", "asking.sql"):
        repository.edit(f"models/{file}", "select 1 as x", "select 1 as x /* one */")
    repository.edit("models/in_python.py", "session):", "session):  # As it was.")
    assert names(repository.plan(state=tmp_path / "state")) == set()

    repository.edit("models/asking.sql", "1 as x", "2 as x")
    repository.edit("models/lines.sql", "b + 0", "b + 1")
    planned = {"asking", "lines", "copied", "of_b", "history"}
    assert names(repository.plan(state=tmp_path / "state")) == planned
