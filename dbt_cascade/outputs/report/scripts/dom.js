// Building elements, and following drags. Text only ever enters the page as text nodes.

const find = (selector, root = document) => root.querySelector(selector);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const percent = (fraction) => `${100 * fraction}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const isSameList = (a, b) => a.length === b.length && a.every((item, place) => item === b[place]);

/** `element("p.quiet", "text", child)`. Children that are false, null or "" are left out. */
function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  made.append(...children.filter(Boolean));
  return made;
}

function button(classes, text, onClick) {
  const made = element(`button${classes}`, text);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

const wordsOf = (name) => name.split(/(?<=[_.])/);

/** A name wraps after its underscores. A name with fewer than `least` letters never wraps. */
function breakable(name, least = 30) {
  return name.length < least ? [name] : wordsOf(name).flatMap((word) => [word, element("wbr")]);
}

/** Text wraps between ranges, and between two timestamps, but not at a hyphen inside a date. */
function dateText(text) {
  const parts = text.split(/(?<=, |:\d\d\.\.)/).map((part) => element("span", part));
  return element("span.dates", ...parts);
}

/** A model's name with its flags, as both views show it. */
function modelLabel(model, leastToWrap) {
  return element(
    "span.label",
    element("span.name", ...breakable(model.name, leastToWrap)),
    model.flag && element("span.flag", model.flag),
    model.warnings.length && element("span.flag", "warning"),
  );
}

const DRAG_THRESHOLD = 4;

/** Calls `move(dx, dy)` during a drag. A press that hardly moves stays a click. */
function onDrag(target, move, mayStart = () => true) {
  let last = null;
  target.addEventListener("pointerdown", (event) => {
    last = event.button === 0 && mayStart(event) ? event : null;
  });
  window.addEventListener("pointermove", (event) => {
    if (!event.buttons) last = null;
    if (last?.pointerId !== event.pointerId) return;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (!target.hasPointerCapture(event.pointerId)) {
      if (Math.hypot(dx, dy) < DRAG_THRESHOLD) return;
      target.setPointerCapture(event.pointerId);
    }
    last = event;
    move(dx, dy);
  });
}

/** The factor by which one turn of a wheel, or one step of a pinch, zooms. */
const wheelZoom = (event) => Math.exp(-clamp(event.deltaY, -30, 30) / 130);
