// The names of the tracks, and the legend.

const textWidths = new Map();

/** In the ordinary font. */
function textWidth(pen, text) {
  if (!textWidths.has(text)) textWidths.set(text, pen.measureText(text).width);
  return textWidths.get(text);
}

function shortened(pen, text, room) {
  const width = textWidth(pen, text),
    kept = Math.floor((text.length * (room - 11)) / width);
  return width <= room ? text : kept < 3 ? "" : `${text.slice(0, kept)}…`;
}

function write(pen, text, x, y, colour = INK) {
  pen.fillStyle = colour;
  pen.fillText(text, x, y);
}

const LABELLERS = {
  pool(pen, frame, { about }, y, height) {
    write(pen, about.name, 8, y + 10);
    write(pen, `${fixed(about.capacity)} GB/s`, 8, y + 22, SOFT);
    pen.fillStyle = RULE;
    pen.fillRect(GUTTER, y + height - 1, frame.width, 1);
    for (let x = 0; x < frame.width; x += 6) pen.fillRect(GUTTER + x, y + 2, 3, 1);
  },

  heading(pen, frame, core, y, height) {
    const others = core.fold.members.length - 1,
      middle = y + height / 2;
    pen.fillStyle = WASH;
    pen.fillRect(0, y + 1, GUTTER, height - 2);
    if (others) write(pen, core.fold.isOpen ? "▾" : "▸", 7, middle);
    pen.font = `bold ${FONT}`;
    write(pen, core.name, 20, middle);
    const right = 26 + pen.measureText(core.name).width;
    pen.font = FONT;
    if (others && !core.fold.isOpen) write(pen, `and ${fixed(others)} like it`, right, middle, SOFT);
    const hint = "zoom in for more arrows";
    if (frame.crowded.has(core) && frame.width > 260)
      write(pen, hint, GUTTER + frame.width - textWidth(pen, hint) - 4, middle - 1, SOFT);
  },

  lane: (pen, frame, lane, y) => write(pen, lane.pipe, 20, y + 11.5),

  queue(pen, frame, { about }, y, height) {
    const slots = ` ×${about.capacity}`;
    write(pen, shortened(pen, about.name, GUTTER - 23 - textWidth(pen, slots)) + slots, 20, y + height / 2 + 1, SOFT);
  },
};

function buildLegend() {
  const lanes = run.cores.flatMap((core) => core.lanes),
    used = new Set(lanes.map((lane) => lane.pipe));
  const crosses = run.instructions.some((instruction) => instruction.awaits === "other core");
  fill(
    byId("legend"),
    PIPES.filter((pipe) => used.has(pipe)).map((pipe) => swatch(run.colours[pipe], pipe)),
    swatch(`linear-gradient(to right, ${run.colours.MTE2} 50%, ${run.colours.V} 0)`, "waits for a pipe", ".thin"),
    crosses && swatch(run.colours["other core"], "for a core", ".thin"),
    swatch(CRITICAL_COLOUR, "critical path", ".thin"),
    run.isSequence && swatch(LAUNCH_COLOUR, "launch"),
    lanes.some((lane) => lane.stuck) && swatch(FAULT, "hangs", ".thin"),
  );
}
