// Draws the tracks that are in sight: first their shading, and then text and outlines over it.

const GUTTER = 92,
  DIMMED = 0.2,
  QUEUE_COLOUR = "#9aa7c7",
  POOL_COLOUR = "#6f7fb0",
  CRITICAL_COLOUR = "#000000";
const DARK_PIPES = ["MTE2", "V", "M"];
let trackBitmap,
  isDrawPending = false;

const plotWidth = () => Math.max(1, byId("lanes").clientWidth - GUTTER);
const toTime = (x) => state.view[0] + ((x - GUTTER) / plotWidth()) * viewLength();

/** What drawing needs of the layout, read once for each frame. */
function newFrame() {
  const [first, last] = state.view,
    width = plotWidth(),
    { scrollTop, clientHeight } = byId("lanes");
  return {
    first,
    last,
    width,
    height: clientHeight,
    scroll: Math.round(scrollTop),
    pixel: (last - first) / width,
    crowded: new Set(), // the cores with too many arrows to draw
    x: (time) => GUTTER + ((time - first) / (last - first)) * width,
    cover: (...series) =>
      series.reduce((columns, spans) => spans.addCover(columns, first, last), new Float32Array(width)),
  };
}

function requestDraw() {
  if (isDrawPending) return;
  isDrawPending = true;
  requestAnimationFrame(draw);
}

function draw() {
  isDrawPending = false;
  const frame = newFrame(),
    pen = penOf(byId("tracks"), frame.height);
  const seen = tracks.filter(({ top, height }) => top + height > frame.scroll && top < frame.scroll + frame.height);
  (trackBitmap ??= new Bitmap()).clear(frame.width, frame.height);
  for (const track of seen) SHADERS[track.kind](frame, track.subject, track.top - frame.scroll, track.height);
  trackBitmap.drawOn(pen, GUTTER);
  pen.save();
  pen.rect(GUTTER, 0, frame.width, frame.height);
  pen.clip();
  drawStepEdges(pen, frame);
  for (const { kind, subject, top } of seen) if (kind === "lane") annotateLane(pen, frame, subject, top - frame.scroll);
  drawArrows(pen, frame);
  drawChoice(pen, frame);
  pen.restore();
  for (const track of seen) LABELLERS[track.kind](pen, frame, track.subject, track.top - frame.scroll, track.height);
  drawAxis(frame);
  drawOverview(frame);
}

const SHADERS = {
  pool: (frame, pool, y, height) =>
    trackBitmap.columns(y + 3, height - 4, frame.cover(pool), pool.about.capacity, POOL_COLOUR),
  queue: (frame, queue, y, height) =>
    trackBitmap.columns(y + 2, height - 3, frame.cover(queue), queue.about.capacity, QUEUE_COLOUR),

  heading(frame, core, y, height) {
    trackBitmap.shade(y + 1, height - 2, new Float32Array(frame.width).fill(1), WASH);
    const hidden = state.showsCritical ? core.fold.members.filter((other) => !isShown(other)) : [];
    const paths = hidden.flatMap((other) => other.lanes.map((lane) => lane.critical)).filter(Boolean);
    trackBitmap.shade(y + height - 3, 2, frame.cover(...paths), CRITICAL_COLOUR);
  },

  lane(frame, lane, y, height) {
    const band = (top, rows, spans, colour) => {
      trackBitmap.shade(y + top, rows, frame.cover(spans), colour, isDimming() ? DIMMED : 1);
      if (isDimming()) trackBitmap.shade(y + top, rows, frame.cover(marked(spans)), colour, 1, 0.5);
    };
    if (lane.busy) band(4, height - 5, lane.busy, run.colours[lane.pipe]);
    for (const [awaited, spans] of stallsByCause(lane)) band(10, 3, spans, run.colours[awaited]);
    if (lane.critical && state.showsCritical) band(1, 2, lane.critical, CRITICAL_COLOUR);
  },
};

function stallsByCause(lane) {
  if (!lane.causes) {
    const ids = new Set(lane.stalled?.value),
      causes = new Set([...ids].map((id) => awaitedBy(lane.pipe, id)));
    lane.causes = [...causes].map((cause) => [cause, lane.stalled.where((id) => awaitedBy(lane.pipe, id) === cause)]);
  }
  return lane.causes;
}

/** Gaps between the spans that are wide enough for one, and names on those with room. */
function annotateLane(pen, frame, lane, y) {
  for (const spans of seriesOf(lane)) {
    for (const i of spans.longerThan(4 * frame.pixel, frame.first, frame.last)) {
      const left = Math.max(frame.x(spans.begin[i]), GUTTER),
        right = Math.min(frame.x(spans.end[i]), GUTTER + frame.width + 2);
      const isBright = !isDimming() || state.mark.test(spans.value[i], spans.row[i]);
      ANNOTATORS[spans.about.role](pen, lane, spans.value[i], { left, right, y, isBright });
    }
  }
}

const ANNOTATORS = {
  busy(pen, lane, id, { left, right, y, isBright }) {
    pen.fillStyle = "#fff";
    pen.fillRect(Math.round(right) - 1, y + 4, 1, HEIGHTS.lane - 5);
    pen.fillStyle = !isBright ? SOFT : DARK_PIPES.includes(lane.pipe) ? "#fff" : "#000";
    if (right - left > 24) pen.fillText(shortened(pen, run.instructions[id].op, right - left - 7), left + 3, y + 11.5);
  },

  stalled(pen, lane, id, { left, right, y, isBright }) {
    if (right - left > 90 && isBright) textOnLine(pen, stallCause(lane.pipe, id), left, right, y, SOFT);
  },

  stuck(pen, lane, id, { left, right, y }) {
    pen.fillStyle = FAULT;
    for (let x = left; x < right; x += 7) pen.fillRect(x, y + 9, 4, 5);
    textOnLine(pen, `hangs: ${stallCause(lane.pipe, id)}`, left, right, y, FAULT) ||
      textOnLine(pen, "hangs", left, right, y, FAULT);
  },
};

/** Returns whether there was room. */
function textOnLine(pen, text, left, right, y, colour) {
  const width = textWidth(pen, text) + 6,
    x = (left + right - width) / 2;
  if (width + 16 > right - left) return false;
  pen.fillStyle = "#fff";
  pen.fillRect(x, y + 5, width, 13);
  pen.fillStyle = colour;
  pen.fillText(text, x + 3, y + 11.5);
  return true;
}

function drawChoice(pen, frame) {
  const { picked, range } = state,
    track = picked && trackOf(picked.lane);
  const edges = (begin, end) => [begin, end].map((time) => clamp(frame.x(time), GUTTER - 4, GUTTER + frame.width + 4));
  if (range) {
    const [left, right] = edges(...range);
    pen.fillStyle = `${ACCENT}1c`;
    pen.fillRect(left, 0, right - left, frame.height);
    pen.fillStyle = ACCENT;
    for (const x of [left, right]) pen.fillRect(Math.round(x), 0, 1, frame.height);
  }
  if (track) {
    const [left, right] = edges(picked.begin, picked.end);
    for (const [strokeStyle, lineWidth] of [
      ["#fff", 4],
      [INK, 2],
    ]) {
      Object.assign(pen, { strokeStyle, lineWidth });
      pen.strokeRect(
        Math.round(left) - 1,
        track.top - frame.scroll + 3,
        Math.round(right - left) + 1,
        track.height - 3,
      );
    }
  }
}
