"""Read one item of FROM: a table, a subquery, a table function or an unnested array."""

from __future__ import annotations

from sqlglot import exp

from dbt_cascade.sql.function_kinds import makes_rows
from dbt_cascade.sql.parsing import Node, clauses
from dbt_cascade.sql.queries import Query, Source, every_column
from dbt_cascade.sql.terms import Terms
from dbt_cascade.sql.values import Value

_PLAIN_TABLE = {"this", "db", "catalog", "alias", "joins", "hints", "only"}


def is_bracketed_join(node: Node) -> bool:
    """Whether `node` is `(a join b on ...)`, which sqlglot parses as a subquery."""
    inner = node.this if isinstance(node, exp.Subquery) else None
    is_item = isinstance(inner, exp.Subquery) and bool(clauses(inner) & {"alias", "joins"})
    return is_item or isinstance(inner, exp.Table)


def read_source(node: Node, terms: Terms) -> Source:
    context, names = terms.context, terms.names
    is_name = isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier)
    is_wrapped = isinstance(node, exp.Lateral | exp.TableFromRows | exp.Table) and not is_name
    body = node.this if is_wrapped else node
    pivots = node.args.get("pivots") or []
    if is_name and clauses(node) <= _PLAIN_TABLE:
        query = context.table(node)
    elif isinstance(body, exp.Subquery) and not is_bracketed_join(body) and not pivots:
        # DuckDB needs no LATERAL to let a subquery name the items before it.
        is_lateral = isinstance(node, exp.Lateral) or context.dialect.name == "duckdb"
        query = context.query(body, names.depth + 1, names if is_lateral else names.outer)
    else:
        query = _generated_rows(node, terms, is_row_by_row=makes_rows(body))
    aliases = (part.args.get("alias") for part in (*reversed(pivots), node, body))
    alias = next((alias for alias in aliases if isinstance(alias, exp.TableAlias)), None)
    if alias and alias.columns:
        query = renamed(query, [context.name(column) for column in alias.columns])
    name = alias.this if alias else node.this if is_name else None
    source = Source(query, context.name(name), names.depth)
    source.is_computed = not is_name and not (isinstance(node, exp.Subquery) and query.origins)
    names.sources.append(source)
    return source


def read_array(node: Node, terms: Terms) -> Source:
    """Read an array in ClickHouse's ARRAY JOIN. After the join, its name means one element."""
    query = _generated_rows(node, terms, is_row_by_row=True)
    source = Source(query, node.alias.lower(), terms.depth)
    terms.names.sources.append(source)
    terms.names.merged.append(
        (node.alias_or_name.lower(), source.own(Value(query.depth)), {source})
    )
    return source


def _generated_rows(node: Node, terms: Terms, *, is_row_by_row: bool) -> Query:
    """The rows of UNNEST, of a table function, or of a table with PIVOT or the like."""
    query = terms.context.unknown(node, terms.depth + 1)
    columns = [] if query.origins else list(node.find_all(exp.Column))
    terms.context.row_uses.update(*(terms.value(column).uses for column in columns))
    if columns and not is_row_by_row:
        terms.unknown.append(node)  # The function may keep state from one row to the next.
    return query


def renamed(query: Query, names: list[str]) -> Query:
    """Apply `as t(a, b)`, which renames columns by their position."""
    if query.is_in_order:
        all_names = [*names, *(name for name, _ in query.slots[len(names) :])]
        values = [value for _, value in query.slots]
        return Query([query], query.depth, list(zip(all_names, values, strict=False)))

    def unplaced(name: str) -> Value:
        value = Value(query.depth, inputs=every_column(query))
        value.node = exp.column(name)
        return value

    return Query([query], query.depth, [(name, unplaced(name)) for name in names], unplaced)
