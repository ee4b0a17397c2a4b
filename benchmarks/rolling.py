"""Twenty rolling models, three deep, over a year: as a dbt project and as a SQLMesh project."""

import random
from datetime import date, timedelta
from typing import NamedTuple

import yaml

from tests.harness import REPO, DbtProject, microbatch

FIRST, LAST = date(2026, 1, 1), date(2026, 12, 31)
SQLMESH = REPO / ".venv-sqlmesh" / "bin" / "sqlmesh"


class Model(NamedTuple):
    name: str
    parent: str
    days_back: int

    def sql(self, rows):
        frame = f"range between interval '{self.days_back} days' preceding and current row"
        summed = f"sum(v) over (partition by id order by day {frame})"
        return f"select day, id, cast({summed} % 1000003 as integer) as v from {rows}"


def _models():
    """Four read the source, and each of the other sixteen reads one of the layer above."""
    dice, models = random.Random(0), []
    for number in range(20):
        above = models[:4] if number < 12 else models[4:12]
        parent = "events" if number < 4 else above[number % len(above)].name
        models.append(Model(f"m{number}", parent, 27 if number == 5 else dice.randint(1, 6)))
    return models


MODELS = _models()


def days_reached():
    """How far after a changed day the last wrong row lies."""
    reach = {"events": 0}
    for model in MODELS:
        reach[model.name] = reach[model.parent] + model.days_back
    return timedelta(days=max(reach.values()))


def load_events(warehouse, keys):
    days = f"generate_series(0, {(LAST - FIRST).days}) d(n)"
    warehouse.sql(f"""
        insert into app.events
        select date '{FIRST}' + n::int, id, (n * 7919 + id * 104729) % 1000
        from {days}, generate_series(1, {keys}) k(id) order by n""")


def create_tables(warehouse, names):
    for name in names:
        warehouse.sql(f"create table {name} (day date, id integer, v integer)")


def fill(warehouse, tables):
    """With plain SQL, and in the order of the days, as nightly runs leave a table."""
    for model in MODELS:
        rows = model.sql(tables.get(model.parent, "app.events"))
        warehouse.sql(f"insert into {tables[model.name]} {rows} order by day")
    if warehouse.name == "postgres":
        warehouse.sql("vacuum analyze")


def dbt_project(folder, warehouse):
    project = DbtProject(folder, warehouse)
    project.connect(threads=4)
    events = {"name": "events", "config": {"event_time": "day"}}
    files = {"models/raw.yml": {"sources": [{"name": "raw", "schema": "app", "tables": [events]}]}}
    for model in MODELS:
        read = "wsource('raw', 'events')" if model.parent == "events" else f"wref('{model.parent}')"
        rolled = model.sql(f"{{{{ dbt_cascade.{read} }}}}")
        sql = (
            f"with rolled as ({rolled}) select * from rolled where {{{{ dbt_cascade.in_batch() }}}}"
        )
        keys = project.keyed_by("day", "id")
        files[f"models/{model.name}.sql"] = microbatch(sql, {"lookback": model.days_back}, **keys)
    project.write(files)
    return project


def write_sqlmesh_project(folder, warehouse):
    connection = {"type": "duckdb", "database": str(getattr(warehouse, "path", ""))}
    if warehouse.name == "postgres":
        address = {"host": "127.0.0.1", "port": warehouse.port, "database": warehouse.database}
        connection = {"type": "postgres", "user": "postgres", "password": "", **address}
    config = {
        "gateways": {"local": {"connection": connection}},
        "model_defaults": {"dialect": warehouse.name, "start": str(FIRST)},
        "disable_anonymized_analytics": True,
    }
    (folder / "models").mkdir(parents=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    for model in MODELS:
        first = f"@start_date - interval '{model.days_back} days'"
        rows = f"app.{model.parent} where day between {first} and @end_date"
        (folder / f"models/{model.name}.sql").write_text(f"""
            model (
                name app.{model.name}, end '{LAST}', kind incremental_by_time_range (time_column day),
                columns (day date, id integer, v integer)
            );
            with rolled as ({model.sql(rows)})
            select day, id, v from rolled where day between @start_date and @end_date""")
