"""Find which rows of a seed differ from an earlier version of its file."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.errors import RequestError
from dbt_cascade.project.baseline import versions_in_git
from dbt_cascade.project.loading import DbtProject
from dbt_cascade.time.ranges import ALWAYS, Ranges
from dbt_cascade.time.text import parse_moment


class SeedDifference(NamedTuple):
    dates: Ranges = ALWAYS
    """The dates of the rows that differ in the columns that both versions have."""
    columns: frozenset[str] | None = None
    """The columns that were added, removed or moved. None if the earlier version is not known."""


def checksum(project: DbtProject, seed: Node) -> str:
    """dbt's checksum of the content, also for a large file, for which dbt uses only the path."""
    return _checksum(path_of(project, seed).read_bytes())


def path_of(project: DbtProject, seed: Node) -> Path:
    dbt_node: Any = project.manifest.nodes[seed.unique_id]
    is_ours = dbt_node.package_name == project.config.project_name
    return Path(project.root if is_ours else dbt_node.root_path, seed.file)


def find_version(
    project: DbtProject, seed: Node, wanted: str, places: Iterable[Path] = ()
) -> bytes | None:
    """dbt keeps only a seed's checksum. The file that had it may be in one of `places`, or in git."""

    def versions() -> Iterator[bytes]:
        yield from (place.read_bytes() for place in places if place.is_file())
        yield from versions_in_git(path_of(project, seed))

    return next((content for content in versions() if _checksum(content) == wanted), None)


def compare(project: DbtProject, graph: Graph, seed: Node, before: bytes | None) -> SeedDifference:
    if before is None:
        return SeedDifference()
    delimiter = project.manifest.nodes[seed.unique_id].config.get("delimiter") or ","
    try:
        old, new = (
            _rows(each, delimiter) for each in (before, path_of(project, seed).read_bytes())
        )
    except (ValueError, TypeError, csv.Error):  # Take all dates as changed.
        return SeedDifference()
    shared = [name for name in new.columns if name in old.columns]
    old_rows, new_rows = old.counted(shared), new.counted(shared)
    differing = (old_rows - new_rows) + (new_rows - old_rows)
    column, dates = graph.time_columns.followed(seed), ALWAYS if differing else Ranges()
    if column and column.name in shared:
        with suppress(RequestError):  # If a row's date is unreadable, all dates count as changed.
            texts = {row[shared.index(column.name)] for row in differing}
            dates = Ranges(parse_moment(_unless_number(text), seed.name) for text in texts)
            dates = column.to_event_time.limit.affected_by(dates)
    were = [name for name in old.columns if name in shared]
    moved = {name for name, was in zip(shared, were, strict=True) if name != was}
    return SeedDifference(dates, frozenset(old.columns) ^ frozenset(new.columns) | moved)


def _unless_number(text: str | None) -> str:
    """Make a bare number unreadable as a date, because it may be a year or anything else."""
    return "" if text is None or text.strip().isdecimal() else text


class _Table(NamedTuple):
    columns: list[str]
    rows: list[list[str]]

    def counted(self, columns: list[str]) -> Counter[tuple[str | None, ...]]:
        records = (dict(zip(self.columns, row, strict=False)) for row in self.rows if row)
        return Counter(tuple(map(record.get, columns)) for record in records)


def _rows(content: bytes, delimiter: str) -> _Table:
    text = io.StringIO(content.decode("utf-8-sig"), newline="")
    header, *rows = csv.reader(text, delimiter=delimiter)
    columns = [name.lower() for name in header]
    if len(set(columns)) < len(columns):
        raise ValueError("two columns have the same name, so rows cannot be compared by name")
    return _Table(columns, rows)


def _checksum(content: bytes) -> str:
    from dbt.artifacts.resources.base import FileHash

    return str(FileHash.from_contents(content.decode(errors="replace").strip()).checksum)
