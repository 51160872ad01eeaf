// The panel under the source: the chosen line with its findings, callers and callees, or else the costliest lines.

const MOST_LISTED = 40;

function costTable(title, entries) {
  const columns = costColumns(),
    listed = entries.sort((a, b) => byCost(a.cost, b.cost));
  const shown = listed.filter((entry, i) => i < MOST_LISTED || entry.isChosen);
  const rows = shown.map(({ label, cost }) => [
    label(),
    fixed(cost.calls),
    ...columns.map(({ key }) => costText(cost, key)),
  ]);
  const table = figureTable([title, "calls", ...columns.map(({ name }) => name)], rows);
  shown.forEach(({ isChosen }, i) => isChosen && table.children[i + 1].classList.add("chosen"));
  return (
    entries.length > 0 && [
      table,
      listed.length > shown.length && el("p.soft", `and ${fixed(listed.length - shown.length)} more`),
    ]
  );
}

/** What the line itself issues, such as "data_copy on MTE2". */
function issuedAt(place) {
  const isHere = run.sites.map(({ file, line }) => file === place.file && line === place.line);
  const own = run.instructions.filter(({ site }) => isHere[site]);
  const texts = [...new Set(own.map(({ op, pipe, awaits }) => `${op} on ${pipe}${awaits ? `, for ${awaits}` : ""}`))];
  return texts.slice(0, 4).join("; ") + (texts.length > 4 ? "; …" : "");
}

function callerEntries(place, ways) {
  return [...ways]
    .filter(([site]) => run.sites[site].caller >= 0)
    .map(([site, cost]) => ({
      cost,
      isChosen: site === place.site,
      label: () => [
        stackLinks(stackOf(site).slice(1)),
        ways.size > 1 &&
          Object.assign(
            button("only", () => chooseLine({ ...place, site })),
            { title: "Light up these calls alone" },
          ),
      ],
    }));
}

function showLinePanel() {
  const place = state.line,
    panel = byId("line");
  if (!place) {
    const entries = costliestLines().map((line) => ({ cost: line.own, label: () => lineWithText(line) }));
    const scope = state.step < 0 ? "the run" : `step ${run.steps[state.step].name}`;
    return void fill(
      panel,
      costTable(`Costliest lines of ${scope}`, entries) || el("p.soft", "No line issues an instruction."),
    );
  }
  const { own, total, ways = new Map(), callees = new Map() } = lineCosts.get(lineKey(place)) ?? {};
  const called = [...callees].map(([key, cost]) => ({ cost, label: () => lineWithText(lineCosts.get(key)) }));
  const callers = callerEntries(place, ways),
    name = () => el("b", placeName(place));
  const itself = own?.calls ? [{ cost: own, label: () => "the line itself" }] : [];
  fill(
    panel,
    el("p", name(), " ", el("span.soft", total ? issuedAt(place) : "issues no instruction")),
    findingsAt(place).map(({ severity, code, message, isBeneath }) =>
      el("p", el(`b.${severity}`, `${isBeneath ? "leads to " : ""}${severity} ${code}: `), message),
    ),
    costTable("Called from", callers),
    (called.length > 0 || !callers.length) && costTable("Spent in", [...itself, ...called]),
  );
  panel.scrollTop = 0;
}
