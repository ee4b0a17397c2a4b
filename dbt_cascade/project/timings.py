"""How long each model's batches took: in our own runs, or in dbt's run_results.json."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dateutil.parser import isoparse

from dbt_cascade.cascade.graph import Node
from dbt_cascade.project.building import RESULTS_FILE
from dbt_cascade.project.cache import Cache, digest
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.time.ranges import Window

_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)


class Timing(NamedTuple):
    covered: float
    """The seconds of event time that the queries covered."""
    took: float


class Timings:
    """Those of another database or schema are not used, as its tables may be far smaller."""

    def __init__(self, project: DbtProject) -> None:
        self._project = project

    def seconds_per_batch(self, node: Node) -> float | None:
        kept = self._kept.get("batches", node.unique_id, self._table(node.unique_id))
        timing = Timing(*json.loads(kept)) if kept else self._of_dbt.get(node.unique_id)
        if timing is None or timing.covered <= 0 or timing.took <= 0:
            return None
        return timing.took / timing.covered * node.batch_size.usual_length.total_seconds()

    def keep(self, queries: Iterable[tuple[str, Window, float]]) -> None:
        """Each model's queries in one run, with their seconds, replace those of the run before."""
        by_model: dict[str, list[Timing]] = defaultdict(list)
        for unique_id, (start, end), seconds in queries:
            if unique_id in self._project.manifest.nodes:
                by_model[unique_id].append(Timing((end - start).total_seconds(), seconds))
        for unique_id, timings in by_model.items():
            total = json.dumps([sum(column) for column in zip(*timings, strict=True)])
            self._kept.put("batches", unique_id, self._table(unique_id), total)
        self._kept.save(self._project.manifest.nodes)

    @cached_property
    def _kept(self) -> Cache:
        folder, place = self._project.cache_dir, self._project.destination.digests[0]
        return Cache(folder and folder / "timings" / f"{place}.json", place)

    @cached_property
    def _of_dbt(self) -> Mapping[str, Timing]:
        with suppress(*_UNREADABLE):  # They only size queries, so a plan can do without.
            return self._read(self._project.target_dir / RESULTS_FILE)
        return {}

    def _read(self, path: Path) -> dict[str, Timing]:
        document, nodes = json.loads(path.read_bytes()), self._project.manifest.nodes
        args = document["args"]
        if args.get("empty") or args.get("target") not in (None, self._project.target):
            return {}
        return {
            id_: Timing(_covered(batches["successful"]), result["execution_time"])
            for result in document["results"]
            if (batches := result.get("batch_results")) and not batches.get("failed")
            if (id_ := result["unique_id"]) in nodes
            if result["relation_name"] == nodes[id_].relation_name
        }

    def _table(self, unique_id: str) -> str:
        return digest(self._project.manifest.nodes[unique_id].relation_name)


def _covered(batches: list[list[str]]) -> float:
    return sum((isoparse(end) - isoparse(start)).total_seconds() for start, end in batches)
