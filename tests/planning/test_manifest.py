import subprocess

import pytest
from dbt.cli.main import dbtRunner

from dbt_cascade import plan
from dbt_cascade.errors import ProjectError
from tests.harness import microbatch, peer
from tests.planning.small import JULY_1, TREE


@pytest.mark.versions
def test_a_manifest_is_planned_without_parsing(small):
    flags = [
        "--project-dir",
        str(small.dir),
        "--profiles-dir",
        str(small.dir),
        "--log-level",
        "none",
    ]
    manifest = dbtRunner().invoke(["parse", *flags]).result
    small.write({"models/b.sql": "{{ this does not parse"})
    for given in (manifest, small.dir / "target/manifest.json"):
        assert str(plan("a+", project_dir=small.dir, manifest=given, **JULY_1)) == TREE
    small.configure(name="another")
    with pytest.raises(ProjectError, match="manifest is of project 'p'"):
        plan("a+", project_dir=small.dir, manifest=manifest, **JULY_1)


@pytest.mark.peers
def test_a_manifest_of_dbt_2_gives_the_same_plan(small):
    small.write(
        {
            "models/balance.sql": microbatch("select * from {{ ref('b') }}, {{ this }}"),
            "models/kpi_v1.sql": microbatch("select * from {{ ref('v') }}", batch_size="month"),
            "models/v.sql": "{{ config(meta={'zhao': {'lookahead': 1}}) }} select * from {{ ref('a') }}",
            "models/late.sql": microbatch("select * from {{ ref('b') }}", begin="2026-07-04"),
            "seeds/codes.csv": "code\n1\n",
            "models/properties.yml": {
                "models": [
                    {"name": "kpi", "versions": [{"v": 1}]},
                    {"name": "b", "columns": [{"name": "day", "data_tests": ["unique"]}]},
                ]
            },
        }
    )

    def planned(**how):
        changed = ["source:raw.events=2026-07-01", "codes"]
        document = plan(changed=changed, as_of="2026-08-01", project_dir=small.dir, **how).to_dict()
        return document["models"], document["stale"], document["steps"]

    parsed = planned()
    subprocess.run([peer("dbt"), "parse", "--target-path", "v2"], cwd=small.dir, check=True)
    assert small.read_json("v2/manifest.json")["metadata"]["dbt_version"].startswith("2.")
    assert len(parsed[0]) == 7
    assert planned(manifest=small.dir / "v2/manifest.json") == parsed
