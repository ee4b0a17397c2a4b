"""Install both halves as users do, outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.harness import REPO
from tests.planning.small import JULY_1_FLAGS, TREE, write_small


def run(*command, cwd=None):
    finished = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A git repository of the files as they are now."""
    folder = tmp_path_factory.mktemp("published")
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=REPO
    ).splitlines():
        if (REPO / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=all"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.mark.slow
def test_a_new_venv_plans_from_the_wheel_and_from_a_git_url(published, duckdb_project, tmp_path):
    project, programs = write_small(duckdb_project), tmp_path / "venv/bin"
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", published)
    (wheel,) = tmp_path.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    for source in (f"{wheel}[demo]", f"git+{published.as_uri()}"):
        run(*pip, "install", "--no-compile", source)
        args = ["-s", "a+", *JULY_1_FLAGS, "--pretty", "--html"]
        assert run(programs / "dbt-cascade", *args, cwd=project.dir) == f"{TREE}\n"
        run(*pip, "uninstall", "--yes", "dbt-cascade")


@pytest.mark.parametrize("source", ["local", "git"])
def test_dbt_deps_installs_the_macros_and_nothing_else(published, duckdb_project, source):
    project = write_small(duckdb_project)
    (project.dir / "dbt_packages/dbt_cascade").unlink()
    package = (
        {"local": str(published)}
        if source == "local"
        else {"git": published.as_uri(), "revision": "main"}
    )
    project.write({"packages.yml": {"packages": [package]}})
    project.dbt("deps")
    project.dbt("compile")
    manifest = project.read_json("target/manifest.json")
    assert sorted(manifest["nodes"]) == ["model.p.a", "model.p.b"]
    assert "macro.dbt_cascade.wref" in manifest["macros"]
