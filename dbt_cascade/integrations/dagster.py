"""A Dagster job that plans when it runs, then builds each model in an op of its own."""

# No `from __future__ import annotations`: Dagster reads the ops' annotations.
from collections.abc import Mapping
from typing import Any

import dagster as dg
from dateutil.parser import isoparse

from dbt_cascade.errors import RequestError
from dbt_cascade.execution.subprocess_run import DbtRun
from dbt_cascade.integrations.pipeline import DONE, PARAMETERS, Pipeline
from dbt_cascade.integrations.task_graph import Narrowing
from dbt_cascade.project.settings import StrPath

__all__ = ["cascade_job"]

_CONFIG_TYPES: dict[type, object] = {str: str, list: [str]}
_SCHEDULED_FOR = ".dagster/scheduled_execution_time"


def cascade_job(
    project_dir: StrPath,
    *,
    name: str = "dbt_cascade",
    manifest: StrPath | None = None,
    only: Narrowing | None = None,
    job_args: Mapping[str, Any] | None = None,
    **options: Any,
) -> dg.JobDefinition:
    """Define the job. `options` are keywords of `dbt_cascade.plan`.

    The ops and their order come from `manifest`. `only` is called with each model in it, and
    returns whether that model gets an op. `job_args` are keywords of `dagster.job`.
    """
    pipeline = Pipeline.define(project_dir, manifest, only, **options)
    # The ops of all jobs in a code location share one namespace. Their aliases do not.
    plan, build = _plan_op(f"{name}_plan", pipeline), _build_op(f"{name}_build", pipeline)

    def wire() -> None:
        jobs = plan.alias("plan")()
        done: dict[str, Any] = {}
        for task, after in pipeline.tasks.after.items():
            done[task] = build.alias(task)(jobs, after=[done[other] for other in after])
        if pipeline.catches_up:
            _finish_op(f"{name}_done", pipeline).alias(DONE)(jobs, after=list(done.values()))

    return dg.job(name=name, **(job_args or {}))(wire)


def _plan_op(name: str, pipeline: Pipeline) -> dg.OpDefinition:
    def plan(context: dg.OpExecutionContext) -> dict[str, Any]:
        scheduled = context.run.tags.get(_SCHEDULED_FOR)
        run_time = isoparse(scheduled) if scheduled else None
        try:
            return pipeline.plan(context.op_config, run_time, context.log)
        except RequestError as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    config = {
        key: dg.Field(_CONFIG_TYPES[kind], is_required=False, description=description)
        for key, (kind, description) in PARAMETERS.items()
    }
    return dg.op(name=name, config_schema=config)(plan)


def _build_op(name: str, pipeline: Pipeline) -> dg.OpDefinition:
    """An op with no work succeeds. If Dagster skipped it, that would hide an upstream failure."""

    def build(context: dg.OpExecutionContext, jobs: dict[str, Any]) -> None:
        job = jobs.get(context.op.name)
        context.add_output_metadata({"skipped": job is None})
        if job is None:
            context.log.info("skipped: the plan has no work for this op")
        else:
            DbtRun(job, pipeline.project_dir).run(context.log.info)

    return dg.op(name=name, ins={"after": dg.In(dg.Nothing)}, out=dg.Out(dg.Nothing))(build)


def _finish_op(name: str, pipeline: Pipeline) -> dg.OpDefinition:
    def finish(jobs: dict[str, Any]) -> None:
        pipeline.finish(jobs.get(DONE))

    return dg.op(name=name, ins={"after": dg.In(dg.Nothing)}, out=dg.Out(dg.Nothing))(finish)
