"""Whether a stored column can hold the values of another type, judged by the types' names."""

from __future__ import annotations

import re
from math import inf

_FAMILIES = {
    "whole": r"(u|big|small|tiny|huge|long|ubig|usmall|utiny|uhuge)?int(eger)?\d*|long|short",
    "decimal": r"(big)?(decimal|numeric)|number|fixed",
    "float": r"float\d*|double( precision)?|real",
    "text": r"n?(var)?char(acter)?( varying)?|text|string|unicode",
    "date": r"date(32)?",
    "timestamp": r"(timestamp|datetime).*",
    "boolean": r"bool(ean)?",
}
_SINGLE = ("float", "real", "float4", "float32")
_DOUBLE = ("double", "double precision", "float8", "float64")


def family_of(type_name: str) -> str | None:
    bare = re.sub(r"\(.*?\)", "", type_name).strip().lower()
    return next((name for name, words in _FAMILIES.items() if re.fullmatch(words, bare)), None)


def can_hold(stored: str, given: str) -> bool:
    """False if an insert would round or convert the values. Unknown types are assumed to fit."""
    families = family_of(stored), family_of(given)
    if None in families or families == ("timestamp", "date"):
        return True
    if stored.lower() in _SINGLE and given.lower() in _DOUBLE:
        return False
    kept, needed = _decimals(stored), _decimals(given)
    if kept is not None and needed is not None:
        return kept >= needed
    return families[0] == families[1]


def _decimals(type_name: str) -> float | None:
    """How many digits a number keeps after the point."""
    family = family_of(type_name)
    if family == "decimal" and (scale := re.search(r"\(\d+(?:, ?(\d+))?\)", type_name)):
        return int(scale[1] or 0)
    return {"whole": 0, "decimal": inf, "float": inf}.get(family or "")
