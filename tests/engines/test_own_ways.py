"""What only one engine does."""

import pytest

import dbt_cascade
from dbt_cascade.errors import WarehouseError
from tests.engines.shop import AS_OF, run_dbt
from tests.harness import DbtProject, microbatch

COPY = "select x, name, day from {{ source('raw', 'events') }}"
JANUARY_2 = "source:raw.events=2026-01-02"
NAMES = ["007", "null", "O'Hara \\", None]


@pytest.fixture
def project_on(engine_named, tmp_path):
    def project(name):
        engine = engine_named(name)
        engine.reset()
        made = DbtProject(tmp_path / "project", engine)
        write_source(made)
        return made

    return project


def write_source(project, **config):
    config = {"event_time": "day", "loaded_at_field": "day", **config}
    raw = {"name": "raw", "schema": "app", "tables": [{"name": "events", "config": config}]}
    project.write({"models/raw.yml": {"sources": [raw]}})


def build(project, sql=COPY, **config):
    project.write({"models/copied.sql": microbatch(sql, **config)})
    run_dbt(project, "run", "--event-time-start=2026-01-01", "--event-time-end=2026-01-03")


def apply(project):
    return dbt_cascade.apply(changed=JANUARY_2, as_of=AS_OF, project_dir=project.dir)


@pytest.mark.clickhouse
@pytest.mark.parametrize("config", [{}, {"unique_key": "x", "inserts_only": True}], ids=str)
def test_a_clickhouse_model_that_only_appends_is_not_doubled(project_on, config):
    project = project_on("clickhouse")
    project.sql("create table app.events (x int, name String, day DateTime) order by x")
    project.sql("insert into app.events values (1, '', '2026-01-01'), (2, '', '2026-01-02')")
    build(project, settings=project.warehouse.model_config(None)["settings"], **config)
    project.sql("insert into app.events values (3, '', '2026-01-02')")

    assert apply(project).is_finished

    assert project.sql("select x from app.copied order by x") == [(1,), (2,), (3,)]


@pytest.mark.spark
def test_spark_drops_each_emptied_partition_of_a_day_whatever_its_value(project_on):
    project = project_on("spark")
    project.sql("create table app.events (x int, name string, day date) using parquet")
    names = "explode(array('kept', '007', 'null', 'O\\'Hara \\\\', null)) as name"
    days = "explode(array(date '2026-01-01', date '2026-01-02')) as day"
    project.sql(f"insert into app.events select 1, * from (select {names}), (select {days})")
    build(project, file_format="parquet", partition_by=["name", "day"])
    left = "select * from app.copied where day = '2026-01-01' or name = 'kept'"
    project.sql(f"insert overwrite app.events {left}")

    assert apply(project).is_finished

    stored = project.sql("select name, day(day) from app.copied")
    assert sorted(stored, key=str) == sorted(
        [("kept", 2), *((name, 1) for name in ("kept", *NAMES))], key=str
    )


@pytest.mark.spark
def test_spark_never_drops_a_partition_that_holds_other_batches(project_on):
    project = project_on("spark")
    project.sql("create table app.events (x int, name string, day date) using parquet")
    project.sql("insert into app.events values (1, 'a', date '2026-01-02')")
    build(
        project,
        "select x, day, name from {{ source('raw', 'events') }}",
        partition_by=["name"],
        file_format="parquet",
    )
    project.sql("insert into app.copied values (2, date '2026-01-01', 'a')")
    project.sql("truncate table app.events")

    assert "also holds rows of other batches" in apply(project).failures["copied"]

    assert project.sql("select count(*) from app.copied") == [(2,)]


@pytest.mark.trino
def test_a_table_that_demands_a_partition_filter(project_on):
    project = project_on("trino")
    row = "select 1 as x, 'a' as name, date '2026-01-02' as day"
    project.sql(f"create table app.events with (partitioning = array['day']) as {row}")
    # No filter on the day can pass through this window function to the source.
    numbered = COPY.replace("select x", "select row_number() over (order by x) as x")
    build(project, numbered, properties={"partitioning": "array['day']"})
    strict = {"lake.query_partition_filter_required": "true"}
    profile = {**project.warehouse.profile("UTC"), "schema": "app", "session_properties": strict}
    project.write({"profiles.yml": {"p": {"target": "dev", "outputs": {"dev": profile}}}})
    options = {"project_dir": project.dir, "as_of": AS_OF}

    assert dbt_cascade.audit(**options)["copied"].status == "ok"
    assert len(dbt_cascade.plan(changed_since="2026-01-01", fill_gaps=True, **options)) == 1

    project.sql("drop table app.events")
    project.sql(f"create table app.events with (partitioning = array['name']) as {row}")
    with pytest.raises(WarehouseError, match="partition_filter: CONDITION"):
        dbt_cascade.plan(changed_since="2026-01-01", **options)
    write_source(project, meta={"dbt_cascade": {"partition_filter": "name >= ''"}})
    assert len(dbt_cascade.plan(changed_since="2026-01-01", **options)) == 1
