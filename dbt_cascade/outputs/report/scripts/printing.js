// Paper cannot be searched or unfolded, so it gets every row and every repair.

function startPrinting(review, timeline) {
  let restore;
  window.addEventListener("beforeprint", () => {
    const { query, onlyChain, onlyStale, isFolded, selected } = review;
    const { from, zoom, root } = timeline;
    const wasHidden = root.hidden;
    const closed = [...document.querySelectorAll("#repairs details:not([open])")];
    review.change({ selected: null, query: "", onlyStale: false, isFolded: false });
    for (const details of closed) details.open = true;
    root.hidden = false;
    // The ruler is drawn in pixels, so the page takes the paper's layout before it is measured.
    document.body.classList.add("on-paper");
    timeline.fit();
    restore = () => {
      document.body.classList.remove("on-paper");
      root.hidden = wasHidden;
      for (const details of closed) details.open = false;
      review.change({ selected, query, onlyChain, onlyStale, isFolded });
      timeline.look(from, zoom);
    };
  });
  window.addEventListener("afterprint", () => restore?.());
}
