// The panel: all that the plan says about the selected model.

function startPanel(panel, review, repairs) {
  review.watch((changes) => {
    if (!("selected" in changes)) return;
    const hadFocus = panel.contains(document.activeElement);
    panel.hidden = !review.selected;
    panel.replaceChildren(
      ...(review.selected ? panelParts(review.selected, review, repairs).filter(Boolean) : []),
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

function panelParts(model, review, repairs) {
  const list = (classes, items) =>
    element(`ul${classes}`, ...items.map((item) => element("li", item)));
  const links = (models) =>
    list(
      "",
      models.map(({ name }) => modelLink(name, review)),
    );
  const total = [model.work, model.queries].filter(Boolean).join(" in ");
  const about = [model.kind, model.layer !== null && `layer ${model.layer}`].filter(Boolean);
  const windowLine = ([dates, count]) =>
    element(
      "div.spread",
      dateText(dates),
      model.windows.length > 1 && element("span.quiet", count),
    );

  return [
    element(
      "div.spread.top",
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
        model.time && element("p.time", `Expected time: ${model.time}`),
      ),
    ...model.stale.map(staleSection),
    model.repair !== null && repairSection(model.repair, repairs),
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

const windowsTitle = ({ role }) =>
  role === "batches" || role === "window" ? "Windows" : "Dates that change";
const chainSize = (chain, arrow, word) =>
  element("span.quiet", `${arrow} ${chain.size.toLocaleString("en")} ${word}`);

function causeLine({ parent, dates, setting, verdict, doubt }, review) {
  const when = dateText(dates);
  if (!parent) return element("div", `${setting}: `, when);
  return element(
    "div",
    modelLink(parent, review),
    " changes over ",
    when,
    element("p.quiet", element("strong.verdict", verdict), `: ${setting}`),
    doubt && element("p", ...withCode(doubt)),
  );
}

function staleSection({ title, dates, reason, advice }) {
  const body = [
    dateText(dates),
    element("p", reason),
    advice && element("p", ...withCode(advice)),
  ];
  return needingAttention(section(title, null, ...body));
}

function repairSection(place, repairs) {
  const { models, text, command } = repairs[place];
  const title = repairs.length > 1 ? `Repair ${place + 1} of ${repairs.length}` : "Repair";
  const first = place ? "the plan and the earlier repairs at the top of the page" : "the plan";
  const part = section(
    title,
    null,
    element("p", element("b.name", models), ": ", ...withCode(text)),
    command && commandBlock(command),
    element("p.quiet", `Run ${first} first.`),
  );
  part.classList.add("repair");
  return needingAttention(part);
}

function commandSection({ text, note }) {
  const body = [text && commandBlock(text), element("p.quiet", ...withCode(note))];
  return section("Its command in the plan", null, ...body);
}
