PYTHON ?= python3
BIN := .venv/bin
NEEDS_MORE := slow or postgres or browser or peers or airflow or dagster

export DO_NOT_TRACK := 1

.PHONY: demo test lint postgres postgres-stop peers benchmark

demo: .venv/installed
	$(BIN)/python integration_tests/demo.py

test: .venv/installed
	$(BIN)/pytest -q -n 2 --dist loadfile -m "not ($(NEEDS_MORE))"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

postgres:
	.ci/apt-install postgresql
	.ci/postgres start

postgres-stop:
	.ci/postgres stop

peers: .venv-peers/installed

benchmark: .venv/installed .venv-sqlmesh/installed peers postgres
	.ci/apt-install chromium
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -qq --constraint constraints.txt --editable ".[demo,dev]"
	touch $@

# Both are programs that tests and benchmarks only run. Neither is imported or shipped.
.venv-peers/installed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install -qq zhao-dbt-plan==0.2.1 dbt-core==2.0.0a4
	touch $@

# SQLMesh pins its own DuckDB and sqlglot.
.venv-sqlmesh/installed:
	$(PYTHON) -m venv .venv-sqlmesh
	.venv-sqlmesh/bin/pip install -qq "sqlmesh[postgres]==0.236.4"
	touch $@
