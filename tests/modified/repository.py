"""A project in git, built for five days, and a second schema in which dbt rebuilds it from nothing."""

import shutil
import subprocess

from dbt_cascade import plan
from tests.harness import microbatch

AS_OF = "2026-03-05"
WINDOW = "--event-time-start=2026-03-01", "--event-time-end=2026-03-06"


def git(project, *args):
    identity = "-c", "user.name=t", "-c", "user.email=t@example.com"
    subprocess.run(["git", *identity, *args], cwd=project.dir, check=True, capture_output=True)


class Repository:
    def __init__(self, project, files, **settings):
        self.project = project
        table = {"name": "events", "config": {"event_time": "day"}}
        project.configure(**settings)
        project.write(
            {
                "models/raw.yml": {
                    "sources": [{"name": "raw", "schema": "app", "tables": [table]}]
                },
                ".gitignore": "target/\nlogs/\ndbt_packages/\nprofiles.yml\n",
                **files,
            }
        )
        project.sql("""
            create table events as select date '2026-03-01' + (n % 5)::int as day, n::int as id,
            (n * 7 % 11)::int as a, (n * n % 13)::int as b from generate_series(0, 19) t(n)""")
        git(project, "init", "--initial-branch=main")
        self.commit()

    def build(self):
        self.project.dbt("build", *WINDOW)
        return self

    def commit(self):
        git(self.project, "add", "--all")
        git(self.project, "commit", "--allow-empty", "--message=.")

    def edit(self, file, old, new):
        path = self.project.dir / file
        assert old in path.read_text(), path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def undo(self):
        git(self.project, "checkout", ".")
        git(self.project, "clean", "--force", "-d")

    def state(self, folder, command="parse"):
        self.project.dbt(command)
        folder.mkdir(exist_ok=True)
        return shutil.copy(self.project.dir / "target/manifest.json", folder) and folder

    def plan(self, **options):
        return plan(project_dir=self.project.dir, **{"modified": True, "as_of": AS_OF, **options})

    def apply(self, *args, **how):
        return self.project.cascade("apply", "--modified", "--as-of", AS_OF, *args, **how)

    def planned(self):
        return {m["name"] for m in self.project.read_json("target/zhao/dbt_plan.json")["models"]}

    def wrong_tables(self):
        """By their names, types and rows."""
        sql = self.project.sql
        sql("drop schema if exists other cascade")
        self.project.dbt("build", "--target=other", "--target-path=target/other", *WINDOW)

        def columns(schema):
            found = {}
            for table, *column in sql(
                "select table_name, column_name, data_type from information_schema.columns "
                f"where table_schema = '{schema}' order by ordinal_position"
            ):
                found.setdefault(table, []).append(column)
            return found

        def rows(table):
            return sorted(sql(f"select * from {table}"), key=repr)

        ours, right = columns("app"), columns("other")
        return {
            t for t in right if ours.get(t) != right[t] or rows(f"app.{t}") != rows(f"other.{t}")
        }


def batched(sql, zhao=None, project=None, **config):
    keyed = project.keyed_by("day", "id") if project else {}
    return microbatch(sql, zhao, **{"begin": "2026-03-01", **keyed, **config})
