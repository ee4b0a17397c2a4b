"""Change a model's `meta.zhao` where it is set. A shared block is first copied to the model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import yaml

from dbt_cascade.project.fixing.edits import CannotFixError, Edit
from dbt_cascade.project.fixing.mappings import WrittenMapping, jinja_mapping, yaml_mapping
from dbt_cascade.project.fixing.tags import tags_in
from dbt_cascade.sql.inputs import BYTE_ORDER_MARK

PROJECT_FILE = "dbt_project.yml"

Block = Mapping[str, Any]
Read = Callable[[str], str]
"""Returns the text of a file, given its path in the project."""


def block_of(model: Any) -> Block:
    block: Block = (model.config.meta or {}).get("zhao") or {}
    return block


def block_edits(model: Any, new: Block, read: Read) -> tuple[str, list[Edit]]:
    """The file to change, and the edits that set `model`'s block to `new`."""
    file, old = model.original_file_path, block_of(model)
    text = read(file)
    configs = _configs(text)
    meta = next((config for config in reversed(configs) if _sets_block(config)), None)
    if meta:
        return file, list(meta.edits({"meta": {"zhao": old}}, {"meta": {"zhao": new}}))
    if "zhao" in (model.config_call_dict.get("meta") or {}):
        raise CannotFixError("its meta.zhao is computed by Jinja")

    for path, node, is_shared in _yaml_blocks(model, read):
        if not is_shared and isinstance(node, yaml.MappingNode):
            return path, list(yaml_mapping(read(path), node).edits(old, new))
        if "{{" in read(path)[node.start_mark.index : node.end_mark.index]:
            raise CannotFixError(f"it shares a meta.zhao in {path} that is computed by Jinja")
        break  # dbt uses only the nearest block.
    if not configs:
        call = f"{{{{ config(meta={ {'zhao': new}!r}) }}}}\n"
        return file, [Edit.insert(int(text.startswith(BYTE_ORDER_MARK)), call)]
    config = next((config for config in configs if "meta" in config.values), configs[0])
    return file, list(config.edits({}, {"meta": {"zhao": new}}))


def _configs(text: str) -> list[WrittenMapping]:
    """The arguments of the config() calls that always run."""
    found: list[WrittenMapping] = []
    depth = 0
    for tag in tags_in(text):
        calls = [] if depth else [jinja_mapping(text, call[1:]) for call in tag.calls("config")]
        found += filter(None, calls)
        depth += tag.nesting
    return found


def _sets_block(config: WrittenMapping) -> bool:
    meta = config.values.get("meta")
    return bool(meta and meta.mapping and "zhao" in meta.mapping.values)


def _yaml_blocks(model: Any, read: Read) -> Iterator[tuple[str, yaml.Node, bool]]:
    """Each block that applies to the model, nearest first, and whether it applies to others too."""
    places: list[tuple[str, Sequence[str], bool]] = []
    if model.patch_path:
        path, entry = model.patch_path.partition("://")[2], ["models", model.name]
        if model.version is not None:
            places.append((path, [*entry, "versions", str(model.version), "config"], False))
        places += [(path, [*entry, *key], model.version is not None) for key in (["config"], [])]
    for depth in range(len(model.fqn), -1, -1):
        places.append((PROJECT_FILE, ["models", *model.fqn[:depth]], depth < len(model.fqn)))

    roots = {path: yaml.compose(read(path), yaml.SafeLoader) for path, *_ in places}
    for path, keys, is_shared in places:
        if trail := _trail(roots[path], [*keys, "meta", "zhao"]):
            text = read(path)
            has_anchor = any(text[node.start_mark.index :].startswith("&") for node in trail)
            yield path, trail[-1], is_shared or has_anchor or _holds_anchor(text, trail[-1])


def _trail(node: yaml.Node | None, keys: Sequence[str]) -> list[yaml.Node]:
    """The YAML nodes along `keys`, or [] if one is missing. List items match by name or version."""
    trail = []
    for key in keys:
        if isinstance(node, yaml.SequenceNode):
            labels = ((_child(item, "name") or _child(item, "v"), item) for item in node.value)
            node = next((item for label, item in labels if label and label.value == key), None)
        else:
            node = _child(node, key)
        if node is None:
            return []
        trail.append(node)
    return trail


def _child(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for name, value in pairs if name.value in (key, f"+{key}")), None)


def _holds_anchor(text: str, node: yaml.Node) -> bool:
    return any(mark in text[node.start_mark.index : node.end_mark.index] for mark in "&*")
