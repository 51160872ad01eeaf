"""Chrome trace JSON, for Perfetto: a process per core, a track per pipe, arrows from set to wait, and counters."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ascsim.analysis.bandwidth import bytes_per_cycle
from ascsim.analysis.occupancy import stall_cause
from ascsim.analysis.slots import Slots
from ascsim.files.text import StrPath, replacing
from ascsim.program.matching import Place, cross_core_counters, local_flags
from ascsim.program.program import PIPES
from ascsim.reports.selection import Cores, Window, choose_cores, choose_window, lanes, within_budget
from ascsim.runs.record import Run

MAX_ROWS = 1_000_000
Event = dict[str, Any]


def write_trace(result: Run, path: StrPath, cores: Cores = None, window_us: Window = None) -> str:
    """Returns a note if the trace had to be cut short."""
    chosen = choose_cores(result, cores)
    window, note = within_budget(result, chosen, choose_window(result, window_us), MAX_ROWS)
    trace = _Trace(result, chosen, window)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(f'{{"displayTimeUnit": "ns", "otherData": {json.dumps({"note": note})}, "traceEvents": [')
        separator = "\n"
        for part in (trace.names, trace.slices, trace.arrows, trace.counters):
            for event in part():
                file.write(separator + json.dumps(event, separators=(",", ":")))
                separator = ",\n"
        file.write("\n]}\n")
    return note


class _Trace:
    def __init__(self, result: Run, cores: list[int], window: tuple[float, float]) -> None:
        self.result, self.cores, self.window = result, cores, window
        self.program, self.timeline = result.plan.program, result.timeline

    def us(self, cycles: float) -> float:
        """Whole nanoseconds, as the viewer keeps them, so that rounding never makes neighbours overlap."""
        return round(self.result.plan.chip.us(cycles), 3)

    def names(self) -> Iterator[Event]:
        yield {"ph": "M", "name": "process_name", "pid": 0, "args": {"name": "memory system"}}
        for index in self.cores:
            core, process = self.program.cores[index], {"ph": "M", "pid": index + 1}
            yield process | {"name": "process_name", "args": {"name": core.name}}
            yield process | {"name": "process_sort_index", "args": {"sort_index": index + 1}}
            for order, pipe in enumerate(PIPES[core.kind]):
                thread = process | {"tid": _track(index, pipe)}
                yield thread | {"name": "thread_name", "args": {"name": pipe.name}}
                yield thread | {"name": "thread_sort_index", "args": {"sort_index": order}}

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
                        "ph": "X", "cat": category, "name": name, "pid": index + 1, "tid": _track(index, pipe),
                        "ts": start, "dur": round(self.us(end) - start, 3), "args": details[number],
                    }  # fmt: skip

    def _handovers(self) -> Iterator[tuple[Place, Place]]:
        for index in self.cores:
            for sets, waits in local_flags(self.program, index).values():
                yield from (((index, a), (index, b)) for a, b in zip(sets.tolist(), waits.tolist(), strict=False))
        for (index, _), (rises, waits, _) in cross_core_counters(self.program, self.timeline).items():
            taken = zip(rises.cores.tolist(), rises.rows.tolist(), waits.tolist(), strict=False)
            if index in self.cores:
                yield from (((core, row), (index, wait)) for core, row, wait in taken if core in self.cores)

    def arrows(self) -> Iterator[Event]:
        """An arrow needs a slice at each end, so the set and the wait get one of no length."""
        for number, (source, target) in enumerate(self._handovers()):
            times = self.timeline.cores[source[0]].end[source[1]], self.timeline.cores[target[0]].start[target[1]]
            if self.window[0] <= times[0] and times[1] <= self.window[1]:
                name = str(self.program.instruction(*target).flag)
                for (core, row), time, phase in zip((source, target), times, "sf", strict=True):
                    instruction = self.program.instruction(core, row)
                    source_line = str(instruction.site)
                    at = {"cat": "flag", "pid": core + 1, "tid": _track(core, instruction.pipe), "ts": self.us(time)}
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
                for time, count in zip(times.tolist(), counts.tolist(), strict=True):
                    if self.window[0] <= time <= self.window[1]:
                        yield {
                            "ph": "C",
                            "name": slots.name(queue),
                            "pid": index + 1,
                            "ts": self.us(time),
                            "args": {"slots in use": count},
                        }


def _track(core: int, pipe: int) -> int:
    """Perfetto takes thread ids to be unique across processes."""
    return 1_000_000 + 10 * core + pipe
