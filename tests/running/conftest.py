import pytest

from tests.running.ledger import Ledger


@pytest.fixture
def ledger(duckdb_project):
    return Ledger(duckdb_project)


@pytest.fixture
def ledger_on_each_database(project):
    return Ledger(project)
