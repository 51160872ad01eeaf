"""The memory system that all cores share: an LRU write-back L2 in front of DRAM."""

from array import array
from collections import OrderedDict
from collections.abc import Callable
from heapq import heappush
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ascsim.engine.run_ahead.agenda import Agenda
from ascsim.engine.run_ahead.pool import Pool
from ascsim.engine.tables import Lines, Tables
from ascsim.hardware.costs import TICKS
from ascsim.program.instruction import Pipe

_DRAM_RANK, _L2_RANK = -2, -1  # bandwidth is given back before any transfer of that instant asks for it


class MemorySystem:
    def __init__(self, agenda: Agenda, tables: Tables, lines: Lines) -> None:
        self.agenda, self.transfers, self.costs = agenda, tables.transfers, tables.costs.transfers.tolist()
        figures, footprints = tables.costs.memory, tables.transfers.footprints
        self.dram = Pool(agenda, _DRAM_RANK, figures.dram_bytes_per_cycle)
        self.l2 = Pool(agenda, _L2_RANK, figures.l2_bytes_per_cycle)
        self.write_cost, self.shared_read_cost = figures.write_back_cost, figures.contested_read_cost
        self.eager_share = figures.eager_write_share
        self.atom_bytes, self.spans = footprints.atom_bytes.data, footprints.span_tuples
        # Whether each atom in L2 is dirty, the least recently used first.
        self.resident = OrderedDict(zip(lines.atoms.tolist(), lines.dirty.tolist(), strict=True))
        self.room = figures.l2_capacity_bytes - int(footprints.atom_bytes[lines.atoms].sum())
        self.fetching: dict[int, Port] = {}  # atoms on their way from DRAM
        self.missed_bytes = self.dram_read_bytes = self.dram_write_bytes = 0.0
        self.finished = 0

    def close(self) -> Lines:
        """What L2 holds. The engine's objects refer to each other and so outlive the run, but their memory does not."""
        lines = Lines(np.fromiter(self.resident, np.int64), np.fromiter(self.resident.values(), bool))
        del self.resident, self.transfers, self.atom_bytes, self.spans
        return lines


class Port:
    """One pipe's way to GM. It carries that pipe's transfers in order, one at a time.

    A transfer holds the pipe until its own path could have carried it, until it has drawn its bytes from the
    shared pools, and until any lines that another core is already fetching have come.
    Transfers that start together reach the memory system in order of core, then pipe.
    """

    __slots__ = (
        "_events", "_fetched", "_followers", "_memory", "_pending", "_rank", "_resume", "_todo", "_unaided", "latency",
        "log", "release",
    )  # fmt: skip

    def __init__(
        self, memory: MemorySystem, core: int, pipe: int, own: NDArray[np.bool_], resume: Callable[[], None]
    ) -> None:
        """`own` says which of the core's transfers are this pipe's."""
        transfers, rank = memory.transfers, core * len(Pipe) + pipe
        span = slice(*transfers.bounds[core : core + 2])
        moves = zip(transfers.shapes[span].data, transfers.footprints.codes[span].data, strict=True)
        self._todo = compress(moves, own.data)
        self._memory, self._rank, self._resume, self._events = memory, rank, resume, memory.agenda.events
        self._fetched: list[int] = []
        self._followers: list[Port] = []
        self._pending = 0
        self._unaided = self.release = self.latency = 0.0
        self.log = array("f")  # per transfer: DRAM bytes, L2 bytes, cycles lost (negative if to L2)

    def start(self, time: float) -> None:
        """Begin the next transfer at `time`. `resume` is called once `release` and `latency` are known."""
        heappush(self._events, (time, self._rank, self._arrive))

    def close(self) -> None:
        del self.log, self._todo

    def _arrive(self, now: float) -> None:
        memory = self._memory
        resident, sizes, fetching = memory.resident, memory.atom_bytes, memory.fetching
        shape, footprint = next(self._todo)
        writes, allocates, hit_cycles, miss_cycles, latency, miss_latency, l2, dram, useful, _ = memory.costs[shape]
        pending = total = missed = followed = contested = dirtied = evicted = 0

        for atom in (footprint,) if footprint >= 0 else memory.spans[~footprint]:
            size = sizes[atom]
            total += size
            if atom in resident:
                resident.move_to_end(atom)
                if writes:
                    dirtied += 0 if resident[atom] else size
                    resident[atom] = True
                elif atom in fetching:
                    followed += size
                    leader = fetching[atom]
                    if self not in leader._followers:
                        leader._followers.append(self)
                        pending += 1
                continue
            if allocates:
                resident[atom] = writes
                memory.room -= size
                dirtied += size if writes else 0
            if not (writes and allocates):
                missed += size
            if not writes:
                if atom in fetching:
                    contested += size
                fetching[atom] = self
                self._fetched.append(atom)
        while memory.room < 0:
            victim, dirty = resident.popitem(False)
            memory.room += sizes[victim]
            if dirty:
                evicted += sizes[victim]

        if missed:
            share = missed / total
            l2 *= 1 - share
            dram *= share
            if writes:
                memory.dram_write_bytes += useful * share
            else:
                memory.missed_bytes += useful * share
                memory.dram_read_bytes += missed
                crowding = 1 + memory.shared_read_cost * contested / missed
                dram *= crowding
                miss_cycles *= crowding
        else:
            dram = 0.0
        if not writes and (missed or followed):  # bytes that another core is fetching come no faster than its own
            hit_cycles += round((miss_cycles - hit_cycles) * (missed + followed) / total * TICKS) / TICKS
        if evicted or dirtied:
            written = dirtied * memory.eager_share + evicted * (1 - memory.eager_share)
            memory.dram_write_bytes += written
            dram += written * memory.write_cost

        self.latency = miss_latency if missed or followed else latency
        self._unaided = self.release = now + hit_cycles
        self._pending = pending + (dram > 0) + (l2 > 0)
        self.log.fromlist([dram, l2, 0.0])
        if dram:
            memory.dram.enter(now, dram, self._rank, self._dram_done)
        if l2:
            memory.l2.enter(now, l2, self._rank, self._part_done)

    def _dram_done(self, now: float) -> None:
        if self._fetched:
            fetching = self._memory.fetching
            for atom in self._fetched:
                if fetching.get(atom) is self:
                    del fetching[atom]
            self._fetched.clear()
            if self._followers:
                followers, self._followers = self._followers, []
                for follower in followers:
                    follower._part_done(now, 1)
        self._part_done(now, 1)

    def _part_done(self, now: float, sign: int = -1) -> None:
        if now > self.release:
            self.release = now
            self.log[-1] = sign * (now - self._unaided)
        self._pending -= 1
        if not self._pending:
            self._memory.finished += 1
            self._resume()
