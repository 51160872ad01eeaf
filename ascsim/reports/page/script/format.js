// Numbers as text, and the colours that the canvases share with page.css.

const FONT = "11px system-ui, sans-serif";
const INK = "#1c2128",
  SOFT = "#59636e",
  RULE = "#d5dae0",
  WASH = "#eef1f4",
  ACCENT = "#0a5fa8",
  FAULT = "#b84a00";

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const most = (items, score) => items.reduce((best, item) => (score(item) > score(best) ? item : best), items[0]);

const FORMATS = [0, 1, 2, 3, 4, 5, 6].map(
  (digits) => new Intl.NumberFormat("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);
const fixed = (value, digits = 0) => FORMATS[clamp(digits, 0, 6)].format(value);
const counted = (count, noun) => `${fixed(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${fixed(100 * share, 1)} %`;

/** Microseconds without the unit, with fewer decimals as they grow. */
function inUs(ticks) {
  const value = ticks / run.ticksPerUs;
  return fixed(value, value >= 10000 ? 0 : value >= 1000 ? 1 : value >= 0.1 || !value ? 2 : 3);
}

const us = (ticks) => `${inUs(ticks)} µs`;
const moment = (ticks) => fixed(ticks / run.ticksPerUs, 3);
const interval = (begin, end) => `${moment(begin)} to ${moment(end)} µs`;
const duration = (ticks) => `${moment(ticks)} µs, ${counted(Math.round(ticks / run.ticksPerCycle), "cycle")}`;

function size(bytes) {
  const [unit, scale] =
    [
      ["GB", 1e9],
      ["MB", 1e6],
      ["KB", 1e3],
    ].find(([, scale]) => bytes >= scale) ?? [];
  return unit ? `${fixed(bytes / scale, 1)} ${unit}` : `${fixed(bytes)} B`;
}
