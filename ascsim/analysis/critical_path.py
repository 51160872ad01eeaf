"""The chain of waits that set the kernel's time, followed back from the last instruction to end."""

from array import array
from collections import Counter
from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.analysis.occupancy import Spans
from ascsim.program.instruction import Kind, Pipe
from ascsim.program.matching import Place, cross_core_counters, local_flags
from ascsim.program.pattern import Ints
from ascsim.program.program import PIPES, Program
from ascsim.program.timeline import Floats, Timeline

_START, _END, _ISSUE = range(3)  # the three moments of a row


@frozen(eq=False)
class CriticalPath:
    """Segments in time order. Each is time that one row took on its pipe, or on the scalar pipe if `issuing`."""

    cores: Ints
    rows: Ints
    issuing: NDArray[np.bool_]
    begin: Floats
    end: Floats

    def spans(self, program: Program, core: int, pipe: Pipe) -> Spans:
        """The part that lies on one pipe."""
        own = np.flatnonzero(self.cores == core)
        own = own[np.where(self.issuing[own], Pipe.S, program.pipes[program.cores[core].ids[self.rows[own]]]) == pipe]
        return Spans(self.rows[own], self.begin[own], self.end[own])

    def shares(self, program: Program, timeline: Timeline) -> Counter[tuple[str, str, str]]:
        """Cycles by (resource, cause, source line)."""
        total: Counter[tuple[str, str, str]] = Counter()
        for core in np.unique(self.cores).tolist():
            own = self.cores == core
            ids, times = program.cores[core].ids, timeline.cores[core]
            rows, cycles = self.rows[own], (self.end - self.begin)[own]
            numbers, issuing = ids[rows], self.issuing[own]
            latency = np.where(~issuing & (self.end[own] == times.end[rows]), timeline.latency_cycles[numbers], 0)
            moves = ~issuing & (program.kinds[numbers] == Kind.TRANSFER)
            place = np.searchsorted(np.flatnonzero(program.kinds.take(ids) == Kind.TRANSFER.value), rows[moves])
            # A transfer that others slowed was limited by the shared pool, not by its own path.
            pool = np.zeros(len(rows), np.int8)
            pool[moves] = np.where(times.contention[place] > 0, np.where(times.dram_bound[place], 1, 2), 0)
            latency = np.minimum(latency, cycles)
            parts = {
                "issue": cycles * issuing,
                "latency": latency,
                "DRAM": cycles * (pool == 1),
                "L2": cycles * (pool == 2),
                "own": (cycles - latency) * (~issuing & (pool == 0)),
            }
            for part, weights in parts.items():
                sums = np.bincount(numbers, weights)
                for number in np.flatnonzero(sums).tolist():
                    total[_label(program, number, part)] += sums[number]
        return total


def _label(program: Program, number: int, part: str) -> tuple[str, str, str]:
    instruction = program.instructions[number]
    if part in ("DRAM", "L2"):
        return part, "shared bandwidth", instruction.site
    if part == "issue":
        return "S", "scalar work" if instruction.kind == Kind.SCALAR else "issue", instruction.site
    if not instruction.is_work:
        return "sync", "flags", instruction.site
    cause = "latency" if part == "latency" else "transfer" if instruction.kind == Kind.TRANSFER else "execution"
    return instruction.pipe.name, cause, instruction.site


