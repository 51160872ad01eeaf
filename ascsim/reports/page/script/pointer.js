// The mouse and touch, on the timeline and the divider.

const NEAR_PIXELS = 3;

const xOf = (event) => event.clientX - byId("lanes").getBoundingClientRect().left;
const timeOf = (event) => clamp(toTime(xOf(event)), ...state.view);
const trackUnder = (event) =>
  trackAt(event.clientY - byId("tracks").getBoundingClientRect().top + byId("lanes").scrollTop);

/** The span of a lane that is nearest to a time. */
function nearest(lane, time) {
  const distance = ({ begin, end }) => Math.max(0, begin - time, time - end + 0.5);
  const span = most(
    seriesOf(lane).flatMap((spans) => spans.around(time)),
    (each) => -distance(each),
  );
  return { span, distance: span ? distance(span) : Infinity };
}

function spanUnder(event) {
  const track = trackUnder(event);
  if (track?.kind !== "lane" || xOf(event) < GUTTER) return null;
  const { span, distance } = nearest(track.subject, timeOf(event));
  return distance <= (NEAR_PIXELS * viewLength()) / plotWidth() ? span : null;
}

function hover(event) {
  if (event.buttons) return hideTip();
  const track = trackUnder(event),
    span = spanUnder(event),
    x = xOf(event);
  const text =
    track && track.kind !== "lane" && trackText(track, toTime(Math.max(x, GUTTER)), toTime(Math.max(x, GUTTER) + 1));
  showTip(event, span ? [el("p", spanTitle(span)), factTable(spanFacts(span))] : text || null);
  byId("tracks").style.cursor = span || (text && track.kind === "heading") ? "pointer" : "";
}

function onWheel(event) {
  const scale = event.deltaMode ? 30 : 1,
    sideways = event.deltaX || (event.shiftKey ? event.deltaY : 0);
  if (event.ctrlKey || event.metaKey) zoom(Math.exp((scale * event.deltaY) / 300), timeOf(event));
  else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan((scale * sideways) / plotWidth());
  else return;
  event.preventDefault();
  hideTip();
}

/** A drag pans with Shift, the middle button or a finger, and otherwise draws a range. */
function dragToPanOrTotal(canvas, click) {
  const pans = (start) => start.shiftKey || start.button === 1 || start.pointerType === "touch";
  let anchor;
  canvas.addEventListener("pointerdown", (event) => (anchor = timeOf(event)));
  const move = (start, event) => {
    if (pans(start)) show(state.view[0] + anchor - toTime(xOf(event)), viewLength());
    else if (anchor !== timeOf(event))
      update({ range: [anchor, timeOf(event)].sort((a, b) => a - b), picked: null, isDragging: true });
  };
  onDrag(canvas, move, (start, event, hasMoved) => (hasMoved ? update({ isDragging: false }) : click(event)));
}

function clickTracks(event) {
  const track = trackUnder(event);
  if (track?.kind === "heading") toggleFold(track.subject);
  else pick(spanUnder(event));
}

const stepUnder = (event) => (event.offsetY < STEP_HEIGHT && xOf(event) >= GUTTER ? stepAt(timeOf(event)) : undefined);

function setUpPointer() {
  const tracksCanvas = byId("tracks"),
    axis = byId("axis"),
    overview = byId("overview");
  for (const canvas of [tracksCanvas, axis, overview]) {
    canvas.addEventListener("wheel", onWheel, { passive: false });
    canvas.addEventListener("pointerleave", hideTip);
  }
  tracksCanvas.addEventListener("pointermove", hover);
  tracksCanvas.addEventListener("dblclick", (event) => spanUnder(event) && fitChoice());
  dragToPanOrTotal(tracksCanvas, clickTracks);
  dragToPanOrTotal(axis, (event) => {
    const number = run.steps.indexOf(stepUnder(event));
    if (number >= 0) chooseStep(number === state.step ? -1 : number);
  });
  axis.addEventListener("pointermove", (event) => {
    const step = !event.buttons && stepUnder(event);
    showTip(event, step && `${step.name}: ${us(step.duration)}, of which its launch takes ${us(step.launch)}`);
  });
  setUpOverview(overview);
  setUpDivider(byId("divider"));
}

/** With all in view, a drag chooses what to see. Otherwise the view follows the pointer. */
function setUpOverview(overview) {
  const [start, end] = run.window,
    at = (event) => start + clamp((xOf(event) - GUTTER) / plotWidth(), 0, 1) * (end - start);
  const centre = (event) => show(at(event) - viewLength() / 2, viewLength());
  let wasWhole;
  overview.addEventListener("pointerdown", () => (wasWhole = viewLength() >= end - start));
  const move = (from, event) => (wasWhole ? fit(...[at(from), at(event)].sort((a, b) => a - b), 0) : centre(event));
  onDrag(overview, move, (from, event, hasMoved) => hasMoved || centre(event));
}

function setUpDivider(divider) {
  const moveTo = (x) => {
    const { left, width } = byId("panes").getBoundingClientRect();
    styled(byId("panes"), { "--split": `${clamp((100 * (x - left)) / width, 20, 85)}%` });
  };
  onDrag(divider, (start, event) => moveTo(event.clientX));
  divider.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -40, ArrowRight: 40 }[key];
    if (step) moveTo(divider.getBoundingClientRect().left + step);
  };
}
