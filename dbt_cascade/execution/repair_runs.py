"""The runs of dbt that one repair takes."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

import yaml

from dbt_cascade.cascade.repair import Method, Values
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.tasks import Task
from dbt_cascade.project.options import vars_text
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import NEVER, Ranges, Window


class Run(NamedTuple):
    method: Method | Literal["forward"]
    days: Ranges = NEVER
    values: Values = ()


def runs_of(task: Task, today: datetime) -> list[Run]:
    repair, days = task.repair, Grain.DAY.cover(task.ranges)
    if repair is None:
        return []
    first = [Run("forward")] if task.moves_forward_first else []
    if repair.method != "vars":
        return [*first, Run(repair.method, days, repair.wide_values(days, today))]
    if not repair.has_end:
        return [*first, Run("vars", days, repair.values(Window(days.start, days.end), today))]
    return [*first, *(Run("vars", Ranges([w]), repair.values(w, today)) for w in days)]


def with_vars(launch: Launch, values: Mapping[str, Any]) -> str:
    """The plan's own `--vars`, with these added."""
    return vars_text({**yaml.safe_load(str(launch.options.get("vars", "{}"))), **values})
