// Name tags for the selected and the stale models, where the graph is too small to read.

const PIN = { height: 18, letter: 6.7, padding: 12, top: 28, bottom: 36, most: 80 };

/** `marks` are `{ model, x, y }` on the stage, the most important first. */
function drawPins(layer, marks, review) {
  const { clientWidth, clientHeight } = layer;
  const inView = marks.filter(({ x, y }) => x > 0 && x < clientWidth && y > 0 && y < clientHeight);
  const lines = Array.from(
    { length: Math.max(0, Math.floor((clientHeight - PIN.top - PIN.bottom) / PIN.height)) },
    (_, place) => ({ y: PIN.top + (place + 0.5) * PIN.height, taken: [] }),
  );
  const [stems, pins] = [[], []];
  for (const { model, x, y } of inView.slice(0, PIN.most)) {
    const width = Math.min(clientWidth, model.name.length * PIN.letter + PIN.padding);
    const left = clamp(x - width / 2, 0, clientWidth - width);
    const line = lines
      .toSorted((a, b) => Math.abs(a.y - y) - Math.abs(b.y - y))
      .find(({ taken }) => taken.every(([from, to]) => left + width <= from || left >= to));
    if (!line) continue;
    line.taken.push([left, left + width]);
    const pin = element(model === review.selected ? "span.pin.selected" : "span.pin", model.name);
    pin.style.cssText = `left:${left}px;top:${line.y - PIN.height / 2}px;min-width:${width}px`;
    pin.addEventListener("click", () => review.select(model));
    pins.push(pin);
    const stem = element("span.stem");
    stem.style.cssText = `left:${x}px;top:${Math.min(y, line.y)}px;height:${Math.abs(y - line.y)}px`;
    stems.push(stem);
  }
  const more = inView.length - pins.length;
  const rest = more && element("span.more", `${counted(more, "more stale model")}: zoom in`);
  layer.replaceChildren(...stems, ...pins, rest || "");
}
