"""`--compat zhao` beside the real zhao-dbt-plan, run as a black box."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import microbatch, peer
from tests.planning.small import JULY_1_FLAGS

MODEL_COUNT = 30
DAYS = ["2024-02-29", "2026-01-31", "2026-03-31", "2026-07-01", "2026-12-30"]


def write_random_models(project, rng):
    names = [f"{rng.choice('abxz')}{n}" for n in range(MODEL_COUNT)]
    for index, name in enumerate(names):
        parents = rng.sample(names[:index], min(index, rng.choice([0, 1, 1, 2, 3])))
        zhao = {}
        for side in rng.sample(["lookback", "lookahead"], rng.randint(0, 2)):
            zhao[side] = rng.randint(0, 4)
            zhao[f"{side}_unit"] = rng.choice(["day", "day", "week", "month", "year"])
            zhao[f"{side}_overrides"] = {
                p: rng.randint(0, 5) for p in parents if rng.random() < 0.3
            }
        sql = "select 1 as day" + "".join(f", {{{{ ref('{parent}') }}}}" for parent in parents)
        kind = rng.choice(["incremental"] * 4 + ["view", "ephemeral"])
        project.write({f"models/{name}.sql": microbatch(sql, zhao or None, materialized=kind)})
    return names


@pytest.mark.peers
@pytest.mark.parametrize("seed", range(3))
def test_every_field_and_line_matches(duckdb_project, seed):
    project, rng = duckdb_project, random.Random(seed)
    names = write_random_models(project, rng)
    first, last = sorted(rng.choices(DAYS, k=2))
    dates = ["--event-time-start", first, "--event-time-end", last]
    for flags in [
        dates,
        ["--exclude", " ".join(names[2:20:4]), *dates],
        ["--anchor", names[-1], *dates],
        ["--anchor", names[15], "--exclude", names[3], *dates],
    ]:
        args = ["--select", "fqn:*", *flags, "--pretty"]
        dbt = ["--dbt-command", Path(sys.executable).with_name("dbt")]
        command = [peer("zhao-dbt-plan"), *args, *dbt, "-o", "theirs.json"]
        theirs = subprocess.run(
            command, cwd=project.dir, capture_output=True, text=True, check=True
        )
        ours = project.cascade(*args, "--compat", "zhao", "-o", "ours.json")
        assert ours.stdout == theirs.stdout
        assert (
            project.read_json("ours.json")["models"] == project.read_json("theirs.json")["models"]
        )


def test_compat_counts_the_missed_batches_and_cannot_be_run(small):
    args = ["-s", "a+", *JULY_1_FLAGS, "--compat", "zhao", "--pretty"]
    finished = small.cascade(*args)
    assert "b [2026-06-25 .. 2026-07-01]" in finished.stdout
    assert "miss 6 of the 8 affected batches" in finished.stderr
    assert small.read_json("target/zhao/dbt_plan.json").keys() == {"metadata", "models"}
    assert not (small.dir / "target/zhao/job").exists()
    assert "cannot be run" in small.cascade(*args, "--script", "run.sh", status=2).stderr
