"""Write files atomically, and shorten their paths for messages."""

from __future__ import annotations

import os
import uuid
from contextlib import suppress
from pathlib import Path

from dbt_cascade.errors import OutputError


def write_whole(path: Path, text: str, executable: bool = False, durable: bool = False) -> None:
    """Write all of `text` or nothing. A `durable` file is synced before it replaces the old one."""
    # A device or a pipe, such as /dev/stdout, must be written and never replaced.
    in_place = path.exists() and not path.is_file()
    final = path if in_place else path.resolve()
    draft = final if in_place else final.with_name(f".{uuid.uuid4().hex}.part")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o777 if executable else 0o666
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
            file.write(text.encode(errors="backslashreplace"))
            if durable and not in_place:
                file.flush()
                os.fsync(file.fileno())
        if not in_place:
            draft.replace(final)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}. Give another path.") from None
    finally:
        if not in_place:
            with suppress(OSError):
                draft.unlink()


def nearby(path: Path) -> str:
    """The path relative to the working folder, if it is inside that folder."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
