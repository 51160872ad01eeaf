// What the tooltip and the inspector say of a span.

const MOST_ENDS = 3;

function spanTitle({ lane, role, id, begin }) {
  const instruction = run.instructions[id],
    step = stepAt(begin);
  const doing = role === "busy" ? (instruction.pipe === lane.pipe ? "busy" : "issues it") : stallCause(lane.pipe, id);
  const where = `${step ? `${step.name}: ` : ""}${lane.core.name} ${lane.pipe}`;
  return [el("b", instruction.op), " ", el("span.soft", `${where} ${doing}`, role === "stuck" && " for ever")];
}

function spanFacts(span) {
  const { begin, end, row, role } = span,
    instruction = run.instructions[span.id];
  const tile = recordOf(run.tiled, row),
    stack = stackOf(instruction.site);
  return [
    ["Time", role === "stuck" ? `from ${moment(begin)} µs` : `${interval(begin, end)} (${duration(end - begin)})`],
    ["Tile", tile && run.tiles[tile.tile]],
    ...instruction.operands.map((number) => operandFact(run.operands[number], row)),
    ["Work", instruction.work],
    ["Draws", transferText(recordOf(run.transfers, row))],
    ["Slot", instruction.slot],
    ["Flag", instruction.flag],
    arrowFact(span),
    ["Critical", criticalText(span)],
    ["Line", stack.length && [lineLink(stack[0]), " ", el("code", lineText(stack[0]).trim().slice(0, 200))]],
    ["Called from", stack.length > 1 && stackLinks(stack.slice(1))],
  ].filter(([, value]) => value);
}

function operandFact({ buffer, memory, start, bytes, dtype, isWritten }, row) {
  const place = memory === "GM" ? `offset ${fixed(recordOf(run.accesses, row).offset)}` : `address ${fixed(start)}`;
  return [isWritten ? "Writes" : "Reads", `${buffer} in ${memory}, ${place}: ${fixed(bytes)} B of ${dtype}`];
}

function transferText(transfer) {
  if (!transfer) return "";
  const { dramBytes, l2Bytes, lost, isDramBound } = transfer;
  const delay = lost ? `; sharing ${isDramBound ? "DRAM" : "L2"} costs it ${us(lost)}` : "";
  return `${size(dramBytes)} of DRAM's bandwidth and ${size(l2Bytes)} of L2's${delay}`;
}

function arrowFact(span) {
  const ends = arrowsOf(span).map((arrow) => otherEnd(span, arrow));
  const named = ends.slice(0, MOST_ENDS).map((end) => {
    const { pipe, site } = run.instructions[end.id];
    const text = `${end.core.name} ${pipe} at ${moment(end.time)} µs`;
    return [link(text, () => goToEnd(end)), site >= 0 && `, ${placeName(run.sites[site])}`];
  });
  const rest = ends.length > MOST_ENDS && ` and ${ends.length - MOST_ENDS} more`;
  return [run.instructions[span.id].awaits ? "Set by" : "Taken by", ends.length && [joined(named, "; "), rest]];
}

function criticalText({ lane, role, begin, end }) {
  const ticks = role === "busy" && lane.critical ? lane.critical.totalBy(end) - lane.critical.totalBy(begin) : 0;
  return ticks ? `${us(ticks)} of it lies on the critical path` : "";
}

/** For what is no span: a pool, a queue or a core's heading, between two times. */
function trackText({ kind, subject }, first, last) {
  if (kind === "heading") {
    const others = subject.fold.members.filter((core) => core !== subject).sort((a, b) => a.number - b.number);
    const names =
      others
        .slice(0, 24)
        .map((core) => core.name)
        .join(", ") + (others.length > 24 ? ", …" : "");
    return others.length && `Like ${subject.name}: ${names}. Click to ${subject.fold.isOpen ? "fold" : "unfold"} them.`;
  }
  const { name, capacity } = subject.about,
    level = (subject.totalBy(last) - subject.totalBy(first)) / (last - first);
  if (kind === "queue") return `TQue ${name}: ${+level.toFixed(1)} of ${counted(capacity, "slot")} in use`;
  return `${name}: ${fixed(level)} of ${fixed(capacity)} GB/s, by all the chip's cores`;
}

function showTip(event, ...contents) {
  const tip = fill(byId("tip"), contents),
    { clientWidth, clientHeight } = document.documentElement;
  tip.hidden = !tip.hasChildNodes();
  tip.style.left = "0";
  tip.style.left = `${clamp(event.clientX + 14, 0, Math.max(0, clientWidth - tip.offsetWidth - 8))}px`;
  const isBelow = event.clientY + 18 + tip.offsetHeight < clientHeight;
  tip.style.top = `${Math.max(0, isBelow ? event.clientY + 18 : event.clientY - 10 - tip.offsetHeight)}px`;
}

const hideTip = () => void (byId("tip").hidden = true);

function withTip(element, text) {
  element.onpointermove = (event) => showTip(event, text);
  return Object.assign(element, { onpointerleave: hideTip, ariaLabel: text });
}

function showInspector() {
  const { picked, range, isDragging } = state,
    inspector = byId("inspector"),
    zoomButton = button("Zoom to it", fitChoice);
  if (range) {
    const title = el("p", el("b", interval(...range)), ` (${duration(range[1] - range[0])})`, zoomButton);
    fill(inspector, title, !isDragging && rangeTables(...range));
  } else if (picked) {
    fill(inspector, el("p", spanTitle(picked), zoomButton), factTable(spanFacts(picked)));
  } else {
    const hint = "Totals of the whole timeline. Drag for those of a range, or click an instruction.";
    const isEmpty = !run.cores.some((core) => core.lanes.some((lane) => seriesOf(lane).some((spans) => spans.length)));
    fill(
      inspector,
      el("p.soft", isEmpty ? "No instruction runs in this time." : hint),
      !isEmpty && rangeTables(...run.window),
    );
  }
}
