"""A job as plain JSON, in today's format and from the first one."""

from __future__ import annotations

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.cascade.repair import Repair, Var
from dbt_cascade.cascade.start import Start
from dbt_cascade.errors import ResumeError
from dbt_cascade.execution.catch_up_state import CatchUp
from dbt_cascade.execution.job import Job, Scope, Unfinished
from dbt_cascade.execution.launch import Launch
from dbt_cascade.execution.moved_rows import Moved
from dbt_cascade.execution.ranges_document import pairs, pairs_by_id, ranges_by_id, ranges_of
from dbt_cascade.execution.start_document import code_document, code_of, start_document, start_of
from dbt_cascade.execution.tasks import Task, TaskKind
from dbt_cascade.project.destination import Destination
from dbt_cascade.project.fingerprints import Fingerprint
from dbt_cascade.project.selecting import Criteria
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.ranges import ALWAYS, union

FORMAT_VERSION = 2

Document = dict[str, Any]

_RANGES_BY_ID = ("past_horizon", "built", "to_verify", "compared", "suspect")


def to_document(job: Job) -> Document:
    inherited = job.inherited
    return {
        "format_version": FORMAT_VERSION,
        "was_started": job.was_started,
        "inherited": inherited
        and {
            "tasks": [_task_document(task) for task in inherited.tasks],
            "horizon": inherited.horizon.isoformat(),
            "unchanged": sorted(inherited.unchanged),
            "to_verify": pairs_by_id(inherited.to_verify),
            "moved": _moved_document(inherited.moved),
            "code": code_document(inherited.code),
        },
        "created_at": job.created_at.isoformat(),
        "launch": asdict(job.launch.portable()),
        "destination": job.destination and asdict(job.destination),
        "scope": asdict(job.scope),
        "follows_clock": job.follows_clock,
        "change": start_document(job.start),
        "catch_up": job.catch_up and job.catch_up.to_document(Path(job.launch.project_dir)),
        "tasks": [_task_document(task) for task in job.tasks],
        **{name: pairs_by_id(getattr(job, name)) for name in _RANGES_BY_ID},
        "moved": _moved_document(job.moved),
        "fingerprints": job.fingerprints,
        "edited": sorted(job.edited),
        "unrepaired": sorted(job.unrepaired),
        "named_stale": None if job.named_stale is None else sorted(job.named_stale),
    }


def from_document(document: Document) -> Job:
    """Its paths are relative until `launch.at` is called."""
    if document["format_version"] > FORMAT_VERSION:
        raise ResumeError("a newer dbt_cascade wrote this job. Upgrade dbt-cascade.")
    if document["format_version"] == 1:
        return _from_format_1(document)
    scope, destination = document["scope"], document["destination"]
    by_id: Document = {name: ranges_by_id(document[name]) for name in _RANGES_BY_ID}
    inherited, named = document["inherited"], document["named_stale"]
    return Job(
        tasks=tuple(map(_task, document["tasks"])),
        launch=_launch(document["launch"]),
        created_at=datetime.fromisoformat(document["created_at"]),
        start=start_of(document["change"]),
        follows_clock=document["follows_clock"],
        scope=Scope(**{**scope, "criteria": scope["criteria"] and Criteria(**scope["criteria"])}),
        destination=destination and Destination(destination["label"], (*destination["digests"],)),
        fingerprints={id_: Fingerprint(*each) for id_, each in document["fingerprints"].items()},
        named_stale=None if named is None else frozenset(named),
        inherited=inherited
        and Unfinished(
            tuple(map(_task, inherited["tasks"])),
            datetime.fromisoformat(inherited["horizon"]),
            frozenset(inherited["unchanged"]),
            ranges_by_id(inherited["to_verify"]),
            _moved(inherited),
            code_of(inherited["code"]),
        ),
        was_started=document["was_started"],
        edited=frozenset(document["edited"]),
        unrepaired=frozenset(document["unrepaired"]),
        moved=_moved(document),
        catch_up=document["catch_up"] and CatchUp.from_document(document["catch_up"]),
        **by_id,
    )


def _moved_document(moved: Moved) -> Document:
    return {"vacated": pairs_by_id(moved.vacated), "wrong": pairs_by_id(moved.wrong)}


def _moved(document: Document) -> Moved:
    return Moved(**{name: ranges_by_id(each) for name, each in document.get("moved", {}).items()})


def _from_format_1(document: Document) -> Job:
    """Format 1 did not store the change, so its batches count as the change."""
    tasks = tuple(_task({**each, "kind": _kind_in_format_1(each)}) for each in document["tasks"])
    later = {each["unique_id"]: each.get("past_horizon", []) for each in document["tasks"]}
    past_horizon = ranges_by_id(later)
    causes = {
        task.unique_id: (Cause(None, task.ranges | past_horizon[task.unique_id], "planned"),)
        for task in tasks
        if not task.is_test
    }
    start = Start(
        "default_yesterday" if document["ends_at_midnight"] else "changed",
        union(task.ranges for task in tasks if task.grain),
        datetime.fromisoformat(document["horizon"]),
        causes,
        unchanged=frozenset(task.unique_id for task in tasks if task.kind is TaskKind.WHOLE),
    )
    created_at = datetime.fromisoformat(document["created_at"])
    launch = _launch(document["launch"])
    return Job(tasks, launch, created_at, start, document["follows_clock"], Scope(), past_horizon)


def _kind_in_format_1(task: Document) -> str:
    if task.get("is_test"):
        return "unit_test" if task["unique_id"].startswith("unit_test.") else "test"
    return "batches" if "batch_size" in task else "whole"


def _launch(document: Document) -> Launch:
    fields: Document = {k: tuple(v) if isinstance(v, list) else v for k, v in document.items()}
    return Launch(**fields)


def _task_document(task: Task) -> Document:
    document = {"unique_id": task.unique_id, "name": task.name, "kind": task.kind.value}
    if task.is_test:
        return {**document, "after": task.after}
    work: Document = {**document, "after": task.after, "windows": pairs(task.ranges)}
    if task.repair:
        return {**work, "repair": asdict(task.repair), "forward": task.moves_forward_first}
    work |= {"replaces_table": True} if task.replaces_table else {}
    if task.grain is None:
        return work
    return {
        **work,
        "batch_size": task.grain.word,
        "batches_per_query": task.batches_per_query,
        "cumulative": task.is_cumulative,
    }


def _task(document: Document) -> Task:
    repair = document.get("repair")
    return Task(
        document["unique_id"],
        document["name"],
        TaskKind(document["kind"]),
        tuple(document["after"]),
        ranges_of(document["windows"]) if "windows" in document else ALWAYS,
        Grain.named(document["batch_size"]) if "batch_size" in document else None,
        document.get("batches_per_query", 1),
        document.get("cumulative", False),
        document.get("replaces_table", False),
        repair and Repair(repair["method"], tuple(Var(*var) for var in repair["vars"])),
        document.get("forward", False),
    )
