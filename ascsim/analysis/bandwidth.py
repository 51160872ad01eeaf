"""The demand on DRAM and on L2 over time."""

import numpy as np

from ascsim.program.instruction import Kind
from ascsim.program.program import Program
from ascsim.program.timeline import Floats, Timeline


def bytes_per_cycle(program: Program, timeline: Timeline, edges: Floats) -> dict[str, Floats]:
    """Means between the edges. A transfer's bytes are spread from its start until the next on its pipe or its end."""
    drawn = {"DRAM": np.zeros(len(edges)), "L2": np.zeros(len(edges))}
    for core, times in zip(program.cores, timeline.cores, strict=True):
        rows = np.flatnonzero(program.kinds[core.ids] == Kind.TRANSFER)
        pipes = program.pipes[core.ids[rows]]
        for pipe in np.unique(pipes):
            own = np.flatnonzero((pipes == pipe) & np.isfinite(times.end[rows]))
            start = times.start[rows[own]]
            end = np.minimum(times.end[rows[own]], np.append(start[1:], np.inf))
            for pool, nbytes in (("DRAM", times.dram_bytes), ("L2", times.l2_bytes)):
                drawn[pool] += accumulated(start, end, nbytes[own].astype(np.float64), edges)
    return {pool: np.diff(total) / np.diff(edges) for pool, total in drawn.items()}


def accumulated(begin: Floats, end: Floats, amounts: Floats, times: Floats) -> Floats:
    """The total by each time, of amounts that accrue evenly over spans that do not overlap."""
    if not len(begin):
        return np.zeros(len(times))
    after = np.cumsum(amounts)
    return np.asarray(
        np.interp(times, np.column_stack([begin, end]).ravel(), np.column_stack([after - amounts, after]).ravel())
    )
