"""As in `dbt build`, a model waits for a test if it is downstream of all that the test reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import and_


class Gates:
    """Sets of models are bit masks, so that thousands of tests cost little."""

    def __init__(self, parents: Mapping[str, Sequence[str]], built: Iterable[str]) -> None:
        """`parents` holds every node, parents first. Only those in `built` can be held back."""
        is_built = set(built)
        self._ids = [id_ for id_ in parents if id_ in is_built]
        bits = {id_: 1 << index for index, id_ in enumerate(self._ids)}
        self._below = dict.fromkeys(parents, 0)
        for id_ in reversed(list(parents)):
            if mask := self._below[id_] | bits.get(id_, 0):
                for parent in parents[id_]:
                    self._below[parent] |= mask

    def first_held_by(self, read: Iterable[str]) -> Iterator[str]:
        """The first models that wait for a test of `read`. Later models wait for these anyway."""
        held = reduce(and_, (self._below[id_] for id_ in read))
        while held:
            lowest = held & -held
            first = self._ids[lowest.bit_length() - 1]
            yield first
            held &= ~(lowest | self._below[first])
