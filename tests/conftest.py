import os

import pytest

from tests.harness import DbtProject, DuckDB, Postgres

os.environ.update(DO_NOT_TRACK="1", DBT_USE_COLORS="false")


@pytest.fixture
def duckdb_project(tmp_path):
    return DbtProject(tmp_path / "project", DuckDB(tmp_path))


@pytest.fixture
def postgres_project(tmp_path):
    """Mark tests that use it with `postgres`."""
    warehouse = Postgres()
    yield DbtProject(tmp_path / "project", warehouse)
    warehouse.drop()


@pytest.fixture(params=["duckdb", pytest.param("postgres", marks=pytest.mark.postgres)])
def project(request):
    """An empty project, once on each database."""
    return request.getfixturevalue(f"{request.param}_project")
