// The timeline: one row for each model, with its ranges as bars.

const ROWS_PER_CHUNK = 40;
const MOST_DATE_LETTERS = 30;
const MOST_TIMELINE_ZOOM = 2000;

class Timeline {
  from = 0;
  zoom = 1;
  listed = [];

  constructor(root, plan, review) {
    Object.assign(this, {
      root,
      review,
      stage: find(".stage", root),
      ruler: new Ruler(root, plan),
    });
    this.rows = review.models.map((model) => this.#row(model));
    const flagLetters = ({ flag, warnings }) =>
      (flag ? flag.length + 1 : 0) + (warnings.length ? "warning ".length : 0);
    const longest = (letters) => largest(review.models.map(letters));
    root.style.setProperty(
      "--name-letters",
      longest((m) => m.name.length + flagLetters(m)),
    );
    root.style.setProperty(
      "--date-letters",
      longest((m) => clamp(m.dates.length, 10, MOST_DATE_LETTERS)),
    );
    root.style.setProperty(
      "--work-letters",
      longest((m) => m.work.length),
    );
    find(".legend", root).append(...legend(plan));
    this.#listen();
    this.#update({});
    review.watch((changes) => this.#update(changes));
  }

  zoomBy(factor, around = this.#focus()) {
    const zoom = clamp(this.zoom * factor, 1, MOST_TIMELINE_ZOOM);
    this.look(around - ((around - this.from) * this.zoom) / zoom, zoom);
  }

  fit() {
    this.look(0, 1);
  }

  pan(dx, dy) {
    this.look(this.from - dx / this.ruler.width / this.zoom, this.zoom);
    if (dy) this.stage.scrollBy(0, -dy);
  }

  step(by) {
    this.review.step(this.listed, by);
  }

  reveal() {
    this.rows[this.review.selected?.index]?.scrollIntoView({ block: "nearest" });
  }

  #row(model) {
    const row = element(
      "div.line.row",
      element("span.layer", `${model.layer ?? "–"}`),
      modelLabel(model),
      element(
        `div.track${model.role === "rebuild" ? ".rail" : ""}`,
        element("div.bars", ...model.bars.map(bar)),
      ),
      dateText(model.dates),
      element("span.work", model.work),
    );
    Object.assign(row, { id: `row-${model.index}`, role: "option" });
    row.dataset.role = model.role;
    row.addEventListener("click", () => this.review.select(model));
    return row;
  }

  #listen() {
    new ResizeObserver(() => this.look(this.from, this.zoom)).observe(this.ruler.head);
    const isOnAxis = (event) => event.target.closest(".track, .ruler");
    onDrag(
      this.stage,
      (dx) => this.pan(dx, 0),
      (event) => this.zoom > 1 && isOnAxis(event),
    );
    const onWheel = (event) => {
      if (event.ctrlKey || event.metaKey) {
        const x = event.clientX - this.ruler.head.getBoundingClientRect().left;
        this.zoomBy(wheelZoom(event), this.from + clamp(x / this.ruler.width, 0, 1) / this.zoom);
      } else if (this.zoom > 1 && Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.pan(-event.deltaX, 0);
      } else return;
      event.preventDefault();
    };
    this.stage.addEventListener("wheel", onWheel, { passive: false });
  }

  /** Zooming keeps the selected model's bar in view, or else the requested dates. */
  #focus() {
    const bars = [...(this.review.selected?.bars ?? []), ...this.ruler.plan.asked];
    const middles = bars
      .filter(([kind]) => kind !== "doubt")
      .map(([, left, right]) => (left + right) / 2);
    const inView = middles.find((at) => at >= this.from && at <= this.from + 1 / this.zoom);
    return inView ?? this.from + 0.5 / this.zoom;
  }

  look(from, zoom) {
    Object.assign(this, { zoom, from: clamp(from, 0, 1 - 1 / zoom) });
    this.root.style.setProperty("--from", this.from);
    this.root.style.setProperty("--zoom", zoom);
    this.root.classList.toggle("zoomed", zoom > 1);
    this.ruler.draw(this.from, zoom);
  }

  #update(changes) {
    const { review } = this;
    const matches = review.matches;
    if (!isSameList(matches, this.listed)) this.#list(matches);
    Object.assign(find(".nothing", this.root), {
      hidden: matches.length > 0,
      textContent: whyNothingIsListed(review),
    });
    for (const model of matches) review.mark(model, this.rows[model.index]);
    this.stage.setAttribute("aria-activedescendant", this.rows[review.selected?.index]?.id ?? "");
    if (!changes.query) this.reveal();
  }

  #list(models) {
    this.listed = models;
    models.forEach((model, place) => {
      this.rows[model.index].classList.toggle(
        "starts-layer",
        model.layer !== models[place - 1]?.layer,
      );
    });
    const chunks = [];
    for (let first = 0; first < models.length; first += ROWS_PER_CHUNK) {
      const rows = models
        .slice(first, first + ROWS_PER_CHUNK)
        .map((model) => this.rows[model.index]);
      chunks.push(element(models.length > ROWS_PER_CHUNK ? "div.chunk" : "div", ...rows));
      chunks.at(-1).style.setProperty("--rows", rows.length);
    }
    find(".rows", this.root).replaceChildren(...chunks);
    this.stage.scrollTop = 0;
  }
}

function whyNothingIsListed({ onlyStale, query }) {
  if (onlyStale) return "No stale model matches. Untick “Only stale” to look in the whole plan.";
  return query ? "No model in this plan matches." : "Every model is folded.";
}

function bar([kind, left, right, title, cells]) {
  const made = element(`div.bar.${kind}`);
  made.title = title;
  made.style.left = percent(left);
  made.style.width = percent(right - left);
  if (left === 0) made.classList.add("open-start");
  if (right === 1) made.classList.add("open-end");
  if (cells > 1) {
    made.classList.add("cells");
    made.style.setProperty("--cells", cells);
  }
  return made;
}

/** Only the marks that this plan uses. */
function legend({ models, barWords, asked, horizon, stretches }) {
  const used = new Set(models.flatMap((model) => model.bars.map(([kind]) => kind)));
  const entry = (classes, words, frame = "") =>
    element("li", element(`span.swatch${frame}`, element(`span.${classes}`)), words);
  return [
    ...Object.entries(barWords)
      .filter(([kind]) => used.has(kind))
      .map(([kind, words]) => entry(`bar.${kind}`, words, kind === "rebuild" ? ".rail" : "")),
    asked.length && entry("band", barWords.asked),
    horizon && entry("horizon", "Horizon"),
    stretches.length > 1 && entry("fold", "Time folded"),
  ].filter(Boolean);
}
