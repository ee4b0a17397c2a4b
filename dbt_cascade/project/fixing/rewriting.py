"""Rewrite several of the user's files, so that either all of them change or none does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from io import StringIO
from pathlib import Path, PurePath

from dbt_cascade.errors import OutputError
from dbt_cascade.files import write_whole

_NO_NEWLINE = "\n\\ No newline at end of file\n"


@dataclass(frozen=True)
class Rewrite:
    root: Path
    name: str
    before: str
    after: str

    @property
    def diff(self) -> str:
        # Unlike splitlines(), this breaks only where git does.
        old, new = (StringIO(text, newline="\n").readlines() for text in (self.before, self.after))
        name = PurePath(self.name).as_posix()
        lines = unified_diff(old, new, f"a/{name}", f"b/{name}")
        return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def rewrite_all(rewrites: Sequence[Rewrite]) -> None:
    for rewrite in rewrites:
        path = rewrite.root / rewrite.name
        if not path.is_file() or path.read_bytes() != rewrite.before.encode():
            raise OutputError(
                f"{rewrite.name} has changed since it was checked, so nothing was written. "
                "Run the fix again."
            )
    done: list[Rewrite] = []
    try:
        for rewrite in rewrites:
            _replace(rewrite.root / rewrite.name, rewrite.after)
            done.append(rewrite)
    # Undo on Ctrl-C too: a wider read without its trim would corrupt a table.
    except BaseException:
        for rewrite in done:
            _replace(rewrite.root / rewrite.name, rewrite.before)
        raise


def _replace(path: Path, text: str) -> None:
    mode = path.stat().st_mode
    write_whole(path, text)
    path.chmod(mode)
