"""Sixty nights of all that goes wrong. Set NIGHTS_SEED for another run of luck."""

import os
import random
import shutil
import signal
from collections import Counter
from datetime import timedelta

import pytest

from tests.catching_up.shop import Shop, night

MISHAPS = ["missed", "failed batch", "failed test", "killed", "wiped"]


def load_a_day(shop, dice, number):
    """Returns the batches whose inputs have changed."""
    hours = [] if dice.random() < 0.15 else [*dice.sample(range(2, 24), 3), 1]
    times = [shop.now - timedelta(hours=hour, minutes=dice.randrange(30)) for hour in hours]
    if dice.random() < 0.4:
        times.append(max(shop.now - timedelta(days=dice.randint(2, 25), hours=5), night(0)))
    for time in times:
        shop.load(time, dice.randint(1, 99))
    days = {(time - night(0, 0)).days + 1 for time in times}
    changed = {(model, day) for model in ("daily", "net") for day in days}
    changed |= {("active_7d", d) for day in days for d in range(day, min(day + 6, number + 1) + 1)}
    if dice.random() < 0.3:
        day = max(number - dice.randrange(20), 0)
        shop.project.sql(f"insert into refunds values ('{night(day):%F}', 1)")
        changed.add(("net", day + 1))
    if dice.random() < 0.3:
        shop.project.sql(
            f"insert into customers values ({number + 1}, 1); update customers set tier = tier + 1"
        )
    return changed | {("active_7d", number + 1)}


@pytest.mark.slow
def test_every_table_is_right_after_each_night_that_succeeds(duckdb_project):
    dice, shop = random.Random(os.environ.get("NIGHTS_SEED", "1")), Shop(duckdb_project)
    shop.load(night(0, 1))
    shop.catch_up()
    mishaps = dict(zip(dice.sample(range(1, 59), 15), MISHAPS * 3, strict=True))
    tally = Counter()

    for number in range(1, 61):
        shop.now, mishap = night(number), mishaps.get(number)
        tally["changed"] += len(load_a_day(shop, dice, number))
        if mishap == "missed":
            continue
        if mishap == "wiped" or (mishap and dice.random() < 0.5):
            shutil.rmtree(duckdb_project.dir / "target")
        if mishap == "failed batch":
            shop.catch_up(env={"FAIL": dice.choice(["daily", "net"])}, status=1)
        elif mishap == "failed test":
            bad = shop.load(max(shop.now - timedelta(days=dice.randrange(9)), night(0)), -9999)
            shop.catch_up(status=1)
            duckdb_project.sql(
                f"update events set amount = 5 where id = {bad}"
            )  # With no new load time.
        elif mishap == "killed":
            running = duckdb_project.start("dbt-cascade", *shop.command())
            assert running.prints("OK created batch")
            running.send(signal.SIGKILL)
            running.wait()
        else:
            finished = shop.catch_up("--strict")
            assert "left stale  nothing" in finished.stderr, (number, finished.stderr)
            assert shop.wrong_tables() == set(), (number, finished.stderr)
        tally["run"] += len(shop.batches_run())

    print(dict(tally))
    assert tally["run"] <= 1.5 * tally["changed"]
