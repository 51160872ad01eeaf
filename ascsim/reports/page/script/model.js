// The run: what contents.py wrote, linked up into cores and lanes.

const PIPES = ["S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3"];
let run;

function buildModel(contents) {
  run = contents;
  run.cores = run.cores.map((name, number) => ({
    name,
    number,
    kind: name.replace(/\d+$/, ""),
    lanes: [],
    queues: [],
  }));
  run.pools = [];
  for (const spans of allSeries()) {
    const { role, name, core: number } = spans.about,
      core = run.cores[number];
    if (spans.isLevel) (core?.queues ?? run.pools).push(spans);
    else (spans.about.lane = laneOf(core, name) ?? addLane(core, name))[role] = spans;
  }
  for (const core of run.cores) core.lanes.sort((a, b) => PIPES.indexOf(a.pipe) - PIPES.indexOf(b.pipe));
  delete run.spans;
}

function* allSeries() {
  const { gap, length, value, row } = run.spans,
    begin = new Float64Array(gap.length),
    end = new Float64Array(gap.length);
  for (let i = 0, time = 0; i < gap.length; i++) time = end[i] = (begin[i] = time + gap[i]) + length[i];
  let at = 0;
  for (const about of run.series) {
    yield new Spans(about, ...[begin, end, value, row].map((column) => column.subarray(at, at + about.count)));
    at += about.count;
  }
}

const laneOf = (core, pipe) => core.lanes.find((lane) => lane.pipe === pipe);

function addLane(core, pipe) {
  core.lanes.push({ core, pipe });
  return core.lanes.at(-1);
}

/** The series of a lane whose spans can be chosen. Together they do not overlap. */
const seriesOf = (lane) => [lane.busy, lane.stalled, lane.stuck].filter(Boolean);

/** Whom an instruction makes a lane wait for, as a key of the colours. */
function awaitedBy(pipe, id) {
  const instruction = run.instructions[id];
  return instruction.pipe === pipe ? instruction.awaits : instruction.pipe;
}

function stallCause(pipe, id) {
  const awaited = awaitedBy(pipe, id);
  if (run.instructions[id].pipe !== pipe) return `waits for room in the ${awaited} queue`;
  return `waits for ${awaited === "other core" ? "another core" : awaited}`;
}

/** A row's fields in one of the tables that are in order of row, or null. */
function recordOf(table, row) {
  const i = firstAbove(table.row, row - 1);
  if (table.row[i] !== row) return null;
  return Object.fromEntries(Object.entries(table).map(([name, column]) => [name, column[i]]));
}

/** The step that a time falls in. */
const stepAt = (time) => (run.isSequence ? run.steps.findLast((step) => step.begin <= time) : undefined);

/** The span of a row that says most: on its own pipe, or else its issue. */
function spanOfRow(core, row, id) {
  const own = laneOf(core, run.instructions[id].pipe),
    scalar = laneOf(core, "S");
  for (const spans of [own?.stuck, own?.stalled, own?.busy, scalar?.busy].filter(Boolean)) {
    const i = firstAbove(spans.row, row - 1);
    if (spans.row[i] === row) return spans.at(i);
  }
  return null;
}
