"""Which cores and which stretch of time a view shows, and the lanes that it draws."""

from collections.abc import Iterator, Sequence
from math import isfinite
from numbers import Integral
from typing import NamedTuple

import numpy as np

from ascsim.analysis.occupancy import Spans, pipe_spans
from ascsim.base.errors import ScenarioError, brief
from ascsim.program.instruction import Pipe
from ascsim.program.timeline import Floats
from ascsim.runs.record import Run

Cores = Sequence[int | str] | int | str | None
Window = tuple[float, float] | None

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = {
    "S": "#999999",
    "MTE2": "#0072B2",
    "V": "#009E73",
    "MTE3": "#E69F00",
    "MTE1": "#56B4E9",
    "M": "#D55E00",
    "FIX": "#CC79A7",
    "other core": "#DDCC22",
}


class Lane(NamedTuple):
    core: int
    pipe: Pipe
    busy: Spans
    stalled: Spans


def choose_cores(result: Run, cores: Cores) -> list[int]:
    """Each of `cores` is a name such as "AIV3", or a block number, which takes an AIC with its AIVs."""
    launched = result.plan.program.cores
    if cores is None:
        return list(range(len(launched)))
    chosen: list[int] = []
    for wanted in [cores] if isinstance(cores, str | int) else cores:
        if isinstance(wanted, Integral):
            found = [i for i, core in enumerate(launched) if core.block == wanted]
        else:
            found = [i for i, core in enumerate(launched) if core.name == str(wanted).strip().upper()]
        if not found:
            raise ScenarioError(
                f"cores: there is no {brief(wanted)}. The launch has blocks 0 to {launched[-1].block}, "
                f"and cores {launched[0].name} to {launched[-1].name}."
            )
        chosen += found
    if not chosen:
        raise ScenarioError("cores: choose at least one")
    return list(dict.fromkeys(chosen))


def choose_window(result: Run, window_us: Window) -> tuple[float, float]:
    """In cycles, from the moment that the cores start."""
    return window_within(
        max(result.timeline.kernel_cycles, 1), result.plan.chip.clock_mhz, window_us, "a kernel that takes"
    )


def window_within(total: float, clock: float, window_us: Window, what: str) -> tuple[float, float]:
    """In cycles, as `total` is. `what` leads up to that time in the message."""
    if window_us is None:
        return 0.0, total
    first, last = window_us
    if not (isfinite(last) and 0 <= first < last and first * clock < total):
        raise ScenarioError(f"window: {first:g} to {last:g} µs is no stretch of {what} {total / clock:.2f}")
    return first * clock, last * clock


def lanes(result: Run, cores: Sequence[int], window: tuple[float, float]) -> Iterator[Lane]:
    """The pipes that the kernel uses, with what falls in the window."""
    program = result.plan.program
    used = {
        (core.kind, pipe)
        for core in map(program.cores.__getitem__, program.distinct_cores())
        for pipe in np.unique(
            program.pipes[program.is_work & (np.bincount(core.ids, minlength=len(program.pipes)) > 0)]
        ).tolist()
    }

    for index in cores:
        for pipe, busy, stalled in pipe_spans(program, result.timeline, index):
            if pipe == Pipe.S or (program.cores[index].kind, pipe) in used or len(stalled.rows):
                yield Lane(index, pipe, busy.within(*window), stalled.within(*window))


def rows_within(result: Run, cores: list[int], window: tuple[float, float]) -> Floats:
    """When each of them starts."""
    starts = [result.timeline.cores[index].start for index in cores]
    return np.concatenate([start[(start >= window[0]) & (start <= window[1])] for start in starts])


def within_budget(
    result: Run, cores: list[int], window: tuple[float, float], rows: int
) -> tuple[tuple[float, float], str]:
    """The window, cut short if it holds more than `rows` rows, and a note that says so."""
    inside = rows_within(result, cores, window)
    if len(inside) <= rows:
        return window, ""
    last = float(np.partition(inside, rows)[rows])
    note = f"It stops at {result.plan.chip.us(last):,.2f} µs, after {rows:,} of {len(inside):,} instructions."
    return (window[0], last), f"{note} Choose fewer cores or a later window to see the rest."


def awaited(cause: str) -> str:
    """Whom a stall waits for, as a key of COLOURS."""
    return "other core" if cause == "wait_cross_core" else cause.rpartition("_")[2].upper()
