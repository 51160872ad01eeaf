// The keyboard. page.html lists the keys for the reader.

const zoomAtChoice = (factor) => {
  const middle = state.picked && (state.picked.begin + state.picked.end) / 2;
  zoom(factor, middle > state.view[0] && middle < state.view[1] ? middle : undefined);
};

const PAGE_KEYS = {
  w: () => zoomAtChoice(2 / 3),
  s: () => zoomAtChoice(3 / 2),
  a: () => pan(-0.15),
  d: () => pan(0.15),
  0: () => showAll(),
  f: () => fitChoice(),
  j: () => followArrow(),
  n: ({ shiftKey }) => stepThroughMatches(shiftKey ? -1 : 1),
  u: () => (state.picked && isShown(state.picked.lane.core) ? toggleFold(state.picked.lane.core) : toggleAllFolds()),
  "/": () => byId("search").focus(),
  "?": () => byId("keys").showModal(),
  escape: () => update({ mark: null, picked: null, range: null, line: null }),
};

const TIMELINE_KEYS = {
  arrowleft: ({ shiftKey }) => moveAlong(-1, shiftKey),
  arrowright: ({ shiftKey }) => moveAlong(1, shiftKey),
  arrowup: () => moveAcross(-1),
  arrowdown: () => moveAcross(1),
};

const SOURCE_KEYS = {
  arrowup: () => moveInSource(-1),
  arrowdown: () => moveInSource(1),
  enter: ({ shiftKey }) => stepThroughMatches(shiftKey ? -1 : 1),
};

/** To the next span of the lane. With `extend`, the range grows to hold it. */
function moveAlong(direction, extend) {
  const { picked, range } = state;
  if (!picked) return moveAcross(1);
  const beside = seriesOf(picked.lane).map((spans) =>
    spans.at(direction > 0 ? firstAbove(spans.begin, picked.begin) : firstAbove(spans.begin, picked.begin - 0.5) - 1),
  );
  const next = most(beside.filter(Boolean), (span) => -direction * span.begin) ?? picked;
  goTo(next);
  const [first, last] = range ?? [picked.begin, picked.end];
  if (extend) update({ range: [Math.min(first, next.begin), Math.max(last, next.end)] });
}

/** To the nearest span of the next lane that has any. */
function moveAcross(direction) {
  const { picked } = state,
    time = picked ? (picked.begin + picked.end) / 2 : state.view[0];
  const lanes = shownCores()
    .flatMap((core) => core.lanes)
    .filter((lane) => nearest(lane, time).span);
  const lane = lanes[clamp(lanes.indexOf(picked?.lane) + direction, 0, lanes.length - 1)];
  if (lane) goTo(nearest(lane, time).span);
}

function listen(target, actions) {
  target.addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    const isTyping = event.target.matches("select, #search") && event.key !== "Escape";
    if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
    event.preventDefault();
    hideTip();
    action(event);
  });
}

function setUpKeys() {
  listen(document.documentElement, PAGE_KEYS);
  listen(byId("lanes"), TIMELINE_KEYS);
  listen(byId("code"), SOURCE_KEYS);
}
