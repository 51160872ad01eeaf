"""Both timelines as one SVG picture, on one time axis that begins with the launch."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from itertools import accumulate, groupby
from math import floor, log10
from typing import NamedTuple

import numpy as np

from ascsim.analysis.bandwidth import accumulated
from ascsim.analysis.occupancy import Spans
from ascsim.program.instruction import Pipe
from ascsim.program.program import PIPES, CoreKind
from ascsim.program.timeline import Floats
from ascsim.reports.diff.pairs import SIDES
from ascsim.reports.diff.steps import last_block, launches
from ascsim.reports.selection import COLOURS, choose_cores, lanes
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun

# In pixels. A column is one wide, so the picture is as small for a million instructions as for ten.
_LEFT, _COLUMNS, _RIGHT, _LANE, _BAR, _HEAD = 120, 1100, 30, 16, 11, 30
_LETTER = 6.5


class _LaneKey(NamedTuple):
    kind: CoreKind
    place: int  # among the block's cores of that kind
    pipe: Pipe


class _Traces(NamedTuple):
    """Per column, the share of its time."""

    running: Floats
    busy: dict[_LaneKey, Floats]
    stalled: dict[_LaneKey, Floats]


def timelines_svg(results: Sequence[AnyRun]) -> str:
    longest = max(result.duration_us for result in results) or 1.0
    parts, top = [], 0
    for name, result in zip(SIDES, results, strict=True):
        traces = _traces(result, np.linspace(0, longest, _COLUMNS + 1))
        parts.append(
            f'<g class="side" transform="translate(0 {top})">{"".join(_side(name, result, traces, longest))}</g>'
        )
        top += _HEAD + _LANE * (2 + len(traces.busy)) + 8
    box = f"{-_LEFT} 0 {_LEFT + _COLUMNS + _RIGHT} {top + 34}"
    return (
        f'<svg viewBox="{box}" role="img" aria-label="Both timelines">{"".join([*_axis(longest, top), *parts])}</svg>'
    )


def _starts_us(result: AnyRun) -> Iterator[tuple[str, Run, float]]:
    steps = launches(result)
    starts = accumulate((run.duration_us for run in steps.values()), initial=0.0)
    return zip(steps, steps.values(), starts, strict=False)


def _traces(result: AnyRun, edges_us: Floats) -> _Traces:
    traces = _Traces(np.zeros(_COLUMNS), *(defaultdict(lambda: np.zeros(_COLUMNS)) for _ in range(2)))
    for _, run, start_us in _starts_us(result):
        chip, cores = run.plan.chip, run.plan.program.cores
        edges = (edges_us - start_us) * chip.clock_mhz - run.timeline.launch_cycles
        on_chip = sum(chip.vector_cores if kind == "AIV" else chip.cube_cores for kind in {core.kind for core in cores})
        for times in run.timeline.cores:
            traces.running[:] += np.diff(edges.clip(times.begin, times.finish)) / np.diff(edges) / on_chip
        chosen, seen, places = choose_cores(run, last_block(run)), Counter[str](), {}
        for index in chosen:
            places[index] = seen[cores[index].kind]
            seen[cores[index].kind] += 1
        for lane in lanes(run, chosen, (0, run.timeline.kernel_cycles)):
            key = _LaneKey(cores[lane.core].kind, places[lane.core], lane.pipe)
            traces.busy[key] += _covered(lane.busy, edges)
            traces.stalled[key] += _covered(lane.stalled, edges)
    return traces


def _covered(spans: Spans, edges: Floats) -> Floats:
    return np.diff(accumulated(spans.begin, spans.end, spans.end - spans.begin, edges)) / np.diff(edges)


def _side(name: str, result: AnyRun, traces: _Traces, longest: float) -> Iterator[str]:
    scale, bottom = _COLUMNS / longest, _HEAD + _LANE * (2 + len(traces.busy))
    end, time = scale * result.duration_us, f"{'hangs after ' * result.hung}{result.duration_us:,.2f} µs"
    yield f'<text class="name" x="{-_LEFT}" y="{_HEAD - 9}">{name}: {time}</text>'
    yield f'<line class="end" x1="{end:.1f}" x2="{end:.1f}" y1="{_HEAD - 4}" y2="{bottom}"/>'
    yield _label("launch", 0) + _label("cores running", 1) + _area(traces.running, 1, "#666")
    for step, run, start_us in _starts_us(result):
        left, launch_us = scale * start_us, run.duration_us - run.kernel_us
        tip = f"<title>{escape(step)}: launch {launch_us:,.2f} + kernel {run.kernel_us:,.2f} µs</title>"
        shape = f'x="{left:.1f}" y="{_HEAD + _LANE - _BAR}" width="{scale * launch_us:.1f}" height="{_BAR}"'
        yield f'<rect class="launch" {shape}>{tip}</rect>'
        if not isinstance(result, Run):
            yield f'<line class="step" x1="{left:.1f}" x2="{left:.1f}" y1="{_HEAD - 8}" y2="{bottom}"/>'
            if (room := int(scale * run.duration_us / _LETTER)) >= 3:
                shown = step if len(step) <= room else f"{step[: room - 1]}…"
                yield f'<text x="{left + 2:.1f}" y="{_HEAD + 1}">{escape(shown)}{tip}</text>'
    ordered = sorted(traces.busy, key=lambda key: (key.kind, key.place, PIPES[key.kind].index(key.pipe)))
    for row, key in enumerate(ordered, 2):
        yield _label(f"{'second ' * key.place}{key.kind} {key.pipe.name}", row)
        yield _area(traces.stalled[key], row, "#e4e4e4", traces.busy[key])
        yield _area(traces.busy[key], row, COLOURS[key.pipe.name])


def _label(text: str, row: int) -> str:
    return f'<text x="-8" y="{_HEAD + _LANE * (row + 1) - 2}" text-anchor="end">{text}</text>'


def _area(shares: Floats, row: int, colour: str, below: Floats | float = 0.0) -> str:
    floor_y, steps = _HEAD + _LANE * (row + 1), []
    for height, columns in groupby((_BAR * (shares + below).clip(0, 1)).round(1).tolist()):
        steps.append(f"V{floor_y - height:g}h{len(list(columns))}")
    return f'<path fill="{colour}" d="M0 {floor_y}{"".join(steps)}V{floor_y}z"/>'


def _axis(longest: float, bottom: int) -> Iterator[str]:
    power = 10.0 ** floor(log10(longest / 10))
    step = next(power * factor for factor in (1, 2, 5, 10) if longest / (power * factor) <= 12)
    for tick in range(int(longest / step) + 1):
        x = f"{_COLUMNS * tick * step / longest:.1f}"
        yield f'<line class="grid" x1="{x}" x2="{x}" y1="{_HEAD}" y2="{bottom}"/>'
        yield f'<text x="{x}" y="{bottom + 13}" text-anchor="middle">{tick * step:,.10g}</text>'
    yield f'<text x="{_COLUMNS // 2}" y="{bottom + 29}" text-anchor="middle">µs since the launch began</text>'
