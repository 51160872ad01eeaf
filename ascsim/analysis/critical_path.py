"""The chain of waits that set the kernel's time, followed back from the last instruction to end.

The engine recorded what each row waited for. Here each cause becomes a link to the row behind it.
"""

from array import array
from collections import Counter

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.analysis.ledger import ledger_of
from ascsim.analysis.occupancy import Spans
from ascsim.program import matching
from ascsim.program.instruction import Kind, Pipe
from ascsim.program.matching import Place, local_flags
from ascsim.program.pattern import Ints
from ascsim.program.program import PIPES, Program
from ascsim.program.site import Site
from ascsim.program.timeline import Cause, Floats, Timeline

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

    def shares(self, program: Program, timeline: Timeline) -> Counter[tuple[str, str, Site]]:
        """Cycles by (resource, cause, source line)."""
        total: Counter[tuple[str, str, Site]] = Counter()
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


def _label(program: Program, number: int, part: str) -> tuple[str, str, Site]:
    instruction = program.instructions[number]
    site = instruction.site
    if part in ("DRAM", "L2"):
        return part, "shared bandwidth", site
    if part == "issue":
        return "S", "scalar work" if instruction.kind == Kind.SCALAR else "issue", site
    if not instruction.is_work:
        return "sync", "flags", site
    cause = "latency" if part == "latency" else "transfer" if instruction.kind == Kind.TRANSFER else "execution"
    return instruction.pipe.name, cause, site


class _Links:
    """For each moment of each row of one core, the earlier moment that it waited for. A node is 3 * row + moment."""

    def __init__(self, program: Program, timeline: Timeline, index: int) -> None:
        ids, times = program.cores[index].ids, timeline.cores[index]
        self.times = np.stack([times.start, times.end, ledger_of(program, timeline, index).issued], 1).ravel()
        self._causes, pipes = times.causes, program.pipes.take(ids)
        self._on_scalar = pipes == Pipe.S.value

        # Unless something held it up, a row starts when it is issued, and is issued after the row before it.
        rows = np.arange(len(ids))
        links = self._links = np.stack([3 * rows + _ISSUE, 3 * rows + _START, 3 * rows - 3 + _ISSUE], 1)
        links[(program.kinds == Kind.SCALAR).take(ids), _END] += _ISSUE
        for pipe in PIPES[program.cores[index].kind][1:]:
            own = np.flatnonzero(pipes == pipe.value)
            self._link_to_earlier_start(own, Cause.PIPE, _START, 1)
            self._link_to_earlier_start(own, Cause.QUEUE, _ISSUE, timeline.queue_depth)
            self._link_to_results(own, np.where(program.is_work[ids[own]], times.end[own], -1), program.kinds[ids[own]])
        self.links = links.ravel()
        for sets, waits in local_flags(program, index).values():
            held = np.flatnonzero(self.held_by(Cause.FLAG, waits))
            self.links[self.release_nodes(waits[held])] = 3 * sets[held] + _END

    def held_by(self, cause: Cause, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self._causes[rows] & cause.value != 0)

    def release_nodes(self, waits: Ints) -> Ints:
        """The moments at which waits let their pipes go on."""
        return np.asarray(3 * waits + np.where(self._on_scalar[waits], _ISSUE, _START))

    def _link_to_earlier_start(self, own: Ints, cause: Cause, moment: int, distance: int) -> None:
        held = np.flatnonzero(self.held_by(cause, own))
        self._links[own[held], moment] = 3 * own[held - distance] + _START

    def _link_to_results(self, own: Ints, visible: Floats, kinds: NDArray[np.int8]) -> None:
        """To whichever of the pipe's earlier results was visible last."""
        is_latest = visible >= np.maximum.accumulate(visible)
        latest = own[np.maximum.accumulate(np.where(is_latest, np.arange(len(own)), 0))]
        held = np.flatnonzero(self.held_by(Cause.RESULTS, own))
        self._links[own[held], np.where(kinds[held] == Kind.SET.value, _END, _START)] = 3 * latest[held] + _END


class _Walker:
    def __init__(self, program: Program, timeline: Timeline) -> None:
        self.program, self.timeline = program, timeline
        self._counters: dict[int, list[matching.Counter]] = {}
        for (index, _), counter in matching.cross_core_counters(program, timeline).items():
            self._counters.setdefault(index, []).append(counter)
        self._cores: dict[int, tuple[_Links, dict[int, Place]]] = {}

    def _raised_by(self, index: int) -> dict[int, Place]:
        """Per cross-core wait of one core, the set that it took."""
        setters, start = dict[int, Place](), self.timeline.cores[index].start
        for rises, waits, _ in self._counters.get(index, ()):
            taken = zip(waits.tolist(), *(column.tolist() for column in rises), strict=False)
            # Results in format 1 may have paired them otherwise, and the path must never lead forward in time.
            setters |= {wait: (core, row) for wait, core, row, time in taken if time <= start[wait]}
        return setters

    def core(self, index: int) -> tuple[_Links, dict[int, Place]]:
        """A core's links, and those of its nodes that lead to another core."""
        if index not in self._cores:
            links, setters = _Links(self.program, self.timeline, index), self._raised_by(index)
            waits = np.fromiter(setters, np.int64)
            waits = waits[links.held_by(Cause.FLAG, waits)]
            nodes = links.release_nodes(waits)
            links.links[nodes] = -1
            self._cores[index] = links, dict(zip(nodes.tolist(), map(setters.__getitem__, waits.tolist()), strict=True))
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
    moments_left = 3 * sum(len(core.ids) for core in program.cores)
    while index is not None:
        links, exits = walker.core(index)
        follow, visited = links.links.data, array("q")
        for _ in range(moments_left + 1):
            if node < 0:
                break
            visited.append(node)
            node = follow[node]
        if (moments_left := moments_left - len(visited)) < 0:
            raise ValueError("the recorded waits form a circle")  # only in a saved result that was edited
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
