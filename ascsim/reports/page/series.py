"""The page's timeline, as series of spans that do not overlap.

A span of a pipe has an instruction as its value. One of a queue has the slots in use, and one of a pool has GB/s.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from ascsim.analysis.bandwidth import bytes_per_cycle
from ascsim.analysis.occupancy import Spans
from ascsim.analysis.slots import Slots
from ascsim.program.instruction import Kind, Pipe
from ascsim.program.pattern import Ints
from ascsim.program.program import PIPES
from ascsim.reports.page.packing import Column, ticks
from ascsim.reports.selection import Lane, lanes
from ascsim.reports.stretches import Shown, Stretch

_HANG_SHARE = 0.15  # of the timeline is added after a hang, to show who waits for ever
_SAMPLE_CYCLES = 16  # the finest step of a bandwidth
_MOST_CORE_SAMPLES = 1 << 23
_CHIP = -1  # in place of a core


class _Key(NamedTuple):
    core: int
    role: Literal["busy", "stalled", "stuck", "critical", "queue", "pool"]
    name: str
    capacity: float = 0
    step: int = 0  # of a queue
    number: int = 0  # tells queues of one name apart


class _Part(NamedTuple):
    begin: Ints
    end: Ints
    values: Ints
    rows: Ints


def last_moment(shown: Shown) -> float:
    first, last = shown.window
    if shown.stretches and _shows_hang(part := shown.stretches[-1]):
        return max(last, (end := part.offset + part.run.timeline.kernel_cycles) + _HANG_SHARE * max(end - first, 100))
    return last


def _shows_hang(part: Stretch) -> bool:
    return part.run.hung and part.window[1] >= part.run.timeline.kernel_cycles


class Series:
    """`cores` and `rows` give, for each core of a launch, the page's number for it and for its first row."""

    def __init__(self, last: float) -> None:
        self._last = last
        self._parts = defaultdict[_Key, list[_Part]](list)

    def add_pipes(self, part: Stretch, cores: Mapping[int, int], rows: Mapping[int, int], first_id: int) -> None:
        program = part.run.plan.program

        def add(index: int, key: _Key, spans: Spans) -> None:
            ids = program.cores[index].ids[spans.rows].astype(np.int64)
            self._add(key, part, spans, ids + first_id, spans.rows + rows[index])

        drawn = defaultdict[int, dict[Pipe, Lane]](dict)
        for lane in lanes(part.run, part.cores, part.window):
            drawn[lane.core][lane.pipe] = lane
            add(lane.core, _Key(cores[lane.core], "busy", lane.pipe.name), lane.busy)
            if len(lane.stalled.rows):
                add(lane.core, _Key(cores[lane.core], "stalled", lane.pipe.name), lane.stalled)
        path = part.run.summary.path
        for index in set(part.cores).intersection(np.unique(path.cores).tolist()):
            for pipe in PIPES[program.cores[index].kind]:
                if len((spans := path.spans(program, index, pipe).within(*part.window)).rows):
                    add(index, _Key(cores[index], "critical", pipe.name), spans)
        end = self._last - part.offset
        for index in part.cores if _shows_hang(part) else ():
            for pipe, row, since in _stuck(part, index, drawn[index]):
                spans = Spans(np.array([row]), np.array([min(since, end)]), np.array([end]))
                add(index, _Key(cores[index], "stuck", pipe.name), spans)

    def add_queues(self, part: Stretch, cores: Mapping[int, int], step: int) -> None:
        timeline = part.run.timeline
        slots = Slots(part.run.plan.program, timeline)
        for index in part.cores:
            for queue, (times, counts) in slots.over_time(index).items():
                edges = np.minimum(np.append(times, np.inf), timeline.cores[index].finish)
                spans = Spans(counts, edges[:-1], edges[1:]).where(counts > 0).within(*part.window)
                key = _Key(cores[index], "queue", slots.name(queue), slots.capacity(queue), step, queue)
                self._add(key, part, spans, spans.rows)

    def add_bandwidth(self, part: Stretch, most_samples: float) -> None:
        """Of all the cores, whichever are shown."""
        plan, timeline = part.run.plan, part.run.timeline
        first, last = part.window[0], min(part.window[1], timeline.kernel_cycles)
        if first >= last or not timeline.traffic.read_bytes + timeline.traffic.written_bytes:
            return
        samples = min(most_samples, (last - first) / _SAMPLE_CYCLES, _MOST_CORE_SAMPLES / len(timeline.cores))
        edges = np.linspace(first, last, int(samples) + 2)
        peaks = {"DRAM": plan.chip.dram_gb_per_s, "L2": plan.chip.l2_gb_per_s}
        for pool, rates in bytes_per_cycle(plan.program, timeline, edges).items():
            levels = np.rint(rates * plan.chip.clock_mhz / 1000).astype(np.int64)
            changes = np.flatnonzero(np.diff(levels, prepend=-1))
            spans = Spans(levels[changes], edges[changes], np.append(edges[changes[1:]], last))
            self._add(_Key(_CHIP, "pool", pool, peaks[pool]), part, spans, spans.rows)

    def _add(self, key: _Key, part: Stretch, spans: Spans, values: Ints, rows: Ints | None = None) -> None:
        begin, end = (ticks(times + part.offset) for times in (spans.begin, spans.end))
        self._parts[key].append(_Part(begin, end, values, np.zeros_like(begin) if rows is None else rows))

    def to_dict(self) -> dict[str, Any]:
        """The spans of all the series stand end to end."""
        parts = [part for own in self._parts.values() for part in own]
        begin, end = Column.of(p.begin for p in parts).values, Column.of(p.end for p in parts).values
        return {
            "series": [key._asdict() | {"count": sum(len(p.begin) for p in own)} for key, own in self._parts.items()],
            "spans": {
                "gap": Column(begin - np.append(0, end)[:-1]),
                "length": Column(end - begin),
                "value": Column.of(p.values for p in parts),
                "row": Column.of((p.rows for p in parts), rises=True),
            },
        }


def _stuck(part: Stretch, index: int, drawn: Mapping[Pipe, Lane]) -> Iterator[tuple[Pipe, int, float]]:
    """The row at which each pipe of a core stands for ever, and since when."""
    program, timeline = part.run.plan.program, part.run.timeline
    core, times = program.cores[index], timeline.cores[index]
    if core.follows is not None and np.isinf(timeline.cores[core.follows].start).any():
        return  # it never got a core

    def last_end(pipe: Pipe) -> float:
        own = (drawn[pipe].busy, drawn[pipe].stalled) if pipe in drawn else ()
        return max([times.begin, part.window[0], *(spans.end.max(initial=0) for spans in own)])

    if times.rows_issued < len(core.ids):
        yield Pipe.S, times.rows_issued, last_end(Pipe.S)
    never = np.flatnonzero(np.isinf(times.start[: times.rows_issued]))
    for row in never[np.unique(program.pipes[core.ids[never]], return_index=True)[1]].tolist():
        instruction, issues = program.instruction(index, row), drawn[Pipe.S].busy
        if instruction.kind == Kind.WAIT and instruction.pipe != Pipe.S:
            yield instruction.pipe, row, max(last_end(instruction.pipe), issues.end[issues.rows <= row].max(initial=0))
