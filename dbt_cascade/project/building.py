"""Run `dbt build` on the manifest that is parsed already. This writes to the warehouse."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.options import DbtOptions
from dbt_cascade.project.results_file import RESULTS_FILE, RESULTS_SCHEMA, node_result
from dbt_cascade.project.runner import call_dbt, collecting_garbage, scratch_folder
from dbt_cascade.project.unsafe_variables import SAFE_VALUES
from dbt_cascade.project.warehouse.compiling import uncompiled_copy
from dbt_cascade.project.writing.leftovers import Leftovers
from dbt_cascade.time.ranges import Window


def build(
    project: DbtProject,
    options: DbtOptions,
    unique_ids: Collection[str],
    batches: Mapping[str, Sequence[Window]],
    configs: Mapping[str, Mapping[str, Any]],
    leftovers: Leftovers,
    on_event: Callable[[Any], None],
) -> BaseException | None:
    """Build exactly these nodes and batches, and return the error that stopped dbt, if any.

    `configs` has settings by model, which hold for this invocation only.
    """
    from dbt.artifacts.schemas.batch_results import BatchResults

    manifest = uncompiled_copy(project.manifest, unique_ids)
    nodes: Mapping[str, Any] = manifest.nodes
    for id_, windows in batches.items():
        # dbt runs the batches that it finds here, where `dbt retry` leaves the failed ones.
        failed = _SharedList((window.start, window.end) for window in windows)
        nodes[id_].previous_batch_results = BatchResults(failed=failed)
    for id_, changes in configs.items():
        for key, value in changes.items():
            nodes[id_].config[key] = value
    leftovers.adjust(nodes)

    def listen(event: Any) -> None:
        on_event(event)
        leftovers(event)

    # `dbt build` runs a unit test only together with its model.
    command = "test" if all(id_ in manifest.unit_tests for id_ in unique_ids) else "build"
    with scratch_folder() as state, collecting_garbage():
        # No selector takes unique ids, and dbt would search the project once for each name.
        results = [{"unique_id": id_, **node_result("skipped")} for id_ in unique_ids]
        document = {"metadata": {"dbt_schema_version": RESULTS_SCHEMA}, "elapsed_time": 0}
        (state / RESULTS_FILE).write_text(json.dumps({**document, "args": {}, "results": results}))
        args = [command, "--select=result:skipped", *options.for_stage(command, state)]
        return call_dbt(args, manifest, listen, **SAFE_VALUES).exception


class _SharedList(list[tuple[datetime, datetime]]):
    """dbt copies a model for each batch. Copying this list too would make that quadratic."""

    def __deepcopy__(self, memo: object) -> _SharedList:
        return self
