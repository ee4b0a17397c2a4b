"""How long each model and test took: in our own runs, or in a run_results.json of dbt's."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from math import log2
from pathlib import Path
from typing import Any, NamedTuple

from dateutil.parser import isoparse

from dbt_cascade.cascade.graph import Node
from dbt_cascade.errors import RequestError
from dbt_cascade.project.cache import Cache, digest
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.results_file import RESULTS_FILE
from dbt_cascade.time.ranges import DAWN, DUSK, Window

ALL_HISTORY = -1.0
START = "start"
"""The key for the time that a run takes beside its queries: importing dbt, parsing and our checks."""

_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)
_FINISHED = ("success", "pass", "warn")


class Timing(NamedTuple):
    """The time of one query, or the mean of several queries of about the same size."""

    covered: float
    """The length of its date range, in seconds. It is 0 for a plain run, and may be `ALL_HISTORY`."""
    took: float


def covered_by(window: Window | None) -> float:
    if window is None:
        return 0.0
    is_open = window.start == DAWN or window.end == DUSK
    return ALL_HISTORY if is_open else (window.end - window.start).total_seconds()


class Timings:
    """Timings from another database or schema count only if `given`, as table sizes may differ."""

    def __init__(self, project: DbtProject, given: Path | None = None) -> None:
        self._project, self._given = project, _read_given(given) if given else {}

    def of(self, unique_id: str) -> list[Timing]:
        """From the smallest query to the largest."""
        return (
            self._given.get(unique_id)
            or self._from_our_runs(unique_id)
            or self._from_run_results.get(unique_id, [])
        )

    def seconds_per_batch(self, node: Node) -> float | None:
        timings = [timing for timing in self.of(node.unique_id) if timing.covered > 0]
        if not timings:
            return None
        covered, took = timings[-1]
        return took / covered * node.batch_size.usual_length.total_seconds()

    def keep(self, queries: Iterable[tuple[str, Window | None, float]]) -> None:
        """Each node's queries in one run replace its earlier ones of about the same size."""
        by_node: dict[str, list[Timing]] = defaultdict(list)
        for unique_id, window, seconds in queries:
            by_node[unique_id].append(Timing(covered_by(window), seconds))
        for unique_id, timings in by_node.items():
            kept = {**_by_size(self._from_our_runs(unique_id)), **_by_size(timings)}
            text = json.dumps(sorted(kept.values()))
            self._cache.put("queries", unique_id, self._table_digest(unique_id), text)
        manifest = self._project.manifest
        self._cache.save({START, *manifest.nodes, *manifest.unit_tests})

    def _from_our_runs(self, unique_id: str) -> list[Timing]:
        if self._cache.get("queries", unique_id) is None:
            return []
        text = self._cache.get("queries", unique_id, self._table_digest(unique_id))
        return [Timing(*each) for each in json.loads(text or "[]")]

    @cached_property
    def _cache(self) -> Cache:
        folder, place = self._project.cache_dir, self._project.destination.digests[0]
        return Cache(folder and folder / "timings" / f"{place}.json", place)

    @cached_property
    def _from_run_results(self) -> Mapping[str, list[Timing]]:
        with suppress(*_UNREADABLE):  # The user did not ask for this file, so it is optional.
            document = json.loads((self._project.target_dir / RESULTS_FILE).read_bytes())
            if document["args"].get("target") in (None, self._project.target):
                return _timings_in(
                    document, lambda r: r["relation_name"] == self._relation_name(r["unique_id"])
                )
        return {}

    def _table_digest(self, unique_id: str) -> str:
        return digest(self._relation_name(unique_id))

    def _relation_name(self, unique_id: str) -> str | None:
        return getattr(self._project.manifest.nodes.get(unique_id), "relation_name", None)


def _by_size(timings: Sequence[Timing]) -> dict[float, Timing]:
    """Sizes within a factor of four of each other count as one."""
    groups: dict[float, list[Timing]] = defaultdict(list)
    for timing in timings:
        groups[log2(timing.covered) // 2 if timing.covered > 0 else timing.covered].append(timing)
    return {
        size: Timing(*(sum(column) / len(group) for column in zip(*group, strict=True)))
        for size, group in groups.items()
    }


def _read_given(path: Path) -> dict[str, list[Timing]]:
    path = path / RESULTS_FILE if path.is_dir() else path
    try:
        timings = _timings_in(json.loads(path.read_bytes()), lambda result: True)
    except OSError as error:
        problem = f"cannot read {path} ({error.strerror})"
    except _UNREADABLE:
        problem = f"{path} is not a run_results.json"
    else:
        if timings:
            return timings
        problem = f"nothing was built in the run that wrote {path}"
    raise RequestError(f"--timings: {problem}. Give a file that `dbt build` or `dbt run` wrote.")


def _timings_in(document: Any, counts: Callable[[Any], bool]) -> dict[str, list[Timing]]:
    args, found = document["args"], {}
    if args.get("empty") or args.get("sample") or args["which"] not in ("build", "run", "retry"):
        return {}
    for result in document["results"]:
        batches, took = result.get("batch_results") or {}, result["execution_time"]
        if (
            result["status"] not in _FINISHED
            or batches.get("failed")
            or not (took and counts(result))
        ):
            continue
        spans = [
            (isoparse(b) - isoparse(a)).total_seconds() for a, b in batches.get("successful", ())
        ]
        if spans := [span for span in spans if span]:
            timing = Timing(sum(spans) / len(spans), took / len(spans))
        else:
            timing = Timing(0.0, took)
        found[result["unique_id"]] = [timing]
    return found
