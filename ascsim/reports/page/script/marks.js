// A mark is a set of instructions that the timeline lights up: those of a line, of a buffer, or of a search.

/** `isMarked` takes an instruction. `tiles` has a truth for each tile, if rows are marked by their tile as well. */
function newMark(label, isMarked, tiles = []) {
  const ids = Uint8Array.from(run.instructions, isMarked),
    { row: rows, tile } = run.tiled;
  const inTile = (row) => {
    const i = firstAbove(rows, row - 1);
    return rows[i] === row && tiles[tile[i]];
  };
  const hasTiles = tiles.includes(true);
  const test = hasTiles ? (id, row) => ids[id] || inTile(row) : (id) => ids[id];
  return { label, test, isEmpty: !hasTiles && !ids.includes(1), series: new Map(), matches: new Map() };
}

const isDimming = () => state.mark && !state.mark.isEmpty;

function marked(spans) {
  const { series, test } = state.mark;
  if (!series.has(spans)) series.set(spans, spans.where(test));
  return series.get(spans);
}

/** The series to step through on a core. An instruction counts on its own pipe, and by its issue only if none does. */
function matchesOn(core) {
  const { matches } = state.mark;
  if (!matches.has(core)) {
    const all = core.lanes
      .flatMap(seriesOf)
      .map(marked)
      .filter((spans) => spans.length);
    const own = all.map((spans) => spans.where((id) => run.instructions[id].pipe === spans.about.name));
    matches.set(core, own.some((spans) => spans.length) ? own : all);
  }
  return matches.get(core);
}

const shownMatches = () => (isDimming() ? shownCores().flatMap(matchesOn) : []);

/** A core that has a match is shown, and the view moves to one if it has none. */
function setMark(mark, changes = {}) {
  update({ mark, picked: null, ...changes });
  if (!isDimming()) return;
  const hasMatch = (core) => matchesOn(core).some((spans) => spans.length);
  const core = shownCores().find(hasMatch) ?? run.cores.find(hasMatch);
  if (!core) return;
  revealCore(core);
  const spans = matchesOn(core).find((each) => each.length),
    [first, last] = state.view;
  scrollToTrack(trackOf(spans.about.lane));
  if (!shownMatches().some((each) => each.begin[each.endingAfter(first)] < last)) {
    show(spans.begin[Math.min(spans.endingAfter(first), spans.length - 1)] - viewLength() / 3, viewLength());
  }
}

/** Per series, how many matches come before the chosen span or the view, by time and then by series. */
function matchesBefore(series) {
  const { picked } = state,
    time = picked?.begin ?? state.view[0];
  const place = series.findIndex(({ about }) => about.lane === picked?.lane && about.role === picked.role);
  const counts = series.map((spans, i) => firstAbove(spans.begin, i < place ? time : time - 0.5));
  return { counts, place: place >= 0 && series[place].begin[counts[place]] === time ? place : -1 };
}

function stepThroughMatches(direction) {
  const series = shownMatches(),
    { counts, place } = matchesBefore(series);
  const beside = series.map((spans, i) => spans.at(direction > 0 ? counts[i] + (i === place) : counts[i] - 1));
  const wrapped = series.map((spans) => spans.at(direction > 0 ? 0 : spans.length - 1));
  const found = (beside.some(Boolean) ? beside : wrapped).filter(Boolean);
  goTo(most(direction > 0 ? found : found.reverse(), (span) => -direction * span.begin));
}

function showMatchCount() {
  byId("marking").hidden = !state.mark;
  if (!state.mark) return;
  const series = shownMatches(),
    total = sum(series.map((spans) => spans.length)),
    { counts, place } = matchesBefore(series);
  const count = `${place < 0 ? "" : `${fixed(sum(counts) + 1)} of `}${fixed(total)}`;
  const text = total ? `${count} on the cores shown` : "nothing on the timeline";
  byId("matches").textContent = byId("matches").title = `${state.mark.label}: ${text}`;
}
