"""The memory system that all cores share: an LRU write-back L2 in front of DRAM."""

from array import array
from collections import OrderedDict
from collections.abc import Callable

import numpy as np
from simpy import Environment
from simpy.events import EventPriority

from ascsim.engine.bandwidth import Alarm, Pool
from ascsim.engine.transfers import TransferMap
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import TICKS
from ascsim.hardware.transfer_costs import TransferCost
from ascsim.program.instruction import Pipe
from ascsim.program.timeline import Traffic


class Cache:
    """The contents of L2, as atoms. It outlives a launch, which is how a second one finds it warm."""

    def __init__(self, chip: Chip) -> None:
        self.dirty: OrderedDict[int, bool] = OrderedDict()  # least recently used first
        self.room = int(chip.l2_bytes * chip.l2_usable_share)


class MemorySystem:
    def __init__(self, env: Environment, chip: Chip, transfers: TransferMap, costs: list[TransferCost], cache: Cache):
        self.env, self.transfers, self.costs, self.cache = env, transfers, costs, cache
        self.dram = Pool(env, chip.bytes_per_cycle(chip.dram_gb_per_s))
        self.l2 = Pool(env, chip.bytes_per_cycle(chip.l2_gb_per_s))
        self.write_cost, self.shared_read_cost = chip.dram_write_cost, chip.dram_shared_read_cost
        self.eager_share = chip.l2_eager_write_share
        self.atom_bytes = transfers.footprints.atom_bytes.data
        self.spans = transfers.footprints.spans
        self.fetching: dict[int, Port] = {}  # atoms on their way from DRAM
        self.missed_bytes = self.dram_read_bytes = self.dram_write_bytes = 0.0
        self.finished = 0

    def traffic(self) -> Traffic:
        issued = list(zip(self.costs, self.transfers.counts, strict=True))
        read = sum(cost.useful_bytes * count for cost, count in issued if not cost.writes)
        written = sum(cost.useful_bytes * count for cost, count in issued if cost.writes)
        charged = sum(cost.charged_bytes * count for cost, count in issued)
        hit = read - round(self.missed_bytes)
        return Traffic(read, written, hit, round(self.dram_read_bytes), round(self.dram_write_bytes), charged)


class Port:
    """One pipe's way to GM. It carries that pipe's transfers in order, one at a time.

    A transfer holds the pipe until its own path could have carried it, until it has drawn its bytes from the
    shared pools, and until any lines that another core is already fetching have come.
    Transfers that start together reach the memory system in order of core, then pipe.
    """

    __slots__ = (
        "_alarm", "_fetched", "_followers", "_memory", "_pending", "_rank", "_resume", "_schedule", "_todo", "_unaided",
        "latency", "log", "release",
    )  # fmt: skip

    def __init__(self, memory: MemorySystem, core: int, pipe: Pipe, resume: Callable[[], None]) -> None:
        transfers = memory.transfers
        first, last = transfers.bounds[core : core + 2]
        own = first + np.flatnonzero(transfers.pipes[first:last] == pipe)
        self._todo = zip(memoryview(transfers.shapes[own]), memoryview(transfers.footprints.codes[own]), strict=True)
        self._memory, self._resume, self._schedule = memory, resume, memory.env.schedule
        self._rank = EventPriority(core * len(Pipe) + pipe)
        self._alarm = Alarm(memory.env, self._arrive)
        self._fetched: list[int] = []
        self._followers: list[Port] = []
        self._pending = 0
        self._unaided = self.release = self.latency = 0.0
        self.log = array("f")  # per transfer: DRAM bytes, L2 bytes, cycles lost (negative if to L2)

    def start(self, time: float) -> None:
        """Begin the next transfer at `time`. `resume` is called once `release` and `latency` are known."""
        self._schedule(self._alarm, self._rank, time - self._memory.env.now)

    def close(self) -> None:
        """Give back its memory at once. The engine's objects refer to each other, so they outlive the run."""
        del self.log, self._todo

    def _arrive(self, alarm: Alarm) -> None:
        alarm.callbacks = alarm.rearm
        memory = self._memory
        now, cache, sizes, fetching = memory.env.now, memory.cache, memory.atom_bytes, memory.fetching
        shape, footprint = next(self._todo)
        writes, allocates, hit_cycles, miss_cycles, latency, miss_latency, l2, dram, useful, _ = memory.costs[shape]
        resident = cache.dirty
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
                cache.room -= size
                dirtied += size if writes else 0
            if not (writes and allocates):
                missed += size
            if not writes:
                if atom in fetching:
                    contested += size
                fetching[atom] = self
                self._fetched.append(atom)
        while cache.room < 0:
            victim, dirty = resident.popitem(False)
            cache.room += sizes[victim]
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
