"""The change that a job remembers, as plain JSON."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from dbt_cascade.cascade.code_change import CodeChange, Rewrite
from dbt_cascade.cascade.outcome import Cause
from dbt_cascade.cascade.start import Start
from dbt_cascade.execution.ranges_document import pairs, pairs_by_id, ranges_by_id, ranges_of

Document = dict[str, Any]


def start_document(start: Start) -> Document:
    return {
        "source": start.source,
        "asked": pairs(start.asked),
        "horizon": start.horizon.isoformat(),
        "causes": {
            id_: [{"windows": pairs(c.ranges), "setting": str(c.setting)} for c in causes]
            for id_, causes in start.causes.items()
        },
        "pinned": sorted(start.pinned),
        "unchanged": sorted(start.unchanged),
        "settled": pairs_by_id(start.settled),
        "repairs": start.repairs,
        "unfinished_since": start.unfinished_since and start.unfinished_since.isoformat(),
        "first_new_dates": {id_: at.isoformat() for id_, at in start.first_new_dates.items()},
        "code": code_document(start.code),
    }


def start_of(document: Document) -> Start:
    since, firsts = document["unfinished_since"], document["first_new_dates"]
    return Start(
        document["source"],
        ranges_of(document["asked"]),
        datetime.fromisoformat(document["horizon"]),
        {
            id_: tuple(
                Cause(None, ranges_of(cause["windows"]), cause["setting"]) for cause in causes
            )
            for id_, causes in document["causes"].items()
        },
        frozenset(document["pinned"]),
        unchanged=frozenset(document["unchanged"]),
        settled=ranges_by_id(document["settled"]),
        repairs=document["repairs"],
        unfinished_since=since and datetime.fromisoformat(since),
        first_new_dates={id_: datetime.fromisoformat(at) for id_, at in firsts.items()},
        code=code_of(document["code"]),
    )


def code_document(code: CodeChange) -> Document:
    rewrites = {id_: (why, pairs(at), is_new) for id_, (why, at, is_new) in code.rewrites.items()}
    return {"rewrites": rewrites, "left": pairs_by_id(code.left), "advice": code.advice}


def code_of(document: Document) -> CodeChange:
    rewrites = document["rewrites"].items()
    return CodeChange(
        {id_: Rewrite(why, ranges_of(at), is_new) for id_, (why, at, is_new) in rewrites},
        ranges_by_id(document["left"]),
        document["advice"],
    )
