"""Chrome trace JSON, for Perfetto: a process per core, a track per pipe, arrows from set to wait, and counters."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain, count
from typing import Any

import numpy as np

from ascsim.analysis.bandwidth import bytes_per_cycle
from ascsim.analysis.occupancy import stall_cause
from ascsim.analysis.slots import Slots
from ascsim.files.text import StrPath, replacing
from ascsim.hardware.chip import Chip
from ascsim.program.matching import Place
from ascsim.program.program import PIPES, CoreProgram
from ascsim.reports.handovers import handovers
from ascsim.reports.selection import Cores, Window, lanes
from ascsim.reports.stretches import Shown, Stretch, shown_of
from ascsim.runs.sequence_record import AnyRun

MAX_ROWS = 1_000_000
Event = dict[str, Any]


def write_trace(result: AnyRun, path: StrPath, cores: Cores = None, window_us: Window = None) -> str:
    """Returns a note if the trace had to be cut short."""
    shown = shown_of(result, cores, window_us, MAX_ROWS)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(f'{{"displayTimeUnit": "ns", "otherData": {json.dumps({"note": shown.note})}, "traceEvents": [')
        separator = "\n"
        for event in _events(shown, result.plan.chip):
            file.write(separator + json.dumps(event, separators=(",", ":")))
            separator = ",\n"
        file.write("\n]}\n")
    return shown.note


def _events(shown: Shown, chip: Chip) -> Iterator[Event]:
    processes, arrow_numbers = {name: pid for pid, name in enumerate(shown.core_names, 1)}, count()
    yield {
        "ph": "M",
        "name": "process_name",
        "pid": 0,
        "args": {"name": "memory system" + " and steps" * bool(shown.bands)},
    }
    for name, begin, end in shown.bands:
        start = _us(chip, begin)
        yield {
            "ph": "X",
            "cat": "step",
            "name": name,
            "pid": 0,
            "tid": _track(0, 0),
            "ts": start,
            "dur": round(_us(chip, end) - start, 3),
        }
    launched = [part.run.plan.program.cores[index] for part in shown.stretches for index in part.cores]
    for core in {core.name: core for core in launched}.values():
        yield from _names(core, processes[core.name])
    for part in shown.stretches:
        trace = _Trace(part, processes)
        yield from chain(trace.slices(), trace.arrows(arrow_numbers), trace.counters())


def _us(chip: Chip, cycles: float) -> float:
    """Whole nanoseconds, as the viewer keeps them, so that rounding never makes neighbours overlap."""
    return round(chip.us(cycles), 3)


def _names(core: CoreProgram, pid: int) -> Iterator[Event]:
    process = {"ph": "M", "pid": pid}
    yield process | {"name": "process_name", "args": {"name": core.name}}
    yield process | {"name": "process_sort_index", "args": {"sort_index": pid}}
    for order, pipe in enumerate(PIPES[core.kind]):
        thread = process | {"tid": _track(pid, pipe)}
        yield thread | {"name": "thread_name", "args": {"name": pipe.name}}
        yield thread | {"name": "thread_sort_index", "args": {"sort_index": order}}


class _Trace:
    """Of one launch."""

    def __init__(self, part: Stretch, processes: Mapping[str, int]) -> None:
        self.result, self.cores, self.window, self.offset = part
        self.program, self.timeline = self.result.plan.program, self.result.timeline
        self.pids = {index: processes[self.program.cores[index].name] for index in self.cores}

    def us(self, cycles: float) -> float:
        return _us(self.result.plan.chip, self.offset + cycles)

    def place(self, core: int, pipe: int) -> Event:
        return {"pid": self.pids[core], "tid": _track(self.pids[core], pipe)}

    def slices(self) -> Iterator[Event]:
        details = [
            {"source": str(i.site), "buffers": ", ".join(dict.fromkeys(o.buffer.label for o, _ in i.accesses))}
            for i in self.program.instructions
        ]
        for index, pipe, busy, stalled in lanes(self.result, self.cores, self.window):
            for category, spans in (("busy", busy), ("stall", stalled)):
                numbers = self.program.cores[index].ids[spans.rows].tolist()
                for number, begin, end in zip(numbers, spans.begin.tolist(), spans.end.tolist(), strict=True):
                    instruction, start = self.program.instructions[number], self.us(begin)
                    name = stall_cause(instruction, pipe) if category == "stall" else instruction.op.name
                    yield {
                        "ph": "X", "cat": category, "name": name, **self.place(index, pipe),
                        "ts": start, "dur": round(self.us(end) - start, 3), "args": details[number],
                    }  # fmt: skip

    def _handovers(self) -> Iterator[tuple[Place, Place]]:
        for setter, sets, waiter, waits in handovers(self.program, self.timeline, self.cores):
            yield from (((setter, a), (waiter, b)) for a, b in zip(sets.tolist(), waits.tolist(), strict=True))

    def arrows(self, numbers: Iterator[int]) -> Iterator[Event]:
        """An arrow needs a slice at each end, so the set and the wait get one of no length."""
        for (source, target), number in zip(self._handovers(), numbers, strict=False):
            times = self.timeline.cores[source[0]].end[source[1]], self.timeline.cores[target[0]].start[target[1]]
            if self.window[0] <= times[0] and times[1] <= self.window[1]:
                name = str(self.program.instruction(*target).flag)
                for (core, row), time, phase in zip((source, target), times, "sf", strict=True):
                    instruction = self.program.instruction(core, row)
                    source_line = str(instruction.site)
                    at = {"cat": "flag", **self.place(core, instruction.pipe), "ts": self.us(time)}
                    yield at | {"ph": "X", "name": instruction.op.name, "dur": 0, "args": {"source": source_line}}
                    yield at | {"ph": phase, "name": name, "id": number, "bp": "e"}

    def counters(self) -> Iterator[Event]:
        edges = np.linspace(*self.window, 501)
        for pool, rates in bytes_per_cycle(self.program, self.timeline, edges).items():
            for time, rate in zip(edges.tolist(), [*rates * self.result.plan.chip.clock_mhz / 1000, 0], strict=True):
                yield {"ph": "C", "name": pool, "pid": 0, "ts": self.us(time), "args": {"GB/s": round(float(rate), 1)}}
        slots = Slots(self.program, self.timeline)
        for index in self.cores:
            for queue, (times, counts) in slots.over_time(index).items():
                for time, in_use in zip(times.tolist(), counts.tolist(), strict=True):
                    if self.window[0] <= time <= self.window[1]:
                        yield {
                            "ph": "C",
                            "name": slots.name(queue),
                            "pid": self.pids[index],
                            "ts": self.us(time),
                            "args": {"slots in use": in_use},
                        }


def _track(pid: int, pipe: int) -> int:
    """Perfetto takes thread ids to be unique across processes."""
    return 1_000_000 + 10 * pid + pipe
