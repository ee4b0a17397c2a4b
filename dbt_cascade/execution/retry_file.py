"""A job's file is a run_results.json in which exactly the job is unfinished, for `dbt retry`."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

from dbt_cascade.execution.job import Job
from dbt_cascade.execution.job_signs import ONLY_APPLY
from dbt_cascade.execution.ranges_document import pairs
from dbt_cascade.execution.stages import is_one_stage
from dbt_cascade.execution.tasks import Task
from dbt_cascade.project.results_file import RESULTS_SCHEMA, node_result
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import Ranges, union
from dbt_cascade.time.text import timestamp

OURS = "dbt_cascade"
"""The key in `args` that holds the job itself. dbt ignores it."""

# Results are joined as text, because they are most of a job and nearly all alike.
_SKIPPED = json.dumps(node_result("skipped")).removesuffix("}")


def can_retry(job: Job) -> bool:
    return is_one_stage(job.tasks) and not any(t.replaces_table or t.repair for t in job.tasks)


def retry_text(job: Job, ours: dict[str, Any]) -> str:
    if not can_retry(job):
        return json.dumps({"metadata": {"dbt_schema_version": ONLY_APPLY}, "args": {OURS: ours}})
    args: dict[str, Any] = {
        "exclude": [job.mark],
        OURS: ours,
        **job.launch.portable().options,
        "which": "build",
        "full_refresh": False,
        "empty": False,
        "favor_state": False,
    }
    # After a failure, a bare `dbt retry` runs the skipped models over this span. Without it, it
    # would build today and report success.
    if batches := union(task.ranges for task in job.tasks if task.grain):
        args.update(
            event_time_start=timestamp(batches.start), event_time_end=timestamp(batches.end)
        )
    # dbt refuses a file with no results at all.
    nothing = json.dumps(
        {"unique_id": "operation.dbt_cascade.nothing_to_do", **node_result("success")}
    )
    results = ", ".join(map(_unfinished, job.tasks)) or nothing
    head = {"metadata": {"dbt_schema_version": RESULTS_SCHEMA}, "elapsed_time": 0, "args": args}
    return f'{json.dumps(head, check_circular=False).removesuffix("}")}, "results": [{results}]}}'


def _unfinished(task: Task) -> str:
    result = f'{_SKIPPED}, "unique_id": {json.dumps(task.unique_id)}'
    if task.grain:
        batches = _batch_results(task.grain, task.ranges, task.batches_per_query)
        result += f', "batch_results": {batches}'
    return result + "}"


@lru_cache(maxsize=64)
def _batch_results(grain: Grain, ranges: Ranges, batches_per_query: int) -> str:
    """Cached, as models that are near each other often have the same batches."""
    # dbt ignores `failed` unless some batch succeeded. One of no length will do.
    instant = ranges.start.isoformat()
    failed = pairs(grain.split(ranges, batches_per_query))
    return json.dumps({"successful": [[instant, instant]], "failed": failed})
