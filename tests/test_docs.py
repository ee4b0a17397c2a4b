"""The examples and figures in the README and the manual are real."""

import doctest
import re
import shlex
import subprocess
import sys
from datetime import date, timedelta

import pytest
import yaml

from dbt_cascade import Project
from dbt_cascade.cli.main import cli
from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.project.settings import Settings, read_settings
from integration_tests import warehouse
from tests.harness import REPO, microbatch
from tests.harness.shop import Shop
from tests.planning.small import JULY_1
from tests.reading.lab import sources
from tests.running.ledger import windowed

PAGES = [REPO / "README.md", *sorted(REPO.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPO / page).read_text(), re.DOTALL)


def table_rows(page, first_cell):
    lines = re.findall(rf"^\| ({first_cell}.*) \|$", (REPO / page).read_text(), re.MULTILINE)
    return [[cell.strip(" *") for cell in line.split("|")] for line in lines]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("docs") / "shop")


def run_examples(page, project, monkeypatch):
    monkeypatch.chdir(project.dir)
    failed, attempted = doctest.testfile(str(REPO / page), module_relative=False)
    assert (failed, attempted > 2) == (0, True)


def test_python_examples(shop, monkeypatch):
    run_examples("docs/python.md", shop, monkeypatch)


def test_the_readmes_project_needs_no_declaration(duckdb_project, monkeypatch):
    project = duckdb_project
    for file, kind, sql in re.findall(
        r"-- (\S+), a (\w+).*\n((?:.+\n)+)", blocks("README.md", "sql")[0]
    ):
        view = "{{ config(event_time='day') }}" + sql
        project.write({file: view if kind == "view" else microbatch(sql, begin="2026-06-29")})
    project.write({"models/raw.yml": sources(orders="ordered_at")})
    project.sql(
        "create table orders as select ordered_at, 7 as amount "
        "from range(timestamp '2026-06-29', timestamp '2026-07-10', interval 1 day) t(ordered_at)"
    )
    project.dbt("run", "--event-time-start", "2026-06-29", "--event-time-end", "2026-07-10")
    project.sql("update orders set amount = 70 where ordered_at = '2026-07-01'")

    (project.dir / "target/run_results.json").unlink()  # Its timings would add a column.

    run_examples("README.md", project, monkeypatch)
    for command in blocks("README.md", "console")[0].split("$ dbt-cascade ")[1:]:
        args, _, shown = command.partition("\n")
        assert project.cascade(*shlex.split(args)).stdout.startswith(shown)

    right = """
        select a.ordered_at::date, sum(b.amount) from orders a
        join orders b on a.ordered_at::date - b.ordered_at::date between 0 and 6 group by 1"""
    assert sorted(project.sql("select day, revenue_7d from kpis")) == sorted(project.sql(right))


@pytest.mark.slow
def test_commands(shop):
    warehouse.execute(shop.database, warehouse.LOAD)
    shop.dbt("build", "--event-time-start", "2026-06-30", "--event-time-end", "2026-07-01")
    for block in blocks("docs/running.md", "sh"):
        for program, *args in (shlex.split(line, comments=True) for line in block.splitlines()):
            {"dbt": shop.dbt, "dbt-cascade": shop.cascade}[program](*args)
    assert warehouse.execute(shop.database, "select count(*) from daily_revenue") == [(2,)]


@pytest.mark.slow
def test_the_demo(tmp_path):
    demo = Shop(tmp_path / "shop").dir / "demo.py"
    printed = subprocess.run(
        [sys.executable, demo], capture_output=True, text=True, check=True
    ).stdout
    assert re.findall(r"=> (\d+) rows", printed) == ["28", "0"]
    assert "leaves 28 rows stale" in (REPO / "README.md").read_text()


def test_yaml_examples(tmp_path):
    (tmp_path / "zhao.yml").write_text(blocks("docs/cli.md", "yaml")[0])
    assert read_settings(tmp_path) == Settings(
        "uv run dbt", "--target prod --threads 8", "origin/main", 120
    )
    (model,) = yaml.safe_load(blocks("docs/rules.md", "yaml")[0])["models"]
    assert str(read_declaration(model["config"]["meta"]["zhao"]).window) == "lookback 6 days"


def test_the_chain_planned_both_ways(duckdb_project):
    rows = table_rows("docs/from-zhao.md", r"\w+ \|[\w ]+\| \d")
    for name, reads, back, ahead, *_ in rows:
        sql = "select 1 as day" + "".join(
            f", {{{{ ref('{parent}') }}}}" for parent in reads.split()
        )
        duckdb_project.write(
            {f"models/{name}.sql": microbatch(sql, {"lookback": back, "lookahead": ahead})}
        )
    loaded = Project.load(duckdb_project.dir)
    for column, compat in [(4, "zhao"), (5, None)]:
        models = loaded.plan("daily+", compat=compat, **JULY_1).to_dict()["models"]
        spans = [f"{m['event_time_start'][5:10]}..{m['event_time_end'][5:10]}" for m in models]
        assert spans == [row[column] for row in rows] != []


@pytest.mark.slow
def test_the_rows_that_zhaos_windows_leave_stale(duckdb_project):
    project = duckdb_project
    project.write(
        {
            "models/sales.sql": microbatch("select * from app.raw_sales"),
            "models/summed.sql": microbatch(
                windowed("sales", "interval 2 days preceding and current row"), {"lookback": 2}
            ),
            "macros/sabotage.sql": "{% macro sabotage() %}true{% endmacro %}",
        }
    )
    loaded, documented = Project.load(project.dir), table_rows("docs/from-zhao.md", r"\d\d-")
    for column, compat in [(2, "zhao"), (3, None)]:
        project.sql("""
            create or replace table sales as select day::date as day, 10 as total
            from range(date '2026-06-20', date '2026-07-10', interval 1 day) t(day);
            create or replace table summed as select day, 30 as total from sales;
            create or replace table raw_sales as select day, if(day = '2026-07-01', 100, 10) as total from sales""")
        for model in loaded.plan("sales+", compat=compat, **JULY_1).to_dict()["models"]:
            end = date.fromisoformat(model["event_time_end"][:10]) + timedelta(days=1)
            project.dbt(
                "run",
                "-s",
                model["name"],
                "--event-time-start",
                model["event_time_start"],
                "--event-time-end",
                end,
            )
        totals = dict(project.sql("select strftime(day, '%m-%d'), total::text from summed"))
        assert [totals[row[0]] for row in documented] == [row[column] for row in documented] != []
    assert all(row[1] == row[3] for row in documented)


def test_every_flag_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    flags = {
        flag for command in cli.commands.values() for param in command.params for flag in param.opts
    }
    assert {flag for flag in flags if not re.search(rf"{flag}\b", manual)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def exists(file, anchor):
        target = page.parent / file if file else page
        if not target.exists() or not anchor:
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not exists(*link)] == []
