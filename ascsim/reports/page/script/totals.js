// The totals of a range of time, over all the page's cores, folded or not. Times are means over the cores of a kind.

const MOST_LINES = 8;
let wholeTotals = null;

/** Per kind of core and pipe: each instruction's busy and stalled time within the range, and the spans of work. */
function rangeTotals(first, last) {
  const pipes = new Map(),
    peers = {},
    length = run.instructions.length;
  for (const { kind } of run.cores) peers[kind] = (peers[kind] ?? 0) + 1;
  for (const { core, pipe, ...lane } of run.cores.flatMap((each) => each.lanes)) {
    const name = `${core.kind} ${pipe}`;
    if (!pipes.has(name))
      pipes.set(name, { name, pipe, count: 0, busy: new Float64Array(length), stalled: new Float64Array(length) });
    const totals = pipes.get(name);
    totals.count += addTimes(totals.busy, lane.busy, first, last, 1 / peers[core.kind]);
    addTimes(totals.stalled, lane.stalled, first, last, 1 / peers[core.kind]);
  }
  return [...pipes.values()];
}

/** Returns how many spans meet the range. */
function addTimes(totals, spans, first, last, weight) {
  if (!spans) return 0;
  const { begin, end, value } = spans,
    from = spans.endingAfter(first);
  let i = from;
  for (; i < begin.length && begin[i] < last; i++)
    totals[value[i]] += weight * (Math.min(end[i], last) - Math.max(begin[i], first));
  return i - from;
}

function rangeTables(first, last) {
  const isWhole = first === run.window[0] && last === run.window[1];
  const pipes = isWhole ? (wholeTotals ??= rangeTotals(first, last)) : rangeTotals(first, last);
  const rows = pipes
    .filter(({ busy, stalled }) => sum(busy) + sum(stalled))
    .map(({ name, pipe, count, busy, stalled }) => [
      [swatch(run.colours[pipe], name), el("span.soft", mainCause(pipe, stalled))],
      fixed(count),
      percent(sum(busy) / (last - first)),
      inUs(sum(busy)),
      inUs(sum(stalled)),
    ]);
  const drawn = run.pools.map((pool) => {
    const total = pool.totalBy(last) - pool.totalBy(first);
    return `${pool.about.name} ${fixed(total / (last - first))} GB/s, about ${size((1000 * total) / run.ticksPerUs)}`;
  });
  return [
    figureTable(["Pipe, as a mean over its cores", "all calls", "busy", "busy µs", "stall µs"], rows),
    drawn.length > 0 && el("p", `Drawn by all the chip's cores: ${drawn.join("; ")}. A miss draws on DRAM alone.`),
    rangeLines(pipes),
  ];
}

function mainCause(pipe, stalled) {
  const causes = new Map();
  stalled.forEach(
    (ticks, id) => ticks && causes.set(stallCause(pipe, id), (causes.get(stallCause(pipe, id)) ?? 0) + ticks),
  );
  return causes.size ? ` ${causes.size > 1 ? "mostly " : ""}${most([...causes], ([, ticks]) => ticks)[0]}` : "";
}

/** As in the source view, the time that S waits for room in a queue is no stall of the line. */
function rangeLines(pipes) {
  const lines = new Map();
  for (const { pipe, busy, stalled } of pipes) {
    run.instructions.forEach((instruction, id) => {
      if (instruction.site < 0 || !(busy[id] || stalled[id])) return;
      const place = run.sites[instruction.site],
        line = entryOf(lines, lineKey(place), () => ({ place, busy: 0, stall: 0 }));
      line.busy += busy[id];
      if (instruction.pipe === pipe) line.stall += stalled[id];
    });
  }
  const top = [...lines.values()].sort((a, b) => b.busy - a.busy).slice(0, MOST_LINES);
  const rows = top.map(({ place, busy, stall }) => [lineWithText(place), inUs(busy), inUs(stall)]);
  return rows.length > 0 && figureTable(["Busiest lines", "busy µs", "stall µs"], rows);
}
