"""Seeded sequences of all that can go wrong during `apply`, judged by rows and by dbt's own log."""

import random
import signal

import pytest

from tests.harness import microbatch
from tests.running.ledger import AS_OF, CHANGE, EXPECTED_DAYS, batches_in, right_rows

pytestmark = pytest.mark.slow

THREADS = 4
LAST_DAY = 14


class Story:
    """It keeps its own account of which batches are right, and so may not run again."""

    def __init__(self, ledger, seed):
        self.ledger, self.project = ledger, ledger.project
        self.dice = random.Random(seed)
        self.today = 10
        self.right = set()
        self.owed = {(model, day) for model, days in EXPECTED_DAYS.items() for day in days}
        self.in_flight = set()
        self.has_copy = False
        # For each model: who reads it, and which of their days read a changed day.
        self.readers = {
            "daily": [("rolling", range(3)), ("balance", range(LAST_DAY)), ("copied", range(1))],
            "rolling": [("smooth", range(-1, 1))],
            "balance": [("outlook", range(-1, 1)), ("balance", range(1, 2))],
        }
        self.project.connect(threads=THREADS)
        self.project.cascade("--changed", CHANGE, "--as-of", AS_OF)

    @property
    def as_of(self):
        return "--as-of", f"2026-03-{self.today}T12:00"

    def spoil(self, model, day):
        pending, seen = [(model, day)], set()
        while pending:
            batch = pending.pop()
            if batch not in seen and 1 <= batch[1] <= self.today:
                seen.add(batch)
                readers = self.readers.get(batch[0], ())
                pending += [(name, batch[1] + step) for name, steps in readers for step in steps]
        self.right -= seen
        self.owed |= {batch for batch in seen if batch[0] != "copied"}

    def some_owed_batch(self):
        model, day = self.dice.choice(sorted(self.owed) or [("daily", 1)])
        return model, day, f"{model}@202603{day:02}"

    def apply(self, env=None, stop=None):
        running = self.project.start("dbt-cascade", "apply", *self.as_of, env=env)
        if stop and running.prints("stalled"):
            running.send(stop)
        ended = running.wait()
        assert "Traceback" not in ended.stderr
        assert set(batches_in(ended.stdout, "START")) & self.right <= self.in_flight
        built = batches_in(ended.stdout)
        self.right.update(built)
        self.owed.difference_update(built)
        self.in_flight.difference_update(built)
        if stop == signal.SIGKILL:  # It may fall between dbt's log and our journal.
            for model, day in built[-THREADS:]:
                self.in_flight.add((model, day))
                self.in_flight.update((model, d) for d in range(day, 15) if model == "balance")
        return ended

    def failing_batch(self):
        model, day, name = self.some_owed_batch()
        self.apply({"FAIL": name})
        if model == "balance":  # dbt has built its later batches on the hole.
            self.spoil(model, day)

    def failing_test(self):
        self.apply({"FAIL": "test"})

    def ctrl_c(self):
        self.apply({"STALL": self.some_owed_batch()[2]}, signal.SIGINT)

    def kill(self):
        self.apply({"STALL": self.some_owed_batch()[2]}, signal.SIGKILL)

    def comment(self):
        self.ledger.edit("rolling", "with framed", "-- Isn't it tidy?\n  with   framed")
        self.ledger.edit("rolling", "with   framed", "with framed")

    def wider_window(self):
        self.ledger.edit("rolling", "'lookback': 2", "'lookback': 3")
        self.readers["daily"][0] = ("rolling", range(4))
        for day in range(1, self.today + 1):  # An edit, so its planned batches run again.
            self.right -= {("rolling", day), ("smooth", day)}

    def new_model(self):
        keys = self.project.keyed_by("day")
        sql = microbatch("select * from {{ ref('daily') }}", begin="2026-03-01", **keys)
        self.project.write({"models/copied.sql": sql})
        self.has_copy = True

    def later_clock(self):
        """Two more nights are built by another job, on whatever the tables hold by then."""
        days = self.today + 1, self.today + 2
        self.today += 2
        self.ledger.add_events(*days)
        arrived = f"source:raw.events=2026-03-{days[0]}..2026-03-{days[1]}"
        nightly = "--job-dir", "nightly", "--no-tests"
        self.ledger.apply("--changed", arrived, *self.as_of, *nightly)
        owed = set(self.owed)
        for day in days:
            self.spoil("daily", day)
        self.owed = owed

    def second_plan(self):
        day = self.dice.randint(1, self.today)
        self.ledger.add_events(day)
        self.project.cascade("--changed", f"source:raw.events=2026-03-{day:02}", *self.as_of)
        self.spoil("daily", day)


STOPS = ["failing_batch", "failing_test", "ctrl_c", "kill"]
CHANGES = ["comment", "wider_window", "new_model", "later_clock", "second_plan"]


@pytest.mark.parametrize("seed", range(5))
def test_any_sequence_ends_in_a_full_rebuild_and_repeats_only_what_was_in_flight(
    ledger_on_each_database, seed
):
    ledger = ledger_on_each_database
    story = Story(ledger, f"{seed} {ledger.project.warehouse.name}")
    # Over the seeds, each kind comes first once and the rest are drawn.
    others = [step for step in STOPS + CHANGES if step != CHANGES[seed % 5]]
    steps = [STOPS[seed % 4], CHANGES[seed % 5], *story.dice.sample(others, 4)]
    for step in steps:
        print(step)
        getattr(story, step)()

    assert story.apply().status == 0
    assert ledger.wrong_tables() == set()
    if story.has_copy:
        assert ledger.snapshot()["copied"] == sorted(ledger.project.sql(right_rows("daily")))
