"""The macros' read rule over more batches than dbt could run: the days around 16 month ends."""

import json
from datetime import datetime, timedelta, timezone
from itertools import product

from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.time.ranges import Window

MACRO = """
    {% macro sweep(blocks, batches) %}
        {% for block in blocks %}
            {% set node = {'config': {'meta': {'zhao': block}}} %}
            {% set reach = dbt_cascade._reach(dbt_cascade._declaration('sweep', node), ['a']) %}
            {% set reads = [] %}
            {% for batch in batches %}
                {% set start = modules.datetime.datetime.fromisoformat(batch[0]) %}
                {% set end = modules.datetime.datetime.fromisoformat(batch[1]) %}
                {% set read = dbt_cascade._read_range({'start': start, 'end': end}, reach) %}
                {% do reads.append([read.start | string, read.end | string]) %}
            {% endfor %}
            {% do print('reads ' ~ tojson(reads)) %}
        {% endfor %}
    {% endmacro %}
"""

FIRSTS = [datetime(2027 + n // 12, n % 12 + 1, 1, tzinfo=timezone.utc) for n in range(11, 27)]
STARTS = [first - timedelta(hours=hours) for first in FIRSTS for hours in (0, 1, 24, 37, 72)]
BATCHES = [Window(start, start + timedelta(hours=1 if start.hour else 24)) for start in STARTS]

AMOUNTS = [(1, "month"), (11, "month"), (1, "quarter"), (1, "year"), (5, "hour"), (1, "week")]
BLOCKS = [
    {
        key + suffix: value
        for key in ("lookback", "lookahead")
        for suffix, value in (("", amount), ("_unit", unit), ("_to", to))
        if value
    }
    for (amount, unit), to in product(AMOUNTS, (None, "week", "quarter"))
]
BLOCKS += [
    {"offsets": ["-1 month", "+1 month"]},
    {"offsets": [0, "-30 days", "-1 month", "1 year", "365 days"]},
    {"offsets": ["-1 year", "5 hours"], "lookback_to": "month", "lookahead": 2},
]
ARGUMENTS = {"blocks": BLOCKS, "batches": [[t.isoformat() for t in batch] for batch in BATCHES]}
COMMAND = "run-operation", "sweep", "--args", json.dumps(ARGUMENTS)


def assert_agrees_with_the_planner(printed):
    lines = [line for line in printed.splitlines() if line.startswith("reads ")]
    assert len(lines) == len(BLOCKS), printed
    for block, line in zip(BLOCKS, lines, strict=True):
        reach = read_declaration(block).reach(("a",))
        expected = [list(map(str, reach.read(batch))) for batch in BATCHES]
        assert json.loads(line.removeprefix("reads ")) == expected, block
