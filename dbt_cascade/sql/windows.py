"""The rule for window functions: a changed row affects the rows that have it in their window."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlglot import exp

from dbt_cascade.sql.date_parts import is_made_from, periods_of_keys
from dbt_cascade.sql.frames import Frame
from dbt_cascade.sql.function_kinds import function_in
from dbt_cascade.sql.links import Cause, Doubt, Link
from dbt_cascade.sql.parsing import Node
from dbt_cascade.sql.rows import Change, Rows, Seed, always, deduce, doubt_all_but, parameters
from dbt_cascade.sql.terms import Terms, window_definitions
from dbt_cascade.sql.values import Bounds, Choice, Value
from dbt_cascade.time.relations import ALL_TIME, SAME


@dataclass(frozen=True)
class Window:
    keys: tuple[Value, ...]
    doubt: Doubt
    order: Value | None = None
    reach: Link | None = None
    """From `order` in the changed row to `order` in the rows whose frame holds it."""
    is_total: bool = False


class Windows(Rows):
    def __init__(self, rows: Rows, depth: int, windows: list[Window]) -> None:
        super().__init__(rows)
        self._depth = depth
        alike = {
            (w.keys, w.order, w.reach and w.reach[:2], w.is_total): w for w in reversed(windows)
        }
        self.windows = list(reversed(alike.values()))
        self.picks: list[tuple[Window, Value, Value]] = []
        """Each function such as `min(x) over w`, with its window and its `x`."""

    def _changes(self, seed: Seed) -> list[Change]:
        found = []
        for change in super()._changes(seed):
            found += [change, *(self.spread(change, window) for window in self.windows)]
        return (
            [Change(self._with_picks(bounds), rest) for bounds, rest in found]
            if self.picks
            else found
        )

    def spread(self, change: Change, window: Window) -> Change:
        if window.is_total:
            total = Link.proved(ALL_TIME, window.doubt.fragment)
            return Change(parameters(change.bounds, self._depth), always(total))
        bounds = doubt_all_but(window.keys, change.bounds, self._depth, window.doubt)
        order, reach = window.order, window.reach
        own = change.bounds.get(order) if order and order.depth == self._depth else None
        # NULL sorts first or last, so an open frame can connect it to every date.
        if order and reach and own and (reach.limit.is_bounded or not own.may_be_null):
            # Drop the guesses for functions of the same date. They are deduced from the frame.
            bounds = {
                v: b for v, b in bounds.items() if v.base is not order.base or b.limit != ALL_TIME
            }
            seen = own.then(reach)
            bounds[order] = (
                seen.or_null() if order.may_be_null and not reach.limit.is_bounded else seen
            )
        return Change(deduce(bounds, self.inputs), change.otherwise)

    def _with_picks(self, bounds: Bounds) -> Bounds:
        picks = {}
        for window, pick, picked in self.picks:
            peers = deduce(
                doubt_all_but(window.keys, bounds, self._depth, window.doubt), self.inputs
            )
            if picked in peers:
                picks[pick] = peers[picked].or_null() if window.order else peers[picked]
        return deduce(bounds | picks)


def read_windows(rows: Rows, terms: Terms) -> Windows:
    windows = [_read_window(node, terms) for node, _, _ in terms.windows]
    step = Windows(rows, terms.depth, windows)
    for window, (node, pick, picked) in zip(windows, terms.windows, strict=True):
        if (
            picked
            and node.this.key in ("min", "max", "firstvalue", "lastvalue")
            and not _part(node, "spec")
        ):
            step.picks.append((window, pick, picked))
    return step


def _part(node: Node, name: str) -> Node:
    return next(filter(None, (window.args.get(name) for window in window_definitions(node))), None)


def _read_window(node: Node, terms: Terms) -> Window:
    definitions, order, spec = window_definitions(node), _part(node, "order"), _part(node, "spec")
    text = ", ".join(map(terms.context.fragment, definitions))
    keys = [terms.value(key) for key in _part(node, "partition_by") or ()]
    keys += periods_of_keys(keys, terms)
    window = Window(tuple(keys), Doubt(Cause.WINDOW_BY_KEY, text))
    # A frame measures along the first key only.
    for ordered in (order.expressions if order else [])[: 1 if spec else None]:
        frame = Frame(function_in(node.this), spec, ordered, terms)
        if frame.date not in keys:
            return _ordered(window, frame.date, frame.reach(text))
    is_known = isinstance(function_in(node.this), exp.AggFunc) and not definitions[-1].text("alias")
    return replace(
        window,
        doubt=_ambiguous_name(keys) or window.doubt,
        is_total=is_known and not keys and not spec,
    )


def _ambiguous_name(values: Iterable[Value]) -> Doubt | None:
    """The doubt about a name that may be an alias or a column. The user can fix that cause."""
    return next(
        (value.doubt for value in values if isinstance(value, Choice) and value.doubt), None
    )


def _ordered(window: Window, date: Value, reach: Link | None) -> Window:
    if unclear := _ambiguous_name([*window.keys, date]):
        window = replace(window, doubt=unclear)
        reach = reach and Link(SAME, reach.limit, unclear)
    if reach is None or reach.relation == ALL_TIME:
        return replace(window, order=date, is_total=bool(reach) and not window.keys)
    if not reach.limit.is_bounded and any(is_made_from(key, date) for key in window.keys):
        reach = Link(SAME, reach.limit, window.doubt)  # The partition may end the frame sooner.
    return replace(window, doubt=reach.doubt or window.doubt, order=date, reach=reach)
