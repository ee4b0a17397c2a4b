"""Selection is dbt's own, the methods that compare with earlier state included."""

import shutil
import subprocess

import pytest

from dbt_cascade import Project, plan
from dbt_cascade.errors import ProjectError, RequestError
from tests.harness import REPO, DbtProject, DuckDB, microbatch
from tests.planning.small import JULY_1, names, write_small

SELECTORS = """
selectors:
  - {name: only_b, default: true, definition: b}
  - {name: edited, definition: {method: state, value: modified, children: true}}
"""


def test_methods_operators_and_named_selectors(small):
    small.write(
        {"selectors.yml": SELECTORS, "models/c.sql": microbatch("select 1 as day", tags="x")}
    )
    loaded = Project.load(small.dir)
    for request, expected in [
        ({"select": "+b"}, ["a", "b"]),
        ({"select": ["tag:x", "path:models/b.sql"]}, ["b", "c"]),
        ({"select": "source:raw+,config.materialized:incremental", "exclude": "b"}, ["a"]),
        ({"selector": "only_b"}, ["b"]),
    ]:
        assert names(loaded.plan(**request, **JULY_1)) == expected
    assert [str(w) for w in loaded.plan("a nothing", **JULY_1).warnings] == [
        "'nothing' matches no model"
    ]
    for request, message in [
        ({"select": "bb"}, "'bb' selects no model. Did you mean 'b'"),
        ({"select": "a", "exclude": "a"}, "once 'a' is excluded"),
        ({"selector": "only_a"}, "selectors.yml has no 'only_a'"),
        ({"selector": "only_b", "select": "a"}, "one or the other"),
        ({"select": "a", "anchor": "b"}, "'b' is not a model of the selection 'a'"),
        ({"select": "result:error"}, "no --state was given"),
        ({"select": "state:modified", "state": small.dir}, "manifest.json, and .* has none"),
        ({"select": "state:modified"}, "not in a git repository"),
    ]:
        with pytest.raises(RequestError, match=message):
            loaded.plan(**request, **JULY_1)
    with pytest.raises(ProjectError, match="'colour' is not a valid method"):
        loaded.plan("colour:red", **JULY_1)


@pytest.mark.versions
def test_state_result_and_source_status_with_real_artifacts(duckdb_project):
    project = write_small(duckdb_project)
    project.sql("create table events as select date '2026-07-01' as day, now() as loaded_at")
    project.write({"models/c.sql": "select no_such_column"})
    project.dbt("source", "freshness")
    project.dbt("run", "--select", "c", status=1)
    shutil.copytree(project.dir / "target", project.dir / "before")

    loaded = Project.load(project.dir, state="before")
    unchanged = loaded.plan("state:modified+ source_status:fresher+", **JULY_1)
    assert (names(unchanged), unchanged.warnings) == ([], ())
    assert names(loaded.plan("result:error", **JULY_1)) == ["c"]

    project.sql("update events set loaded_at = loaded_at + interval 1 minute")
    project.dbt("source", "freshness")
    assert names(loaded.plan("source_status:fresher+", **JULY_1)) == ["a", "b"]

    edit(project, "b")
    before = {path: path.read_bytes() for path in (project.dir / "target").glob("*.*")}
    edited = plan("state:modified", project_dir=project.dir, state="target", target="dev", **JULY_1)
    # dbt selects it for a comment, which leaves its history right.
    assert (names(edited), [warning.code for warning in edited.warnings]) == (
        ["b"],
        ["entry_window"],
    )
    assert {path: path.read_bytes() for path in (project.dir / "target").glob("*.*")} == before


def edit(project, name):
    with (project.dir / f"models/{name}.sql").open("a") as file:
        file.write("\n-- edited")


def git(folder, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(
        ["git", *identity, *args], cwd=folder, check=True, capture_output=True
    ).stdout


@pytest.fixture
def in_repository(tmp_path):
    """A project in a subfolder, with two packages and an untracked profile, on a branch."""
    repository = tmp_path / "repository"
    project = write_small(DbtProject(repository / "analytics", DuckDB(tmp_path)))
    project.write(
        {
            "../.gitignore": "profiles.yml\ndbt_packages\ntarget\nlogs\npackage-lock.yml\n.user.yml",
            "../common/dbt_project.yml": {"name": "common"},
            "../common/macros/one.sql": "{% macro one() %}1{% endmacro %}",
            "packages.yml": {"packages": [{"local": str(REPO)}, {"local": "../common"}]},
            "models/c.sql": microbatch("select {{ common.one() }} as day"),
            "selectors.yml": SELECTORS,
        }
    )
    (project.dir / "dbt_packages/common").symlink_to(repository / "common")
    git(repository, "init", "--initial-branch=main")
    git(repository, "add", ".")
    git(repository, "commit", "--message=base")
    git(repository, "branch", "work")
    edit(project, "a")
    git(repository, "commit", "--all", "--message=main moves on")
    git(repository, "switch", "work")
    return project


@pytest.mark.versions
def test_the_merge_base_is_the_state(in_repository):
    project, repository = in_repository, in_repository.dir.parent
    edit(project, "b")
    project.write({"../common/macros/one.sql": "{% macro one() %}2{% endmacro %}"})

    def snapshot():
        return {
            path: path.read_bytes() for path in (repository / ".git").rglob("*") if path.is_file()
        }

    before = snapshot()
    assert names(plan(selector="edited", project_dir=project.dir, **JULY_1)) == ["b", "c"]
    assert snapshot() == before


def test_the_merge_base_gets_its_own_packages_when_they_differ(in_repository):
    project = in_repository
    project.write(
        {"packages.yml": {"packages": [{"local": str(REPO)}]}, "models/c.sql": "select 1"}
    )
    (project.dir / "dbt_packages/common").unlink()
    assert names(plan("state:modified", against="main", project_dir=project.dir, **JULY_1)) == ["c"]


def test_an_unknown_ref_and_a_shallow_clone_say_the_fix(in_repository, tmp_path):
    project, repository = in_repository, in_repository.dir.parent
    project.write({"../zhao.yml": "against: nowhere"})
    loaded = Project.load(project.dir)
    with pytest.raises(RequestError, match=r"git knows no ref nowhere\. Fetch it"):
        loaded.plan("state:modified", **JULY_1)

    git(tmp_path, "clone", "--depth=1", repository.as_uri(), "shallow")
    shutil.rmtree(repository / ".git")
    shutil.move(tmp_path / "shallow/.git", repository)
    with pytest.raises(RequestError, match="git fetch --unshallow"):
        loaded.plan("state:modified", against="main", **JULY_1)
