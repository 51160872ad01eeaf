"""How busy the cores, the queues and the memory system are."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from ascsim.analysis.bandwidth import accumulated, bytes_per_cycle
from ascsim.analysis.slots import Slots
from ascsim.plots.canvas import FAULT, SERIES, NothingToPlot, axes, heading, legend, text, title
from ascsim.reports.selection import COLOURS, Window, choose_cores, choose_window
from ascsim.runs.record import Run


def occupancy(result: Run, ax: Axes | None = None) -> Axes:
    """A heat map of cores against pipes. The stronger a pipe's colour, the busier it is."""
    cores = sorted(result.summary.cores(), key=lambda core: core["name"][:3])
    pipes = [p for p in COLOURS if p == "S" or any(core["pipes"].get(p, {}).get("busy_us") for core in cores)]
    shares = np.array([[core["pipes"].get(p, {}).get("occupancy", np.nan) for core in cores] for p in pipes])
    colours = np.array([to_rgb(COLOURS[pipe]) for pipe in pipes])[:, None]
    ax = axes(ax, min(16, max(7, 2 + 0.25 * len(cores))), 1.6 + 0.45 * len(pipes))
    ax.imshow(1 - np.nan_to_num(shares).clip(0, 1)[..., None] * (1 - colours), aspect="auto")
    for (row, column), share in np.ndenumerate(shares if len(cores) <= 96 else shares[:0]):
        if not np.isnan(share):
            ax.text(
                column, row, f"{100 * share:.0f}", ha="center", va="center", fontsize=9 if len(cores) <= 24 else 6.5
            )
    every = -(-len(cores) // 96)
    ax.set_xticks(range(0, len(cores), every), [core["name"] for core in cores[::every]], rotation=90, fontsize=8)
    ax.set_yticks(range(len(pipes)), pipes)
    title(ax, result.plan, "occupancy, % of kernel time")
    return ax


def queue_slots(
    result: Run, ax: Axes | None = None, *, core: int | str | None = None, window_us: Window = None
) -> Axes:
    """Buffers in use in each TQue of one core, by default the first that has any. A full band is a full queue."""
    slots = Slots(result.plan.program, result.timeline)
    index = next((i for i in choose_cores(result, core) if slots.over_time(i)), None)
    if index is None:
        raise NothingToPlot("there are no slots to plot, because no TQue is used here")
    series, us = slots.over_time(index), result.plan.chip.us
    ax, edges = axes(ax, 10, 1.4 + 0.45 * len(series)), np.linspace(*choose_window(result, window_us), 1201)
    for band, (queue, (times, counts)) in enumerate(series.items()):
        ends = np.append(times[1:], max(times[-1], result.timeline.cores[index].finish))
        mean = np.diff(accumulated(times, ends, counts * (ends - times), edges)) / np.diff(edges)
        x = edges / result.plan.chip.clock_mhz
        ax.fill_between(x[[0, -1]], -band, 0.8 - band, color="#eeeeee", linewidth=0)
        ax.stairs(0.8 * mean / slots.capacity(queue) - band, x, baseline=-band, fill=True, color=SERIES[0])
    labels = [f"{text(slots.name(queue))} (0 to {slots.capacity(queue)})" for queue in series]
    ax.set_yticks(0.4 - np.arange(len(series)), labels, fontsize=9)
    ax.set(xlim=(us(edges[0]), us(edges[-1])), xlabel="µs since the cores started")
    title(ax, result.plan, f"TQue slots in use on {result.plan.program.cores[index].name}")
    return ax


def balance(result: Run, ax: Axes | None = None) -> Axes:
    """When each core finishes. Idle cores are crossed."""
    ax, spread = axes(ax), result.summary.balance()
    _draw_loads(ax, result, 0)
    ax.set(xlabel="core", xlim=(-1, spread["available_cores"]))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, prune="both"))
    _explain_loads(ax)
    title(ax, result.plan, f"the slowest core takes {spread['imbalance']:.2f} times the mean")
    return ax


