// The graph by layer. It is built when first shown, as a large one takes a while.

const TITLE_ROOM = 76;
/** Below these scales a box shows only its name, and then becomes a plain block. */
const SCALES = { nameOnly: 0.7, far: 0.25 };
const LEGIBLE_PIXELS = 9;
const LARGE_NAME = { most: 22, least: 12, letter: 0.61, line: 1.1, padding: 10 };

class GraphView {
  boxes = null;
  drawn = null;

  constructor(root, plan, review) {
    Object.assign(this, {
      root,
      plan,
      review,
      stage: find(".stage", root),
      world: find(".world", root),
    });
    this.camera = new Camera(this.stage, () => this.#follow());
    review.watch((changes) => this.#update(changes));
    new ResizeObserver(() => this.reveal()).observe(this.stage);
  }

  zoomBy(factor) {
    this.camera.zoomBy(factor);
  }

  fit() {
    this.camera.fit();
  }

  pan(dx, dy) {
    this.camera.pan(dx, dy);
  }

  /** Move up or down the selected model's column. */
  step(by) {
    const column = this.layout.columns.find(
      ({ number }) => number === this.review.selected?.column,
    );
    const slots = (column ?? this.layout.columns[0])?.slots ?? [];
    this.review.step(slots.map((slot) => slot.model).filter(Boolean), by);
  }

  reveal() {
    if (this.root.hidden) return;
    this.#update({});
    this.camera.refit(this.layout.boxes.get(this.review.selected));
  }

  #build() {
    this.boxes = this.review.models.map((model) => {
      const { dates, work } = model;
      const box = element(
        "div.box",
        modelLabel(model, 0),
        dateText(dates),
        element("span.work", work),
      );
      Object.assign(box, { id: `box-${model.index}`, role: "option" });
      box.dataset.role = model.role;
      box.addEventListener("click", () => this.review.select(model));
      return this.world.appendChild(box);
    });
    // The browser wraps the names, so no font or script can make one overflow its box.
    this.sizes = this.boxes.map((box) => ({
      width: box.offsetWidth + 1,
      height: box.offsetHeight,
    }));
  }

  #update(changes) {
    if (this.root.hidden) return;
    if (!this.boxes) this.#build();
    const { review } = this;
    const models = review.inScope;
    if (!this.drawn || !isSameList(models, this.drawn)) this.#draw(models);
    const matches = review.query ? new Set(review.matches) : null;
    for (const model of models) {
      const box = this.boxes[model.index];
      review.mark(model, box);
      box.classList.toggle("match", matches?.has(model) === true);
      box.classList.toggle("unmatched", matches?.has(model) === false);
    }
    this.#lightChain();
    this.#pin();
    this.stage.setAttribute("aria-activedescendant", this.boxes[review.selected?.index]?.id ?? "");
    const sought = this.layout.boxes.get(changes.query ? review.matches[0] : changes.selected);
    if (sought) this.camera.reveal(sought);
  }

  #draw(models) {
    this.drawn = models;
    this.layout = layOut(new Map(models.map((model) => [model, this.sizes[model.index]])));
    const { boxes, edges, columns } = this.layout;
    const hasParents = new Set(edges.map(({ to }) => to));
    for (const model of this.review.models) {
      const [box, place] = [this.boxes[model.index], boxes.get(model)];
      box.hidden = !place;
      if (!place) continue;
      box.style.cssText = `left:${place.x}px;top:${place.y}px;width:${place.width}px;height:${place.height}px;max-width:none;--large-name:${largeNameSize(model.name, place)}px`;
      box.classList.toggle("has-parents", hasParents.has(model));
    }
    this.#drawEdges(".edges", edges);
    this.camera.bounds = boundsOf(columns);
    this.camera.open(boxes.get(this.review.selected) ?? boxes.get(models[0]));
  }

  #drawEdges(selector, edges) {
    const group = find(selector, this.root);
    group.replaceChildren();
    for (const { from, to, path } of edges) {
      const line = group.appendChild(document.createElementNS(group.namespaceURI, "path"));
      line.setAttribute("d", path);
      if (!to.parents.includes(from)) line.classList.add("through-folded");
      Object.assign(line.dataset, { from: from.index, to: to.index });
    }
  }

  /** Highlight the edges to and from the selected model's chain, but not those that bypass it. */
  #lightChain() {
    const { selected, upstream, downstream } = this.review;
    const isLit = ({ from, to }) =>
      to === selected || upstream.has(to) || from === selected || downstream.has(from);
    this.#drawEdges(".lit", this.layout.edges.filter(isLit));
  }

  #pin() {
    const { camera, review } = this;
    const stale = this.drawn.filter((model) => model.flag);
    const isTooSmall = (model) =>
      camera.scale < SCALES.nameOnly &&
      largeNameSize(model.name, this.layout.boxes.get(model)) * camera.scale < LEGIBLE_PIXELS;
    const marks = [...new Set([review.selected, ...stale])]
      .filter((model) => this.layout.boxes.has(model) && isTooSmall(model))
      .map((model) => {
        const { x, y, width, height } = this.layout.boxes.get(model);
        return {
          model,
          x: camera.x + (x + width / 2) * camera.scale,
          y: camera.y + (y + height / 2) * camera.scale,
        };
      });
    drawPins(find(".pins", this.root), marks, review);
  }

  #follow() {
    const { x, y, scale } = this.camera;
    this.world.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    this.world.classList.toggle("far", scale < SCALES.far);
    this.world.classList.toggle("name-only", scale < SCALES.nameOnly);
    this.#pin();
    const titles = [];
    let free = -TITLE_ROOM;
    for (const column of this.layout.columns) {
      const left = x + column.x * scale;
      if (left < free || left > this.stage.clientWidth) continue;
      titles.push(element("span", this.plan.columns[column.number]));
      titles.at(-1).style.left = `${left}px`;
      free = left + TITLE_ROOM;
    }
    find(".titles", this.root).replaceChildren(...titles);
  }
}

/** The largest font size at which the name alone fills its box. */
function largeNameSize(name, { width, height }) {
  const { most, least, letter, line, padding } = LARGE_NAME;
  const fits = (size) => {
    const perLine = Math.floor((width - padding) / (size * letter));
    let [lines, used] = [1, 0];
    for (const { length } of wordsOf(name)) {
      if (length > perLine) return false;
      if (used + length > perLine) [lines, used] = [lines + 1, 0];
      used += length;
    }
    return lines * size * line <= height - padding / 2;
  };
  let size = most;
  while (size > least && !fits(size)) size--;
  return size;
}

function boundsOf(columns) {
  if (!columns.length) return { x: 0, y: 0, width: 1, height: 1 };
  const top = Math.min(...columns.map(({ slots }) => slots[0].y - slots[0].height / 2));
  const bottom = Math.max(...columns.map(({ slots }) => slots.at(-1).y + slots.at(-1).height / 2));
  return { x: 0, y: top, width: columns.at(-1).x + columns.at(-1).width, height: bottom - top };
}
