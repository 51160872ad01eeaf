"""The timeline of a sequence."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from ascsim.analysis.bandwidth import accumulated
from ascsim.plots.canvas import axes, text, title
from ascsim.program.instruction import Pipe
from ascsim.program.program import PIPES
from ascsim.program.timeline import Floats
from ascsim.reports.selection import COLOURS, Cores, Window, lanes
from ascsim.reports.stretches import Shown, shown_of
from ascsim.runs.sequence_record import SequenceRun

_COLUMNS = 1400
_LABEL_SHARE = 0.012  # of the width: a narrower step has no room for its name


def sequence_timeline(sequence: SequenceRun, ax: Axes | None, cores: Cores, window_us: Window) -> Axes:
    """A lane for each pipe, in which all the cores of a kind are folded: the height is the share that are busy."""
    shown, chip = shown_of(sequence, cores, window_us), sequence.plan.chip
    edges = np.linspace(*shown.window, _COLUMNS + 1)
    shares = _busy_shares(sequence, shown, edges, cores is None)
    ax = axes(ax, 13, 2.4 + 0.36 * len(shares))
    for row, ((_, pipe), share) in enumerate(shares.items()):
        colour, floor = to_rgb(COLOURS[pipe.name]), -row - 1
        ax.stairs(floor + 0.9 * share, edges / chip.clock_mhz, baseline=floor, fill=True, color=colour, linewidth=0)
        ax.axhline(floor, color="#bbbbbb", linewidth=0.4)
    ax.set_yticks(-np.arange(len(shares)) - 0.55, [f"{kind} {pipe.name}" for kind, pipe in shares], fontsize=8)
    ax.set(xlim=tuple(map(chip.us, shown.window)), ylim=(-max(len(shares), 1), 0))
    ax.tick_params(axis="y", length=0)
    ax.set_xlabel("µs. A full lane has that pipe busy on every core. The gap that opens a step is its launch.")
    _name_steps(ax, shown, chip.clock_mhz)
    total = (
        f"{'hangs after ' * sequence.hung}{sequence.duration_us:,.2f} µs simulated, with no host gaps or communication"
    )
    title(ax, sequence.plan, total)
    return ax


def _busy_shares(
    sequence: SequenceRun, shown: Shown, edges: Floats, is_whole_chip: bool
) -> dict[tuple[str, Pipe], Floats]:
    chip, busy = sequence.plan.chip, defaultdict[tuple[str, Pipe], Floats](lambda: np.zeros(_COLUMNS))
    numbers = defaultdict[str, set[int]](set)
    for run, chosen, window, offset in shown.stretches:
        for index, pipe, spans, _ in lanes(run, chosen, window):
            core = run.plan.program.cores[index]
            kind = core.kind if chip.split_cores else "AICORE"  # one core, whichever work a step gives it
            cycles = accumulated(spans.begin, spans.end, spans.end - spans.begin, edges - offset)
            busy[kind, pipe] += np.diff(cycles) / np.diff(edges)
            numbers[kind].add(core.number)
    on_chip = {kind: chip.vector_cores if kind == "AIV" else chip.cube_cores for kind in numbers}
    counts = on_chip if is_whole_chip else {kind: len(own) for kind, own in numbers.items()}
    used = [(kind, pipe) for kind in sorted(PIPES) for pipe in PIPES[kind] if (kind, pipe) in busy]
    return {lane: np.minimum(busy[lane] / counts[lane[0]], 1) for lane in used}


def _name_steps(ax: Axes, shown: Shown, clock_mhz: float) -> None:
    (first, last), places, names = shown.window, list[float](), []
    for number, (name, begin, end) in enumerate(shown.bands):
        begin, end = max(begin, first), min(end, last)
        if number % 2 and begin < end:
            ax.axvspan(begin / clock_mhz, end / clock_mhz, color="#eeeeee", linewidth=0, zorder=0)
        if end - begin >= _LABEL_SHARE * (last - first):
            places.append((begin + end) / 2 / clock_mhz)
            names.append(text(name, 22))
    top = ax.secondary_xaxis("top")
    top.set_xticks(places, names, rotation=90, fontsize=8)