class _Links:
    """For each moment of each row of one core, the earlier moment that it waited for. A node is 3 * row + moment."""

    def __init__(self, program: Program, timeline: Timeline, index: int) -> None:
        ids, times = program.cores[index].ids, timeline.cores[index]
        start, end, issued = times.start, times.end, timeline.issue_times(program, index)
        pipes, kinds = program.pipes.take(ids), program.kinds.take(ids)
        rows = np.arange(len(ids))
        self.times = np.stack([start, end, issued], 1).ravel()
        links = np.stack([3 * rows + _ISSUE, 3 * rows + _START, 3 * rows - 3 + _ISSUE], 1)
        stalled = issued > np.append(times.begin, issued[:-1]) + timeline.scalar_cycles(program, index)

        early = program.column(lambda i: i.fires_early, bool).take(ids)
        for pipe in PIPES[program.cores[index].kind][1:]:
            own = np.flatnonzero(pipes == pipe.value)
            behind = own[1:][start[own[1:]] > issued[own[1:]]]
            links[behind, _START] = 3 * own[np.searchsorted(own, behind) - 1] + _START
            full = np.flatnonzero(stalled[own])
            links[own[full], _ISSUE] = 3 * own[full - timeline.queue_depth] + _START
            # Barriers and sets wait for whichever earlier result is visible last.
            results = np.where(program.is_work[ids[own]], end[own], -1)
            done = np.maximum.accumulate(results)
            slowest = 3 * own[np.maximum.accumulate(np.where(results == done, np.arange(len(own)), 0))] + _END
            drained = (kinds[own] == Kind.BARRIER.value) & (start[own] == done)
            links[own[drained], _START] = slowest[drained]
            drained = (kinds[own] == Kind.SET.value) & (start[own] < done) & ~early[own]
            links[own[drained], _END] = slowest[drained]

        on_scalar = pipes == Pipe.S.value
        links[on_scalar & (kinds == Kind.SCALAR.value), _END] += _ISSUE
        for sets, waits in local_flags(program, index).values():
            sets, waits = sets[: len(waits)], waits[: len(sets)]
            late = start[waits] == end[sets]
            links[waits[late], np.where(on_scalar[waits[late]], _ISSUE, _START)] = 3 * sets[late] + _END
        self.links, self.on_scalar = links.ravel(), on_scalar


class _Walker:
    def __init__(self, program: Program, timeline: Timeline) -> None:
        self.program, self.timeline = program, timeline
        self._cores: dict[int, tuple[_Links, dict[int, Place]]] = {}

    @cached_property
    def _late_cross_waits(self) -> dict[int, dict[int, Place]]:
        late: dict[int, dict[int, Place]] = {}
        for (index, _), (rises, waits) in cross_core_counters(self.program, self.timeline)[0].items():
            for (core, row), wait in zip(rises, waits, strict=False):
                if self.timeline.cores[index].start[wait] == self.timeline.cores[core].end[row]:
                    late.setdefault(index, {})[wait] = core, row
        return late

    def core(self, index: int) -> tuple[_Links, dict[int, Place]]:
        """A core's links, and those of its nodes that lead to another core."""
        if index not in self._cores:
            links = _Links(self.program, self.timeline, index)
            late = self._late_cross_waits.get(index, {})
            exits = {3 * row + (_ISSUE if links.on_scalar[row] else _START): place for row, place in late.items()}
            for node in exits:
                links.links[node] = -1
            self._cores[index] = links, exits
        return self._cores[index]

    def last_node(self, index: int) -> int:
        times = self.timeline.cores[index]
        end = np.where(times.end <= times.finish, times.end, -1)
        return 3 * (len(end) - 1 - int(np.argmax(end[::-1]))) + _END if end.max(initial=-1) >= 0 else -1


def critical_path(program: Program, timeline: Timeline) -> CriticalPath:
    walker = _Walker(program, timeline)
    index: int | None = max(range(len(program.cores)), key=lambda i: timeline.cores[i].finish)
    assert index is not None
    node = walker.last_node(index)
    legs = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
    while index is not None:
        links, exits = walker.core(index)
        follow, visited = links.links.data, array("q")
        while node >= 0:
            visited.append(node)
            node = follow[node]
        nodes = np.array(visited, np.int64)
        legs.append((np.full(len(nodes), index), nodes, links.times[nodes]))
        if visited and visited[-1] in exits:
            index, row = exits[visited[-1]]
            node = 3 * row + _END
        elif (index := program.cores[index].follows) is not None:
            node = walker.last_node(index)

    cores, nodes, times = (np.concatenate(column)[::-1] for column in zip(*legs, strict=True))
    before = np.append(0.0, times[:-1])[: len(times)]
    rows, moments = np.divmod(nodes, 3)
    # The time before a start belongs to the row that held the pipe until then.
    rows = np.where(moments == _START, np.roll(rows, 1), rows)
    keep = times > before
    return CriticalPath(cores[keep], rows[keep], moments[keep] == _ISSUE, before[keep], times[keep])
