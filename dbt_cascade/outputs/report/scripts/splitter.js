// The handle that resizes the panel, by pointer or by arrow keys.

const PANEL_WIDTH = { least: 260, first: 380, leftForViews: 420, perKey: 24 };

function startSplitter(splitter, panel, review) {
  let width;
  const resize = (wanted) => {
    const most = Math.max(PANEL_WIDTH.least, innerWidth - PANEL_WIDTH.leftForViews);
    width = Math.round(clamp(wanted, PANEL_WIDTH.least, most));
    panel.style.setProperty("--panel-width", `${width}px`);
    Object.assign(splitter, {
      ariaValueMin: PANEL_WIDTH.least,
      ariaValueMax: most,
      ariaValueNow: width,
    });
  };
  resize(PANEL_WIDTH.first);
  window.addEventListener("resize", () => resize(width));
  review.watch(() => (splitter.hidden = !review.selected));
  onDrag(splitter, (dx) => resize(width - dx));
  splitter.addEventListener("mousedown", (event) => event.preventDefault()); // It would select text.
  splitter.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: 1, ArrowRight: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    resize(width + direction * PANEL_WIDTH.perKey);
  });
}
