// The keys. Those that move or zoom act on the view that has the focus, or else the first shown.

const PAN_STEP = 80;
const PAGE_ROWS = 15;
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function startKeyboard(review, toolbar) {
  const shownViews = () => Object.values(toolbar.views).filter((view) => !view.root.hidden);
  const show = (name) => {
    toolbar.show(name);
    shownViews()[0].stage.focus();
  };
  const follow = (direction) => {
    const next = review.selected?.[direction].find((model) => model.flag || !review.onlyStale);
    if (next) review.select(next);
  };
  const selectMatch = (by) => {
    const { matches, selected } = review;
    const place = matches.indexOf(selected);
    const exact = matches.find(({ name }) => name === review.query);
    const next = place < 0 ? (exact ?? matches[0]) : matches.at((place + by) % matches.length);
    if (next) review.select(next);
  };

  const inSearch = (event, view) => ({
    Enter: () => selectMatch(event.shiftKey ? -1 : 1),
    ArrowDown: () => (selectMatch(0), view.stage.focus()),
    Escape: () => (toolbar.clearSearch(), view.stage.focus()),
  });
  const anywhere = (view) => ({
    "/": () => toolbar.search.select(),
    Escape: () => (review.selected ? review.select(null) : toolbar.clearSearch()),
    t: () => show("timeline"),
    g: () => show("graph"),
    b: () => show("both"),
    "+": () => zoomView(view, "in"),
    "=": () => zoomView(view, "in"),
    "-": () => zoomView(view, "out"),
    0: () => zoomView(view, "fit"),
  });
  const inViews = (event, view) => {
    if (event.shiftKey && event.key in PAN_KEYS) {
      return { [event.key]: () => view.pan(...PAN_KEYS[event.key].map((sign) => sign * PAN_STEP)) };
    }
    return {
      ArrowUp: () => view.step(-1),
      ArrowDown: () => view.step(1),
      PageUp: () => view.step(-PAGE_ROWS),
      PageDown: () => view.step(PAGE_ROWS),
      Home: () => view.step(-Infinity),
      End: () => view.step(Infinity),
      ArrowLeft: () => follow("parents"),
      ArrowRight: () => follow("children"),
    };
  };

  document.addEventListener("keydown", (event) => {
    if (
      event.defaultPrevented ||
      event.isComposing ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey
    )
      return;
    const { target } = event;
    const view = shownViews().find(({ root }) => root.contains(target)) ?? shownViews()[0];
    const scrollsItself = target.closest("#panel, header");
    const actions =
      target === toolbar.search
        ? inSearch(event, view)
        : { ...anywhere(view), ...(scrollsItself ? {} : inViews(event, view)) };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}
