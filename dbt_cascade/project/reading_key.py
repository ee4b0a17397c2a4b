"""The cache key for everything that a reading depends on, except the model and its parents."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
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
        (__version__, dbt_version, _LOADED_CODE, _stamps(_modules(type(adapter).__module__))),
        (macros.hexdigest(), config.dispatch, config.quoting, config.project_name),
        (config.cli_vars, [(name, projects[name].vars.vars) for name in sorted(projects)]),
        (config.to_target_dict(), sorted(name for name in env if name.startswith(PREFIX))),
    )


def _modules(*names: str) -> list[Path]:
    return [Path(spec.origin) for spec in map(find_spec, names) if spec and spec.origin]


def _stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Sizes and times of files reveal an upgrade or an edit, with no need to import them."""
    found = ((path.name, path.stat()) for path in paths if path.suffix != ".pyc")
    return sorted((name, status.st_size, status.st_mtime_ns) for name, status in found)


def installed_code() -> list[tuple[str, int, int]]:
    parts = (Path(__file__).parents[1] / part for part in ("sql", "time", "cascade", "project"))
    ours = [path for part in parts for path in part.rglob("*.*")]
    return _stamps([*ours, *_modules("sqlglot", "jinja2")])


# Taken on import, so that a process that outlives an upgrade does not write for the new code.
_LOADED_CODE = installed_code()
