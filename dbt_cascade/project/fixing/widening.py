"""Widen a `meta.zhao` block to cover both what the SQL needs and what was already declared."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any

from dbt_cascade.cascade.fitting import Need
from dbt_cascade.cascade.graph import Node
from dbt_cascade.cascade.reach import Reach, Side
from dbt_cascade.project.declaration import read_declaration
from dbt_cascade.project.fixing.block_edits import Block
from dbt_cascade.time.relations import Relation


def widened_block(
    block: Block, node: Node, parents: Sequence[Node], needs: Mapping[Node, Relation]
) -> Block | None:
    """The sufficient block that reads the fewest dates, or None. No key is removed."""
    grain, declaration = node.batch_size, node.declaration
    wanted: dict[Node, Need] = {}
    for parent in (parent for parent in parents if parent.event_time):
        declared = node.reach(parent).relation
        if parent not in needs:
            wanted[parent] = Need(declared, grain)
        elif declaration.speaks_of(parent.override_keys):
            wanted[parent] = Need(needs[parent] | declared, grain)
        else:
            wanted[parent] = Need(needs[parent], grain)

    def is_enough(candidate: Block) -> bool:
        reach = read_declaration(candidate).reach
        return all(
            reach(p.override_keys).relation.covers(n.relation, grain) for p, n in wanted.items()
        )

    def cost(candidate: Block) -> tuple[int, int, int]:
        """Fewest hours read, then fewest windows on parents with no event_time, then shortest."""
        new = read_declaration(candidate)
        hours = sum(need.cost(new.reach(p.override_keys)) for p, need in wanted.items())
        undated = [p for p in parents if p not in wanted and new.speaks_of(p.override_keys)]
        return hours, len(undated), len(str(candidate))

    if is_enough(block):
        return block
    together = Need(reduce(or_, (wanted[parent].relation for parent in needs)), grain)
    defaults = [together.narrowest(), *(wanted[parent].narrowest() for parent in needs)]
    candidates = [_with_default(block, default) for default in defaults]
    if len(parents) > 1 or declaration.overridden:
        candidates += [block, *(_with_units(block, default) for default in defaults)]
    candidates = [_with_overrides(candidate, wanted) for candidate in candidates]
    return min(filter(is_enough, candidates), key=cost, default=None)


def _with_default(block: Block, reach: Reach) -> Block:
    keys = {
        **_side_keys(block, "lookback", reach.back),
        **_side_keys(block, "lookahead", reach.ahead),
    }
    if reach.offsets:
        keys["offsets"] = [str(offset) if offset.amount else 0 for offset in reach.offsets]
    return {**block, **keys}


def _with_units(block: Block, reach: Reach) -> Block:
    """Set only the units, which the overrides on each side use."""
    keys = _with_default(block, reach).items()
    return {**block, **{key: unit for key, unit in keys if key.endswith("_unit")}}


def _side_keys(block: Block, key: str, side: Side) -> dict[str, Any]:
    old = getattr(read_declaration(block).window, "back" if key == "lookback" else "ahead")
    keys: dict[str, Any] = {}
    if side.amount != old.amount:
        keys[key] = side.amount
    if side.unit != old.unit and side.amount not in (0, "all"):
        keys[f"{key}_unit"] = side.unit.word
    if side.to and side.to != old.to:
        keys[f"{key}_to"] = side.to.word
    return keys


def _with_overrides(block: Block, wanted: Mapping[Node, Need]) -> Block:
    """Add an override for each parent whose window is too narrow, or wider than it has to be."""
    declaration = read_declaration(block)
    back, ahead = declaration.window.back, declaration.window.ahead
    result = dict(block)
    for parent, need in wanted.items():
        now = declaration.reach(parent.override_keys)
        own = Reach(
            need.amount(back.unit, looks_back=True), need.amount(ahead.unit, looks_back=False)
        )
        if need.cost(now) <= need.cost(own) and now.relation.covers(need.relation, need.grain):
            continue
        sides = [("lookback", own.back, now.back), ("lookahead", own.ahead, now.ahead)]
        # Write at least one override, since that turns off the offsets for this parent.
        for key, side, _ in [s for s in sides if s[1] != s[2]] or sides[:1]:
            overrides = result.get(f"{key}_overrides", {})
            name = next(
                (k for k in parent.override_keys if k in overrides), parent.override_keys[0]
            )
            result[f"{key}_overrides"] = {**overrides, name: side.amount}
    return result
