"""Real builds give the right rows for every kind of event time, in a session that is not UTC."""

import pytest

from tests.harness import microbatch
from tests.macros.support import WAREHOUSES, dates, new_project

pytestmark = pytest.mark.versions

# Rows just either side of each UTC midnight, where a bound in the wrong zone would show.
EVENTS = """
    create table events as
    select id, x, stamp, cast(stamp as date) as day, stamp at time zone 'UTC' as instant
    from (
        select n as id, n * n as x, timestamp '2026-01-01 00:30' + (n - n % 2) * interval '12 hours'
            + n % 2 * interval '23 hours' as stamp
        from generate_series(0, 23) as t (n)
    ) as numbered
"""
# name: (the parent's event time, the model's own, the column that the model carries it in)
TIMES = {
    "date": ("day", "day", "day"),
    "timestamp": ("stamp", "stamp", "stamp"),
    "timestamptz": ("instant", "instant", "instant"),
    "expression": ("cast(stamp as date)", "cast(stamp as date)", "stamp"),
    "renamed": ("instant", "seen_at", "stamp as seen_at"),
}
AROUND = """sum(x) over (
    order by day range between interval '2 days' preceding and interval '1 day' following
)"""
EXPECTED = """
    select id, (select sum(x) from events as near where near.day - e.day between -2 and 1)
    from events as e where day between '2026-01-04' and '{last}' order by id
"""


def models(project):
    for name, (parent_time, own_time, column) in TIMES.items():
        parent = f"{{{{ config(event_time='{parent_time}') }}}} select * from app.events"
        sql = f"""
            with near as (
                select id, {AROUND} as total, e.{column}
                from {{{{ dbt_cascade.wref('by_{name}', alias='e') }}}}
            )
            select * from near where {{{{ dbt_cascade.in_batch() }}}}
        """
        window = {"lookback": 2, "lookahead": 1}
        config = {"event_time": own_time, **project.keyed_by("id")}
        yield f"models/by_{name}.sql", parent
        yield f"models/near_{name}.sql", microbatch(sql, window, **config)

    by_hand = f"""
        with near as (
            select id, {AROUND} as total, instant from {{{{ ref('by_date').render() }}}}
            where instant >= {{{{ dbt_cascade.window_start('by_date') }}}}
              and stamp < {{{{ dbt_cascade.window_end('by_date') }}}}
        )
        select * from near
        where (not {{{{ dbt_cascade.in_batch('near.instant') }}}}) = false
    """
    config = {"event_time": "instant", **project.keyed_by("id")}
    yield "models/near_by_hand.sql", microbatch(by_hand, window, **config)


@pytest.fixture(scope="module", params=WAREHOUSES)
def builds(request, tmp_path_factory):
    """For each kind of build, the rows that every model should have and those that each has."""
    with new_project(tmp_path_factory, request.param) as project:
        project.connect(time_zone="America/Los_Angeles")
        project.write(dict(models(project)))
        project.sql(EVENTS)

        def build(*args, last):
            project.dbt("run", *args)
            return project.sql(EXPECTED.format(last=last)), {
                name: project.sql(f"select id, total from near_{name} order by id")
                for name in [*TIMES, "by_hand"]
            }

        first = build(*dates("2026-01-04", "2026-01-08"), last="2026-01-07")
        project.sql("update events set x = x + 1000 where day = '2026-01-07'")
        incremental = build(*dates("2026-01-06", "2026-01-09"), last="2026-01-08")
        project.sql("update events set x = -x")
        refresh = build("--full-refresh", *dates("2026-01-04", "2026-01-06"), last="2026-01-05")
        yield {"first": first, "incremental": incremental, "full refresh": refresh}


@pytest.mark.parametrize("name", [*TIMES, "by_hand"])
@pytest.mark.parametrize(
    ("kind", "count"), [("first", 8), ("incremental", 10), ("full refresh", 4)]
)
def test_the_rows_are_those_of_a_query_without_batches(builds, kind, count, name):
    expected, tables = builds[kind]
    assert len(expected) == count
    assert tables[name] == expected
