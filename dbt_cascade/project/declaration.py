"""Validate a `meta.zhao` block against the schema that we ship, and read it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from jsonschema import Draft7Validator

from dbt_cascade.cascade.reach import CENTURY, Amount, Declaration, Offset, Reach, Side
from dbt_cascade.cascade.repair import Repair, Var, read_method
from dbt_cascade.errors import ModelError, suggestion
from dbt_cascade.time.grain import Grain

_SCHEMA = json.loads((files("dbt_cascade") / "schemas/meta_zhao.schema.json").read_bytes())
_VALIDATOR = Draft7Validator(_SCHEMA)
_WINDOW_KEYS = ("lookback", "lookback_to", "lookahead", "lookahead_to", "offsets")


def read_declaration(block: Any) -> Declaration:
    if block is None or block == {}:
        return Declaration()
    if error := next(_VALIDATOR.iter_errors(block), None):
        raise ModelError(_explain(error))
    back, back_overrides = _side(block, "lookback")
    ahead, ahead_overrides = _side(block, "lookahead")
    switches = {
        key: str(block[key]).strip().lower() == "true"
        for key in ("cumulative", "trimmed", "sparse", "audit")
        if key in block
    }
    return Declaration(
        Reach(back, ahead, _offsets(block, has_window=bool(back or ahead))),
        back_overrides,
        ahead_overrides,
        merge_batches=_whole(block["merge_batches"]) if "merge_batches" in block else None,
        repair=_repair(block["repair"]) if "repair" in block else None,
        is_written=any(key in block for key in _WINDOW_KEYS),
        **switches,
    )


def _repair(value: str | Mapping[str, Mapping[str, str]]) -> Repair:
    if isinstance(value, str):
        return Repair(read_method(value) or "replace")
    found = tuple(Var.read(str(name), text) for name, text in value["vars"].items())
    if all(var.bound in ("last_day", "end") for var in found):
        raise ModelError(
            "meta.zhao.repair.vars does not say where the dates begin. "
            "Give one var the value first_day, start or days_back."
        )
    return Repair("vars", found)


def _side(block: Mapping[str, Any], key: str) -> tuple[Side, dict[str, Amount]]:
    unit = Grain.named(block.get(f"{key}_unit", "day"))
    to = Grain.named(block[f"{key}_to"]) if f"{key}_to" in block else None
    overrides = {
        str(parent): _amount(amount, unit, f"{key}_overrides.{parent}")
        for parent, amount in block.get(f"{key}_overrides", {}).items()
    }
    return Side(_amount(block.get(key, 0), unit, key), unit, to), overrides


def _offsets(block: Mapping[str, Any], has_window: bool) -> tuple[Offset, ...]:
    offsets = [_offset(value, f"offsets.{n}") for n, value in enumerate(block.get("offsets", ()))]
    if offsets and has_window:  # A lookback or a lookahead holds around the batch itself too.
        offsets.insert(0, Offset())
    return tuple(dict.fromkeys(offsets))


def _offset(value: float | str, key: str) -> Offset:
    number, word = re.findall(r"([-+]?\d+)[.0]*\s*(\w*)", _plain(value))[0]
    amount, unit = int(number), Grain.named(word or "day")
    if abs(amount) > CENTURY[unit]:
        raise ModelError(f"meta.zhao.{key} is {amount} {unit.word}s, which is over 100 years.")
    return Offset(amount, unit) if amount else Offset()


def _amount(value: float | str, unit: Grain, key: str) -> Amount:
    if str(value).strip().lower() == "all":
        return "all"
    if (amount := _whole(value)) > CENTURY[unit]:
        raise ModelError(
            f"meta.zhao.{key} is {value} {unit.word}s, which is over 100 years. "
            "Write `all` to read everything."
        )
    return amount


def _plain(value: float | str) -> str:
    """A number as digits, where Python would write 1e+20."""
    return value if isinstance(value, str) else str(int(value))


def _whole(value: float | str) -> int:
    return int(_plain(value).partition(".")[0])


def _explain(error: Any) -> str:
    if error.validator == "additionalProperties" and not error.path:
        known = _SCHEMA["properties"]
        key = next(str(key) for key in error.instance if key not in known)
        hint = suggestion(key, known) or f" The keys are {', '.join(known)}."
        return f"meta.zhao has no key '{key}'.{hint}"
    key = ".".join(["meta.zhao", *map(str, error.path)])
    found = "empty" if error.instance is None else repr(error.instance)
    expected, _, more = error.schema["description"].partition(". ")
    return f"{key} must be {expected}, but is {found}.{f' {more}.' if more else ''}"
