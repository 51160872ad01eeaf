// Load by core: when each finishes, and how long the pipe that its kind uses most is busy.

/** Over the chosen steps. */
function summedLoads() {
  const loads = new Map();
  for (const { kind, name, finish, busy } of chosenSteps().flatMap((step) => step.loads)) {
    const load = entryOf(loads, name, () => ({ kind, name, finish: 0, busy: {} }));
    load.finish += finish;
    for (const [pipe, ticks] of Object.entries(busy)) load.busy[pipe] = (load.busy[pipe] ?? 0) + ticks;
  }
  return [...loads.values()];
}

function showLoads() {
  const loads = summedLoads(),
    kinds = [...new Set(loads.map(({ kind }) => kind))].sort();
  const longest = most(loads, ({ finish }) => finish).finish;
  const scope = !run.isSequence
    ? ""
    : state.step < 0
      ? ", summed over the steps"
      : ` in step ${run.steps[state.step].name}`;
  const charts = () =>
    kinds.map((kind) =>
      loadChart(
        kind,
        loads.filter((load) => load.kind === kind),
        longest,
      ),
    );
  fill(byId("loads"), longest > 0 && [el("h2", `Load by core${scope}`), charts()]);
}

function loadChart(kind, loads, longest) {
  const pipe = most(PIPES, (each) => sum(loads.map(({ busy }) => busy[each] ?? 0)));
  const mean = sum(loads.map(({ finish }) => finish)) / loads.length,
    slowest = most(loads, ({ finish }) => finish);
  const height = (ticks = 0) => `${(100 * ticks) / longest}%`,
    unused = loads.filter(({ finish }) => !finish).length;
  const columns = loads.map(({ name, finish, busy }) => {
    const bars = [
      styled(el("i"), { height: height(finish) }),
      styled(el("i"), { height: height(busy[pipe]), background: run.colours[pipe] }),
    ];
    const pipes = PIPES.filter((each) => busy[each])
      .map((each) => `${each} ${inUs(busy[each])}`)
      .join(", ");
    return withTip(
      button(bars, () => goToCore(name)),
      finish ? `${name} runs for ${us(finish)}. Busy µs: ${pipes}` : `${name} is not used`,
    );
  });
  return [
    el(
      "p",
      el("b", kind),
      ` ${slowest.name} takes longest, ${us(slowest.finish)}; the mean is ${us(mean)}`,
      unused > 0 && `; ${unused} of ${loads.length} are not used`,
    ),
    el("div.columns", columns, styled(el("div.mean"), { bottom: height(mean) })),
    el(
      "div.ends",
      el("span", loads[0].name),
      el("span.key", swatch("#d5dce4", "until it finishes"), swatch(run.colours[pipe], `${pipe} busy`), "┄ mean"),
      el("span", loads.at(-1).name),
    ),
  ];
}

function goToCore(name) {
  const core = run.cores.find((each) => each.name === name);
  if (!core) return;
  revealCore(core);
  byId("lanes").scrollTop = trackOf(core).top;
  byId("workspace").scrollIntoView({ block: "nearest" });
}
