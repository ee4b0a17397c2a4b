"""The rule for window functions: a changed row alters the rows that have it in their window."""

from __future__ import annotations

from dataclasses import dataclass

from sqlglot import exp

from dbt_cascade.sql import frames
from dbt_cascade.sql.groups import calendar_keys
from dbt_cascade.sql.links import Cause, Doubt, Link
from dbt_cascade.sql.parsing import Node
from dbt_cascade.sql.rows import Change, Rows, Seed, always, deduce, doubt_all_but, parameters
from dbt_cascade.sql.terms import Terms, function_in, window_definitions
from dbt_cascade.sql.values import Bounds, Value
from dbt_cascade.time.relations import ALL_TIME


@dataclass(frozen=True)
class Window:
    keys: tuple[Value, ...]
    doubt: Doubt
    order: Value | None = None
    reach: Link | None = None
    """From `order` in the changed row to `order` in the rows that see it."""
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
        own = change.bounds.get(window.order) if window.order else None
        # NULL sorts at one end, from where an open frame takes it to every date.
        if (
            window.order
            and window.reach
            and own
            and (window.reach.limit.is_bounded or not own.may_be_null)
        ):
            seen = own.then(window.reach)
            if window.order.may_be_null and not window.reach.limit.is_bounded:
                seen = seen.or_null()
            bounds = {
                v: link
                for v, link in bounds.items()
                if v.base is not window.order.base or v in window.keys or v.depth < self._depth
            }
            bounds[window.order] = seen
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
    context, function = terms.context, function_in(node.this)
    definitions = window_definitions(node)
    text = ", ".join(context.fragment(window) for window in definitions)
    partition, order = _part(node, "partition_by") or [], _part(node, "order")
    keys = (*map(terms.value, partition), *calendar_keys(partition, terms))
    is_known = isinstance(function, exp.AggFunc) and not definitions[-1].args.get("alias")
    doubt = Doubt(Cause.WINDOW_BY_KEY, text)
    for ordered in order.expressions if order else ():
        value, unit = frames.order_date(ordered.this, terms)
        if value not in keys:
            reach = frames.reach(
                function,
                _part(node, "spec"),
                is_descending=bool(ordered.args.get("desc")),
                unit=unit,
                text=text,
                dialect=context.dialect.name,
            )
            is_total = not keys and reach is not None and reach.relation == ALL_TIME
            if reach and reach.relation == ALL_TIME:
                reach = None
            return Window(keys, (reach and reach.doubt) or doubt, value, reach, is_total)
        if _part(node, "spec"):
            break  # A frame measures along the first key only.
    return Window(keys, doubt, is_total=is_known and not keys and not _part(node, "spec"))
