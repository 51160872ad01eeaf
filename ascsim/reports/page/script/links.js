// Links to source lines, in the page's own panels and in the text of the report.

const MOST_CALLERS = 8;

function lineLink({ file, line }, text = placeName({ file, line })) {
  return link(text, () => {
    chooseLine({ file, line });
    byId("source").scrollIntoView({ block: "nearest" });
    byId("code").focus({ preventScroll: true });
  });
}

const lineWithText = (place) =>
  el("span.clipped", lineLink(place), el("code.soft", lineText(place).trim().slice(0, 200)));

function stackLinks(places) {
  const named = (place, i) => lineLink(place, place.file === places[i - 1]?.file ? `:${place.line}` : undefined);
  return [joined(places.slice(0, MOST_CALLERS).map(named), " ‹ "), places.length > MOST_CALLERS && " ‹ …"];
}

/** The place that `text` ends by naming, with its whole path or its last part. A name of two files is left alone. */
function placeEnding(text, line) {
  const endsWith = (name) => text.endsWith(name) && !/[\w./\\-]/.test(text.at(-name.length - 1) ?? " ");
  for (const nameOf of [(file) => file.path, (file) => file.path.split(/[\\/]/).at(-1)]) {
    let found = run.files
      .map((each, file) => ({ file, line, name: nameOf(each) }))
      .filter(({ name }) => endsWith(name));
    if (found.length > 1) found = found.filter((place) => lineCosts.has(lineKey(place)) || findingsAt(place).length);
    if (found.length === 1) return found[0];
  }
  return null;
}

/** Makes a link of each `file:line` under an element. Returns the keys of their lines. */
function linkLocations(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT),
    nodes = [],
    linked = new Set();
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes) {
    const text = node.data,
      parts = [];
    let done = 0;
    for (const { 0: match, 1: line, index } of text.matchAll(/:(\d+)/g)) {
      const place = placeEnding(text.slice(done, index), Number(line));
      if (!place) continue;
      parts.push(
        text.slice(done, index - place.name.length),
        Object.assign(lineLink(place), { title: run.files[place.file].path }),
      );
      linked.add(lineKey(place));
      done = index + match.length;
    }
    if (parts.length) node.replaceWith(...parts, text.slice(done));
  }
  return linked;
}

function enrichAnswer() {
  const linked = linkLocations(byId("answer"));
  for (const id of ["faults", "details"]) linkLocations(byId(id));
  const places = run.limitLocations.map(placeOf).filter((place) => place && !linked.has(lineKey(place)));
  const table = byId("answer").querySelector("tbody"),
    time = table.querySelector("td");
  if (places.length)
    table.append(
      el(
        "tr",
        el("th", "Limit, also at"),
        el(
          "td",
          joined(
            places.map((place) => lineLink(place)),
            ", ",
          ),
        ),
      ),
    );
  const [, figure, rest] = time.textContent.match(/^([\d,.]+ µs)?(.*)$/s);
  for (const row of table.rows) row.classList.toggle("soft", row.cells[0].textContent === "Accuracy");
  if (figure) fill(time, el("strong", figure), rest);
}
