// The panel: all that the plan says of the selected model.

const COPIED_MILLISECONDS = 1500;

function startPanel(panel, review) {
  review.watch((changes) => {
    if (!("selected" in changes)) return;
    const hadFocus = panel.contains(document.activeElement);
    panel.hidden = !review.selected;
    panel.replaceChildren(
      ...(review.selected ? panelParts(review.selected, review).filter(Boolean) : []),
    );
    panel.scrollTop = 0;
    // The button that had the focus is gone, and the keyboard would start again from the top.
    if (hadFocus) (find("button", panel) ?? find(".views > section:not([hidden]) .stage")).focus();
  });
}

/** A name that selects its model, where the report has a row for it. */
function modelLink(name, review) {
  const model = review.byName.get(name);
  if (!model) return element("span.name", name);
  return button(".link.name", name, () => review.select(model));
}

function panelParts(model, review) {
  const list = (classes, items) =>
    element(`ul${classes}`, ...items.map((item) => element("li", item)));
  const links = (models) =>
    list(
      "",
      models.map(({ name }) => modelLink(name, review)),
    );
  const total = [model.work, model.queries].filter(Boolean).join(" in ");
  const steps =
    model.steps.length && `step${model.steps.length > 1 ? "s" : ""} ${briefly(model.steps)}`;
  const about = [model.kind, model.layer !== null && `layer ${model.layer}`, steps].filter(Boolean);
  const windowLine = ([dates, count]) =>
    element(
      "div.spread",
      element("span.dates", dates),
      model.windows.length > 1 && element("span.quiet", count),
    );

  return [
    element(
      "div.spread",
      element("h2", ...breakable(model.name)),
      button("", "Close", () => review.select(null)),
    ),
    element("p.quiet", about.join(" · ")),
    model.file && element("p.quiet", model.file),
    model.description && element("p.description", model.description),
    model.windows.length &&
      section(
        windowsTitle(model),
        element("strong", total),
        list(".windows", model.windows.map(windowLine)),
      ),
    ...model.stale.map(staleSection),
    model.warnings.length && needingAttention(section("Warnings", null, list("", model.warnings))),
    model.because.length &&
      section(
        "Why",
        null,
        list(
          ".causes",
          model.because.map((c) => causeLine(c, review)),
        ),
      ),
    model.declared.length && section("Declared window", null, list(".declared", model.declared)),
    model.command.note && commandSection(model.command),
    model.parents.length &&
      section("Reads", chainSize(review.upstream, "↑", "upstream"), links(model.parents)),
    model.children.length &&
      section("Read by", chainSize(review.downstream, "↓", "downstream"), links(model.children)),
  ];
}

function section(title, aside, ...body) {
  return element("section", element("div.spread", element("h3", title), aside), ...body);
}

function needingAttention(part) {
  part.classList.add("attention");
  return part;
}

const briefly = (steps) => (steps.length > 3 ? `${steps[0]} to ${steps.at(-1)}` : steps.join(", "));
const windowsTitle = ({ role }) =>
  role === "batches" || role === "window" ? "Windows" : "Dates that change";
const chainSize = (chain, arrow, word) =>
  element("span.quiet", `${arrow} ${chain.size.toLocaleString("en")} ${word}`);

function causeLine({ parent, dates, setting, verdict, doubt }, review) {
  const when = element("span.dates", dates);
  if (!parent) return element("div", `${setting}: `, when);
  return element(
    "div",
    modelLink(parent, review),
    " changes over ",
    when,
    element("p.quiet", element("strong.verdict", verdict), `: ${setting}`),
    doubt && element("p.repair", ...withCode(doubt)),
  );
}

/** A sentence in which SQL, commands and flags are set as code. */
function withCode(sentence) {
  const code = (part) => element("code", part.replace(/^`|`$/g, ""));
  return sentence
    .split(/(`.*?`|--[a-z-]+ \S+)/)
    .map((part, place) => (place % 2 ? code(part) : part));
}

function staleSection({ title, dates, reason, repair }) {
  const body = [
    element("p.dates", dates),
    element("p.quiet", reason),
    element("p.repair", ...withCode(repair)),
  ];
  return needingAttention(section(title, null, ...body));
}

function commandSection({ text, note }) {
  // A line breaks before a flag, not at a hyphen inside one.
  const parts = text
    .split(/( (?=--)|\n)/)
    .map((part, place) => (place % 2 ? part : element("span", part)));
  const shown = text && element("pre", ...parts);
  const copy = button("", "Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that are framed, or served over plain HTTP.
      getSelection().selectAllChildren(shown);
      copy.textContent = "Press Ctrl+C";
    }
    setTimeout(() => (copy.textContent = "Copy"), COPIED_MILLISECONDS);
  });
  copy.ariaLive = "polite";
  return section("Command", text && copy, shown, element("p.quiet", note));
}
