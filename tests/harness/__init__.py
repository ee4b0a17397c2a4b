"""Real dbt projects on real databases, for tests."""

from tests.harness.project import REPO, DbtProject, microbatch, peer
from tests.harness.warehouses import DuckDB, Postgres

__all__ = ["REPO", "DbtProject", "DuckDB", "Postgres", "microbatch", "peer"]