def policy_loads(results: Mapping[str, Run], ax: Axes | None = None) -> Axes:
    """When each core finishes, for several runs side by side under their names."""
    if not results:
        raise NothingToPlot("there are no loads to plot, because no run is given")
    ax, left, middles, captions = axes(ax, max(9, 1.5 + 2 * len(results)), 4.2), 0.0, [], []
    for name, result in results.items():
        spread = result.summary.balance()
        _draw_loads(ax, result, left)
        middles.append(left + (spread["available_cores"] - 1) / 2)
        time = f"{'hangs after ' * result.hung}{result.duration_us:,.1f} µs with launch"
        captions.append(f"{text(name, 22)}\n{time}\nslowest {spread['imbalance']:.2f} × mean")
        left += 1.2 * spread["available_cores"]
    ax.set_xticks(middles, captions)
    ax.tick_params(axis="x", length=0, pad=8)
    _explain_loads(ax)
    first, *others = (result.plan for result in results.values())
    if all((plan.name, plan.chip.name) == (first.name, first.chip.name) for plan in others):
        title(ax, first, "simulated load, a bar for each core")
    else:
        heading(ax, "Simulated load, a bar for each core")
    return ax


def _draw_loads(ax: Axes, result: Run, left: float) -> None:
    loads = np.array(result.summary.loads()) / result.plan.chip.clock_mhz
    places = left + np.arange(len(loads))
    ax.bar(places, loads, color=SERIES[0], snap=False)  # snapped to pixels, thin bars seem to come in groups
    ax.hlines(loads.mean(), left - 0.9, places[-1] + 0.9, color="black", linestyle="--", linewidth=1, label="mean")
    if len(idle := places[loads == 0]):
        ax.plot(idle, np.zeros(len(idle)), "x", color=FAULT, markersize=5, clip_on=False, zorder=3, label="idle core")


def _explain_loads(ax: Axes) -> None:
    ax.set(ylabel="finishes at, µs (without launch)", ylim=(0, None))
    legend(ax, handles=list({handle.get_label(): handle for handle in ax.get_legend_handles_labels()[0]}.values()))


def bandwidth(result: Run, ax: Axes | None = None, *, window_us: Window = None) -> Axes:
    """The demand on DRAM and L2 over time. A written byte counts at its cost in read bytes."""
    ax, chip, edges = axes(ax), result.plan.chip, np.linspace(*choose_window(result, window_us), 151)
    rates = bytes_per_cycle(result.plan.program, result.timeline, edges)
    for colour, (pool, limit) in zip(SERIES, (("DRAM", chip.dram_gb_per_s), ("L2", chip.l2_gb_per_s)), strict=False):
        ax.stairs(rates[pool] * chip.clock_mhz / 1000, edges / chip.clock_mhz, color=colour, linewidth=1.5, label=pool)
        ax.axhline(limit, color=colour, linestyle="--", linewidth=1, label=f"{pool} limit")
    ax.set(xlabel="µs since the cores started", ylabel="GB/s", xlim=edges[[0, -1]] / chip.clock_mhz, ylim=(0, None))
    legend(ax)
    title(ax, result.plan, "bandwidth")
    return ax


def roofline(result: Run, ax: Axes | None = None) -> Axes:
    """Cube operations if there are any, and otherwise vector lanes, against the bytes from DRAM and through L2."""
    chip, summary = result.plan.chip, result.summary
    lanes_on, _, macs = summary.operations()
    if not (macs or lanes_on):
        raise NothingToPlot("there is no roofline to plot, because this kernel does no arithmetic")
    lanes = max((i.lanes.width for i in result.plan.program.instructions if i.lanes), default=0)
    operations = 2 * macs or lanes_on
    per_cycle = 2 * summary.cube_macs_per_cycle() * chip.cube_cores if macs else lanes * chip.vector_cores
    ax, peak, traffic = axes(ax, 8, 4.6), per_cycle * chip.clock_mhz / 1e6, summary.traffic()
    pools = [("DRAM", traffic["dram_bytes"], chip.dram_gb_per_s), ("L2", traffic["l2_bytes"], chip.l2_gb_per_s)]
    marks = [1000 * peak / rate for *_, rate in pools] + [operations / nbytes for _, nbytes, _ in pools if nbytes]
    x = np.geomspace(min(marks) / 8, max(marks) * 8, 400)
    for colour, (pool, nbytes, rate) in zip(SERIES, pools, strict=False):
        ax.loglog(x, np.minimum(peak, x * rate / 1000), color=colour, label=f"{pool} roof")
        if nbytes:
            ax.plot(
                operations / nbytes,
                operations / result.duration_us / 1e6,
                "o",
                color=colour,
                label=f"this run, by {pool} bytes",
            )
    ax.set(xlabel="operations per byte", ylabel=f"{'cube' if macs else 'vector lane'} operations, 10¹² per second")
    legend(ax)
    title(ax, result.plan, f"{operations / result.duration_us / 1e6 / peak:.0%} of the peak")
    return ax
