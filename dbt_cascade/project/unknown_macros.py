"""Find calls to macros that do not exist. dbt parses past them, and so misses the refs inside."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from dbt_cascade.cascade.findings import Finding, Problem
from dbt_cascade.cascade.graph import Graph, Node
from dbt_cascade.cascade.model_text import OUR_MACROS, Call, text_of
from dbt_cascade.errors import suggestion
from dbt_cascade.project.graphing import PACKAGE

if TYPE_CHECKING:
    from dbt.contracts.graph.manifest import Manifest

# Matched on the text backwards, where it starts with a bracket and so is found many times faster.
_DOTTED_CALL = re.compile(r"\( *(\w+)\.(\w+)")


class UnknownMacros:
    def __init__(self, manifest: Manifest, graph: Graph) -> None:
        self._graph = graph
        self._findings: dict[Node, list[Finding]] = {}
        self._packages: dict[str, set[str]] = {}
        for macro in manifest.macros.values():
            self._packages.setdefault(macro.package_name, set()).add(macro.name)

    def findings(self, node: Node) -> list[Finding]:
        if node not in self._findings:
            self._findings[node] = [p.of(node) for p in dict.fromkeys(self._problems(node))]
        return self._findings[node]

    def _problems(self, node: Node) -> Iterator[Problem]:
        """In a macro such a call fails dbt's own parse, so only the model's text matters."""
        for call in text_of(self._graph, node).calls if self._is_suspect(node.code.text) else ():
            # A call under an `if` may be meant for a package that only other targets have.
            is_meant = not call.is_conditional or call.macro in OUR_MACROS
            if is_meant and call.owner and self._is_unknown(call.owner, call.macro):
                yield self._problem(call)

    def _is_suspect(self, text: str) -> bool:
        """A quick test that saves most models a parse. The parse rules out matches in plain SQL."""
        calls = set(_DOTTED_CALL.findall(text[::-1]))
        return any(self._is_unknown(owner[::-1], macro[::-1]) for macro, owner in calls)

    def _is_unknown(self, owner: str, macro: str) -> bool:
        if owner in self._builtins:
            return False
        if owner in self._packages:
            return macro not in self._packages[owner] and not hasattr(dict, macro)
        return True

    @cached_property
    def _builtins(self) -> set[str]:
        from dbt.context.providers import ModelContext

        members = {*ModelContext._context_members_, *ModelContext._context_attrs_}
        return members | {"dbt", "context", "builtins", "loop", "varargs", "kwargs", "dict"}

    def _problem(self, call: Call) -> Problem:
        owner, macro = str(call.owner), call.macro
        if owner in self._packages:
            cause = f"the package {owner} has no such macro"
            fix = suggestion(macro, self._packages[owner]).strip() or "Correct the name."
        else:
            cause = f"the project has no package {owner}"
            fix = "Add the package to packages.yml, and run `dbt deps`."
            if macro in OUR_MACROS and owner != PACKAGE:
                fix = f"Write {PACKAGE}.{macro}()."
        message = (
            f"it calls {owner}.{macro}(), but {cause}. dbt cannot run the model, and does "
            "not see the parents that the call would read."
        )
        arguments = ", ".join("..." if name is None else repr(name) for name in call.names)
        return Problem("unknown_macro", message, fix, True, f"{owner}.{macro}({arguments})")
