// Opens the data, and ties the parts of the page to the state.

async function main() {
  try {
    buildModel(await unpack(byId("data").textContent));
  } catch (error) {
    byId("status").textContent = `The timeline cannot be opened: ${error.message}`;
    throw error;
  }
  byId("data").remove();
  if (run.instructions.length || run.files.length)
    byId("status").remove(); // page.css hides all that follows it
  else byId("status").textContent = "No instruction runs, so there is no timeline.";
  state.view = run.window;
  nameFiles();
  indexFindings();
  buildLegend();
  setUpToolbar();
  watch(["step"], foldLikeCores);
  watch(["folding", "step", "showsQueues"], layOutTracks);
  watch(["picked", "range", "isDragging"], showInspector);
  watch(["mark", "picked", "folding", "step"], showMatchCount);
  watch(["step"], showMemories);
  watch(["step"], showLoads);
  watch(Object.keys(state), requestDraw);
  setUpSource();
  setUpSearch();
  setUpPointer();
  setUpKeys();
  enrichAnswer();
  byId("lanes").addEventListener("scroll", requestDraw);
  new ResizeObserver(() => {
    sizeSpacer();
    requestDraw();
  }).observe(byId("lanes"));
}

function setUpToolbar() {
  const actions = {
    in: () => zoomAtChoice(1 / 2),
    out: () => zoomAtChoice(2),
    all: showAll,
    unfold: toggleAllFolds,
    previous: () => stepThroughMatches(-1),
    next: () => stepThroughMatches(1),
    unmark: () => setMark(null),
    help: () => byId("keys").showModal(),
    close: () => byId("keys").close(),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  for (const id of ["showsArrows", "showsCritical", "showsQueues"]) {
    byId(id).checked = state[id];
    byId(id).onchange = ({ target }) => update({ [id]: target.checked });
  }
  byId("showsQueues").parentNode.hidden = !run.cores.some((core) => core.queues.length);
  const steps = fill(
    byId("step"),
    new Option("All steps", -1),
    run.steps.map(({ name }, number) => new Option(name, number)),
  );
  steps.hidden = !run.isSequence;
  steps.onchange = () => chooseStep(Number(steps.value));
  watch(["step"], () => (steps.value = state.step));
}
