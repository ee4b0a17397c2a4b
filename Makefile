PYTHON ?= python3
BIN := .venv/bin
IN_OWN_VENVS := clickhouse snowflake spark trino offline
NEEDS_MORE := slow or postgres or browser or peers or airflow or dagster $(IN_OWN_VENVS:%=or %)

export DO_NOT_TRACK := 1
# The tests start Python hundreds of times, so let it keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint postgres postgres-stop peers benchmark
.PHONY: engines java test-duckdb test-postgres $(IN_OWN_VENVS:%=test-%)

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

engines: test-duckdb test-postgres $(IN_OWN_VENVS:%=test-%)

test-duckdb: .venv/installed
	$(BIN)/pytest -q tests/engines -k duckdb

test-postgres: .venv/installed postgres
	$(BIN)/pytest -q tests/engines tests/warehouse/test_leftovers.py -m postgres

$(IN_OWN_VENVS:%=test-%): test-%: .venv-%/installed
	.venv-$*/bin/pytest -q tests/engines -m $*

test-spark test-trino: java
test-trino: .venv-trino/server

java:
	command -v java >/dev/null || .ci/apt-install default-jre-headless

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

# The adapters' requirements conflict. Compiling all that they bring would take longer than the tests.
$(IN_OWN_VENVS:%=.venv-%/installed): .venv-%/installed: .ci/requirements/%.txt pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install -qq --no-compile --requirement $< --editable .
	touch $@

.venv-trino/server: | .venv-trino/installed
	.ci/trino-install $(CURDIR)/$@
