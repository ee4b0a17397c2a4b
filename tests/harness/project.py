"""A dbt project in a folder, with our macro package installed."""

import json
from pathlib import Path
from textwrap import dedent

import yaml

from tests.harness import processes

REPO = Path(__file__).parents[2]


def peer(program):
    """A program that `make peers` installs."""
    return REPO / ".venv-peers" / "bin" / program


def microbatch(sql, zhao=None, **config):
    """The text of a daily microbatch model whose event time is `day`."""
    config = {
        "materialized": "incremental",
        "incremental_strategy": "microbatch",
        "event_time": "day",
        "batch_size": "day",
        "begin": "2026-01-01",
        **({} if zhao is None else {"meta": {"zhao": zhao}}),
        **config,
    }
    arguments = ", ".join(f"{key}={value!r}" for key, value in config.items())
    return f"{{{{ config({arguments}) }}}}\n{dedent(sql)}"


class DbtProject:
    """The project `p`. Its target `dev` builds into schema `app`, and `other` into `other`."""

    def __init__(self, folder, warehouse):
        self.dir = folder
        self.warehouse = warehouse
        self.configure()
        self.connect()
        self.write({"packages.yml": {"packages": [{"local": str(REPO)}]}})
        (folder / "dbt_packages").mkdir()
        (folder / "dbt_packages" / "dbt_cascade").symlink_to(REPO)

    def configure(self, **settings):
        self.write({"dbt_project.yml": {"name": "p", "profile": "p", **settings}})

    def connect(self, time_zone="UTC", threads=8, **more):
        profile = {**self.warehouse.profile(time_zone), "threads": threads, **more}
        outputs = {"dev": {**profile, "schema": "app"}, "other": {**profile, "schema": "other"}}
        self.write({"profiles.yml": {"p": {"target": "dev", "outputs": outputs}}})

    def write(self, files):
        """Write `{path: text}`. A dict in place of the text is written as YAML."""
        for name, content in files.items():
            path = self.dir / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = dedent(content) if isinstance(content, str) else yaml.safe_dump(content)
            path.write_text(text, encoding="utf-8")

    def keyed_by(self, *columns):
        """The `unique_key` config, which Postgres requires and DuckDB refuses."""
        return {"unique_key": list(columns)} if self.warehouse.name == "postgres" else {}

    def sql(self, statement):
        return self.warehouse.sql(statement)

    def dbt(self, *args, **how):
        return self._run("dbt", args, **how)

    def cascade(self, *args, **how):
        return self._run("dbt-cascade", args, **how)

    def start(self, program, *args, cwd=None, env=None):
        return processes.Running(program, args, cwd or self.dir, env or {})

    def read_json(self, name):
        return json.loads((self.dir / name).read_text(encoding="utf-8"))

    def _run(self, program, args, status=0, cwd=None, env=None):
        """Run it and check its exit status, unless `status` is None."""
        finished = self.start(program, *args, cwd=cwd, env=env).wait()
        assert status in (None, finished.status), finished.output
        return finished
