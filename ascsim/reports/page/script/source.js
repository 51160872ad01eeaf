// The source view: one file, with each line's figures and findings.

const COLUMNS = [
  { key: "critical", name: "path %", hint: "Its share of the time, on the critical path" },
  { key: "busy", name: "busy µs", hint: "The time to issue and run its instructions, as a mean over the cores" },
  { key: "stall", name: "stall µs", hint: "The time that its waits held their pipes up, as a mean over the cores" },
  { key: "banks", name: "bank µs", hint: "The part of its busy time that is lost to conflicts between UB's banks" },
];
let shownFile = -1,
  sourceRows = new Map(),
  litRows = [];

const costColumns = () =>
  COLUMNS.filter(({ key }) => key !== "banks" || chosenSteps().some((step) => step.costs.some((cost) => cost.banks)));
const costText = (cost, key) => (key === "critical" ? fixed((100 * cost[key]) / costedDuration, 1) : inUs(cost[key]));

function listFiles() {
  const shares = run.files.map(() => 0);
  for (const { file, own } of lineCosts.values()) shares[file] += own.critical / costedDuration;
  const order = [...shares.keys()].sort((a, b) => shares[b] - shares[a]);
  const label = (file) =>
    run.files[file].name + (shares[file] >= 0.0005 ? `  (${percent(shares[file])} of the time)` : "");
  fill(
    byId("file"),
    order.map((file) => new Option(label(file), file)),
  );
}

function showFile(file) {
  const { path, lines, mayHaveChanged } = run.files[(shownFile = file)],
    columns = costColumns();
  Object.assign(byId("file"), { value: file, title: path });
  const stale = "This result holds no source, so the file was read again. It may have changed since the run.";
  byId("stale").textContent = lines.length
    ? stale
    : "The text of this file is not available, so only its figures are shown.";
  byId("stale").hidden = lines.length > 0 && !mayHaveChanged;
  const named = [...lineCosts.keys(), ...run.findingsByLine.keys()].map((key) => key.split(":").map(Number));
  const numbers = new Set([
    ...lines.map((_, i) => i + 1),
    ...named.filter(([own]) => own === file).map(([, line]) => line),
  ]);
  sourceRows = new Map([...numbers].sort((a, b) => a - b).map((line) => [line, sourceRow({ file, line }, columns)]));
  const names = columns.map(({ name, hint }) => Object.assign(el("span", name), { title: hint }));
  const heading = el(
    "div.row.heading",
    el("span.gutter", el("span", "line"), names),
    el("span", el("i", "Italics"), " include the lines called"),
  );
  fill(
    byId("code"),
    el(
      "div",
      heading,
      [...sourceRows].map(([line, row]) => [row, findingRows({ file, line })]),
    ),
  );
}

function sourceRow(place, columns) {
  const cost = lineCosts.get(lineKey(place)),
    findings = findingsAt(place);
  const severity = ["error", "warning"].find((each) =>
    findings.some((finding) => finding.severity === each && !finding.isBeneath),
  );
  const cells = columns.map(({ key }) => costCell(cost?.total, key));
  const number = el(severity ? `span.${severity}` : "span", findings.length > 0 && "! ", place.line);
  const tokens = (run.files[place.file].lines[place.line - 1] ?? []).map(([style, text]) =>
    style ? el(`span.token-${style}`, text) : text,
  );
  const gutter = el(cost?.callees.size ? "span.gutter.beneath" : "span.gutter", number, cells);
  const row = el(cost || findings.length ? "div.row.has-cost" : "div.row", gutter, el("span.text", tokens));
  row.dataset.line = place.line;
  return Object.assign(row, { id: `line-${place.line}`, role: "option" });
}

/** A dot stands for a figure that rounds to zero. The bar of the costliest line is full. */
function costCell(cost, key) {
  if (!cost?.[key]) return el("span");
  const text = costText(cost, key),
    cell = el("span", /[1-9]/.test(text) ? text : "·");
  cell.classList.toggle("heat", key === "critical");
  return key === "critical" ? styled(cell, { "--share": `${(100 * cost.critical) / mostCritical}%` }) : cell;
}

function findingRows(place) {
  const own = new Map(
    findingsAt(place)
      .filter(({ isBeneath }) => !isBeneath)
      .map((finding) => [finding.code, finding]),
  );
  return [...own.values()].map(({ severity, code, message }) => {
    const row = el(`div.finding.${severity}`, el("b", `${severity} ${code}: `), message);
    row.dataset.line = place.line;
    return row;
  });
}

function scrollToLine(line) {
  const code = byId("code"),
    top = sourceRows.get(line)?.offsetTop ?? 0;
  if (top < code.scrollTop + 20 || top > code.scrollTop + code.clientHeight - 40)
    code.scrollTop = top - code.clientHeight / 2;
}

/** The chosen line is lit, and so are the callers that led to it. */
function showChosenLine() {
  const { line: place } = state;
  for (const row of litRows) Object.assign(row, { ariaSelected: null }).classList.remove("in-stack");
  byId("code").removeAttribute("aria-activedescendant");
  if (!place) return;
  if (place.file !== shownFile) showFile(place.file);
  const own = sourceRows.get(place.line),
    callers = stackOf(place.site ?? -1)
      .slice(1)
      .filter(({ file }) => file === shownFile);
  litRows = [own, ...callers.map(({ line }) => sourceRows.get(line))].filter(Boolean);
  for (const row of litRows) row.classList.add("in-stack");
  if (!own) return;
  own.ariaSelected = "true";
  byId("code").setAttribute("aria-activedescendant", own.id);
  scrollToLine(place.line);
}

/** To the next line that has a cost or a finding. */
function moveInSource(direction) {
  const lines = [...sourceRows].filter(([, row]) => row.matches(".has-cost")).map(([line]) => line);
  const from = state.line?.file === shownFile ? state.line.line : direction > 0 ? 0 : Infinity;
  const line = direction > 0 ? lines.find((each) => each > from) : lines.findLast((each) => each < from);
  if (line !== undefined) chooseLine({ file: shownFile, line });
}

/** It opens at the first error, or else at what limits the kernel. */
function openSource() {
  byId("source").hidden = byId("divider").hidden = !run.files.length;
  if (!run.files.length) return void styled(byId("panes"), { "--split": "100%" });
  listFiles();
  const errors = run.findings.filter(({ severity }) => severity === "error").flatMap(({ locations }) => locations);
  const named = state.step < 0 ? [...errors, ...run.limitLocations].map(placeOf).find(Boolean) : null;
  const { file, line } = state.line ?? named ?? costliestLines()[0] ?? { file: 0, line: 1 };
  showFile(file);
  scrollToLine(line);
}

function setUpSource() {
  byId("file").onchange = ({ target }) => {
    const file = Number(target.value);
    showFile(file);
    byId("code").scrollTop = 0;
    scrollToLine(costliestLines().find((each) => each.file === file)?.line);
    update({ line: null });
  };
  byId("code").onclick = ({ target }) => {
    const row = target.closest(".has-cost, .finding");
    if (row && getSelection().isCollapsed) chooseLine({ file: shownFile, line: Number(row.dataset.line) });
  };
  byId("hottest").onclick = () => update({ line: null, mark: null });
  watch(["step"], sumLineCosts);
  watch(["step", "line"], showLinePanel); // first, since its height decides how much of the code is seen
  watch(["step"], openSource);
  watch(["step", "line"], showChosenLine);
}
