"""What a running `dbt retry` knows, once it has parsed the project and before it runs a node."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dbt_cascade.cascade.graph import Graph
from dbt_cascade.project.destination import Destination
from dbt_cascade.project.fingerprints import Fingerprints
from dbt_cascade.project.graphing import GraphReader
from dbt_cascade.project.results_file import RESULTS_FILE
from dbt_cascade.project.sql_reader import SqlReader
from dbt_cascade.project.unsafe_variables import UNSAFE
from dbt_cascade.project.warehouse.tables import Tables
from dbt_cascade.time.ranges import NEVER, Ranges
from dbt_cascade.time.text import as_utc


class Retry:
    def __init__(self, state: Path | None) -> None:
        """`state` is that of the retry command. By now dbt's flags are those in the job."""
        from dbt.adapters.factory import FACTORY
        from dbt.flags import get_flags
        from dbt_common.invocation import get_invocation_id

        self._flags: Any = get_flags()
        adapter: Any = next(iter(FACTORY.adapters.values()))
        self._adapter, config = adapter, adapter.config
        self._manifest = adapter.get_macro_resolver()
        self.root = Path(config.project_root).resolve()
        self.target_dir: Path = self.root / config.target_path
        self.results: Path = self.root / (state or self.target_dir) / RESULTS_FILE
        self.excluded: tuple[str, ...] = tuple(self._flags.EXCLUDE)
        self.defers = bool(self._flags.DEFER)
        self.invocation_id: str = get_invocation_id()
        self.destination = Destination.of(config)
        self.fingerprints = Fingerprints(self._manifest)

    @property
    def span(self) -> Ranges:
        """The dates of a microbatch model for which the results list no batches."""
        start, end = self._flags.EVENT_TIME_START, self._flags.EVENT_TIME_END
        return Ranges.between(as_utc(start), as_utc(end)) if start and end else NEVER

    def graph(self) -> Graph:
        config = self._adapter.config
        runs_batches = self._manifest.use_microbatch_batches(config.project_name)
        sql = SqlReader(self._manifest, config, self.target_dir / "zhao")
        return GraphReader(self._manifest, runs_batches).graph(sql)

    def unsafe_flags(self) -> Iterator[str]:
        for name, harm in UNSAFE.items():
            if getattr(self._flags, name.upper(), None):
                yield f"DBT_{name.upper()} is set, in one of its spellings, and {harm}"

    @contextmanager
    def tables(self) -> Iterator[Tables]:
        try:
            yield Tables(self._adapter, self._manifest)
        finally:
            self._adapter.cache.clear()  # dbt fills it for itself, after it has created schemas.
