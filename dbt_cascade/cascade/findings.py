"""A mistake in a model, with the way to fix it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from dbt_cascade.cascade.graph import Node

NEEDS_REPAIR = "needs_repair"
FIX_CAN_DO_IT = "`dbt-cascade check --fix` can do this for you."


@dataclass(frozen=True)
class Finding:
    model: str
    file: str
    code: str
    message: str
    fix: str
    stops_run: bool
    sql: str = ""
    """The SQL that causes the finding, if there is any."""

    @property
    def is_mistake(self) -> bool:
        """False for a suggestion, which does not make `check` fail."""
        return self.code != NEEDS_REPAIR

    @property
    def advice(self) -> str:
        see = f" See `{self.sql}`." if self.sql else ""
        return f"{self.message}{see} {self.fix}"

    def __str__(self) -> str:
        return f"{self.model} ({self.file}): {self.advice}"


class Problem(NamedTuple):
    """A finding that is not yet attached to a model."""

    code: str
    message: str
    fix: str
    stops_run: bool
    sql: str = ""

    def of(self, node: Node) -> Finding:
        return Finding(node.name, node.file, *self)
