"""Timelines. A lane is drawn as pixels whose strength is the share of time covered, so any size draws at once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from ascsim.analysis.bandwidth import accumulated
from ascsim.analysis.occupancy import Spans, stall_cause
from ascsim.base.errors import ScenarioError
from ascsim.plots.canvas import axes, legend, text, title
from ascsim.plots.sequences import sequence_timeline
from ascsim.program.timeline import Floats
from ascsim.reports.diff.steps import last_block
from ascsim.reports.selection import COLOURS, Cores, Lane, Window, awaited, choose_cores, choose_window, lanes
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun, SequenceRun

MAX_CORES = 128
_COLUMNS, _LABELLED_LANES = 1400, 64
_CRITICAL, _BUSY, _STALL, _ROWS = slice(0, 1), slice(1, 6), slice(3, 4), 7  # pixel rows within a lane
_LAUNCH: dict[str, Any] = {"facecolor": "#f2f2f2", "edgecolor": "#bbbbbb", "hatch": "//", "linewidth": 0}


class _Panel(NamedTuple):
    prefix: str
    run: Run
    cores: list[int]
    window: tuple[float, float]  # in cycles since its cores started


def timeline(
    result: AnyRun,
    ax: Axes | None = None,
    *,
    cores: Cores = None,
    window_us: Window = None,
    stalls: bool = True,
    critical_path: bool = True,
) -> Axes:
    """A lane per core and pipe. `cores` holds names such as "AIV3" or block numbers; by default the first 128.

    A sequence has its steps in turn, and a lane for each pipe, with the chosen cores folded into it.
    """
    if isinstance(result, SequenceRun):
        return sequence_timeline(result, ax, cores, window_us)
    chosen = choose_cores(result, cores)[: MAX_CORES if cores is None else None]
    ax = _draw(ax, [_Panel("", result, chosen, choose_window(result, window_us))], stalls, critical_path)
    launch = result.plan.chip.us(result.timeline.launch_cycles)
    part = f"; {len(chosen)} of {len(result.plan.program.cores)} cores" * (len(chosen) < len(result.plan.program.cores))
    title(
        ax,
        result.plan,
        f"{'hangs after ' * result.timeline.hung}{result.duration_us:,.2f} µs simulated, "
        f"with {launch:.2f} of launch{part}",
    )
    return ax


def side_by_side(
    first: Run, second: Run, ax: Axes | None = None, *, labels: Sequence[str] = ("A", "B"), cores: Cores = None
) -> Axes:
    """Two runs on one time axis, each from the start of its launch. By default each shows its last block to finish."""
    if len(labels) != 2:
        raise ScenarioError(f"labels: two runs need two, not {len(labels)}")
    if isinstance(first, SequenceRun) or isinstance(second, SequenceRun):
        raise ScenarioError("side_by_side: draws two launches. Give it one of `steps`, or use ascsim.diff's page.")
    runs, panels = (first, second), []
    longest = max(run.plan.chip.us(max(run.cycles, 1)) for run in runs)
    for label, run in zip(labels, runs, strict=True):
        chosen, launch = choose_cores(run, last_block(run) if cores is None else cores), run.timeline.launch_cycles
        panels.append(
            _Panel(f"{text(label, 24)}: ", run, chosen, (-launch, longest * run.plan.chip.clock_mhz - launch))
        )
    ax = _draw(ax, panels, True, True, with_launch=True)
    times = (
        f"{text(label)} {'hangs after ' * run.hung}{run.duration_us:,.2f} µs"
        for label, run in zip(labels, runs, strict=True)
    )
    ax.set_title(f"Simulated, with launch: {', '.join(times)}", loc="left", fontsize=11)
    return ax


def _draw(ax: Axes | None, panels: Sequence[_Panel], stalls: bool, critical: bool, with_launch: bool = False) -> Axes:
    strips, names, shown, bounds = [], [], set[str](), [0]
    for prefix, result, cores, window in panels:
        edges = np.linspace(*window, _COLUMNS + 1)
        for lane in lanes(result, cores, window):
            strips.append(_strip(result, lane, edges, stalls, critical, shown))
            names.append((prefix + result.plan.program.cores[lane.core].name, lane.pipe.name))
        bounds.append(len(strips))
    count, run = len(strips), panels[0].run
    ax = axes(ax, 13, max(2.8, 1.2 + max(min(0.24 * count, 8), min(0.06 * count, 30))))
    first, last = (run.plan.chip.us(edge + with_launch * run.timeline.launch_cycles) for edge in panels[0].window)
    ax.imshow(np.concatenate(strips), aspect="auto", extent=(first, last, count, 0))
    tops = [row for row, (_, pipe) in enumerate(names) if pipe == "S"]
    ax.hlines(tops[1:], first, last, colors="#666666", linewidths=0.4)
    if count <= _LABELLED_LANES:
        labels = [f"{core}  {pipe}" if pipe == "S" else pipe for core, pipe in names]
        ax.set_yticks(np.arange(count) + 0.5, labels, fontsize=8)
    else:
        ax.set_yticks((np.array(tops) + [*tops[1:], count]) / 2, [names[row][0] for row in tops], fontsize=8)  # noqa: RUF005
    ax.tick_params(axis="y", length=0)
    ax.set_xlabel(f"µs since the {'launch began' if with_launch else 'cores started'}")
    handles: list[Patch | Line2D] = [
        Patch(color=colour, label=name) for name, colour in COLOURS.items() if name in shown
    ]
    if with_launch:
        handles.insert(0, Patch(label="launch", **_LAUNCH))
        for panel, rows in zip(panels, pairwise(bounds), strict=True):
            _mark_launch_and_end(ax, panel.run, *rows)
    if stalls:
        handles.append(
            Line2D([], [], color=COLOURS["MTE2"], linewidth=1, label="thin: stalled for\nthat colour's pipe")
        )
    if critical:
        handles.append(Line2D([], [], color="black", linewidth=1.5, label="critical path"))
    legend(ax, handles=handles)
    return ax


def _mark_launch_and_end(ax: Axes, run: Run, top: int, bottom: int) -> None:
    ax.add_patch(Rectangle((0, top), run.plan.chip.us(run.timeline.launch_cycles), bottom - top, **_LAUNCH))
    ax.vlines(run.duration_us, top, bottom, colors="black", linewidths=1, linestyles="dashed", clip_on=False)


def _strip(result: Run, lane: Lane, edges: Floats, stalls: bool, critical: bool, shown: set[str]) -> Floats:
    program, ink = result.plan.program, np.zeros((_ROWS, _COLUMNS, 3), np.float32)

    def paint(rows: slice, spans: Spans, colour: str) -> None:
        cover = np.diff(accumulated(spans.begin, spans.end, spans.end - spans.begin, edges)) / np.diff(edges)
        ink[rows] += np.outer(cover, 1 - np.array(to_rgb(colour)))

    paint(_BUSY, lane.busy, COLOURS[lane.pipe.name])
    shown.add(lane.pipe.name)
    if stalls:
        numbers, inverse = np.unique(program.cores[lane.core].ids[lane.stalled.rows], return_inverse=True)
        blamed = [awaited(stall_cause(program.instructions[number], lane.pipe)) for number in numbers.tolist()]
        for name in set(blamed):
            own = np.array([each == name for each in blamed])[inverse]
            paint(_STALL, lane.stalled.where(own), COLOURS[name])
            shown.add(name)
    if critical:
        paint(_CRITICAL, result.summary.path.spans(program, lane.core, lane.pipe), "black")
    return np.asarray(np.clip(1 - ink, 0, 1))
