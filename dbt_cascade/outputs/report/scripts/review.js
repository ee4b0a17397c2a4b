// What the reader has selected and searched for. The views draw it, and never talk to each other.

class Review {
  selected = null;
  query = "";
  onlyChain = false;
  onlyStale = false;
  upstream = new Set();
  downstream = new Set();
  #listeners = [];

  constructor(models) {
    this.models = models;
    this.byName = new Map(models.map((model) => [model.name, model]));
    models.forEach((model, index) => Object.assign(model, { index, children: [] }));
    for (const model of models) {
      model.parents = model.parents.map((index) => models[index]);
      for (const parent of model.parents) parent.children.push(model);
    }
  }

  /** `listener` gets the changes, such as `{ selected }` or `{ query }`. */
  watch(listener) {
    this.#listeners.push(listener);
  }

  change(changes) {
    Object.assign(this, changes);
    if ("selected" in changes) {
      this.upstream = reachable(this.selected, "parents");
      this.downstream = reachable(this.selected, "children");
    }
    for (const listener of this.#listeners) listener(changes);
  }

  select(model) {
    this.change({ selected: model });
  }

  /** Select the model `by` places on from the selected one in `models`, or from their top. */
  step(models, by) {
    const next = models[clamp(models.indexOf(this.selected) + by, 0, models.length - 1)];
    if (next) this.select(next);
  }

  relation(model) {
    if (!this.selected) return "";
    if (model === this.selected) return "selected";
    if (this.upstream.has(model)) return "upstream";
    return this.downstream.has(model) ? "downstream" : "unrelated";
  }

  /** The models that the checkboxes keep. */
  get inScope() {
    return this.models.filter(
      (model) =>
        !(this.onlyChain && this.relation(model) === "unrelated") &&
        !(this.onlyStale && !model.flag),
    );
  }

  /** Those of them whose name holds every word of the query. */
  get matches() {
    const words = this.query.toLowerCase().split(/\s+/);
    return this.inScope.filter(({ name }) =>
      words.every((word) => name.toLowerCase().includes(word)),
    );
  }

  /** Show on a model's element how it stands to the selected one. */
  mark(model, shown) {
    const relation = this.relation(model);
    if (shown.dataset.relation === relation) return;
    shown.dataset.relation = relation;
    shown.setAttribute("aria-selected", relation === "selected");
  }
}

function reachable(start, direction) {
  const found = new Set(start?.[direction]);
  for (const model of found) for (const next of model[direction]) found.add(next);
  return found;
}
