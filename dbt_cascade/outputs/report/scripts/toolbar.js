// The choice of view, the search box, the filters and the zoom buttons.

const ZOOM_STEP = 1.6;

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
    find("#only-chain").addEventListener("change", ({ target }) =>
      review.change({ onlyChain: target.checked }),
    );
    find("#only-stale").addEventListener("change", ({ target }) =>
      review.change({ onlyStale: target.checked }),
    );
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
  }

  clearSearch() {
    this.search.value = "";
    this.review.change({ query: "" });
  }

  #update() {
    const { matches, models, selected } = this.review;
    find("#only-chain").disabled = !selected;
    find("#count").value =
      matches.length < models.length
        ? `${matches.length.toLocaleString("en")} of ${models.length.toLocaleString("en")}`
        : "";
  }
}
