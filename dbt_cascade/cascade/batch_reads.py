"""Compare the dates that a batch reads from a parent with the dates that its SQL needs."""

from __future__ import annotations

from functools import lru_cache

from dbt_cascade.cascade.edges import Read
from dbt_cascade.cascade.graph import Node
from dbt_cascade.cascade.model_sql import Way
from dbt_cascade.sql import Link
from dbt_cascade.time.grain import Grain
from dbt_cascade.time.relations import ALL_TIME, NO_TIME, SAME, Relation
from dbt_cascade.time.steps import DAY


@lru_cache(maxsize=1024)
def is_enough(given: Relation, needed: Link, grain: Grain) -> bool:
    """A proof adds a margin for safety. The model is not required to read that margin."""
    margin = Relation.seconds(-needed.margin, needed.margin)
    return given.then(margin).covers(needed.relation, grain)


def is_cut_short(node: Node, read: Read, column: str) -> bool:
    """Whether the SQL provably needs more of the parent than a batch sees, with no window given."""
    # These models read only their own batch on purpose, for example to total it under its first day.
    if node.is_cumulative or not node.declaration.audit or read.reading.other_batch_use:
        return False
    if read.way is Way.WINDOW and node.declaration.speaks_of_time:
        return False
    link, seen = read.link, read.seen if read.way is Way.WHOLE else SAME
    # A day's margin comes from `<` on a column of unknown type. A time zone or a week crosses
    # batches whichever way its margin falls.
    if read.way is not Way.WHOLE and link.margin != DAY:
        link = link._replace(margin=0)
    if not link.is_proved or is_enough(seen, link, node.batch_size):
        return False
    return bool(read.reading.origins(column))


def within_filters(read: Read, column: str, grain: Grain) -> Link:
    """The link, narrowed to the dates that the model's own batch filters let through.

    Only a trimmed model writes each row in the batch of its own date. In any other, the batches
    that read a changed row must be rebuilt, whichever dates they write.
    """
    link, seen = read.link, read.seen
    if seen == ALL_TIME or link.limit == NO_TIME:
        return link
    batches = seen.then(Relation.whole(grain))
    if link.is_proved and read.reading.batches_writing(column).stays_within(grain):
        if seen.covers(link.relation, grain):
            return link
        return Link.proved(seen if link.relation == ALL_TIME else link.relation & batches)
    if seen.is_bounded:
        return Link.proved(seen)
    return link if link.is_proved else link._replace(limit=link.limit & batches)
