"""Set keys in the source text of a mapping: YAML, a Jinja dict or the arguments of a call."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from dbt_cascade.project.fixing.edits import CannotFixError, Edit, indentation_at
from dbt_cascade.project.fixing.tags import Token, items_in

_CONSTANTS = ("true", "false", "none")


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    is_computed: bool
    mapping: WrittenMapping | None
    padding: str = ""


@dataclass(frozen=True)
class WrittenMapping:
    values: Mapping[str, Value]
    end: int
    """Where a new entry goes."""
    separator: str
    """What goes before a new entry."""
    spell_key: Callable[[str], str]
    spell_value: Callable[[Any], str]

    def edits(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Edit]:
        """The fewest edits that change this mapping's value from `old` to `new`."""
        added = []
        for key, wanted in new.items():
            if key in old and wanted == old[key]:
                continue
            value = self.values.get(key)
            if value is None:
                added.append(self.spell_key(key) + self.spell_value(wanted))
            elif value.mapping and isinstance(wanted, Mapping):
                yield from value.mapping.edits(old.get(key) or {}, wanted)
            elif value.is_computed:
                raise CannotFixError(f"its `{key}` is computed by Jinja")
            else:
                yield Edit(value.start, value.end, value.padding + self.spell_value(wanted))
        if added:
            first = self.separator if self.values else ""
            yield Edit.insert(self.end, first + self.separator.join(added))


def jinja_mapping(text: str, tokens: Sequence[Token]) -> WrittenMapping | None:
    """The dict or keyword arguments at the start of `tokens`, if every key is a literal."""
    items, _ = items_in(tokens)
    is_call = tokens[0].text == "("
    if is_call and items and items[0][0].text == "{":  # config({'materialized': ...})
        return jinja_mapping(text, items[0])
    kind, mark = ("name", "=") if is_call else ("string", ":")
    if not all(len(item) > 2 and (item[0].kind, item[1].text) == (kind, mark) for item in items):
        return None
    return WrittenMapping(
        {item[0].text.strip("'\""): _jinja_value(text, item[2:]) for item in items},
        end=items[-1][-1].end if items else tokens[0].end,
        separator=_comma(text, items[-1][0].start if items else tokens[0].end),
        spell_key=(lambda key: f"{key}=") if is_call else (lambda key: f"{key!r}: "),
        spell_value=repr,
    )


def _jinja_value(text: str, tokens: Sequence[Token]) -> Value:
    is_dict = tokens[0].text == "{" and not items_in(tokens)[1]
    names = (token.text.lower() for token in tokens if token.kind == "name")
    is_computed = any(name not in _CONSTANTS for name in names)
    mapping = jinja_mapping(text, tokens) if is_dict else None
    return Value(tokens[0].start, tokens[-1].end, is_computed, mapping)


def yaml_mapping(text: str, node: yaml.MappingNode) -> WrittenMapping:
    values = {str(key.value): _yaml_value(text, value) for key, value in node.value}
    if not values:
        end, separator = node.start_mark.index + 1, ", "
    elif node.flow_style:
        end, separator = (
            _end_of(node.value[-1][1]),
            _comma(text, node.value[-1][0].start_mark.index),
        )
    else:  # Insert after any comment on the last line.
        rest_of_line = text[_end_of(node) :].partition("\n")[0].removesuffix("\r")
        end, separator = _end_of(node) + len(rest_of_line), "\n" + " " * node.start_mark.column
    return WrittenMapping(values, end, separator, lambda key: f"{_as_yaml(key)}: ", _as_yaml)


def _yaml_value(text: str, node: yaml.Node) -> Value:
    start, end = node.start_mark.index, _end_of(node)
    mapping = yaml_mapping(text, node) if isinstance(node, yaml.MappingNode) else None
    # A block list may have the same indentation as its key, but a list in brackets may not.
    is_list = isinstance(node, yaml.SequenceNode) and not node.flow_style
    return Value(start, end, "{{" in text[start:end], mapping, "  " if is_list else "")


def _end_of(node: yaml.Node) -> int:
    """Where the node's own text ends. PyYAML's end also includes any comments after a block."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end_of(last[1] if isinstance(node, yaml.MappingNode) else last)
    return int(node.end_mark.index)


def _as_yaml(value: Any) -> str:
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=10_000)
    return text.strip()[1:-1]


def _comma(text: str, last_key: int) -> str:
    indentation = indentation_at(text, last_key)
    return ", " if indentation is None else f",\n{indentation}"
