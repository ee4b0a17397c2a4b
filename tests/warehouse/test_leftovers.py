"""What `apply` adds to Postgres's merge, and when it must not. tests/engines has the plain cases."""

import random
import signal

import pytest

import dbt_cascade
from tests.harness import microbatch
from tests.warehouse.support import audited, build, days, differing_rows, sources

pytestmark = pytest.mark.postgres

AS_OF = ("--as-of", "2026-01-06")
EVENTS = "{{ source('raw', 'events') }}"
COPY = f"select id, day, x from {EVENTS}"
DAILY = "select day, sum(x) as x from {} group by day"
LAST_VERSIONS = "select distinct on (id) id, day, x from events order by id, day desc, x desc"
WAITS = """
    {% if execute and env_var('WAIT', '') == model.name %}
        {{ log('waiting', info=true) }} select pg_sleep(2)
    {% endif %}
"""


@pytest.fixture
def project(postgres_project):
    """An event a day for January 1 to 6, whose id is its day."""
    rows = f"select extract(day from day)::int as id, day, 10 as x from {days(1, 6)}"
    postgres_project.sql(f"create table events as {rows}")
    events = {"name": "events", "config": {"event_time": "day"}}
    postgres_project.write(
        {
            "models/sources.yml": sources(events),
            "macros/waits.sql": f"{{% macro waits() %}}{WAITS}{{% endmacro %}}",
        }
    )
    return postgres_project


def with_log(project, sql=COPY, **config):
    daily = microbatch(DAILY.format("{{ ref('log') }}"), unique_key="day", pre_hook="{{ waits() }}")
    project.write(
        {"models/log.sql": microbatch(sql, unique_key="id", **config), "models/daily.sql": daily}
    )
    build(project, 6)


def changed(*day_numbers):
    return "--changed", "source:raw.events=" + ",".join(f"2026-01-0{d}" for d in day_numbers)


def wrong_rows(project):
    daily = DAILY.format(f"({LAST_VERSIONS}) as log")
    return differing_rows(project, "log", LAST_VERSIONS) + differing_rows(project, "daily", daily)


@pytest.mark.versions
def test_tests_and_hooks_never_see_the_old_rows_and_it_needs_no_macro_package(project):
    (project.dir / "packages.yml").unlink()
    (project.dir / "dbt_packages/dbt_cascade").unlink()
    project.sql("create table seen (count int)")
    with_log(project, post_hook="insert into app.seen select count(*) from {{ this }}")
    project.write({"tests/is_gone.sql": "select * from {{ ref('log') }} where id = 3"})
    project.sql("delete from events where id = 3; delete from seen")

    plan = project.cascade(*changed(3), *AS_OF, "--strict")
    project.cascade("apply")

    assert "dbt alone keeps rows that the SQL no longer gives, and lets an old" in plan.stderr
    assert (wrong_rows(project), project.sql("select * from seen")) == ([], [(5,)])


def test_a_batch_that_fails_or_is_killed_has_removed_nothing(project):
    with_log(project)
    project.sql("delete from events where id = 3")
    before = project.sql("select * from daily order by day")
    running = project.start("dbt-cascade", "apply", *changed(3), *AS_OF, env={"WAIT": "daily"})

    assert running.prints("waiting")
    assert project.sql("select * from daily order by day") == before
    running.send(signal.SIGKILL)
    running.wait()
    assert project.sql("select * from daily order by day") == before

    project.sql(
        "alter table log add check (x < 100); update events set id = 9, x = 100 where id = 4"
    )
    project.cascade("apply", *changed(4), *AS_OF, status=1)
    assert project.sql("select id from log where day = '2026-01-04'") == [(4,)]

    project.sql("update events set x = 99 where id = 9")
    project.cascade("apply")
    assert wrong_rows(project) == []


@pytest.mark.parametrize(
    "go_on", [["apply"], ["resume"], [*changed(6), *AS_OF]], ids=lambda a: a[0]
)
def test_the_day_that_a_key_has_left_is_not_forgotten_after_a_kill(project, go_on):
    with_log(project)
    project.sql("insert into events values (2, '2026-01-05', 99)")
    running = project.start("dbt-cascade", "apply", *changed(5), *AS_OF, env={"WAIT": "daily"})
    assert running.prints("waiting")
    running.send(signal.SIGKILL)
    running.wait()

    project.cascade(*go_on, status=1 if go_on == ["resume"] else 0)
    finished = project.cascade("apply")

    assert wrong_rows(project) == []
    assert "batch 2026-01-02 of app.log" not in finished.stdout


