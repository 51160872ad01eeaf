"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const canvas = byId("timeline"), tip = byId("tip");
const LABEL = 104, ROW = data.lanes.length > 64 ? 12 : 18;
let [first, last] = data.window;

for (const lane of data.lanes) {
  for (const spans of [lane.busy, lane.stalled, lane.critical]) {
    for (const [name, Type] of [["ids", Int32Array], ["begin", Float64Array], ["end", Float64Array]]) {
      spans[name] = new Type(Uint8Array.from(atob(spans[name]), (c) => c.charCodeAt(0)).buffer);
    }
  }
}
const shown = new Set(data.lanes.flatMap((lane) => [lane.pipe, ...Object.values(lane.causes).map((c) => c[1])]));
for (const [name, colour] of [...Object.entries(data.colours).filter(([n]) => shown.has(n)), ["critical path", "#000"]]) {
  const entry = document.createElement("span"), swatch = document.createElement("i");
  swatch.style.background = colour;
  entry.append(swatch, name);
  byId("legend").append(entry);
}

const plotWidth = () => canvas.clientWidth - LABEL;
const toX = (time) => LABEL + ((time - first) / (last - first)) * plotWidth();
const toTime = (x) => first + ((x - LABEL) / plotWidth()) * (last - first);

function firstEndingAfter(spans, time) {
  let low = 0, high = spans.end.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans.end[middle] > time) high = middle; else low = middle + 1;
  }
  return low;
}

// Spans narrower than a pixel are summed, so that a pixel's strength is the share of its time that they cover.
function paint(pen, spans, y, height, colourOf) {
  let pixel = -1, cover = 0;
  const flush = () => {
    pen.globalAlpha = Math.min(1, cover);
    if (cover) pen.fillRect(pixel, y, 1, height);
    pen.globalAlpha = 1;
    cover = 0;
  };
  for (let i = firstEndingAfter(spans, first); i < spans.end.length && spans.begin[i] < last; i++) {
    const left = Math.max(LABEL, toX(spans.begin[i])), width = toX(Math.min(spans.end[i], last)) - left;
    if (width >= 1 || Math.floor(left) !== pixel) {
      flush();
      pixel = Math.floor(left);
      pen.fillStyle = colourOf(spans.ids[i]);
    }
    if (width >= 1) pen.fillRect(left, y, width > 6 ? width - 1 : width, height); else cover += width;
  }
  flush();
}

function cleared(target, height) {
  const scale = Math.min(devicePixelRatio, 30000 / height);
  target.style.height = height + "px";
  target.width = target.clientWidth * scale;
  target.height = height * scale;
  const pen = target.getContext("2d");
  pen.scale(scale, scale);
  pen.font = "11px sans-serif";
  return pen;
}

// Every other step of a sequence is shaded, and each is named if there is room.
function drawSteps(pen, axis) {
  data.steps.forEach((step, number) => {
    const left = Math.max(LABEL, toX(step.begin)), width = toX(Math.min(step.end, last)) - left;
    if (width <= 0) return;
    pen.fillStyle = axis.fillStyle = number % 2 ? "#eee" : "#fff";
    pen.fillRect(left, 0, width, ROW * data.lanes.length);
    axis.fillRect(left, 0, width, 38);
    axis.fillStyle = "#222";
    if (axis.measureText(step.name).width + 4 < width) axis.fillText(step.name, left + 2, 13);
  });
}

function draw() {
  const pen = cleared(canvas, ROW * data.lanes.length);
  const axis = cleared(byId("axis"), data.steps.length ? 38 : 20), top = data.steps.length ? 18 : 0;
  drawSteps(pen, axis);
  data.lanes.forEach((lane, row) => {
    const y = row * ROW;
    pen.fillStyle = "#222";
    pen.fillText(lane.pipe, 60, y + ROW / 2 + 4);
    if (lane.pipe === "S") {
      pen.fillText(lane.core, 2, y + ROW / 2 + 4);
      pen.fillStyle = "#ddd";
      pen.fillRect(0, y, canvas.clientWidth, 1);
    }
    paint(pen, lane.busy, y + 3, ROW - 4, () => data.colours[lane.pipe]);
    paint(pen, lane.stalled, y + ROW / 2, 2, (id) => data.colours[lane.causes[id][1]]);
    paint(pen, lane.critical, y + 1, 2, () => "#000");
  });
  const rough = (last - first) / 8, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  for (let tick = Math.ceil(first / step); tick * step <= last; tick++) {
    axis.fillRect(toX(tick * step), top + 8, 1, 12);
    axis.fillText(`${+(tick * step).toFixed(6)} µs`, toX(tick * step) + 3, top + 14);
  }
}

function show(from, length) {
  const [start, end] = data.window;
  length = Math.min(Math.max(length, 0.002), end - start);
  first = Math.min(Math.max(from, start), end - length);
  last = first + length;
  draw();
}
const zoom = (factor, at = (first + last) / 2) => show(at - (at - first) * factor, (last - first) * factor);

function hover(event) {
  const box = canvas.getBoundingClientRect(), x = event.clientX - box.left;
  const lane = data.lanes[Math.floor((event.clientY - box.top) / ROW)];
  tip.hidden = true;
  for (const spans of lane && x >= LABEL ? [lane.busy, lane.stalled] : []) {
    const i = firstEndingAfter(spans, toTime(x));
    if (spans.begin[i] <= toTime(x + 1)) {
      const state = spans === lane.busy ? "busy" : lane.causes[spans.ids[i]][0];
      const times = `${spans.begin[i].toFixed(3)} to ${spans.end[i].toFixed(3)} µs`;
      const step = data.steps.find((each) => spans.begin[i] < each.end);
      tip.textContent = `${step ? step.name + ": " : ""}${lane.core} ${lane.pipe} ${state}, ${times}\n${data.instructions[spans.ids[i]]}`;
      tip.hidden = false;
      tip.style.left = "0";
      tip.style.left = Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)) + "px";
      tip.style.top = Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4) + "px";
      return;
    }
  }
}

canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(Math.exp(event.deltaY / 300), toTime(event.clientX - canvas.getBoundingClientRect().left));
}, { passive: false });
canvas.addEventListener("pointermove", (event) => {
  if (event.buttons) show(first - (event.movementX / plotWidth()) * (last - first), last - first); else hover(event);
});
canvas.addEventListener("pointerleave", () => { tip.hidden = true; });
byId("in").onclick = () => zoom(0.5);
byId("out").onclick = () => zoom(2);
byId("all").onclick = () => show(0, Infinity);
addEventListener("resize", draw);
draw();
