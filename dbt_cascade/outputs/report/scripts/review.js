// What the reader has selected and searched for. The views draw it, and never talk to each other.

const MOST_ROWS_UNFOLDED = 20;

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
    const isLarge = models.length > MOST_ROWS_UNFOLDED;
    this.foldable = isLarge ? models.filter((model) => model.mayFold).length : 0;
    // With only views and tables in the plan, folding would leave nothing to review.
    const hasOtherWork = models.some((model) => model.layer !== null && !model.mayFold);
    this.isFolded = isLarge && hasOtherWork;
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
    this.#dropFiltersInTheWay(changes);
    for (const listener of this.#listeners) listener(changes);
  }

  /** Clear any earlier filter that would hide the reader's latest selection or search. */
  #dropFiltersInTheWay(changes) {
    if (changes.onlyChain) Object.assign(this, { query: "", onlyStale: changes.onlyStale ?? false });
    if (changes.query || !this.selected) this.onlyChain = false;
    if (!changes.selected || "query" in changes) return;
    if (!this.#isSought(this.selected)) this.query = "";
    if (!this.selected.flag) this.onlyStale = false;
  }

  select(model) {
    this.change({ selected: model });
  }

  /** Move the selection `by` places through `models`. With no selection, start at the top. */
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
        !(this.onlyStale && !model.flag) &&
        !this.#isFoldedAway(model),
    );
  }

  /** The models in scope whose name contains every word of the query. */
  get matches() {
    return this.inScope.filter((model) => this.#isSought(model));
  }

  #isSought({ name }) {
    const words = this.query.toLowerCase().split(/\s+/);
    return words.every((word) => name.toLowerCase().includes(word));
  }

  #isFoldedAway(model) {
    if (!this.isFolded || !model.mayFold || this.onlyChain || model === this.selected) return false;
    return !(this.query && this.#isSought(model));
  }

  /** Show on a model's element whether it is selected, upstream, downstream or unrelated. */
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
