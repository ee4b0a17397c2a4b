"""Work out what a condition proves about dates. Skipping a part is safe: it only proves less."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from dbt_cascade.sql.batches import Cut
from dbt_cascade.sql.comparisons import Comparison, comparisons_in
from dbt_cascade.sql.date_parts import is_made_from, periods_of_pairs
from dbt_cascade.sql.links import IDENTITY, Cause, Link
from dbt_cascade.sql.parsing import Node, bare
from dbt_cascade.sql.reading import MergeSafety
from dbt_cascade.sql.rows import Facts, Filter, Rows, deduce
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import BATCH, CONSTANT, Value, hull
from dbt_cascade.time.relations import SAME, Relation
from dbt_cascade.time.steps import DAY


@dataclass
class Condition:
    facts: Facts = field(default_factory=Facts)
    parts: list[tuple[Node, Value]] = field(default_factory=list)
    """The expressions that AND joins."""
    limits: list[tuple[Value, Relation, str]] = field(default_factory=list)
    """For each filter on the batch: the date that it tests, the batches that keep it, its SQL."""

    def filtered(self, rows: Rows, terms: Terms) -> Rows:
        for limit in self.limits:
            rows = Cut(rows, *limit)
            terms.context.cuts.append(rows)
        return Filter(rows, self.facts) if self.facts.links else rows


def read_condition(nodes: list[Node], terms: Terms, *, is_summed: bool = False) -> Condition:
    """Read the AND of `nodes`.

    `is_summed` says that the select adds up all matching rows. A comparison with one open end is
    then a running total, and not an as-of join.
    """
    condition, context = Condition(), terms.context
    condition.parts = [
        (part, terms.value(part)) for node in nodes for part in _split(node, exp.And)
    ]
    found = [list(comparisons_in(part, terms)) for part, _ in condition.parts]
    reader = _Reader(terms, [comparison for some in found for comparison in some], is_summed)
    for (part, value), comparisons in zip(condition.parts, found, strict=True):
        reader.add(part, comparisons, condition.facts)
        limits = [reader.batch_limit(comparison) for comparison in comparisons]
        condition.limits += filter(None, limits)
        is_limit = all(limits) and len(limits) == 1 + isinstance(part, exp.Between)
        context.row_uses |= value.uses - {BATCH} if is_limit else value.uses
    reader.add_periods(condition.facts)
    return condition


def _split(node: Node, connector: type[Node]) -> Iterator[Node]:
    pending = [node] if node else []
    while pending:
        part = bare(pending.pop())
        if isinstance(part, connector):
            pending += [part.expression, part.this]
        else:
            yield part


class _Reader:
    def __init__(self, terms: Terms, comparisons: list[Comparison], is_summed: bool) -> None:
        self._terms, self._all, self._is_summed = terms, comparisons, is_summed

    def add(self, part: Node, comparisons: list[Comparison], facts: Facts) -> None:
        for comparison in comparisons:
            self._compare(comparison, facts)
        if isinstance(part, exp.Or):
            cases = [self._facts(case) for case in _split(part, exp.Or)]
            self._either(cases, facts)
        elif isinstance(part, exp.In) and part.expressions and not part.args.get("negate"):
            value, cases = self._terms.value(part.this), []
            for option in map(self._terms.value, part.expressions):
                cases.append(Facts())
                if option.owners:
                    self._compare(Comparison(value, "=", option, part), cases[-1])
            self._either(cases, facts)

    def add_periods(self, facts: Facts) -> None:
        pairs = [(each.low, each.high) for each in self._all if each.operator == "="]
        for one, other in periods_of_pairs(pairs, self._terms):
            self._compare(Comparison(one, "=", other, None), facts)

    def _facts(self, node: Node) -> Facts:
        facts = Facts()
        for part in _split(node, exp.And):
            self.add(part, list(comparisons_in(part, self._terms)), facts)
        return facts

    def _either(self, cases: list[Facts], facts: Facts) -> None:
        if not all(case.links for case in cases):
            return
        facts.not_null |= set.intersection(*(case.not_null for case in cases))
        for start in dict.fromkeys(v for value in cases[0].links for v in (value, value.base)):
            common = hull([deduce({start: IDENTITY}, (), case) for case in cases])
            for value, link in common.items():
                if value.base is not start.base:
                    facts.add(start, value, link)

    def _compare(self, comparison: Comparison, facts: Facts) -> None:
        low, operator, high, _, margin = comparison
        if operator != "is":
            facts.not_null |= {low, high, low.base, high.base}
        if operator in ("=", "is"):
            upward = downward = IDENTITY
        else:
            # `a < b` proves a gap of one second only if `b` has no fraction of a second.
            gap = Relation.seconds(operator == "<" and high.grain > 0)
            margin += DAY if operator == "<" and not high.grain else 0
            least = _floor(low).then(gap).then(_ceiling(high))
            most = _floor(high).then(gap.inverse()).then(_floor(low))
            upward = self._open_ended_link(comparison, least, least.onward(), margin)
            downward = self._open_ended_link(comparison, most, most.backward(), margin)
        facts.add(low, high, upward)
        facts.add(high, low, downward)

    def _open_ended_link(
        self, comparison: Comparison, end: Relation, limit: Relation, margin: int
    ) -> Link:
        low, _, high, node, _ = comparison
        if CONSTANT in (low.depth, high.depth):
            return Link.proved(limit, margin=margin)
        link = Link.proved(limit, self._terms.context.fragment(node), margin)
        is_period = any(
            (other.high.base is low.base and _are_two_columns(other.low, high))
            or (other.low.base is high.base and _are_two_columns(other.high, low))
            for other in self._all
        )
        may_end = any(
            is_made_from(other.low, low) or is_made_from(other.low, high) for other in self._all
        )
        if self._is_summed and not (is_period or may_end) and low.owners != high.owners:
            return link
        cause = Cause.VALIDITY_JOIN if is_period else Cause.AS_OF_JOIN
        return link._replace(relation=end, doubt=self._terms.context.doubt(cause, node))

    def batch_limit(self, comparison: Comparison) -> tuple[Value, Relation, str] | None:
        """The entry for `Condition.limits`, if `comparison` is a filter on the batch.

        Only `date >= start` and `date < end`, with any shift, widen when batches are merged.
        `date = start` is also a filter on the batch, but it makes merging unsafe.
        """
        low, operator, high, node, _ = comparison
        context, batch = self._terms.context, self._terms.context.batch
        bound, date = (low, high) if low.depth == CONSTANT else (high, low)
        if bound.depth != CONSTANT or BATCH in date.uses:
            return None
        is_equal = operator in ("=", "is")
        if is_equal:
            reason = "keeps only the rows at one bound of its batch"
            context.batch_uses.append(MergeSafety("unsafe", reason, context.fragment(node)))
        facts = Facts()
        self._compare(comparison, facts)
        bounds = deduce({date: IDENTITY}, (), facts)
        end = bound.base if is_equal else batch.start if bound is low else batch.end
        if bound.base is not end or end not in bounds or bounds[end].is_loose:
            return None
        return date, batch.holding(bounds), context.fragment(node)


def _are_two_columns(one: Value, other: Value) -> bool:
    return one.base is not other.base and bool(one.owners & other.owners)


def _floor(value: Value) -> Relation:
    return Relation.floor(value.grain) if value.grain > 1 else SAME


def _ceiling(value: Value) -> Relation:
    return Relation.seconds(max(value.grain - 1, 0)).then(_floor(value))
