"""Edits to a text. Their positions all refer to the original text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


class CannotFixError(Exception):
    """Its message says why the model was not fixed."""


@dataclass(frozen=True, slots=True)
class Edit:
    start: int
    end: int
    text: str

    @classmethod
    def insert(cls, position: int, text: str) -> Edit:
        return cls(position, position, text)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Apply the edits, with the text's own line endings. Inserts at one place keep their order."""
    newline = "\r\n" if "\r\n" in text else "\n"
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[position : edit.start], edit.text.replace("\n", newline)]
        position = edit.end
    return "".join([*pieces, text[position:]])


def indentation_at(text: str, position: int) -> str | None:
    """The whitespace before `position` on its line, or None if other text comes before it."""
    before = text[text.rfind("\n", 0, position) + 1 : position]
    return None if before.strip() else before
