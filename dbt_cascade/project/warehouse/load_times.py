"""Read `--changed-since`: one load time for all sources, or one for each from a sources.json."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from dbt_cascade.errors import RequestError
from dbt_cascade.project.options import locate
from dbt_cascade.project.settings import StrPath
from dbt_cascade.time.text import When, parse_start, parse_utc, timestamp

_OPTION = "--changed-since"
_ANY_TIME_ZONE = timedelta(days=1)
_LOOKS_LIKE_A_DATE = re.compile(r"\s*\d[\d\s:/.,+TZUC-]*", re.IGNORECASE)


@dataclass(frozen=True)
class Marks:
    """The load times after which rows count as new, as text for the `_changes_in` macro."""

    for_all: str | None = None
    by_source: Mapping[str, str] = field(default_factory=dict)
    file: Path | None = None

    def of(self, unique_id: str) -> str | None:
        return self.by_source.get(unique_id, self.for_all)


def read_marks(since: When | StrPath, project_dir: Path) -> Marks:
    if not isinstance(since, str | os.PathLike) or (
        isinstance(since, str) and (_LOOKS_LIKE_A_DATE.fullmatch(since) or not since.strip())
    ):
        return Marks(for_all=_typed_mark(since))
    path = locate(since, project_dir)
    file = path / "sources.json" if path.is_dir() else path
    return Marks(by_source=_marks_in(file), file=file)


def _typed_mark(since: When) -> str:
    second = parse_start(since, _OPTION)
    if not re.search(r"\d[T ]+\d", str(since), re.IGNORECASE):
        return str(second.date())
    return timestamp(second) + "".join(re.findall(r"\.\d+", str(since)))


def _mark_of(result: Mapping[str, str]) -> datetime:
    """One row with a load time in the future would hide every row that is loaded until then."""
    mark = parse_utc(result["max_loaded_at"])
    if "snapshotted_at" not in result:
        return mark
    taken = parse_utc(result["snapshotted_at"])
    if mark <= taken + _ANY_TIME_ZONE:
        return mark
    raise RequestError(
        f"{_OPTION}: {result['unique_id']} has a row loaded at {timestamp(mark)}, in the future, "
        "so no new row would be found. Correct that row, give a timestamp, or use --catch-up."
    )


def _marks_in(file: Path) -> dict[str, str]:
    try:
        document = json.loads(file.read_text(encoding="utf-8"))
        if "/sources/" not in document["metadata"]["dbt_schema_version"]:
            raise ValueError("it is a different dbt artifact")
        return {
            result["unique_id"]: _mark_of(result).isoformat()
            for result in document["results"]
            if result.get("max_loaded_at")  # A source whose query failed has none.
        }
    except OSError as error:
        problem = f"cannot read {file} ({error.strerror})"
    except (ValueError, LookupError, TypeError, AttributeError):
        problem = f"{file} is not a sources.json"
    raise RequestError(
        f"{_OPTION}: {problem}. Give a file that `dbt source freshness` wrote, "
        "or a timestamp such as 2026-07-01T06:00:00."
    )
