import shutil

import pytest

from dbt_cascade import Project
from tests.harness import DbtProject, DuckDB
from tests.planning.small import write_small


@pytest.fixture(scope="session")
def parse_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    Project.load(write_small(DbtProject(folder, DuckDB(folder.parent))).dir)
    return folder


@pytest.fixture
def small(tmp_path, parse_cache):
    """Each copy has the same profile, so dbt's partial parse spares it a second."""
    project = write_small(DbtProject(tmp_path / "project", DuckDB(parse_cache.parent)))
    shutil.copytree(parse_cache / "target", project.dir / "target")
    return project
