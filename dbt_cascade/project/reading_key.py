"""All that any model's reading may rest on, other than the model and its parents."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt_cascade import __version__
from dbt_cascade.project.cache import digest
from dbt_cascade.project.secrets import PREFIX

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest


def project_key(manifest: Manifest, adapter: Any, env: Mapping[str, str]) -> str:
    from dbt.version import __version__ as dbt_version

    config = adapter.config
    macros = blake2b(digest_size=12)
    for id_ in sorted(manifest.macros):
        macros.update(f"{id_} {manifest.macros[id_].macro_sql}".encode(errors="backslashreplace"))
    projects = config.dependencies or {config.project_name: config}
    return digest(
        (__version__, dbt_version, sorted(_installed_code(type(adapter).__module__))),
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
    for path in (path for path in paths if path.suffix != ".pyc"):
        status = path.stat()
        yield path.name, status.st_size, status.st_mtime_ns
