// Where the calendar's ticks fall, and their labels. Times are UTC seconds since 1970.

const HOUR = 3600;
const DAY = 24 * HOUR;
const MONTH = 30.44 * DAY;
const FIRST_MONDAY = 4 * DAY;
const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const dateAt = (seconds) => new Date(seconds * 1000);
const hourLabel = (date) => date.toISOString().slice(11, 16);
const dayLabel = (date) => `${date.getUTCDate()}`;
const monthLabel = (date) => MONTH_NAMES[date.getUTCMonth()];
const yearLabel = (date) => `${date.getUTCFullYear()}`;

function everySeconds(length, origin = 0) {
  return {
    length,
    floor: (seconds) => Math.floor((seconds - origin) / length) * length + origin,
    next: (seconds) => seconds + length,
  };
}

function everyMonths(count) {
  const monthAt = (seconds) =>
    dateAt(seconds).getUTCFullYear() * 12 + dateAt(seconds).getUTCMonth();
  const startOf = (month) => new Date(0).setUTCFullYear(0, month, 1) / 1000;
  return {
    length: count * MONTH,
    floor: (seconds) => startOf(Math.floor(monthAt(seconds) / count) * count),
    next: (seconds) => startOf(monthAt(seconds) + count),
  };
}

// The longer periods that are named above the ticks.
const DAYS = {
  ...everySeconds(DAY),
  label: (d) => `${monthLabel(d)} ${dayLabel(d)}, ${yearLabel(d)}`,
};
const MONTHS = { ...everyMonths(1), label: (d) => `${monthLabel(d)} ${yearLabel(d)}` };
const YEARS = { ...everyMonths(12), label: yearLabel };

// Finest first. `room` is the pixels that a label needs. One that names its whole cell is centred.
const TICK_SCALES = [
  ...[1, 3, 6].map((n) => ({
    ...everySeconds(n * HOUR),
    label: hourLabel,
    room: 42,
    period: DAYS,
  })),
  { ...everySeconds(DAY), label: dayLabel, room: 17, period: MONTHS, centred: true },
  { ...everySeconds(7 * DAY, FIRST_MONDAY), label: dayLabel, room: 24, period: MONTHS },
  { ...everyMonths(1), label: monthLabel, room: 28, period: YEARS, centred: true },
  { ...everyMonths(3), label: monthLabel, room: 30, period: YEARS },
  ...[1, 5, 25, 100, 1000].map((n) => ({ ...everyMonths(12 * n), label: yearLabel, room: 38 })),
];

function tickScale(pixelsPerSecond) {
  return (
    TICK_SCALES.find(({ length, room }) => length * pixelsPerSecond >= room) ?? TICK_SCALES.at(-1)
  );
}

/** The cells of `scale` that touch the time from `start` to `end`. */
function* cellsOf(scale, start, end) {
  for (let at = scale.floor(start); at < end; at = scale.next(at)) {
    yield { start: at, end: scale.next(at), label: scale.label(dateAt(at)) };
  }
}
