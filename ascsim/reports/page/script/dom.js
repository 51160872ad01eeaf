// Elements are only ever built from nodes and text, so nothing that a user named is read as markup.

const byId = (id) => document.getElementById(id);

/** `tag` is a name and any classes, as in "td.number". Children that are false, null or undefined are left out. */
function el(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, ...children);
}

function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

function styled(element, style) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  return element;
}

const button = (label, onclick) => Object.assign(el("button", label), { onclick });

/** It has no address, since in a notebook's frame even "#" leads away. */
function link(label, action) {
  const element = Object.assign(el("a.link", label), { tabIndex: 0, role: "link", onclick: action });
  element.onkeydown = (event) => event.key === "Enter" && action();
  return element;
}

const swatch = (colour, label, kind = "") => el("span", styled(el("i.swatch" + kind), { background: colour }), label);
const joined = (nodes, separator) => nodes.flatMap((node, i) => (i ? [separator, node] : [node]));
const factTable = (facts) =>
  el(
    "table",
    facts.map(([name, value]) => el("tr", el("th", name), el("td", value))),
  );

/** The first column is text, and the others are numbers. */
function figureTable(columns, rows) {
  const row = (tag, cells) =>
    el(
      "tr",
      cells.map((cell, i) => el(i ? `${tag}.number` : tag, cell)),
    );
  return el(
    "table.costs",
    row("th", columns),
    rows.map((cells) => row("td", cells)),
  );
}

/** Calls `move(start, event)` as the pointer is dragged, and then `end(start, event, hasMoved)`. */
function onDrag(element, move, end = () => {}) {
  element.addEventListener("pointerdown", (start) => {
    if (start.button > 1) return;
    const listening = new AbortController(),
      options = { signal: listening.signal };
    let hasMoved = false;
    element.setPointerCapture(start.pointerId);
    element.addEventListener(
      "pointermove",
      (event) => {
        if ((hasMoved ||= Math.abs(event.clientX - start.clientX) > 3)) move(start, event);
      },
      options,
    );
    element.addEventListener("pointerup", (event) => end(start, event, hasMoved), options);
    element.addEventListener("lostpointercapture", () => listening.abort(), options);
  });
}

/** A cleared context whose unit is a CSS pixel. */
function penOf(canvas, height) {
  canvas.style.height = `${height}px`;
  const size = [canvas.clientWidth, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(pen, { font: FONT, textBaseline: "middle", imageSmoothingEnabled: false });
}
