"""Keep results between runs. Each is served only for the inputs that it was made from."""

from __future__ import annotations

import json
from collections.abc import Container
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from zlib import crc32

from dbt_cascade.errors import OutputError
from dbt_cascade.files import write_whole


def digest(*inputs: object) -> str:
    """Inputs are stored only as this hash, so a cache holds no var, target or environment value."""
    return blake2b(repr(inputs).encode(errors="backslashreplace"), digest_size=12).hexdigest()


class Cache:
    """For each kind of result and each name, one text and the key of its inputs.

    All of it is dropped when `key` changes. A file that is missing or damaged is an empty cache.
    """

    def __init__(self, path: Path | None, key: str) -> None:
        self._path, self._key = path, key
        self._entries: dict[str, dict[str, list[str]]] = {}
        self._is_changed = False
        with suppress(OSError, ValueError):
            stamp, _, body = (path.read_bytes() if path else b"").partition(b"\n")
            if stamp.decode() == self._stamp(body):
                self._entries = json.loads(body)

    def get(self, kind: str, name: str, key: str | None = None) -> str | None:
        """With no `key`, the latest text, whatever its inputs were."""
        entry = self._entries.get(kind, {}).get(name)
        return entry[1] if entry and key in (None, entry[0]) else None

    def put(self, kind: str, name: str, key: str, text: str) -> None:
        entries = self._entries.setdefault(kind, {})
        self._is_changed |= entries.get(name) != [key, text]
        entries[name] = [key, text]

    def save(self, names: Container[str]) -> None:
        """Entries of other names are dropped. Where the folder is read-only, nothing is kept."""
        if self._path is None or not self._is_changed:
            return
        self._is_changed = False
        kept = {
            kind: {name: entry for name, entry in entries.items() if name in names}
            for kind, entries in self._entries.items()
        }
        body = json.dumps(kept, separators=(",", ":"))
        with suppress(OutputError):
            write_whole(self._path, f"{self._stamp(body.encode())}\n{body}")

    def _stamp(self, body: bytes) -> str:
        return digest(self._key, crc32(body))
