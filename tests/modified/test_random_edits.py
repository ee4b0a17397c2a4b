"""Random edits of a random project. Set EDITS_SEEDS to a range such as `0:20` for more.

The test writes each model from a description, and so knows what uses what without reading SQL.
"""

import os
import random
from dataclasses import dataclass, field

import pytest

from tests.modified.repository import Repository, batched

SEEDS = range(*map(int, os.environ.get("EDITS_SEEDS", "0:1").split(":")))
WAYS = [
    "comment",
    "added column",
    "expression",
    "type",
    "filter",
    "new model",
    "seed",
    "macro",
    "var",
]
ROWS = "rows"


@dataclass
class Model:
    parent: str
    kind: str
    columns: dict = field(default_factory=dict)
    """For each, the parent's column and what is done to it."""
    has_star: bool = False
    filtered_by: str = "id"
    limit: int = -1
    comment: str = ""

    def text(self, project):
        items = ["*"] if self.has_star else ["day", "id"]
        items += [
            f"{how.replace('X', used)} as {name}" for name, (used, how) in self.columns.items()
        ]
        parent = "source('raw', 'events')" if self.parent == "events" else f"ref('{self.parent}')"
        sql = f"""
            with renamed as (select * from {{{{ {parent} }}}}), -- {self.comment}
            final as (select {", ".join(items)} from renamed where {self.filtered_by} > {self.limit})
            select * from final"""
        if self.kind == "microbatch":
            return batched(sql, project=project)
        return f"{{{{ config(materialized='{self.kind}', event_time='day') }}}}{sql}"


class World:
    def __init__(self, dice):
        self.dice, self.models, self.names = dice, {}, (f"c{n}" for n in range(10**6))
        self.macro = self.var = self.seed_value = 1
        for how in ("{{ scaled('X') }}", "X + {{ var('bonus') }}", *["X + 1"] * 7):
            self.add_model(how)
        self.add_model("X + 1", "lookup")

    def columns_of(self, name):
        if name not in self.models:
            return ["a", "b"]
        model = self.models[name]
        return [*(self.columns_of(model.parent) if model.has_star else ()), *model.columns]

    def add_model(self, how, parent=None):
        dice, name = self.dice, f"m{len(self.models)}"
        parent = parent or dice.choice([*self.models][-4:] or ["events"])
        kind = dice.choice(["microbatch"] * 3 + ["view", "table", "ephemeral"])
        model = self.models[name] = Model(parent, kind, has_star=dice.random() < 0.4)
        for each in (how, "X"):
            model.columns[next(self.names)] = dice.choice(self.columns_of(parent)), each
        if dice.random() < 0.2:
            model.filtered_by = dice.choice(self.columns_of(parent))
        return name

    def edit(self, way):
        """Returns what has changed in each node: columns, or `ROWS`."""
        name, model = self.dice.choice([*self.models.items()])
        if way == "comment":
            model.comment += " more"
            return {}
        if way in ("added column", "expression", "type"):
            column = (
                next(self.names) if way == "added column" else self.dice.choice([*model.columns])
            )
            used, how = model.columns.get(column, (self.columns_of(model.parent)[0], "X"))
            model.columns[column] = used, f"({how}) * {1.5 if way == 'type' else 2}"
            return {name: {column}}
        if way == "filter":
            model.limit += 4
            return {name: {ROWS}}
        if way == "new model":
            return {self.add_model("X + 1"): {ROWS}}
        if way == "seed":
            self.seed_value += 1
            return {"lookup": {ROWS}}
        setattr(self, way, getattr(self, way) + 1)
        call = "scaled" if way == "macro" else "bonus"
        return {
            n: {c for c, (_, how) in m.columns.items() if call in how}
            for n, m in self.models.items()
        }

    def reached(self, changed):
        for name, model in self.models.items():
            above, own = changed.get(model.parent, set()), changed.setdefault(name, set())
            own |= {column for column, (used, _) in model.columns.items() if used in above}
            own |= above if model.has_star else set()
            own |= {ROWS} if above & {ROWS, model.filtered_by} else set()
        return {name for name, columns in changed.items() if columns}

    def files(self, project):
        return {
            **{f"models/{name}.sql": model.text(project) for name, model in self.models.items()},
            "macros/scaled.sql": f"{{% macro scaled(x) %}}{{{{ x }}}} * {self.macro}{{% endmacro %}}",
            "seeds/lookup.csv": f"day,id,a,b\n2026-03-02,8,9,9\n2026-03-04,9,{self.seed_value + 9},9\n",
        }

    @property
    def settings(self):
        return {"vars": {"bonus": self.var}, "seeds": {"+event_time": "day"}}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_every_table_ends_right_and_only_what_uses_the_change_is_rebuilt(project, seed):
    on_postgres = project.warehouse.name == "postgres"
    world = World(random.Random(f"{seed} {on_postgres}"))
    repository = Repository(project, world.files(project), **world.settings).build()

    for way in world.dice.sample(WAYS, 4 if on_postgres else len(WAYS)):
        reached = world.reached(world.edit(way))
        project.write(world.files(project))
        project.configure(**world.settings)

        finished = repository.apply("--strict")

        assert repository.wrong_tables() == set(), (way, finished.stderr)
        # Postgres drops a view together with the table that it reads.
        views = {
            n for n, m in world.models.items() if on_postgres and m.kind in ("view", "ephemeral")
        }
        assert repository.planned() - views == reached - views, way
        repository.commit()