def test_the_day_that_a_key_has_left_is_not_rebuilt_as_its_source_may_be_purged(project):
    project.sql("insert into events values (7, '2026-01-02', 1)")
    with_log(project)
    project.sql("delete from events where day < '2026-01-04'")
    project.sql("insert into events values (2, '2026-01-06', 99)")

    project.cascade("apply", *changed(6), *AS_OF)

    assert project.sql("select id from log where day = '2026-01-02'") == [(7,)]
    assert differing_rows(project, "daily", DAILY.format("log")) == []


def test_a_row_that_moves_back_is_not_taken_for_an_old_version(project):
    with_log(project)
    project.sql("update events set day = '2026-01-02' where id = 5")

    project.cascade("apply", *changed(2), *AS_OF)

    assert wrong_rows(project) == []


@pytest.mark.parametrize(
    "sql",
    [COPY, f"select distinct on (id) id, day, x from {EVENTS} order by id, day desc, x desc"],
    ids=["copied", "deduplicated"],
)
def test_random_edits_of_a_change_log_end_as_a_full_rebuild(project, sql):
    with_log(project, sql)
    chance = random.Random(sql)
    for _ in range(6):
        edited = chance.sample(range(1, 7), chance.randint(1, 3))
        for day in edited:
            project.sql(f"delete from events where day = '2026-01-0{day}'")
            for id_ in chance.sample(range(1, 6), chance.randint(0, 3)):
                project.sql(f"insert into events values ({id_}, '2026-01-0{day}', {day * id_})")
        options = {"project_dir": project.dir, "as_of": AS_OF[1]}

        applied = dbt_cascade.apply(changed=changed(*edited)[1], **options)

        assert (applied.is_finished, applied.stale, wrong_rows(project)) == (True, (), [])
        assert dbt_cascade.audit(**options).differing == ()


def test_audit_judges_a_change_log_by_each_keys_last_batch(project):
    project.sql("insert into events values (2, '2026-01-05', 99)")
    with_log(project)
    early = "--event-time-start", "2026-01-01", "--event-time-end", "2026-01-03"
    project.cascade("audit", *early, *AS_OF)

    project.dbt("run", "--event-time-start", "2026-01-02", "--event-time-end", "2026-01-03")
    results = audited(project, "--plan", *AS_OF, status=1)
    project.cascade("apply")

    counts = [(b["missing_rows"], b["extra_rows"]) for b in results["log"]["wrong_batches"]]
    assert (counts, wrong_rows(project)) == ([(0, 1), (1, 0)], [])


def test_rows_with_no_key_are_not_doubled(project):
    project.sql("update events set id = null where id = 3")
    project.write({"models/log.sql": microbatch(COPY, unique_key=["id", "x"])})
    build(project, 6)

    project.cascade("apply", *changed(3), *AS_OF)

    assert differing_rows(project, "log", "select * from events") == []


def test_a_model_that_relies_on_the_merge_is_named_and_loses_no_row(project):
    project.sql("alter table events add created date; update events set created = '2026-01-01'")
    newer = "{% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}"
    models = {
        "marked": microbatch(COPY + newer, unique_key="id"),
        "redated": microbatch(f"select id, created as day, x from {EVENTS}", unique_key="id"),
        "shifted": microbatch(f"select id, day - 1 as day, x from {EVENTS}", unique_key="id"),
        "limited": microbatch(COPY, unique_key="id", incremental_predicates=["true"]),
    }
    project.write({f"models/{name}.sql": sql for name, sql in models.items()})
    build(project, 6)

    project.cascade("apply", *changed(1), *AS_OF)

    warnings = project.read_json("target/zhao/dbt_plan.json")["metadata"]["warnings"]
    assert {w["model"] for w in warnings if w["code"] == "rows_may_stay"} == models.keys()
    assert {project.sql(f"select count(*) from {name}")[0] for name in models} == {(6,)}


def test_under_full_refresh_false_rows_whose_source_is_purged_stay(project):
    project.write(
        {"models/log.sql": microbatch(COPY, unique_key=["id", "day"], full_refresh=False)}
    )
    build(project, 6)
    project.sql("delete from events where id in (1, 2, 5)")

    applied = project.cascade("apply", *changed(2, 3, 5), *AS_OF)

    assert "its rows of 2026-01-02 stay" in applied.stderr
    assert project.sql("select id from log order by id") == [(1,), (2,), (3,), (4,), (6,)]


