"""A small project for tests that plan and do not run: raw.events -> a -> b (lookback 6)."""

from tests.harness import microbatch

JULY_1 = {"event_time_start": "2026-07-01", "event_time_end": "2026-07-01", "as_of": "2027-01-01"}
JULY_1_FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in JULY_1.items()]
TREE = "[layer 0] a [2026-07-01 .. 2026-07-01]\n  [layer 1] b [2026-07-01 .. 2026-07-07] <- a"
SOURCES = """
sources:
  - name: raw
    schema: app
    tables:
      - name: events
        config: {event_time: day, loaded_at_field: loaded_at, freshness: {warn_after: {count: 9999, period: day}}}
"""


def trimmed(read):
    return f"with r as (select * from {{{{ {read} }}}}) select * from r where {{{{ dbt_cascade.in_batch() }}}}"


def write_small(project):
    project.write(
        {
            "models/raw.yml": SOURCES,
            "models/a.sql": microbatch("select day from {{ source('raw', 'events') }}"),
            "models/b.sql": microbatch(trimmed("dbt_cascade.wref('a')"), {"lookback": 6}),
        }
    )
    return project


def names(plan):
    return [model.name for model in plan]
