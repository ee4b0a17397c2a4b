"""The text of the macros that a piece of Jinja may call.

dbt records only the calls that it meets while it parses, and so misses those in hooks and under
`if is_incremental()`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

_CALLED = re.compile(r"""(\w+)\s*\(|dispatch\s*\(\s*['"](\w+)""")


class MacroTexts:
    """The macros of the project and its packages, without those of dbt and its adapters."""

    def __init__(self, manifest: Manifest) -> None:
        from dbt.adapters.factory import get_adapter_package_names

        built_in = set(get_adapter_package_names(None))
        self._texts: dict[str, list[str]] = {}
        for macro in manifest.macros.values():
            if macro.package_name not in built_in:
                self._texts.setdefault(_without_adapter(macro.name), []).append(macro.macro_sql)

    @property
    def names(self) -> list[str]:
        return list(self._texts)

    def with_called(self, text: str) -> Iterator[str]:
        """`text`, and each macro that it may call, directly or not, in any package."""
        waiting, seen = [text], set()
        while waiting:
            yield (text := waiting.pop())
            for called, dispatched in _CALLED.findall(text):
                if (name := _without_adapter(called or dispatched)) not in seen:
                    seen.add(name)
                    waiting += self._texts.get(name, ())


def _without_adapter(name: str) -> str:
    """A dispatch of `x` may lead to any `adapter__x`."""
    return name.partition("__")[2] or name
