"""Fix what `check` finds, wherever the SQL proves what the fix must be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from dbt_cascade.api.workspace import Workspace
from dbt_cascade.cascade.findings import Finding
from dbt_cascade.cascade.graph import Node
from dbt_cascade.project.fixing.block_edits import Read
from dbt_cascade.project.fixing.edits import CannotFixError, Edit, edited
from dbt_cascade.project.fixing.model_fix import FIXABLE, ModelFix, fix_model
from dbt_cascade.project.fixing.rewriting import Rewrite, rewrite_all
from dbt_cascade.project.graphing import PACKAGE

_BY_HAND = "--fix cannot fix this kind of finding, so edit the model yourself"


class Unfixed(NamedTuple):
    finding: Finding
    reason: str


@dataclass(frozen=True)
class Fixes:
    fixed: tuple[Finding, ...]
    left: tuple[Unfixed, ...]
    _rewrites: tuple[Rewrite, ...] = field(repr=False)

    @property
    def files(self) -> tuple[str, ...]:
        """The files that change, by their paths in the project."""
        return tuple(rewrite.name for rewrite in self._rewrites)

    @property
    def diff(self) -> str:
        """A unified diff, which `git apply` accepts."""
        return "".join(rewrite.diff for rewrite in self._rewrites)

    def write(self) -> None:
        """Write the fixes. If one file cannot be written, no file is changed."""
        rewrite_all(self._rewrites)


def find_fixes(workspace: Workspace, nodes: Sequence[Node]) -> Fixes:
    root = workspace.dbt.root

    @cache
    def read(name: str) -> str:
        try:
            return (root / name).read_bytes().decode()
        except (OSError, UnicodeDecodeError) as error:
            raise CannotFixError(f"{name} cannot be read: {error}") from None

    fixed, left = [], []
    edits: dict[str, list[Edit]] = {}
    for node in nodes:
        findings = workspace.all_findings(node)
        if not any(finding.code in FIXABLE for finding in findings):
            left += [Unfixed(finding, _BY_HAND) for finding in findings]
            continue
        try:
            fix = _fix(workspace, node, read)
        except CannotFixError as error:
            left += [Unfixed(finding, str(error)) for finding in findings]
            continue
        fixed += [finding for finding in findings if finding.code not in fix.codes_left]
        left += [Unfixed(f, _BY_HAND) for f in findings if f.code in fix.codes_left]
        for name, more in fix.edits.items():
            edits.setdefault(name, []).extend(more)
    rewrites = (
        Rewrite(root, name, read(name), edited(read(name), edits[name]))
        for name in sorted(edits)
        if edits[name]
    )
    return Fixes(tuple(fixed), tuple(left), tuple(rewrites))


def _fix(workspace: Workspace, node: Node, read: Read) -> ModelFix:
    dbt = workspace.dbt
    model, metadata = dbt.manifest.nodes[node.unique_id], dbt.manifest.metadata
    if model.package_name != metadata.project_name:
        raise CannotFixError(f"it belongs to the installed package {model.package_name}")
    needs_macros = any(f.code == "needs_window" for f in workspace.findings(node))
    if needs_macros and f"macro.{PACKAGE}.wref" not in dbt.manifest.macros:
        raise CannotFixError(f"the fix needs the {PACKAGE} macro package in packages.yml")
    fix = fix_model(workspace.graph, node, model, str(metadata.adapter_type), read)
    for name in (name for name, edits in fix.edits.items() if edits):
        path = (dbt.root / name).resolve()
        if path.is_relative_to(dbt.packages_dir.resolve()):
            raise CannotFixError(f"{name} is a link into an installed package")
        if not path.stat().st_mode & 0o200:
            raise CannotFixError(f"{name} is read-only")
    return fix
