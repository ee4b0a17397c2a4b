"""The plan as an agate table, which dbt users know from `run_query`."""

from __future__ import annotations

from collections.abc import Sequence

import agate

from dbt_cascade.cascade.outcome import PlannedModel
from dbt_cascade.time.ranges import DAWN, DUSK, Ranges


def plan_table(models: Sequence[PlannedModel]) -> agate.Table:
    # By default agate would read a model called `none` as a missing value.
    text, number, instant = agate.Text(cast_nulls=False), agate.Number(), agate.DateTime()
    columns = {"name": text, "layer": number, "action": text}
    columns.update(start=instant, end=instant, batch_count=number)
    rows = [
        (
            *(model.name, model.layer, model.action),
            *(None if bound in (DAWN, DUSK) else bound for bound in window),
            model.node.batch_size.count(Ranges([window])) if model.action == "batches" else 0,
        )
        for model in models
        for window in model.windows
    ]
    return agate.Table(rows, list(columns), list(columns.values()))
