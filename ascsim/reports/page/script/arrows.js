// Arrows from a set to the wait that took it: for waits that held their pipe up, and for the chosen instruction.

const PIXELS_PER_ARROW = 9; // with more arrows than that, those within cores are left out, and then all
let heldArrows = null,
  arrowsDrawn = [];

/** The ends of one arrow. */
function arrowAt(i) {
  const { setCore, waitCore, setRow, waitRow, setId, waitId, time, delay } = run.arrows;
  return {
    set: { core: run.cores[setCore[i]], row: setRow[i], id: setId[i], time: time[i] - delay[i] },
    wait: { core: run.cores[waitCore[i]], row: waitRow[i], id: waitId[i], time: time[i] },
  };
}

/** A set may release waits on several cores. */
function arrowsOf({ row, id }) {
  if (!run.instructions[id].flag) return [];
  const rows = run.instructions[id].awaits ? run.arrows.waitRow : run.arrows.setRow,
    found = [];
  for (let i = rows.indexOf(row); i >= 0; i = rows.indexOf(row, i + 1)) found.push(arrowAt(i));
  return found;
}

const otherEnd = (span, arrow) => (arrow.wait.row === span.row ? arrow.set : arrow.wait);
const goToEnd = ({ core, row, id }) => goTo(spanOfRow(core, row, id));

function followArrow() {
  const ends = state.picked ? arrowsOf(state.picked).map((arrow) => otherEnd(state.picked, arrow)) : [];
  if (ends.length) goToEnd(ends.find((end) => isShown(end.core)) ?? ends[0]);
}

/** Per waiting core, its arrows in order of time: those from other cores, and its own. */
function indexArrows() {
  const { setCore, waitCore, time, held } = run.arrows,
    lists = run.cores.map(() => [[], []]);
  for (let i = 0; i < held.length; i++) if (held[i]) lists[waitCore[i]][+(setCore[i] === waitCore[i])].push(i);
  const indexed = (list) => ({ list: list.sort((a, b) => time[a] - time[b]), times: list.map((i) => time[i]) });
  const made = [];
  return (core) => (made[core.number] ??= lists[core.number].map(indexed));
}

function arrowsInSight(frame) {
  heldArrows ??= indexArrows();
  const isInSight = (core) => {
    const top = trackOf(core).top - frame.scroll;
    return top < frame.height && top + HEIGHTS.heading + core.lanes.length * HEIGHTS.lane > 0;
  };
  const found = [];
  for (const core of shownCores().filter(isInSight)) {
    let room = frame.width / PIXELS_PER_ARROW;
    for (const { list, times } of heldArrows(core)) {
      const [from, to] = [frame.first, frame.last].map((time) => firstAbove(times, time));
      if ((room -= to - from) >= 0) found.push(...list.slice(from, to));
      else frame.crowded.add(core);
    }
  }
  return found.map(arrowAt);
}

function drawArrows(pen, frame) {
  const arrows = state.showsArrows ? arrowsInSight(frame) : [];
  const isBright = ({ set, wait }) =>
    !isDimming() || state.mark.test(set.id, set.row) || state.mark.test(wait.id, wait.row);
  const chosen = state.picked ? arrowsOf(state.picked) : [];
  for (const arrow of arrows) {
    const crosses = arrow.set.core !== arrow.wait.core;
    drawArrow(pen, frame, arrow, !isBright(arrow) ? `${INK}30` : crosses ? `${INK}dd` : `${INK}80`, crosses ? 1.25 : 1);
  }
  for (const arrow of chosen) drawArrow(pen, frame, arrow, ACCENT, 2);
  arrowsDrawn = [...arrows, ...chosen];
}

/** An end on a core that is folded away lies on the heading of its fold, and the arrow is dashed. */
function drawArrow(pen, frame, { set, wait }, colour, lineWidth) {
  const [[x0, y0], [x1, y1]] = [set, wait].map(({ core, id, time }) => {
    const track = trackOf(laneOf(core, run.instructions[id].pipe)) ?? trackOf(core) ?? trackOf(core.fold.shown);
    return [clamp(frame.x(time), -1e4, 1e4), track.top - frame.scroll + track.height / 2 + 2];
  });
  const angle = Math.atan2(y1 - y0, x1 - x0),
    barb = 4 + 1.5 * lineWidth;
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth });
  pen.setLineDash(isShown(set.core) && isShown(wait.core) ? [] : [4, 3]);
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
  pen.setLineDash([]);
  pen.beginPath();
  pen.arc(x0, y0, 1 + lineWidth / 2, 0, 2 * Math.PI);
  pen.moveTo(x1, y1);
  for (const turn of [-0.45, 0.45]) pen.lineTo(x1 - barb * Math.cos(angle + turn), y1 - barb * Math.sin(angle + turn));
  pen.fill();
}
