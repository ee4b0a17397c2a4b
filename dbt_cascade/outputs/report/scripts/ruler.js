// The timeline's axis: its labels, and the lines and bands that run down through the rows.

const LETTER_WIDTH = 6.3;
const HORIZON_ROOM = 60;
const MOST_MARKS = 3;

class Ruler {
  constructor(root, plan) {
    this.plan = plan;
    this.head = find(".ruler", root);
    this.underlay = find(".underlay > div", root);
    this.overlay = find(".overlay > div", root);
  }

  /** Draw the part of the axis that starts at the fraction `from`, magnified by `zoom`. */
  draw(from, zoom) {
    this.width = this.head.clientWidth;
    this.x = (fraction) => (fraction - from) * zoom * this.width;
    for (const layer of [this.head, this.underlay, this.overlay]) layer.replaceChildren();
    if (!this.width) return;
    this.#drawRequest();
    this.plan.stretches.forEach((stretch, index) => {
      this.#drawCalendar(stretch);
      if (index) this.#drawFold(this.plan.stretches[index - 1], stretch);
    });
  }

  #put(layer, tagAndClasses, left, right, text) {
    const made = layer.appendChild(element(tagAndClasses, text));
    made.style.left = `${left}px`;
    if (right !== null) made.style.width = `${right - left}px`;
    return made;
  }

  #drawCalendar({ start, end, left, right }) {
    const [low, high] = [Math.max(0, this.x(left)), Math.min(this.width, this.x(right))];
    const { at } = this.plan.horizon ?? {};
    const isOnlyHorizon = left < at && at < right && high - low < HORIZON_ROOM;
    if (low >= high || isOnlyHorizon) return;
    const perSecond = (this.x(right) - this.x(left)) / (end - start);
    const xAt = (seconds) => this.x(left) + (seconds - start) * perSecond;
    const timeAt = (x) => start + (x - this.x(left)) / perSecond;
    const scale = tickScale(perSecond);
    // If a label does not fit, leave out its year.
    const write = (classes, cell, isCentred) => {
      const [from, to] = [Math.max(low, xAt(cell.start)), Math.min(high, xAt(cell.end))];
      const fits = (label) => label.length * LETTER_WIDTH + (isCentred ? 2 : 4) <= to - from;
      const label = [cell.label, cell.label.replace(/,? \d{4}$/, "")].find(fits);
      if (label) this.#put(this.head, `span${classes}`, from, to, label);
    };
    for (const cell of cellsOf(scale, timeAt(low), timeAt(high))) {
      const startsInView = xAt(cell.start) >= low;
      if (startsInView) this.#put(this.underlay, "div.gridline", xAt(cell.start), null);
      if (scale.centred) write(".tick.centred", cell, true);
      else if (startsInView) write(".tick", cell, false);
    }
    for (const cell of scale.period ? cellsOf(scale.period, timeAt(low), timeAt(high)) : []) {
      write(".period", cell, false);
    }
  }

  #drawFold(before, after) {
    const [left, right] = [this.x(before.right), this.x(after.left)];
    const seconds = after.start - before.end;
    const [length, unit] = seconds < 2 * DAY ? [HOUR, "hour"] : [DAY, "day"];
    this.#put(this.overlay, "div.fold", left, right);
    const words = `${counted(Math.round(seconds / length), unit)} folded`;
    const fits = words.length * LETTER_WIDTH < right - left;
    this.#put(this.head, "div.fold", left, right, fits ? words : "⋯").title = words;
  }

  #drawRequest() {
    const { asked, horizon } = this.plan;
    const taken = [];
    // Each label goes in the first of its places that is free. If none is, only the legend has it.
    const write = (classes, text, places) => {
      const mark = this.#put(this.head, `span.mark${classes}`, 0, null, text);
      const length = mark.getBoundingClientRect().width;
      const left = places(length)
        .map((place) => clamp(place, 0, this.width - length))
        .find((place) => taken.every(([from, to]) => place + length <= from || place >= to));
      if (left === undefined) return mark.remove();
      taken.push([left - 8, left + length + 8]);
      mark.style.left = `${left}px`;
    };
    const at = horizon && this.x(horizon.at);
    if (horizon && at >= 0 && at <= this.width) {
      for (const layer of [this.head, this.overlay]) this.#put(layer, "div.horizon", at, null);
      write("", `Horizon ${horizon.label}`, (length) => [at - length / 2]);
    }
    for (const [, from, to, title] of asked) {
      const [left, right] = [Math.max(0, this.x(from)), Math.min(this.width, this.x(to))];
      if (left > right) continue;
      this.#put(this.underlay, "div.band", left, right);
      this.#put(this.head, "div.band", left, right).title = title;
      if (taken.length < MOST_MARKS)
        write(".asked", "Requested", (length) => [(left + right - length) / 2, left]);
    }
  }
}
