"""A value for each node that depends on the values of other nodes, computed on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

Node = TypeVar("Node")
Value = TypeVar("Value")


class NodeMemo(dict[Node, Value]):
    """It computes the values of `needs(node)` first, without recursion, as chains can be long."""

    def __init__(
        self, needs: Callable[[Node], Iterable[Node]], compute: Callable[[Node], Value]
    ) -> None:
        self._needs, self._compute = needs, compute

    def __missing__(self, first: Node) -> Value:
        waiting = [first]
        while waiting:
            node = waiting[-1]
            if node in self:
                waiting.pop()
            elif missing := [other for other in self._needs(node) if other not in self]:
                waiting += missing
            else:
                self[node] = self._compute(node)
        return self[first]
