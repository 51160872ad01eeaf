// The cost of each source line: its own, and that of all that runs beneath it. A place is { file, line }.

const COST_KEYS = ["calls", "busy", "stall", "critical", "banks"];
let lineCosts = new Map(),
  costedDuration = 1,
  mostCritical = 1;

const lineKey = ({ file, line }) => `${file}:${line}`;
const newCost = () => Object.fromEntries(COST_KEYS.map((key) => [key, 0]));
const byCost = (a, b) => b.critical - a.critical || b.busy - a.busy || b.stall - a.stall;

function entryOf(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

/** A site and then its callers, each with its own number as `site`. */
function stackOf(number) {
  const stack = [];
  for (let site = number; site >= 0; site = run.sites[site].caller) stack.push({ ...run.sites[site], site });
  return stack;
}

/** Per site, whether it or any of its callers passes the test. */
function sitesUnder(test) {
  const found = [];
  run.sites.forEach((site, number) => found.push(found[site.caller] || test(site, number)));
  return found;
}

/** For each line: `own`, `total`, and the total by each way to reach it and by each line that it calls. */
function sumLineCosts() {
  lineCosts = new Map();
  costedDuration = sum(chosenSteps().map((step) => step.duration)) || 1;
  for (const cost of chosenSteps().flatMap((step) => step.costs)) {
    const add = (total) => COST_KEYS.forEach((key) => (total[key] += cost[key])),
      seen = new Set();
    stackOf(cost.site).forEach((place, depth, stack) => {
      if (seen.has(lineKey(place))) return; // in a recursion, a line counts once
      seen.add(lineKey(place));
      const { file, line } = place,
        callee = stack[depth - 1];
      const entry = entryOf(lineCosts, lineKey(place), () => ({
        file,
        line,
        own: newCost(),
        total: newCost(),
        ways: new Map(),
        callees: new Map(),
      }));
      add(entry.total);
      add(entryOf(entry.ways, place.site, newCost));
      add(callee ? entryOf(entry.callees, lineKey(callee), newCost) : entry.own);
    });
  }
  mostCritical = costliestLines()[0]?.own.critical || 1;
}

const costliestLines = () =>
  [...lineCosts.values()].filter(({ own }) => own.calls).sort((a, b) => byCost(a.own, b.own));
const lineText = ({ file, line }) => (run.files[file].lines[line - 1] ?? []).map(([, text]) => text).join("");
const placeName = ({ file, line }) => `${run.files[file].name}:${line}`;

/** Each file is named by as little of its path as tells it from the others. */
function nameFiles() {
  const tail = (file, count) => file.path.split(/[\\/]/).slice(-count).join("/");
  for (const file of run.files) {
    let count = 1;
    while (count < 40 && run.files.some((other) => other !== file && tail(other, count) === tail(file, count))) count++;
    file.name = tail(file, count);
  }
}

/** The place of a `file:line` in a report, or null. */
function placeOf(location) {
  const colon = location.lastIndexOf(":"),
    file = run.files.findIndex(({ path }) => path === location.slice(0, colon));
  return file < 0 ? null : { file, line: Number(location.slice(colon + 1)) };
}

/** For each line, the findings that name it, and those that it leads to. */
function indexFindings() {
  run.findingsByLine = new Map();
  for (const finding of run.findings) {
    const callers = finding.stacks.flat().filter((location) => !finding.locations.includes(location));
    for (const location of new Set([...finding.locations, ...callers])) {
      const place = placeOf(location),
        isBeneath = callers.includes(location);
      if (place) entryOf(run.findingsByLine, lineKey(place), () => []).push({ ...finding, isBeneath });
    }
  }
}

const findingsAt = (place) => run.findingsByLine.get(lineKey(place)) ?? [];

/** Chooses a line, and lights up all that runs at or beneath it. With `site`, only by that way to reach it. */
function chooseLine({ file, line, site }) {
  const under = sitesUnder((each, number) =>
    site === undefined ? each.file === file && each.line === line : number === site,
  );
  const caller = stackOf(site ?? -1)[1],
    label = placeName({ file, line }) + (caller ? ` from ${placeName(caller)}` : "");
  setMark(
    newMark(label, (instruction) => Boolean(under[instruction.site])),
    { line: { file, line, site } },
  );
}
