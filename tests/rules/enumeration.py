"""The rules done the slow way, one batch at a time. It shares no code with the product."""

from calendar import monthrange
from datetime import timedelta

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
LENGTHS = {"hour": HOUR, "day": DAY, "week": 7 * DAY}
MONTHS = {"month": 1, "quarter": 3, "year": 12}


def starts_a(period, t):
    if period == "hour":
        return True
    if period in MONTHS:
        return t.hour == 0 and t.day == 1 and (t.month - 1) % MONTHS[period] == 0
    return t.hour == 0 and (period == "day" or t.weekday() == 0)


def walk_to(period, t, direction):
    while not starts_a(period, t):
        t += direction * (HOUR if t.hour else DAY)
    return t


def months_away(t, count):
    """The same day of that month, or None if it has none; and that month's last day."""
    year, month = divmod(t.year * 12 + t.month - 1 + count, 12)
    last = t.replace(year=year, month=month + 1, day=monthrange(year, month + 1)[1])
    return (last.replace(day=t.day) if t.day <= last.day else None), last


def bound(t, zhao, side, parent):
    """One end of what a batch reads of `parent`. None is no end at all."""
    direction = -1 if side == "lookback" else 1
    amount, unit, to = zhao.get(side, 0), zhao.get(f"{side}_unit", "day"), zhao.get(f"{side}_to")
    if parent in zhao.get(f"{side}_overrides", {}):
        amount, to = zhao[f"{side}_overrides"][parent], None
    if amount == "all":
        return None
    if unit in LENGTHS:
        t += direction * amount * LENGTHS[unit]
    elif amount:
        same_day, last_day = months_away(
            walk_to("day", t, direction), direction * amount * MONTHS[unit]
        )
        t = same_day or (last_day if direction < 0 else last_day + DAY)
    return walk_to(to, t, direction) if to else t


def batches(model, as_of):
    start = walk_to(model["batch_size"], model["begin"], -1)
    while start <= as_of:
        end = walk_to(model["batch_size"], start + HOUR, 1)
        yield start, end
        start = end


def touches(start, end, spans):
    return any((start is None or start < e) and (end is None or s < end) for s, e in spans)


def affected_batches(models, changed, as_of):
    """`models` has parents first."""
    found = {}
    for name, model in models.items():
        found[name] = []
        parents = {parent: joined(found[parent]) for parent in model["reads"] if found[parent]}
        for start, end in batches(model, as_of):
            is_affected = touches(start, end, changed.get(name, ())) or any(
                touches(
                    bound(start, model["zhao"], "lookback", parent),
                    bound(end, model["zhao"], "lookahead", parent),
                    spans,
                )
                for parent, spans in parents.items()
            )
            if is_affected or (found[name] and model["zhao"].get("cumulative")):
                found[name].append((start, end))
    return found


def joined(spans):
    result = []
    for start, end in spans:
        result.append((result.pop()[0] if result and result[-1][1] == start else start, end))
    return result
