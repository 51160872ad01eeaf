// What the reader has chosen. Each part of the page watches the keys that it draws from.

const state = {
  view: null, // the first and last time on the timeline
  step: -1, // of a sequence, or -1 for all
  picked: null, // a span
  range: null, // two times
  isDragging: false, // whether the range is still being drawn
  mark: null, // see marks.js
  line: null, // { file, line }, and `site` if only one way to reach it is meant
  folding: 0, // it counts changes to the folds
  showsArrows: true,
  showsCritical: true,
  showsQueues: true,
};
const watchers = [];

function watch(keys, react) {
  watchers.push({ keys, react });
  react();
}

function update(changes) {
  Object.assign(state, changes);
  for (const { keys, react } of watchers) if (keys.some((key) => key in changes)) react();
}

const chosenSteps = () => (state.step < 0 ? run.steps : [run.steps[state.step]]);
const viewLength = () => state.view[1] - state.view[0];

function show(first, length) {
  const [start, end] = run.window;
  length = Math.min(Math.max(length, 8 * run.ticksPerCycle), end - start);
  first = clamp(first, start, end - length);
  update({ view: [first, first + length] });
}

const showAll = () => show(0, Infinity);
const pan = (share) => show(state.view[0] + share * viewLength(), viewLength());
const fit = (begin, end, margin = 0.1) => show(begin - margin * (end - begin), (1 + 2 * margin) * (end - begin));

function zoom(factor, at = state.view[0] + viewLength() / 2) {
  const length = Math.max(viewLength() * factor, 8 * run.ticksPerCycle);
  show(at - ((at - state.view[0]) * length) / viewLength(), length);
}

function fitChoice() {
  if (state.range) fit(...state.range);
  else if (state.picked) fit(state.picked.begin, state.picked.end, 1);
}

function chooseStep(step) {
  update({ step });
  const { begin, end } = run.steps[step] ?? {};
  if (step < 0) showAll();
  else if (begin < run.window[1] && end > run.window[0]) fit(begin, end, 0.02);
}

/** Chooses a span, and with it its source line. */
function pick(span) {
  const site = span && run.instructions[span.id].site;
  update({ picked: span, range: null, ...(span && site >= 0 && { line: { ...run.sites[site], site } }) });
}

/** Chooses a span and brings it into sight, zooming in if it is too short to be seen. */
function goTo(span) {
  if (!span) return;
  revealCore(span.lane.core);
  const length = Math.min(viewLength(), 200 * (span.end - span.begin));
  if (length < viewLength() || span.end <= state.view[0] || span.begin >= state.view[1]) {
    show(span.begin + Math.min(span.end - span.begin, length / 2) / 2 - length / 2, length);
  }
  scrollToTrack(trackOf(span.lane));
  pick(span);
}
