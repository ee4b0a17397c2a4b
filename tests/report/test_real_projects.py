"""Run what the page's buttons copy, with real dbt and from another folder."""

import shlex

import pytest

from tests.catching_up.shop import Shop, night
from tests.modified.repository import AS_OF, Repository, batched
from tests.repairing.chain import AFTER_THE_LAST, incremental
from tests.report.pages import copied_by, find, names

pytestmark = pytest.mark.browser

LINES = batched("select day, id, a from {{ source('raw', 'events') }}")


def report(project, *args):
    project.cascade(*args, "--html")
    return max(project.dir.glob("target/zhao/dbt-plan/*.html")).read_text(encoding="utf-8")


def run(project, commands):
    for command in commands.split(" &&\n"):
        program, *args = shlex.split(command)
        finished = project.start(program, *args, cwd=project.dir.parent).wait()
        assert finished.status == 0, finished.output


def test_the_plan_and_then_its_repairs_give_the_rows_of_a_full_rebuild(
    show, duckdb_project, tmp_path
):
    def summed(parent):
        return f"select day, sum(a) as a from {{{{ ref('{parent}') }}}} where true"

    def without_repair(parent):
        return f"{incremental(summed(parent), AFTER_THE_LAST, event_time='day')} group by 1"

    project = duckdb_project
    models = {
        "lines": LINES,
        "z_ledger": without_repair("lines"),
        "daily": batched(f"{summed('z_ledger')} group by 1"),
        "a_ledger": without_repair("daily"),
        "unselected": batched(f"{summed('a_ledger')} group by 1"),
    }
    repository = Repository(project, {f"models/{n}.sql": sql for n, sql in models.items()}).build()
    project.sql("update events set a = a + 100 where day = '2026-03-02'")
    request = "--changed", "source:raw.events=2026-03-02", "--exclude", "unselected"
    page = show(report(project, *request, "--as-of", AS_OF, "--job-dir", tmp_path / "my job"))

    order = page.text_content(".order")
    assert "repair z_ledger, then a_ledger, then unselected. Keep this order, because" in order
    run(project, copied_by(page, "#run .copy"))
    total = "select sum(a) from {}".format
    assert project.sql(total("lines")) == project.sql(total("events"))
    assert project.sql(total("z_ledger")) != project.sql(total("events"))

    everything = copied_by(page, "#repairs .spread .copy")
    find(page, ".row", "z_ledger").click()
    first = copied_by(page, "#panel .repair .copy")
    assert [line.split()[:2] for line in first.splitlines()] == [
        ["dbt", "run"],
        ["dbt-cascade", "apply"],
    ]
    assert everything.startswith(first)
    run(project, everything)
    assert repository.wrong_tables() == set()


def test_a_page_with_no_saved_job_rebuilds_a_model_that_has_a_new_column(show, duckdb_project):
    project = duckdb_project
    repository = Repository(project, {"models/lines.sql": LINES}).build()
    repository.edit("models/lines.sql", "id, a", "id, a, b")
    page = show(repository.plan())

    find(page, ".row", "lines").click()
    run(project, copied_by(page, "#panel .copy"))
    assert project.sql("select sum(b) from lines") == project.sql("select sum(b) from events")
    project.sql("delete from lines")
    run(project, copied_by(page, "#run .copy"))
    assert repository.wrong_tables() == set()


def test_history_that_old_code_built_is_named_with_its_repair(show, duckdb_project):
    repository = Repository(duckdb_project, {"models/lines.sql": LINES})
    repository.edit("models/lines.sql", "id, a", "id, a + 1 as a")
    page = show(repository.plan(history_from="2026-03-04"))

    find(page, ".row", "lines").click()
    panel = page.text_content("#panel")
    assert "2026-03-01..2026-03-03" in panel
    assert "Plan with --modified and an earlier --history-from" in panel
    assert page.locator("#repairs .copy").count() == 0


def test_a_catch_up_shows_its_inputs_and_its_incremental_models(show, duckdb_project):
    shop = Shop(duckdb_project)
    shop.now = night(2)
    shop.load(night(0, 12), loaded_at=night(1, 1))
    shop.catch_up()
    shop.now = night(3)
    shop.load(night(0, 11))
    page = show(report(shop.project, *shop.command()[1:]))

    assert page.text_content("h1").startswith("Catch up from")
    assert "source:raw.events" in names(page, ".row[data-role=changed]")
    assert find(page, ".row", "by_max").locator(".work").text_content() == "rows replaced"
    assert "runs, but its old dates are not rebuilt" in find(page, ".row", "by_load").text_content()
    assert "do not record the catch-up" in page.text_content("#run details")
    run(shop.project, copied_by(page, "#run .copy"))
    assert shop.wrong_tables() == set()
