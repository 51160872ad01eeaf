"""Where things lie: buffers in a memory, and tiles on cores. Both need only a plan."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from ascsim.base.errors import ScenarioError, suggest
from ascsim.plots.canvas import FAULT, SERIES, NothingToPlot, axes, text, title
from ascsim.runs.record import Plan, Run

_NUMBERED_TILES = 700


def memory_map(run: Plan | Run, ax: Axes | None = None, *, memory: str | None = None) -> Axes:
    """A bar per buffer, with what lies past the end marked. By default the memory that overflows, else UB or L1."""
    plan = run.plan if isinstance(run, Run) else run
    maps = {str(name): found for name, found in plan.memory.items()}
    name = (
        memory.upper() if memory else max(maps, key=lambda name: (maps[name].overflow_bytes, bool(maps[name].buffers)))
    )
    if name not in maps:
        raise ScenarioError(f"memory: there is no '{memory}'. {suggest(name, maps)}")
    found = maps[name]
    ax, capacity = axes(ax, 9, 1.5 + 0.26 * len(found.buffers)), found.capacity_bytes / 1024
    for row, buffer in enumerate(found.buffers):
        start, end = buffer.address / 1024, buffer.end / 1024
        colour = FAULT if start >= capacity else SERIES[0]
        ax.barh(row, end - start, left=start, color=colour, edgecolor=colour)
        if start < capacity < end:
            ax.barh(row, end - capacity, left=capacity, color=FAULT, edgecolor=FAULT)
    labels = [f"{text(buffer.label)}  {buffer.nbytes:,} B" for buffer in found.buffers]
    ax.set_yticks(range(len(labels)), labels, fontsize=9)
    for label, buffer in zip(ax.get_yticklabels(), found.buffers, strict=True):
        if buffer.end > found.capacity_bytes:
            label.set_color(FAULT)
    ax.grid(axis="y", color="#e4e4e4", linewidth=0.6)
    ax.set_axisbelow(True)
    ax.axvline(capacity, color="black", linewidth=1)
    ax.secondary_xaxis("top").set_xticks([capacity], [f"{name} ends at {capacity:g} KiB"], fontsize=9)
    right = 1.04 * max(capacity, found.needed_bytes / 1024)
    ax.axvspan(capacity, right, color=FAULT, alpha=0.08, linewidth=0)
    ax.set(xlim=(0, right), ylim=(max(len(labels), 1) - 0.4, -0.6), xlabel=f"{name} address, KiB")
    spare = found.capacity_bytes - found.needed_bytes
    title(ax, plan, f"{name} overflows by {-spare:,} bytes" if spare < 0 else f"{name} has {spare:,} bytes spare")
    return ax


def tile_map(run: Plan | Run, ax: Axes | None = None, *, groups: Sequence[int] | None = None) -> Axes:
    """Which core computes each tile of a matmul, group under group. Pieces of a tail split are hatched."""
    plan = run.plan if isinstance(run, Run) else run
    if "matmul" not in plan.details:
        raise NothingToPlot("there are no tiles to plot, because this is not a matmul")
    shapes, pieces = plan.details["matmul"]["groups"], set(map(tuple, plan.details["matmul"]["tail_pieces"]))
    chosen = [g for g, shape in enumerate(shapes) if all(shape) and (groups is None or g in groups)]
    if not chosen:
        raise NothingToPlot("there are no tiles to plot, because every chosen group is empty")
    tiles = [(core, tuple(tile)) for core, own in enumerate(plan.schedule) for tile in own if tile[0] in chosen]
    # Every row of tiles is as tall as the next, or a one-row group would vanish beside a large one.
    cuts = {g: sorted({tile[1] for _, tile in tiles if tile[0] == g} | {shapes[g][0]}) for g in chosen}
    tops = dict(zip(chosen, np.cumsum([0, *(len(cuts[g]) - 0.7 for g in chosen)]).tolist(), strict=False))
    height = tops[chosen[-1]] + len(cuts[chosen[-1]]) - 1
    ax, boxes = axes(ax, 10, min(16, 1.6 + 0.28 * height)), []
    for core, tile in tiles:
        group, row, column, m, n = tile
        top, bottom = tops[group] + np.searchsorted(cuts[group], [row, row + m])
        boxes.append(Rectangle((column, top), n, bottom - top))
        if tile in pieces:
            ax.add_patch(Rectangle((column, top), n, bottom - top, fill=False, hatch="///", edgecolor=FAULT, zorder=2))
        if len(tiles) <= _NUMBERED_TILES:
            ax.text(
                column + n / 2,
                (top + bottom) / 2,
                str(core),
                ha="center",
                va="center",
                fontsize=7,
                color="white" if 2 * core < len(plan.schedule) else "black",
            )
    patches = PatchCollection(boxes, cmap="viridis", edgecolor="white", linewidth=0.5)
    patches.set(array=[core for core, _ in tiles], clim=(0, max(1, len(plan.schedule) - 1)))
    ax.add_collection(patches)
    ax.figure.colorbar(patches, ax=ax, label="core", ticks=MaxNLocator(integer=True), aspect=30)
    labelled = chosen[:: -(-len(chosen) // 64)]
    ax.set_yticks(
        [tops[g] + (len(cuts[g]) - 1) / 2 for g in labelled],
        [f"group {g}, m = {shapes[g][0]:,}" for g in labelled],
        fontsize=8,
    )
    ax.set(xlim=(0, max(shapes[g][1] for g in chosen)), ylim=(height, 0), xlabel="n")
    title(ax, plan, f"tiles under {text(plan.mapping.get('scheduler'))}" + ", tail pieces hatched" * bool(pieces))
    return ax
