"""Find where a query starts and ends in its text."""

from __future__ import annotations

from sqlglot import TokenType
from sqlglot.errors import TokenError

from dbt_cascade.sql import parsing
from dbt_cascade.sql.dialects import dialect_of


def query_span(sql: str, dialect: str) -> tuple[int, int] | None:
    """The span without outer comments or a last semicolon. None unless there is one statement."""
    try:
        tokens = parsing.grammar(dialect_of(dialect).name).tokenize(sql)
    except TokenError:
        return None
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    if not tokens or any(token.token_type is TokenType.SEMICOLON for token in tokens):
        return None
    return tokens[0].start, tokens[-1].end + 1
