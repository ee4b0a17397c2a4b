"""Changes to a text, each by its place in the text as it was."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


class CannotFixError(Exception):
    """Says why a model is left as it is."""


@dataclass(frozen=True, slots=True)
class Edit:
    start: int
    end: int
    text: str

    @classmethod
    def insert(cls, position: int, text: str) -> Edit:
        return cls(position, position, text)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """New lines end as the text's own do. Insertions at one place keep their order."""
    newline = "\r\n" if "\r\n" in text else "\n"
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[position : edit.start], edit.text.replace("\n", newline)]
        position = edit.end
    return "".join([*pieces, text[position:]])


def indentation_at(text: str, position: int) -> str | None:
    """The blanks before `position`, if nothing else is before it on its line."""
    before = text[text.rfind("\n", 0, position) + 1 : position]
    return None if before.strip() else before
