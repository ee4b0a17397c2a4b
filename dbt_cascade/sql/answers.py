"""Follow a change from each input column to the output, and collect the results in a Reading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import reduce

from sqlglot.errors import ParseError, SqlglotError

from dbt_cascade.sql import selects
from dbt_cascade.sql.batches import Cut
from dbt_cascade.sql.context import Context
from dbt_cascade.sql.dialects import dialect_of
from dbt_cascade.sql.inputs import ANY_COLUMN, Table
from dbt_cascade.sql.links import TO_DATE, UNAFFECTED, Cause, Doubt, Link
from dbt_cascade.sql.parsing import Node, one_line, parse
from dbt_cascade.sql.reading import BatchFilter, Flow, MergeSafety, Output, Reading
from dbt_cascade.sql.rows import Change, Rows, Seed
from dbt_cascade.sql.values import BATCH, CONSTANT, MARKS, VOLATILE, Value
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation
from dbt_cascade.time.steps import DAY

_WHOLE_DAY = Relation.whole(Grain.DAY)


def read(sql: str, adapter_type: str, tables: Mapping[str, Table]) -> Reading:
    dialect = dialect_of(adapter_type)
    try:
        tree = parse(sql, dialect)
    except Exception as error:  # sqlglot also raises Python's own errors on some text.
        return Reading(Doubt(Cause.NOT_PARSED, _error_text(error)))
    try:
        return read_tree(Context(tree, dialect, tables, selects.read), tree)
    except Exception as error:  # A syntax tree that no rule expects must not stop a plan.
        return Reading(Doubt(Cause.UNKNOWN_SYNTAX, f"{type(error).__name__}: {_error_text(error)}"))


def read_tree(context: Context, tree: Node) -> Reading:
    return _Answers(context, tree).reading()


def _error_text(error: Exception) -> str:
    if isinstance(error, ParseError) and error.errors:
        found = error.errors[0]
        return one_line(
            f"{found['start_context'][-40:]}{found['highlight']}{found['end_context'][:40]}"
        )
    return one_line(str(error)) if isinstance(error, SqlglotError) or error.args else ""


class _Answers:
    def __init__(self, context: Context, tree: Node) -> None:
        self._context, self._tree = context, tree
        query = context.query(tree, 0, None)
        if unread := context.unread_tables():
            query = query.over(Rows(query, *(context.unknown(node, 0) for node in unread)))
        self._query = query
        known = {
            c.lower() for table in context.tables.values() for c in (*table.columns, *table.dates)
        }
        self._named = frozenset((context.names | known | set(query.sure)) - {""})
        names = [*query.sure, *sorted(self._named), ANY_COLUMN] if query.is_open else query.sure
        self._outputs = {name: value for name in names if name and (value := query.column(name))}
        self._names_of: dict[Value, list[str]] = {}
        for name, value in self._outputs.items():
            self._names_of.setdefault(value, []).append(name)

    def reading(self) -> Reading:
        context, query = self._context, self._query
        mentioned = {identifier.name.lower() for identifier in context.identifiers}
        # A column with no name cannot be tracked, so its inputs count as deciding the rows.
        unnamed = (value.uses for name, value in query.slots if name not in self._outputs)
        return Reading(
            columns=tuple(dict.fromkeys(name for name, _ in query.slots if name)),
            is_complete=query.is_in_order
            and len(query.sure) == len(query.slots)
            and "" not in query.sure,
            row_uses=frozenset(context.row_uses.union(*unnamed) - MARKS),
            volatile_columns=tuple(
                n for n, value in self._outputs.items() if VOLATILE in value.uses
            ),
            has_volatile_rows=VOLATILE in context.row_uses,
            batch_filters=tuple(map(self._batch_filter, context.cuts)),
            early_trims=tuple(dict.fromkeys(trim() for trim in context.early_trims)),
            other_batch_use=self._other_batch_use(),
            outputs={name: self._output(name, value) for name, value in self._outputs.items()},
            flows={
                t: self._flows(t) for t in context.tables if t in mentioned or t in context.scans
            },
            named=self._named,
        )

    def _output(self, name: str, value: Value) -> Output:
        implied = self._query.implied(value)
        row_links = {
            other_name: _simplified(link, other)
            for other, link in implied.items()
            for other_name in self._names_of.get(other, ())
            if other_name != name and link.is_proved and link.limit.is_bounded
        }
        holding = self._context.batch.holding(implied) if value.depth != CONSTANT else ALL_TIME
        uses, guesses = value.uses - MARKS, value.guesses & value.origins
        return Output(value.origins, guesses, uses, value.grain == DAY, holding, row_links)

    def _flows(self, table: str) -> dict[str, Flow]:
        undated = self._query.changes(Seed(table, None))
        if not undated:
            return {}
        flows = {"": Flow({name: _link(undated, value) for name, value in self._outputs.items()})}
        for column, start in self._context.scans[table].values.items():
            changes = self._query.changes(Seed(table, start))
            reached = dict.fromkeys(
                v for change in changes for v in change.bounds if v in self._names_of
            )
            links = {
                name: _link(changes, value) for value in reached for name in self._names_of[value]
            }
            holding = reduce(
                Relation.__or__, (self._context.batch.holding(c.bounds) for c in changes)
            )
            if links or holding != ALL_TIME:
                flows[column] = Flow(links, holding)
        return flows

    def _batch_filter(self, cut: Cut) -> BatchFilter:
        changes = self._query.changes(cut.seed)
        links = {name: _link(changes, value) for name, value in self._outputs.items()}
        missing = Link.unsure(Cause.NO_SUCH_COLUMN, "")
        usual = links.get(ANY_COLUMN) or next(
            (k for k, _ in Counter(links.values()).most_common() if k.limit == ALL_TIME), missing
        )
        links = {name: link for name, link in links.items() if link != usual}
        return BatchFilter(cut.fragment, cut.table, cut.batches, links | {ANY_COLUMN: usual})

    def _other_batch_use(self) -> MergeSafety | None:
        found = list(self._context.batch_uses)
        items = {item.alias.lower(): item for item in self._tree.selects}
        for name, value in self._outputs.items():
            if BATCH in value.uses:
                is_sure = value.depth == CONSTANT or not value.uses - {BATCH}
                reason = "uses a bound of its batch as a value"
                text = self._context.fragment(items[name]) if name in items else name
                found.append(MergeSafety("unsafe" if is_sure else "unsure", reason, text))
        if BATCH in self._context.row_uses:
            reason = "uses a bound of its batch for more than a range of dates"
            found.append(MergeSafety("unsure", reason, "model.batch"))
        return min(found, key=lambda use: use.verdict != "unsafe", default=None)


def _link(changes: list[Change], value: Value) -> Link:
    links = [change.link(value) for change in changes]
    return _simplified(reduce(Link.either, links), value) if links else UNAFFECTED


def _simplified(link: Link, value: Value) -> Link:
    """Widen a date to its whole day, and drop `may_be_null` if any date may differ anyway."""
    if link.limit == ALL_TIME:
        link = link._replace(
            relation=SAME if link.relation == NO_TIME else link.relation, may_be_null=False
        )
    relation, limit = (_whole_days(each, value) for each in (link.relation, link.limit))
    return link._replace(relation=relation, limit=limit)


def _whole_days(relation: Relation, value: Value) -> Relation:
    if relation == SAME or (value.grain != DAY and relation.then(TO_DATE.relation) != relation):
        return relation
    return relation.then(_WHOLE_DAY)
