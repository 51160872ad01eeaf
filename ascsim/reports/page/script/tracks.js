// The rows of the timeline: bandwidth, and then a heading, pipes and queues for each core that is not folded away.

const HEIGHTS = { pool: 30, heading: 21, lane: 19, queue: 14 };
let folds = [],
  tracks = [],
  tracksBySubject = new Map();

const isShown = (core) => core.fold.isOpen || core.fold.shown === core;
const shownCores = () => run.cores.filter(isShown);
const trackOf = (subject) => tracksBySubject.get(subject);
const trackAt = (y) => tracks.find((track) => y >= track.top && y < track.top + track.height);
const tracksHeight = () => (tracks.length ? tracks.at(-1).top + tracks.at(-1).height : 0);

/** A step has folds of its own, since cores that are alike over a whole sequence may differ within it. */
function foldLikeCores() {
  folds = (run.steps[state.step] ?? run).folds.map((numbers) => {
    const members = numbers.map((number) => run.cores[number]),
      fold = { members, shown: members[0], isOpen: false };
    for (const core of members) core.fold = fold;
    return fold;
  });
  byId("unfold").hidden = !canUnfold();
}

function layOutTracks() {
  tracks = [];
  const add = (kind, subject) => tracks.push({ kind, subject, top: tracksHeight(), height: HEIGHTS[kind] });
  const step = run.isSequence ? state.step : 0;
  for (const pool of run.pools) add("pool", pool);
  for (const core of shownCores()) {
    add("heading", core);
    for (const lane of core.lanes) add("lane", lane);
    for (const queue of core.queues) if (state.showsQueues && queue.about.step === step) add("queue", queue);
  }
  tracksBySubject = new Map(tracks.map((track) => [track.subject, track]));
  styled(byId("lanes"), { "--tracks": `${tracksHeight() + 8}px` });
  sizeSpacer();
  byId("unfold").textContent = canUnfold() ? "Unfold all" : "Fold like cores";
}

/** The canvas is only as tall as what is seen of it, and the spacer gives the scroll bar the rest. */
function sizeSpacer() {
  byId("spacer").style.height = `${Math.max(0, tracksHeight() - byId("lanes").clientHeight)}px`;
}

const canUnfold = () => folds.some((fold) => fold.members.length > 1 && !fold.isOpen);
const refold = () => update({ folding: state.folding + 1 });

/** The core stays where it is on the screen. */
function toggleFold(core) {
  const lanes = byId("lanes"),
    y = trackOf(core).top - lanes.scrollTop;
  Object.assign(core.fold, { isOpen: !core.fold.isOpen, shown: core });
  refold();
  lanes.scrollTop = trackOf(core).top - y;
}

function toggleAllFolds() {
  const isOpen = canUnfold();
  for (const fold of folds) fold.isOpen = isOpen;
  refold();
}

/** It takes the place of the like core on show. */
function revealCore(core) {
  if (isShown(core)) return;
  core.fold.shown = core;
  refold();
}

function scrollToTrack({ top, height }) {
  const lanes = byId("lanes");
  lanes.scrollTop = clamp(lanes.scrollTop, top + height + 4 - lanes.clientHeight, top - HEIGHTS.heading);
}
