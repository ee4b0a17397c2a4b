"""Seeded dbt projects of daily microbatch models, with two tests each."""

import random
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.harness import DbtProject, DuckDB, microbatch

DAY = "2026-07-01"
DATES = ["--event-time-start", DAY, "--event-time-end", DAY]
MODELS_PER_FILE = 20


def layered(index, count, rng):
    """Ten layers, each model reading up to three of the layer above."""
    width = max(count // 10, 1)
    above = range(max(index // width - 1, 0) * width, index // width * width)
    return rng.sample(above, min(len(above), rng.randint(1, 3))) if above else [0] * (index > 0)


def wide(index, count, rng):
    """A shallow tree."""
    return [(index - 1) // 8] if index else []


def deep(index, count, rng):
    """Long chains with uneven diamonds: each model reads some of the twenty before it."""
    return rng.sample(range(max(index - 20, 0), index), min(index, rng.randint(1, 2)))


SHAPES = {"layered": layered, "wide": wide, "deep": deep}


def parents_and_blocks(count, shape, seed=0):
    """One model in three has a window."""
    rng = random.Random(f"{seed} {shape} {count}")
    for index in range(count):
        parents = [f"m{n}" for n in SHAPES[shape](index, count, rng)]
        window = {"lookback": rng.choice([1, 2, 6]), "lookahead": rng.choice([0, 0, 0, 1])}
        yield f"m{index}", parents, window if parents and rng.random() < 1 / 3 else None


def model_text(name, parents, zhao):
    """No two models have the same SQL, so none is spared its own reading."""
    if not parents:
        return microbatch(
            "select day, sum(total) as total from {{ source('raw', 't0') }} group by 1", zhao
        )
    has_window = zhao and "lookback" in zhao
    macro = "dbt_cascade.wref" if has_window else "ref"
    rows = " union all ".join(f"select * from {{{{ {macro}('{parent}') }}}}" for parent in parents)
    summed = f"select day, sum(total) % 1000003 as total from ({rows}) {name} group by 1"
    if not has_window:
        return microbatch(summed, zhao)
    frame = f"interval {zhao['lookback']} days preceding and interval {zhao.get('lookahead', 0)} days following"
    sql = f"""
        with framed as (
            select day, sum(total) over (order by day range between {frame}) as total from ({summed})
        )
        select * from framed where {{{{ dbt_cascade.in_batch() }}}}"""
    return microbatch(sql, zhao)


@contextmanager
def generated(models, sources=1):
    """A project of `(name, parents, meta.zhao)` over the source `raw.t0`, in a temporary folder."""
    models = list(models)
    with tempfile.TemporaryDirectory() as folder:
        project = DbtProject(Path(folder, "project"), DuckDB(Path(folder)))
        project.connect(threads=4)
        project.configure(models={"p": {"+tags": "daily"}})
        tables = [{"name": f"t{n}", "config": {"event_time": "day"}} for n in range(sources)]
        project.write(
            {"models/raw.yml": {"sources": [{"name": "raw", "schema": "app", "tables": tables}]}}
        )
        project.write(
            {
                f"models/{name}.sql": model_text(name, parents, zhao)
                for name, parents, zhao in models
            }
        )
        for first in range(0, len(models), MODELS_PER_FILE):
            tested = [
                {"name": name, "columns": [{"name": "day", "data_tests": ["unique", "not_null"]}]}
                for name, _, _ in models[first : first + MODELS_PER_FILE]
            ]
            project.write({f"models/tests_{first}.yml": {"models": tested}})
        yield project


def load_source(project, first_day, end_day, rows_per_day=100):
    project.sql(
        f"create or replace table t0 as select day::date as day, (hash(day, n) % 1000)::int as total "
        f"from range(date '{first_day}', date '{end_day}', interval 1 day) d(day), range({rows_per_day}) r(n)"
    )
