"""Convert a reading to JSON and back, for the cache. Each distinct link is stored once."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from dbt_cascade.sql.links import Cause, Doubt, Link
from dbt_cascade.sql.reading import (
    BatchFilter,
    Column,
    EarlyTrim,
    Flow,
    MergeSafety,
    Output,
    Reading,
)
from dbt_cascade.time.relations import Relation

COMPACT = ",", ":"


def to_json(reading: Reading) -> dict[str, Any]:
    numbers: dict[Link, int] = {}

    def number(link: Link) -> int:
        return numbers.setdefault(link, len(numbers))

    def relation(value: Relation) -> int:
        return number(Link.proved(value))

    def links(by_name: Mapping[str, Link]) -> dict[str, int]:
        return {name: number(link) for name, link in by_name.items()}

    data = {
        "failure": _doubt_to_json(reading.failure),
        "columns": list(reading.columns),
        "is_complete": reading.is_complete,
        "row_uses": _columns_to_text(reading.row_uses),
        "volatile_columns": list(reading.volatile_columns),
        "has_volatile_rows": reading.has_volatile_rows,
        "batch_filters": [
            [f.fragment, f.table, relation(f.batches), links(f.links)]
            for f in reading.batch_filters
        ],
        "early_trims": [
            [t.filter, t.window, relation(t.batches), number(t.link)] for t in reading.early_trims
        ],
        "other_batch_use": list(reading.other_batch_use or ()),
        "outputs": {
            name: [
                _columns_to_text(o.origins),
                _columns_to_text(o.guesses),
                _columns_to_text(o.uses),
                o.is_date,
                relation(o.batches),
                links(o.row_links),
            ]
            for name, o in reading.outputs.items()
        },
        "flows": {
            table: {
                name: [links(flow.links), relation(flow.batches)] for name, flow in flows.items()
            }
            for table, flows in reading.flows.items()
        },
        "named": sorted(reading.named),
    }
    return {**data, "links": [_link_to_text(link) for link in numbers]}


def from_json(data: Mapping[str, Any]) -> Reading:
    known = [_link_from_text(text) for text in data["links"]]

    def links(by_name: Mapping[str, int]) -> dict[str, Link]:
        return {name: known[number] for name, number in by_name.items()}

    return Reading(
        failure=_doubt_from_json(data["failure"]),
        columns=tuple(data["columns"]),
        is_complete=data["is_complete"],
        row_uses=_columns_from_text(data["row_uses"]),
        volatile_columns=tuple(data["volatile_columns"]),
        has_volatile_rows=data["has_volatile_rows"],
        batch_filters=tuple(
            BatchFilter(fragment, table, known[batches].relation, links(by_name))
            for fragment, table, batches, by_name in data["batch_filters"]
        ),
        early_trims=tuple(
            EarlyTrim(fragment, window, known[batches].relation, known[link])
            for fragment, window, batches, link in data["early_trims"]
        ),
        other_batch_use=MergeSafety(*data["other_batch_use"]) if data["other_batch_use"] else None,
        outputs={
            name: Output(
                _columns_from_text(origins),
                _columns_from_text(guesses),
                _columns_from_text(uses),
                is_date,
                known[batches].relation,
                links(row_links),
            )
            for name, (origins, guesses, uses, is_date, batches, row_links) in data[
                "outputs"
            ].items()
        },
        flows={
            table: {
                name: Flow(links(by_name), known[n].relation)
                for name, (by_name, n) in flows.items()
            }
            for table, flows in data["flows"].items()
        },
        named=frozenset(data["named"]),
    )


def _link_to_text(link: Link) -> str:
    """A link is stored as a string, so that the links that many models share are decoded once."""
    relations = [link.relation.to_json(), link.limit.to_json()]
    return json.dumps(
        [*relations, _doubt_to_json(link.doubt), link.margin, link.may_be_null, link.evidence],
        separators=COMPACT,
    )


@lru_cache(maxsize=4096)
def _link_from_text(text: str) -> Link:
    guess, limit, doubt, margin, may_be_null, evidence = json.loads(text)
    relations = Relation.from_json(guess), Relation.from_json(limit)
    return Link(*relations, _doubt_from_json(doubt), margin, may_be_null, tuple(evidence))


def _doubt_to_json(doubt: Doubt | None) -> list[str]:
    return [doubt.cause.name, doubt.fragment] if doubt else []


def _doubt_from_json(data: list[str]) -> Doubt | None:
    return Doubt(Cause[data[0]], data[1]) if data else None


def _columns_to_text(columns: Iterable[Column]) -> str:
    return json.dumps(sorted(columns), separators=COMPACT)


@lru_cache(maxsize=4096)
def _columns_from_text(text: str) -> frozenset[Column]:
    return frozenset(map(Column._make, json.loads(text)))
