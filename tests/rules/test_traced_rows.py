"""Random chains of views with no event_time, run on real rows: no changed day goes unnamed."""

import random
import re
from collections import Counter
from datetime import datetime, timedelta, timezone

import duckdb
import pytest

from dbt_cascade.cascade.graph import Kind
from dbt_cascade.time.ranges import Ranges, union
from tests.rules.graphs import node, plan_changes

# Each gives id, v and three times: ts, d (some form of ts) and other (which may be unrelated).
VIEWS = [
    "select * from {P}",
    "select id, v, ts, cast(ts as date) as d, other from {P}",
    "select id, v, ts + interval 7 hours as ts, d, other from {P}",
    "select id, v, ts, d + 2 as d, other from {P}",
    "select id, v, ts, date_trunc('week', ts)::date as d, ts - interval 1 day as other from {P}",
    "select id, v, other as ts, d, ts as other from {P}",
    "select id, sum(v) over (order by d range interval 2 days preceding) as v, ts, d, other from {P}",
    "select id, v + coalesce(lag(v) over (order by ts, id, v), 0) as v, ts, d, other from {P}",
    "select min(id) as id, sum(v) as v, min(ts) as ts, d, max(other) as other from {P} group by d",
    "select id, v, ts, d, other from {P} union all select id, v, ts, d + 3, other from {Q}",
    "select a.id, a.v + b.v as v, a.ts, b.d, a.other from {P} a join {Q} b on b.id = a.id + 9",
    "select a.id, a.v + b.v as v, a.ts, b.d, b.other from {P} a left join {Q} b on b.d = a.d - 1 and b.id % 4 = 0",
    "select a.id, a.v + t.v as v, a.ts, a.d, a.other from {P} a, (select sum(v) as v from {Q}) t",
]
RAW = """
    create table raw as
    select id, 1 + hash(id) % 9 as v, ts, cast(ts as date) as d, ts + interval (hash(id) % 200) hours as other
    from (select id, timestamp '2026-07-01' + interval (id * 9) hours as ts from range(80) t(id))"""


def random_project(rng):
    nodes = [node("raw", kind=Kind.SOURCE, event_time="ts")]
    for number in range(rng.randint(1, 4)):
        sql = rng.choice(VIEWS).replace("P}", f"{nodes[-1].name}}}")
        sql = sql.replace("Q}", f"{rng.choice(nodes).name}}}")
        event_time = rng.choice([None, None, None, "ts"])
        nodes.append(node(f"v{number}", kind=Kind.VIEW, sql=sql, event_time=event_time))
    readers = [
        f"select cast({column} as date) as day, sum(v) from {{{rng.choice(nodes[1:]).name}:whole}} group by 1"
        for column in rng.choices(["ts", "d", "other"], k=3)
    ]
    return nodes + [node(f"m{number}", sql=sql) for number, sql in enumerate(readers)]


def changed_days(nodes):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute(RAW)
        for each in nodes[1:]:
            sql = re.sub(r"\{(\w+).*?\}", r"\1", each.code.text)
            database.execute(f"create view {each.name} as {sql}")

        def rows():
            return {m.name: Counter(database.sql(f"from {m.name}").fetchall()) for m in nodes[-3:]}

        before = rows()
        database.execute("update raw set v = v + 100 where cast(ts as date) = '2026-07-15'")
        after = rows()
    return {
        name: {day for day, _ in (before[name] - now) + (now - before[name]) if day}
        for name, now in after.items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_every_changed_day_is_planned_or_named(seed):
    rng, proved = random.Random(seed), 0
    for _ in range(15):
        nodes = random_project(rng)
        outcome = plan_changes(nodes, raw="2026-07-15")
        for name, days in changed_days(nodes).items():
            covered = union(e.ranges for e in (*outcome.models, *outcome.stale) if e.name == name)
            starts = [datetime(*day.timetuple()[:3], tzinfo=timezone.utc) for day in days]
            changed = union(Ranges.between(start, start + timedelta(1)) for start in starts)
            assert not changed - covered, (name, [each.code.text for each in nodes])
            proved += bool(days) and all(entry.name != name for entry in outcome.stale)
    assert proved > 5
