"""An Airflow 3 task group that plans when it runs, then builds each model in a task of its own."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import BaseOperator, Param, TaskGroup

from dbt_cascade.errors import ProjectError, RequestError, suggestion
from dbt_cascade.execution.subprocess_run import DbtRun
from dbt_cascade.integrations.pipeline import DONE, PARAMETERS, Pipeline
from dbt_cascade.integrations.task_graph import Narrowing
from dbt_cascade.project.settings import StrPath
from dbt_cascade.words import some_of

try:
    from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
except ImportError:  # Before Airflow 3.2.
    from airflow.exceptions import AirflowFailException, AirflowSkipException

__all__ = ["cascade_params", "cascade_task_group"]

_JSON_TYPES: dict[type, str] = {str: "string", list: "array"}


def cascade_params() -> dict[str, Param]:
    """Pass these as the DAG's `params`, so that its trigger form has a field for each."""
    return {
        name: Param(None, description, type=["null", _JSON_TYPES[kind]])
        for name, (kind, description) in PARAMETERS.items()
    }


def cascade_task_group(
    project_dir: StrPath,
    *,
    group_id: str = "dbt",
    manifest: StrPath | None = None,
    only: Narrowing | None = None,
    default_args: Mapping[str, Any] | None = None,
    **options: Any,
) -> TaskGroup:
    """Add the tasks to the current DAG. `options` are keywords of `dbt_cascade.plan`.

    The tasks and their order come from `manifest`. `only` is called with each model in it, and
    returns whether that model gets a task. `default_args` apply to every task of the group.
    """
    pipeline = Pipeline.define(project_dir, manifest, only, **options)
    with TaskGroup(group_id, default_args=dict(default_args or {})) as group:
        plan = CascadePlanOperator(task_id="plan", pipeline=pipeline)
        tasks: dict[str, BaseOperator] = {}
        for name, after in pipeline.tasks.after.items():
            # A task with no work skips itself as it runs. So an upstream failure still stops the
            # tasks downstream of it.
            tasks[name] = CascadeBuildOperator(
                task_id=name,
                trigger_rule="none_failed",
                project_dir=pipeline.project_dir,
                plan_task_id=plan.task_id,
            )
            tasks[name].set_upstream([tasks[other] for other in after] or plan)
        # Without this task, a last model with no work would skip the tasks after the group.
        last: dict[str, Any] = {"task_id": DONE, "trigger_rule": "none_failed_min_one_success"}
        if pipeline.catches_up:
            done = CascadeFinishOperator(pipeline=pipeline, plan_task_id=plan.task_id, **last)
        else:
            done = EmptyOperator(**last)
        done.set_upstream(
            [plan, *(task for task in tasks.values() if not task.downstream_task_ids)]
        )
    return group


class CascadePlanOperator(BaseOperator):  # type: ignore[misc]
    """Plans the run, and stores each task's job in XCom under that task's id."""

    def __init__(self, *, pipeline: Pipeline, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._pipeline = pipeline

    def execute(self, context: Any) -> None:
        run, instance = context["dag_run"], context["ti"]
        try:
            self._refuse_misspelt(run.conf or {})
            run_time = run.data_interval_end or run.run_after
            jobs = self._pipeline.plan(context["params"], run_time, self.log)
        except RequestError as error:
            raise AirflowFailException(str(error)) from None  # No retry would help.
        by_task_id = {self.task_group.child_id(name): job for name, job in jobs.items()}
        # This worker has parsed the DAG for itself, perhaps from a newer manifest.
        scheduled = instance.get_task_states(run.dag_id, run_ids=[run.run_id])[run.run_id]
        if missing := [task_id for task_id in by_task_id if task_id not in scheduled]:
            raise ProjectError(
                f"this run has no task {some_of(missing)}. Give the DAG processor the same "
                "manifest.json as the workers, and start a new run."
            )
        for task_id, job in by_task_id.items():
            instance.xcom_push(task_id, job)

    def _refuse_misspelt(self, conf: Mapping[str, Any]) -> None:
        """Airflow accepts any key. With a misspelt one, the run would build yesterday and succeed."""
        for key in conf.keys() - PARAMETERS.keys() - set(self.dag.params):
            if hint := suggestion(key, PARAMETERS):
                raise RequestError(
                    f"the run's conf has '{key}', which is not a param.{hint} "
                    "If it is meant for another task, add it to the DAG's params."
                )


class CascadeBuildOperator(BaseOperator):  # type: ignore[misc]
    """Runs the job that the planning task stored for it. With no job, it is skipped."""

    def __init__(self, *, project_dir: Path, plan_task_id: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._project_dir = project_dir
        self._plan_task_id = plan_task_id
        self._run: DbtRun | None = None

    def execute(self, context: Any) -> None:
        job = context["ti"].xcom_pull(self._plan_task_id, key=self.task_id)
        if job is None:
            raise AirflowSkipException("the plan has no work for this task")
        self._run = DbtRun(job, self._project_dir)
        self._run.run(self.log.info)

    def on_kill(self) -> None:
        if self._run:
            self._run.stop()


class CascadeFinishOperator(BaseOperator):  # type: ignore[misc]
    """Records in the state file that a catch-up has succeeded."""

    def __init__(self, *, pipeline: Pipeline, plan_task_id: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._pipeline = pipeline
        self._plan_task_id = plan_task_id

    def execute(self, context: Any) -> None:
        self._pipeline.finish(context["ti"].xcom_pull(self._plan_task_id, key=self.task_id))
