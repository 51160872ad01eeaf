"""Opens results in format 1.

That had one untyped table of parameters for each instruction, sites as text, and no record of what each row waited
for. That follows from its times, by the rules of the engine that wrote it.
"""

from types import NoneType
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from ascsim.hardware.chip import Chip, with_values
from ascsim.isa import OPS
from ascsim.program.instruction import Instruction, Kind, Pipe
from ascsim.program.matching import cross_core_counters, local_flags
from ascsim.program.program import PIPES, Program
from ascsim.program.site import NOWHERE, Site
from ascsim.program.timeline import Cause, CoreTimeline, Floats, Timeline
from ascsim.reports.archive.packing import Entry, Unpacker

_RENAMED = {"lanes": "width", "useful_lanes": "active", "count": "operations"}
_LANE_KEYS = "repeats", "width", "active", "runs", "counted", "banked", "fused"


class Unpacker1(Unpacker):
    def site(self, entry: Any) -> Site:
        file, _, line = str(entry).rpartition(":")
        return Site(file, int(line)) if entry else NOWHERE

    def instruction(self, entry: Entry) -> Instruction:
        table = {_RENAMED.get(key, key): value for key, value in entry["params"].items()}
        params = OPS[entry["op"]].params
        typed = {
            "params": None if params is NoneType else {key: table[key] for key in params._fields if key in table},
            "lanes": {key: table[key] for key in _LANE_KEYS if key in table} if "width" in table else None,
            "bypass": table.get("l2_bypass", False),
            "atomic": table.get("atomic"),
        }
        return super().instruction(entry | typed)

    def with_saved(self, base: Chip, values: Entry) -> Chip:
        """A rate that was not listed was 1, and the linked figures had the last word."""
        rates = dict.fromkeys(base.vector_cycles, (1.0, 1.0)) | values["vector_cycles"]
        return with_values(base, values | {"vector_cycles": rates})

    def timeline(self, entry: Entry, program: Program) -> Timeline:
        cores = [core | {"rows_issued": 0, "causes": None} for core in entry["cores"]]
        timeline = super().timeline(entry | {"cores": cores, "engine": "run-ahead"}, program)
        timeline = evolve(timeline, cores=tuple(_completed(program, timeline, index) for index in range(len(cores))))
        for (index, _), (rises, waits, _) in cross_core_counters(program, timeline).items():
            times = timeline.cores[index]
            for raised, wait in zip(rises.times, waits, strict=False):
                if times.start[wait] == raised:
                    times.causes[wait] = times.causes[wait] & Cause.QUEUE.value | Cause.FLAG.value
        return timeline


def _completed(program: Program, timeline: Timeline, index: int) -> CoreTimeline:
    issued = _issue_times(program, timeline, index)
    causes = _causes(program, timeline, index, issued)
    return evolve(timeline.cores[index], rows_issued=int(np.searchsorted(issued, np.inf)), causes=causes)


def _issue_times(program: Program, timeline: Timeline, index: int) -> Floats:
    """A row was issued no sooner than its wait was over, or than it had a place in its queue."""
    ids, times, depth = program.cores[index].ids, timeline.cores[index], timeline.queue_depth
    pipes = program.pipes.take(ids)
    floor = np.where((pipes == Pipe.S) & (program.kinds.take(ids) == Kind.WAIT), times.start, 0.0)
    for pipe in PIPES[program.cores[index].kind][1:]:
        rows = np.flatnonzero(pipes == pipe)
        floor[rows[depth:]] = times.start[rows[:-depth]]
    total = np.cumsum(timeline.scalar_cycles(program, index))
    return np.asarray(total + np.maximum.accumulate(np.maximum(floor - total, times.begin)))


def _causes(program: Program, timeline: Timeline, index: int, issued: Floats) -> NDArray[np.uint8]:
    ids, times = program.cores[index].ids, timeline.cores[index]
    pipes, kinds, start = program.pipes.take(ids), program.kinds.take(ids), times.start
    early, causes = program.column(lambda i: i.fires_early, bool).take(ids), np.zeros(len(ids), np.uint8)
    causes[start > issued] = Cause.PIPE
    for pipe in PIPES[program.cores[index].kind][1:]:
        own = np.flatnonzero(pipes == pipe)
        done = np.maximum.accumulate(np.where(program.is_work[ids[own]], times.end[own], -1))
        causes[own[(kinds[own] == Kind.BARRIER) & (start[own] == done)]] = Cause.RESULTS
        causes[own[(kinds[own] == Kind.SET) & (start[own] < done) & ~early[own]]] |= Cause.RESULTS.value
    for sets, waits in local_flags(program, index).values():
        sets, waits = sets[: len(waits)], waits[: len(sets)]
        causes[waits[start[waits] == times.end[sets]]] = Cause.FLAG
    ready = np.append(times.begin, issued[:-1])[: len(ids)] + timeline.scalar_cycles(program, index)
    held = (issued > ready) & (issued < np.inf)
    causes[held] |= np.where(pipes[held] == Pipe.S, Cause.FLAG, Cause.QUEUE).astype(np.uint8)
    return causes
