// The map of each on-chip memory, for the core that needs most of it.

const MAP_ROW = 27;

function showMemories() {
  const overflows = (step) => step.memories.some(({ needed, capacity }) => needed > capacity);
  const step = chosenSteps().find(overflows) ?? most(chosenSteps(), ({ duration }) => duration);
  const title = el("h2", run.isSequence ? `Memory of step ${step.name}` : "Memory");
  fill(byId("memories"), step.memories.length > 0 && [title, step.memories.map(memoryMap)]);
}

function memoryMap(memory) {
  const { name, capacity, needed, buffers } = memory,
    extent = Math.max(capacity, needed, 1),
    ends = [];
  const share = (bytes) => `${(100 * bytes) / extent}%`;
  const blocks = buffers.map((buffer) => {
    const free = ends.findIndex((end) => end <= buffer.start),
      row = free < 0 ? ends.length : free; // aliases stack up
    ends[row] = buffer.end;
    const place = { left: share(buffer.start), width: share(buffer.end - buffer.start), top: `${row * MAP_ROW}px` };
    return styled(bufferBlock(memory, buffer), place);
  });
  const beyond = needed > capacity && styled(el("div.beyond"), { width: `max(4px, ${share(needed - capacity)})` });
  const past = buffers.filter(({ end }) => end > capacity).map((buffer) => buffer.name);
  const named = past.slice(0, 8).join(", ") + (past.length > 8 ? ", …" : "");
  const rest = beyond
    ? el("b.error", `${fixed(needed - capacity)} too many. Past the end: ${named}`)
    : `${fixed(capacity - needed)} spare`;
  return [
    el("p", el("b", name), ` ${fixed(needed)} of ${fixed(capacity)} bytes, `, rest),
    el("div.map", styled(el("div", blocks, beyond), { height: `${ends.length * MAP_ROW - 1}px` })),
  ];
}

/** A click lights up all that touches its bytes, and shows the line that made it. */
function bufferBlock({ name: memory, capacity }, { name, start, end, site }) {
  const choose = () => {
    const touches = run.operands.map(
      (each) => each.memory === memory && (each.buffer === name || (each.start < end && start < each.end)),
    );
    const { file, line } = run.sites[site] ?? {};
    setMark(
      newMark(`${name} in ${memory}`, ({ operands }) => operands.some((number) => touches[number])),
      { line: site < 0 ? null : { file, line } },
    );
    byId("workspace").scrollIntoView({ block: "nearest" });
  };
  const block = button(el("span", name), choose),
    past = Math.min(end - capacity, end - start);
  block.classList.toggle("past", past > 0);
  return withTip(
    block,
    `${name}: ${fixed(end - start)} bytes at ${fixed(start)}${past > 0 ? `, ${fixed(past)} of them past the end` : ""}`,
  );
}
