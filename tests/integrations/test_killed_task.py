"""A killed task, with real dbt and a real query."""

import json
import logging
import subprocess
import sys
import time

import pytest

from dbt_cascade.integrations.pipeline import Pipeline

pytestmark = [pytest.mark.slow, pytest.mark.postgres]

TASK = """
import json, pathlib, sys
from dbt_cascade.execution.subprocess_run import DbtRun
DbtRun(json.loads(sys.argv[1]), pathlib.Path.cwd()).run(print)
"""
SLEEPING = """
    select count(*) from pg_stat_activity
    where datname = current_database() and wait_event = 'PgSleep'
"""


def comes_to(project, sleeping_queries):
    for _ in range(600):
        if project.sql(SLEEPING) == [(sleeping_queries,)]:
            return True
        time.sleep(0.1)
    return False


def test_its_query_is_cancelled_in_the_warehouse(postgres_project, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    project = postgres_project
    slow = "{{ config(materialized='table') }} select pg_sleep(600)::text as nothing"
    project.write({"models/slow.sql": slow})
    project.dbt("parse")
    jobs = Pipeline.define(project.dir).plan({}, None, logging.getLogger(__name__))
    command = [sys.executable, "-c", TASK, json.dumps(jobs["build_slow"])]
    with subprocess.Popen(command, cwd=project.dir) as task:
        has_started = comes_to(project, sleeping_queries=1)
        task.kill()
    assert has_started
    assert comes_to(project, sleeping_queries=0)
