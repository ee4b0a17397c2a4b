// Puts the page together.

const MOST_ROWS_FOR_BOTH_VIEWS = 10;

function startWorkspace(plan) {
  const review = new Review(plan.models);
  // The panel opens first, so that the views reveal a model in the room that is left.
  startPanel(find("#panel"), review, plan.repairs);
  startSplitter(find("#splitter"), find("#panel"), review);
  const toolbar = new Toolbar(review, {
    timeline: new Timeline(find("#timeline"), plan, review),
    graph: new GraphView(find("#graph"), plan, review),
  });
  startKeyboard(review, toolbar);
  startPrinting(review, toolbar.views.timeline);
  toolbar.show(plan.models.length <= MOST_ROWS_FOR_BOTH_VIEWS ? "both" : "timeline");
  for (const name of document.querySelectorAll(".notices [data-model]")) {
    name.replaceWith(modelLink(name.dataset.model, review));
  }
}

startTheme(find("#theme"));
startCommands(find("header"));
if (find("#workspace")) startWorkspace(JSON.parse(find("#plan").textContent));
