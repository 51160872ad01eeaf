// The time axis with the steps of a sequence, and the overview of all cores above it.

const AXIS_HEIGHT = 20,
  STEP_HEIGHT = 18,
  OVERVIEW_HEIGHT = 38;
const LAUNCH_COLOUR = "#59636e1a";
let overviewBitmap;

function drawAxis(frame) {
  const top = run.isSequence ? STEP_HEIGHT : 0,
    pen = penOf(byId("axis"), top + AXIS_HEIGHT);
  write(pen, "µs", 8, top + 10, SOFT);
  if (run.isSequence) write(pen, "Steps", 8, 10, SOFT);
  pen.rect(GUTTER, 0, frame.width, top + AXIS_HEIGHT);
  pen.clip();
  if (run.isSequence) drawSteps(pen, frame);
  const rough = (80 * frame.pixel) / run.ticksPerUs,
    power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  for (let tick = Math.ceil(frame.first / run.ticksPerUs / step); tick * step * run.ticksPerUs <= frame.last; tick++) {
    const x = Math.round(frame.x(tick * step * run.ticksPerUs)),
      text = fixed(tick * step, -Math.floor(Math.log10(step) + 1e-9));
    pen.fillStyle = SOFT;
    pen.fillRect(x, top + 8, 1, AXIS_HEIGHT - 8);
    if (x + 4 + pen.measureText(text).width < GUTTER + frame.width) pen.fillText(text, x + 4, top + 10);
  }
  if (state.range) drawRangeLabel(pen, frame, top);
}

function drawRangeLabel(pen, frame, top) {
  const [left, right] = state.range.map((time) => clamp(frame.x(time), GUTTER, GUTTER + frame.width));
  const text = us(state.range[1] - state.range[0]),
    width = pen.measureText(text).width + 8;
  if (left === right) return;
  pen.fillStyle = ACCENT;
  pen.fillRect(left, top + AXIS_HEIGHT - 3, right - left + 1, 3);
  pen.fillRect((left + right - width) / 2, top + 2, width, AXIS_HEIGHT - 2);
  write(pen, text, (left + right - width) / 2 + 4, top + 10, "#fff");
}

function drawSteps(pen, frame) {
  run.steps.forEach((step, number) => {
    const [left, right] = [step.begin, step.end].map((time) => clamp(frame.x(time), GUTTER, GUTTER + frame.width));
    const isChosen = number === state.step;
    pen.fillStyle = isChosen ? ACCENT : number % 2 ? "#d5dce4" : "#e6ebf0";
    pen.fillRect(left, 1, right - left, STEP_HEIGHT - 1);
    if (right - left > 26)
      write(pen, shortened(pen, step.name, right - left - 6), left + 3, 10, isChosen ? "#fff" : INK);
  });
}

/** A launch's cost is shaded, so that it is not taken for idle cores. */
function drawStepEdges(pen, frame) {
  pen.fillStyle = LAUNCH_COLOUR;
  for (const { begin, launch } of run.isSequence ? run.steps : []) {
    const [left, right] = [begin, begin + launch].map((time) => clamp(frame.x(time), GUTTER - 2, GUTTER + frame.width));
    pen.fillRect(left, 0, Math.max(1, right - left), frame.height);
  }
}

/** A band for each pipe, as strong as the share of its cores that are busy. The largest share has the full colour. */
function shadeOverview(width) {
  const lanes = run.cores.flatMap((core) => core.lanes).filter((lane) => lane.busy?.length);
  const pipes = PIPES.filter((pipe) => lanes.some((lane) => lane.pipe === pipe));
  const shares = pipes.map((pipe) => {
    const own = lanes.filter((lane) => lane.pipe === pipe),
      cover = new Float32Array(width);
    for (const lane of own) lane.busy.addCover(cover, ...run.window);
    return cover.map((total) => total / own.length);
  });
  const largest = Math.max(...shares.map((own) => Math.max(...own))),
    height = Math.floor((OVERVIEW_HEIGHT - 3) / pipes.length);
  (overviewBitmap = new Bitmap()).clear(width, OVERVIEW_HEIGHT);
  pipes.forEach((pipe, place) => {
    const cover = shares[place].map((share) => share / largest);
    overviewBitmap.shade(2 + place * height, height, cover, run.colours[pipe], 1, 0);
  });
}

function drawOverview(frame) {
  const pen = penOf(byId("overview"), OVERVIEW_HEIGHT),
    [start, end] = run.window;
  if (overviewBitmap?.width !== frame.width) shadeOverview(frame.width);
  overviewBitmap.drawOn(pen, GUTTER);
  write(pen, counted(run.cores.length, "core"), 8, OVERVIEW_HEIGHT / 2, SOFT);
  const [left, right] = state.view.map((time) => GUTTER + ((time - start) / (end - start)) * frame.width);
  if (viewLength() >= end - start) return;
  pen.fillStyle = "#ffffffa0";
  pen.fillRect(GUTTER, 0, left - GUTTER, OVERVIEW_HEIGHT);
  pen.fillRect(right, 0, GUTTER + frame.width - right, OVERVIEW_HEIGHT);
  Object.assign(pen, { strokeStyle: INK, lineWidth: 1.5 });
  pen.strokeRect(left, 1, Math.max(1, right - left), OVERVIEW_HEIGHT - 3);
}