@pytest.mark.versions
def test_a_batch_is_deleted_and_inserted_only_where_nothing_can_notice(project):
    key = {"unique_key": ["id", "day"]}
    skewed = f"select id, day + (id = 3)::int - (id = 4)::int as day, x from {EVENTS}"
    models = {
        "plain": microbatch(COPY, **key),
        "referenced": microbatch(COPY, **key),
        "first_seen": microbatch(COPY, merge_exclude_columns=["x"], **key),
        "skewed": microbatch(skewed, {"trimmed": True}, **key),
    }
    project.write({f"models/{name}.sql": sql for name, sql in models.items()})
    build(project, 6)
    project.sql("""
        alter table plain add unique (id, day); alter table referenced add unique (id);
        create table notes (id int references referenced (id) on delete cascade);
        insert into notes values (3);
        update events set x = 11 where id = 3; delete from events where id = 2
    """)

    applied = project.cascade("apply", *changed(2, 3), *AS_OF)

    for name in ("plain", "referenced"):
        assert differing_rows(project, name, "select * from events") == []
    assert project.sql("select id from notes") == [(3,)]
    assert project.sql("select id, x from first_seen where id in (2, 3)") == [(3, 10)]
    assert project.sql("select x from skewed where id in (3, 4) order by id") == [(11,), (10,)]
    assert "skewed: its SQL for 2026-01-03 gives rows of other dates" in applied.stderr
    run_sql = project.dir / "target/run/p/models"
    replaced = {sql.parent.name for sql in run_sql.glob("*/*") if "false /*" in sql.read_text()}
    assert replaced == {"plain", "skewed"}


@pytest.mark.parametrize("autocommit", [False, True])
def test_a_batch_whose_insert_fails_keeps_its_rows(project, autocommit):
    project.write({"models/log.sql": microbatch(COPY, unique_key=["id", "day"])})
    build(project, 6)
    project.connect(autocommit=autocommit)
    project.sql("alter table log add check (x < 100); update events set x = 100 where id = 3")

    project.cascade("apply", *changed(3), *AS_OF, status=1)

    assert project.sql("select x from log where id = 3") == [(10,)]


def test_a_merge_that_the_project_has_rewritten_is_left_to_it(project):
    only_inserts = """
        {% macro postgres__get_merge_sql(target, source, key, columns, predicates=none) %}
            insert into {{ target }} select * from {{ source }}
            where id not in (select id from {{ target }}) {{ 'and ' ~ predicates[0] if predicates }}
        {% endmacro %}"""
    log = microbatch(COPY, unique_key=["id", "day"])
    project.write({"models/log.sql": log, "macros/merge.sql": only_inserts})
    build(project, 6)
    project.sql("update events set id = 9 where id = 3")

    project.cascade("apply", *changed(3), *AS_OF)

    assert differing_rows(project, "log", "select * from events") == []


@pytest.mark.parametrize(("key", "more"), [("id", 1), ("day", 3)])
def test_an_ordinary_batch_costs_few_more_statements(project, key, more):
    project.write({"models/log.sql": microbatch(COPY, unique_key=key)})
    build(project, 6)
    log = project.dir / "logs/dbt.log"

    def statements(run):
        log.unlink()
        run()
        return log.read_text().count('"node_id": "model.p.log"')

    by_dbt = statements(
        lambda: project.dbt("run", "--event-time-start=2026-01-03", "--event-time-end=2026-01-04")
    )
    assert statements(lambda: project.cascade("apply", *changed(3), *AS_OF)) == by_dbt + more


@pytest.mark.parametrize("key", ["id", ["id", "day"]], ids=str)
def test_postgres_never_joins_two_batches_row_by_row(project, key):
    """Its statistics end before these days, so it expects one row in each."""
    project.write({"models/log.sql": microbatch(COPY, unique_key=key)})
    project.sql("delete from events where id > 4")
    build(project, 4)
    for table in ("events", "log"):
        project.sql(f"alter table {table} set (autovacuum_enabled = false); analyze {table}")
        many = "select i, date '2026-01-05' + i % 2, 1 from generate_series(10, 60000) as i"
        project.sql(f"insert into {table} {many}")
    project.sql("update events set id = -id where day = '2026-01-05' and id > 30000")
    # Row by row, a statement takes minutes.
    project.sql(f"alter database {project.warehouse.database} set statement_timeout = '30s'")

    project.cascade("apply", *changed(5), *AS_OF)

    assert differing_rows(project, "log", "select * from events") == []
