"""What must hold between the parts of a result. Views index one part by another, and would misread one that is off."""

from collections.abc import Iterator

import numpy as np

from ascsim.program.program import PIPES, CoreProgram, Program
from ascsim.program.timeline import CoreTimeline, Timeline


def is_sound(program: Program, timeline: Timeline) -> bool:
    return all(_of_whole(program, timeline)) and all(
        all(_of_core(program, core, times)) for core, times in zip(program.cores, timeline.cores, strict=True)
    )


def _of_whole(program: Program, timeline: Timeline) -> Iterator[bool]:
    yield len(program.cores) == len(timeline.cores) > 0
    for cycles in (timeline.issue_cycles, timeline.latency_cycles):
        yield cycles.shape == (len(program.instructions),) and bool(np.isfinite(cycles).all())
    yield 0 <= timeline.launch_cycles < np.inf
    yield all(core.follows is None or 0 <= core.follows < index for index, core in enumerate(program.cores))


def _of_core(program: Program, core: CoreProgram, times: CoreTimeline) -> Iterator[bool]:
    rows = (len(core.ids),)
    yield core.ids.dtype.kind == "i" and bool(((core.ids >= 0) & (core.ids < len(program.instructions))).all())
    yield bool(np.isin(program.pipes, PIPES[core.kind]).take(core.ids).all())
    yield core.offsets.shape == (np.count_nonzero(program.touches_gm.take(core.ids)),)
    yield core.ids.shape == times.start.shape == times.end.shape == times.causes.shape == rows
    yield bool(((times.start >= 0) & (times.end >= 0)).all()) and 0 <= times.rows_issued <= len(core.ids)
    yield bool(((times.scalar_misses >= 0) & (times.scalar_misses < len(core.ids))).all())
    yield times.dram_bytes.shape == times.l2_bytes.shape == times.contention.shape == times.dram_bound.shape
