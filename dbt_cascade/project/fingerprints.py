"""Detect whether a node was edited, or moved to another schema, since a plan was made."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from dbt_cascade.project.cache import digest
from dbt_cascade.project.graphing import PACKAGE

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

# A comment may hold a Jinja tag that still runs, and a string may look like a comment.
_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|\{#.*?#\}|--[^\n{]*(?=\n|\Z)|/\*[^{]*?\*/""", re.DOTALL)
_QUOTED = re.compile(r"""('[^'\n]*'|"[^"\n]*")""")
_SHAPES_ROWS = ("materialized", "incremental_strategy", "event_time", "batch_size", "unique_key")


class Fingerprint(NamedTuple):
    code: str
    schema: str


class Fingerprints:
    """Comments, layout, descriptions, tags and tests do not count as an edit."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._built_in = {"dbt", f"dbt_{manifest.metadata.adapter_type}", PACKAGE}
        self._codes: dict[str, str] = {}

    def of(self, unique_id: str) -> Fingerprint:
        node = self._manifest.nodes[unique_id]
        return Fingerprint(self._code(node), _place(node.database, node.schema))

    def _code(self, node: Any) -> str:
        if node.unique_id not in self._codes:
            self._codes[node.unique_id] = ""  # Macros may call each other in a circle.
            parts = (*_own_parts(node), *map(self._code, self._inlined(node)))
            self._codes[node.unique_id] = digest(*parts)
        return self._codes[node.unique_id]

    def _inlined(self, node: Any) -> list[Any]:
        """The macros and ephemeral models that go into its SQL. An upgrade of dbt is no edit."""
        nodes, macros = self._manifest.nodes, self._manifest.macros
        parents = (nodes.get(id_) for id_ in getattr(node.depends_on, "nodes", ()))
        called = (macros.get(id_) for id_ in sorted(set(node.depends_on.macros)))
        return [
            *(parent for parent in parents if parent and parent.is_ephemeral_model),
            *(macro for macro in called if macro and macro.package_name not in self._built_in),
        ]


@lru_cache(maxsize=256)
def _place(database: str | None, schema: str) -> str:
    return digest(database, schema)


def _own_parts(node: Any) -> tuple[object, ...]:
    if node.resource_type == "macro":
        return (without_comments(node.macro_sql),)
    if node.resource_type == "seed":
        return (node.checksum.checksum,)
    config = node.config
    block = (config.meta or {}).get("zhao")
    settings = block.items() if isinstance(block, dict) else ()
    window = sorted(str(setting) for setting in settings if str(setting[0]).startswith("look"))
    return (
        without_comments(node.raw_code),
        window,
        *(str(getattr(config, name, None)) for name in _SHAPES_ROWS),
    )


def without_comments(text: str) -> str:
    """The text without comments and layout, for comparing. Spaces inside quotes are kept."""
    has_comment = "--" in text or "/*" in text or "{#" in text
    text = _COMMENT.sub(lambda match: match[1] or " ", text) if has_comment else text
    spaced = (quoted for quoted in _QUOTED.findall(text) if "  " in quoted or "\t" in quoted)
    return " ".join([*text.split(), *spaced])
