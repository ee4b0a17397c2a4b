"""Shorten the long lists of windows that describe a change but decide no batch.

20,000 changed hours may pass through each of a hundred views. The cascade follows them exactly, but
to write them all out for each view would cost far more than the work.
"""

from __future__ import annotations

from dataclasses import replace

from dbt_cascade.cascade.graph import Kind, Node
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.time.ranges import Ranges

MOST_WINDOWS = 500


class Outlines:
    def __init__(self) -> None:
        # Keyed by id(), as a view mostly passes on the same object. Each entry keeps its ranges
        # alive, so that no other object can get that id.
        self._known: dict[int, tuple[Ranges, Ranges]] = {}

    def of(self, ranges: Ranges) -> Ranges:
        if len(ranges.windows) <= MOST_WINDOWS:
            return ranges
        if id(ranges) not in self._known:
            self._known[id(ranges)] = ranges, ranges.outline(MOST_WINDOWS)
        return self._known[id(ranges)][1]

    def of_node(self, node: Node, ranges: Ranges) -> Ranges:
        """A model that is rebuilt by its dates keeps every window."""
        return ranges if node.kind in (Kind.MICROBATCH, Kind.INCREMENTAL) else self.of(ranges)

    def of_causes(self, causes: tuple[Cause, ...]) -> tuple[Cause, ...]:
        if all(len(cause.ranges.windows) <= MOST_WINDOWS for cause in causes):
            return causes
        return tuple(replace(cause, ranges=self.of(cause.ranges)) for cause in causes)
