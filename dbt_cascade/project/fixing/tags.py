"""Find a model's Jinja tags and their positions, which Jinja's own syntax tree does not keep."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dbt_cascade.cascade.model_text import JINJA

_OPENERS = ("variable_begin", "block_begin", "comment_begin")
_CLOSERS = ("variable_end", "block_end", "comment_end")
_BLOCKS = ("if", "for", "macro", "call", "filter", "with", "set")
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class Tag:
    start: int
    end: int
    is_printed: bool
    tokens: tuple[Token, ...]
    """The tokens between the braces, without whitespace. A comment has none."""

    @property
    def first_word(self) -> str:
        return self.tokens[0].text if self.tokens else ""

    @property
    def nesting(self) -> int:
        """1 where it opens a block, and -1 where it closes one."""
        word = "" if self.is_printed else self.first_word
        is_assignment = word == "set" and any(token.text == "=" for token in self.tokens)
        return -1 if word.startswith("end") else int(word in _BLOCKS and not is_assignment)

    def calls(self, name: str, in_package: bool = False) -> Iterator[Sequence[Token]]:
        """For each call of `name`, the tokens from there to the end of the tag.

        Calls with a package prefix count only if `in_package` is set.
        """
        words = ["", *(token.text for token in self.tokens), ""]
        for index, word in enumerate(words[1:-1]):
            if word == name and (in_package or words[index] != ".") and words[index + 2] == "(":
                yield self.tokens[index:]


def tags_in(text: str) -> Iterator[Tag]:
    # Jinja drops carriage returns, which would shift every later position.
    text, position = text.replace("\r", " "), 0
    inside: list[Token] = []
    for _, kind, value in JINJA.lex(text):
        token = Token(kind, value, text.index(value, position))
        position = token.end
        if kind in _OPENERS:
            inside = [token]
        elif kind in _CLOSERS:
            end = token.start + len(value.rstrip())
            yield Tag(inside[0].start, end, kind == "variable_end", tuple(inside[1:]))
        elif kind not in ("whitespace", "comment", "data"):
            inside.append(token)


def items_in(tokens: Sequence[Token]) -> tuple[list[Sequence[Token]], Sequence[Token]]:
    """The comma-separated items in the bracket that opens `tokens`, and the tokens after it."""
    items, first, depth = [], 1, 0
    for index, token in enumerate(tokens):
        depth += _NESTING.get(token.text, 0)
        if not depth or (depth == 1 and token.text == ","):
            items.append(tokens[first:index])
            first = index + 1
        if not depth:
            break
    return [item for item in items if item], tokens[first:]
