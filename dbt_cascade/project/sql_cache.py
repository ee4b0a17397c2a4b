"""Keep readings of SQL between runs. Each is served only for the inputs that it was made from."""

from __future__ import annotations

import json
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt_cascade import __version__
from dbt_cascade.errors import OutputError
from dbt_cascade.files import write_whole
from dbt_cascade.project.secrets import PREFIX

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

FILE_NAME = "sql_readings.json"


def digest(*inputs: object) -> str:
    """Only this is stored of an input, so the file holds no var, target or environment value."""
    return blake2b(repr(inputs).encode(errors="backslashreplace"), digest_size=12).hexdigest()


def project_key(manifest: Manifest, adapter: Any, env: Mapping[str, str]) -> str:
    """All that any model's reading may rest on, other than the model and its parents."""
    from dbt.version import __version__ as dbt_version

    config = adapter.config
    macros = blake2b(digest_size=12)
    for id_ in sorted(manifest.macros):
        macros.update(f"{id_} {manifest.macros[id_].macro_sql}".encode(errors="backslashreplace"))
    projects = config.dependencies or {config.project_name: config}
    return digest(
        (__version__, dbt_version, *_installed_code(type(adapter).__module__)),
        (macros.hexdigest(), config.dispatch, config.quoting, config.project_name),
        (config.cli_vars, [(name, projects[name].vars.vars) for name in sorted(projects)]),
        (config.to_target_dict(), sorted(name for name in env if name.startswith(PREFIX))),
    )


def _installed_code(adapter_module: str) -> Iterator[tuple[str, int, int]]:
    """Files tell a new version without importing it, and tell an edit to a checkout too."""
    ours = Path(__file__).parents[1]
    paths = [
        p for part in ("sql", "time", "cascade", "project") for p in (ours / part).rglob("*.*")
    ]
    specs = map(find_spec, ("sqlglot", "jinja2", adapter_module))
    paths += [Path(spec.origin) for spec in specs if spec and spec.origin]
    for path in sorted(path for path in paths if path.suffix != ".pyc"):
        status = path.stat()
        yield path.name, status.st_size, status.st_mtime_ns


class SqlCache:
    """For each kind of result and each node, one text and the key of its inputs."""

    def __init__(self, folder: Path | None, key: str) -> None:
        self._path, self._key = folder and folder / FILE_NAME, key
        self._entries: dict[str, dict[str, list[str]]] = {}
        self._is_changed = False
        # A file that is missing or damaged is an empty cache.
        with suppress(OSError, ValueError):
            stamp, _, body = self._path.read_bytes().partition(b"\n") if self._path else (b"",) * 3
            if stamp == self._stamp(body).encode():
                self._entries = json.loads(body)

    def get(self, kind: str, node_id: str, key: str | None = None) -> str | None:
        """With no `key`, the latest text, whatever its inputs were."""
        entry = self._entries.get(kind, {}).get(node_id)
        return entry[1] if entry and key in (None, entry[0]) else None

    def put(self, kind: str, node_id: str, key: str, text: str) -> None:
        entries = self._entries.setdefault(kind, {})
        self._is_changed |= entries.get(node_id) != [key, text]
        entries[node_id] = [key, text]

    def save(self, node_ids: Container[str]) -> None:
        """Entries of other nodes are dropped."""
        if self._path is None or not self._is_changed:
            return
        self._is_changed = False
        kept = {
            kind: {id_: entry for id_, entry in entries.items() if id_ in node_ids}
            for kind, entries in self._entries.items()
        }
        body = json.dumps(kept, separators=(",", ":"))
        with suppress(OutputError):
            write_whole(self._path, f"{self._stamp(body.encode())}\n{body}")

    def _stamp(self, body: bytes) -> str:
        return blake2b(body, digest_size=12, key=self._key.encode()).hexdigest()
