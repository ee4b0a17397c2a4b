"""What users and dbt selectors call each node."""

from __future__ import annotations

import glob
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any


def short_name(node: Any) -> str:
    """`orders`, `kpi.v2` or `source:raw.events`."""
    if node.resource_type == "source":
        return f"source:{node.source_name}.{node.name}"
    version = getattr(node, "version", None)
    return str(node.name) if version is None else f"{node.name}.v{version}"


def full_name(node: Any) -> str:
    """The short name with its package, for a name that two packages share."""
    kind, colon, name = short_name(node).rpartition(":")
    return f"{kind}{colon}{node.package_name}.{name}"


def override_keys(node: Any) -> tuple[str, ...]:
    if node.resource_type == "source":
        return f"{node.source_name}.{node.name}", node.name
    return (node.name,)


def aliases(node: Any) -> tuple[str, ...]:
    short = short_name(node)
    if node.resource_type == "source":
        return short, full_name(node), short.removeprefix("source:")
    return short, full_name(node), node.name, short.replace(".v", "_v")


def ids_by_fqn(manifest: Any) -> dict[str, str] | None:
    """Unique ids by the names that `dbt ls` prints fastest. None if two nodes share a name."""
    names = [(".".join(node.fqn), id_) for id_, node in manifest.nodes.items()]
    names += [(full_name(source), id_) for id_, source in manifest.sources.items()]
    names += [
        (f"unit_test:{test.package_name}.{test.versioned_name}", id_)
        for id_, test in manifest.unit_tests.items()
    ]
    ids = dict(names)
    return ids if len(ids) == len(names) else None


class ExactSelectors:
    """Selectors that match one node. A bare name may also match a folder, package or other node."""

    def __init__(self, everything: Iterable[Any]) -> None:
        names: list[str] = []
        for node in everything:
            names += node.fqn
            if getattr(node, "version", None) is not None:
                names.append("_".join(node.fqn[-2:]))
        self._uses = Counter(".".join(names).split("."))

    def of(self, node: Any) -> str:
        name, kind = node.name, str(node.resource_type)
        if kind == "source":
            return _literal(full_name(node))
        if self._uses[name] == 1 and name.isidentifier() and getattr(node, "version", None) is None:
            return str(name)
        file = PurePath(node.original_file_path).name
        parts = [f"package:{node.package_name}", f"resource_type:{kind}", f"file:{_literal(file)}"]
        # A model or a seed has a file to itself.
        return ",".join(parts if kind in ("model", "seed") else [*parts, f"fqn:{_literal(name)}"])


def _literal(text: str) -> str:
    """Spaces, commas and graph operators are selector syntax, so match them by wildcard."""
    return re.sub(r"[\s,+@]", "?", glob.escape(text))
