"""Being a good guest in someone else's Python process."""

import gc
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from dbt.adapters.base.impl import DEFAULT_BASE_BEHAVIOR_FLAGS

from dbt_cascade import Project, plan
from dbt_cascade.errors import StrictError
from tests.harness import DbtProject, DuckDB, microbatch
from tests.planning.small import JULY_1, TREE, trimmed, write_small

pytestmark = pytest.mark.versions

HOST = """
import gc, json, logging, os, sys

def state():
    root = logging.getLogger()
    return [os.getcwd(), dict(os.environ), list(root.handlers), root.level, gc.isenabled(), gc.get_threshold()]

modules, before = set(sys.modules), state()
import dbt_cascade
assert set(sys.modules) - modules == {"dbt_cascade"}

def refuse_network(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        os._exit(9)

sys.addaudithook(refuse_network)
document = dbt_cascade.plan("a+", **json.loads(sys.argv[1])).to_dict()
assert state() == before
import dbt.tracking
assert dbt.tracking.active_user.do_not_track
json.dump([document[key] for key in ("models", "stale", "steps")], open(sys.argv[2], "w"))
"""


def test_the_host_is_left_as_it_was_whatever_its_zone_and_hash_order(small, tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    request = {"project_dir": str(small.dir), **JULY_1}
    for name in "cdefg":
        small.write({f"models/{name}.sql": "select * from {{ ref('b') }}, {{ ref('a') }}"})
    env = {**os.environ, "TZ": "Pacific/Kiritimati", "PYTHONHASHSEED": "7", "DBT_DEBUG": "true"}
    del env["DO_NOT_TRACK"]
    command = [sys.executable, "-c", HOST, json.dumps(request), "plan.json"]
    host = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (host.returncode, host.stdout, host.stderr) == (0, "", "")
    here = plan("a+", **request).to_dict()
    assert json.loads((tmp_path / "plan.json").read_text()) == [
        here["models"],
        here["stale"],
        here["steps"],
    ]


def test_only_caches_are_written(small):
    small.write({"target/manifest.json": "mine", "target/run_results.json": "mine too"})

    def files():
        found = (path for path in small.dir.glob("*/*") if path.parent.name != "dbt_packages")
        return {
            path.name: path.is_file() and path.read_bytes()
            for path in [*found, *small.dir.glob("*")]
        }

    before = files()
    plan("a+", project_dir=small.dir, target="other", **JULY_1)
    after = files()
    written = {name for name in after if after[name] != before.get(name)}
    assert written <= {"partial_parse.msgpack", "perf_info.json", "zhao"}


def test_threads_take_turns_and_projects_and_targets_stay_apart(small, tmp_path):
    other = write_small(DbtProject(tmp_path / "other", DuckDB(tmp_path)))
    by_target = "{{ config(meta={'zhao': {'lookback': 1 if target.name == 'dev' else 2}}) }}"
    other.write({"models/b.sql": microbatch(by_target + trimmed("dbt_cascade.wref('a')"))})
    places = [(small.dir, None), (other.dir, "dev"), (other.dir, "other")]
    with ThreadPoolExecutor(6) as pool:
        loaded = list(pool.map(lambda place: Project.load(place[0], target=place[1]), places))
        plans = pool.map(lambda project: project.plan("a+", **JULY_1), loaded * 2)
    assert [planned["b"].batch_count for planned in plans] == [7, 2, 3] * 2


def test_ctrl_c_is_raised_and_the_next_call_works(small, monkeypatch):
    def interrupt(*_args, **_keywords):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("dbt.parser.manifest.ManifestLoader.load", interrupt)
        Project.load(small.dir)
    assert gc.isenabled()
    assert str(plan("a+", project_dir=small.dir, **JULY_1)) == TREE


@pytest.mark.parametrize(
    "variables",
    [
        {
            "DBT_EXCLUDE_RESOURCE_TYPES": "model",
            "DBT_RESOURCE_TYPES": "seed",
            "DBT_WARN_ERROR": "true",
        },
        {"DBT_WARN_ERROR_OPTIONS": "{error: all}", "DBT_PARTIAL_PARSE_FILE_DIFF": "false"},
        {"DBT_STATE": "nowhere", "DBT_ENGINE_USE_V2_PARSER": "true", "DBT_FULL_REFRESH": "false"},
    ],
)
def test_variables_cannot_empty_or_freeze_a_selection(small, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    small.write({"models/new.sql": "select * from {{ ref('b') }}"})
    planned = plan("a+ nothing", project_dir=small.dir, **JULY_1)
    assert [model.name for model in planned] == ["a", "b", "new"]


def test_calls_leave_nothing_to_pile_up_in_dbt(small):
    before = list(DEFAULT_BASE_BEHAVIOR_FLAGS)
    plan("a+", project_dir=small.dir, **JULY_1)
    assert before == DEFAULT_BASE_BEHAVIOR_FLAGS


def test_a_request_is_read_once_so_it_may_be_an_iterator(small):
    changed = iter(["source:raw.events=2026-07-01"])
    assert str(plan(changed=changed, project_dir=small.dir, as_of="2027-01-01")) == TREE


def test_strict_raises(small):
    with pytest.raises(StrictError, match=r"b: left stale over 2026-07-01..2026-07-07"):
        plan("a", project_dir=small.dir, strict=True, **JULY_1)
