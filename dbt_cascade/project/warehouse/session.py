"""Connect to the warehouse and leave nothing behind: no artifact, lock or changed manifest."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt_cascade.errors import WarehouseError
from dbt_cascade.project.destination import duckdb_file
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.project.runner import as_guest, attempt, explain, scratch_folder
from dbt_cascade.project.settings import with_home

if TYPE_CHECKING:
    from dbt.cli.main import dbtRunnerResult
    from dbt.contracts.graph.manifest import Manifest

ENTRY_MACRO = "dbt_cascade._answer_each"
_DETAIL = re.compile(r"^\s*(?:> in |LINE \d+:|Candidate functions:)", re.MULTILINE)
# The words of BigQuery, Trino and ClickHouse.
_WANTS_FILTER = re.compile(
    r"for partition elimination|Filter required (for|on) |force_index_by_date"
)
_ADD_A_FILTER = (
    "If that table is not partitioned by its event_time, give it `meta: {dbt_cascade: "
    "{partition_filter: CONDITION}}`, with a condition on its partition column that all its rows meet."
)


@dataclass(frozen=True)
class Failure:
    """Why one node could not be compiled or queried. The other nodes continue."""

    message: str

    @classmethod
    def of(cls, error: object) -> Failure:
        """dbt's and the database's words on one line, without the SQL and the macro stack."""
        message = " ".join(_DETAIL.split(explain(error))[0].split())
        return cls(f"{message} {_ADD_A_FILTER}" if _WANTS_FILTER.search(message) else message)

    @property
    def wants_partition_filter(self) -> bool:
        return self.message.endswith(_ADD_A_FILTER)


@dataclass(frozen=True)
class Session:
    project: DbtProject
    manifest: Manifest
    scratch: Path

    def run(
        self,
        args: Sequence[str],
        manifest: Manifest | None = None,
        on_event: Callable[[Any], None] | None = None,
    ) -> dbtRunnerResult:
        command, *rest = args
        flags = [*self.project.options.for_loading(), f"--target-path={self.scratch}"]
        return attempt(
            [command, *flags, "--no-write-json", *rest], manifest or self.manifest, on_event
        )

    def cannot_connect(self, why: object) -> WarehouseError:
        profiles = Path(str(self.project.options.values["profiles_dir"]), "profiles.yml")
        return WarehouseError(
            f"cannot connect to target '{self.project.target}': {Failure.of(why).message}\n"
            f"Check that target in {profiles} with `dbt debug`, or name another with --target."
        )


@contextmanager
def visit(project: DbtProject) -> Iterator[Session]:
    if f"macro.{ENTRY_MACRO}" not in project.manifest.macros:
        raise WarehouseError(
            "querying the warehouse needs the dbt_cascade macro package, which this project lacks. "
            "Add it to packages.yml and run `dbt deps`."
        )
    with connected(project) as (session, _):
        if not has_database(project):  # Connecting would create it.
            file = with_home(project.config.credentials.path).absolute()
            raise session.cannot_connect(f"there is no database at {file}.")
        yield session


def has_database(project: DbtProject) -> bool:
    file = duckdb_file(project.config.credentials)
    return file is None or file.exists()


@contextmanager
def connected(project: DbtProject) -> Iterator[tuple[Session, Any]]:
    """A session and dbt's adapter. No connection outlives the block."""
    with as_guest(), scratch_folder() as scratch:
        # Not copy.copy: dbt's own __reduce_ex__ puts a manifest's lookups in the wrong fields.
        session = Session(project, replace(project.manifest), scratch)
        if not session.manifest.flat_graph:  # One read from a file has no `graph` for macros.
            session.manifest.build_flat_graph()
        adapter = _adapter(session)
        try:
            yield session, adapter
        finally:
            release_database()


def release_database() -> None:
    """Close what the last dbt call has left open. dbt-duckdb would hold its lock until we exit."""
    from dbt.adapters.factory import FACTORY

    adapters: list[Any] = [*FACTORY.adapters.values()]
    for adapter in adapters:
        adapter.cleanup_connections()
        if duckdb_file(adapter.config.credentials):
            adapter.connections.close_all_connections()


def _adapter(session: Session) -> Any:
    """Given a manifest, `parse` only resolves the profile. It does not connect."""
    from dbt.adapters.factory import FACTORY

    if error := session.run(["parse"]).exception:
        raise session.cannot_connect(error)
    return next(iter(FACTORY.adapters.values()))
