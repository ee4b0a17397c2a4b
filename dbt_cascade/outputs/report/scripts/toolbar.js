// The choice of view, the search box, the filters and the zoom buttons.

const ZOOM_STEP = 1.6;
const CHECKBOXES = { onlyChain: "#only-chain", onlyStale: "#only-stale", isFolded: "#fold" };

function zoomView(view, how) {
  if (how === "fit") view.fit();
  else view.zoomBy(how === "in" ? ZOOM_STEP : 1 / ZOOM_STEP);
}

class Toolbar {
  constructor(review, views) {
    Object.assign(this, { review, views, search: find("#search") });
    for (const choice of document.querySelectorAll("[data-view]")) {
      choice.addEventListener("click", () => this.show(choice.dataset.view));
    }
    for (const view of Object.values(views)) {
      for (const zoom of view.root.querySelectorAll("[data-zoom]")) {
        zoom.addEventListener("click", () => zoomView(view, zoom.dataset.zoom));
      }
    }
    this.search.addEventListener("input", () => review.change({ query: this.search.value.trim() }));
    for (const [filter, selector] of Object.entries(CHECKBOXES)) {
      find(selector).addEventListener("change", ({ target }) =>
        review.change({ [filter]: target.checked }),
      );
    }
    find("#fold").parentElement.hidden = !review.foldable;
    find("#fold + span").textContent = `Fold views and tables (${review.foldable.toLocaleString("en")})`;
    review.watch(() => this.#update());
    this.#update();
  }

  /** `name` is that of a view, or "both". */
  show(name) {
    find(".views").dataset.shown = name;
    for (const choice of document.querySelectorAll("[data-view]"))
      choice.ariaPressed = choice.dataset.view === name;
    for (const [key, view] of Object.entries(this.views))
      view.root.hidden = name !== key && name !== "both";
    for (const view of Object.values(this.views)) view.reveal();
    // The graph fills the window and the wheel zooms it, so the reader could not scroll it into view.
    if (name === "graph") find("#workspace").scrollIntoView();
  }

  clearSearch() {
    this.review.change({ query: "" });
  }

  #update() {
    const { matches, models, selected, query, onlyChain } = this.review;
    if (this.search.value.trim() !== query) this.search.value = query;
    for (const [filter, selector] of Object.entries(CHECKBOXES)) {
      find(selector).checked = this.review[filter];
    }
    find("#fold").disabled = onlyChain;
    find("#only-chain").disabled = !selected;
    find("#count").value =
      matches.length < models.length
        ? `${matches.length.toLocaleString("en")} of ${models.length.toLocaleString("en")}`
        : "";
  }
}
