"""The memory system that all cores share: L2 in front of DRAM, each with its bandwidth."""

from collections import defaultdict
from collections.abc import Generator
from typing import Any, NamedTuple

from attrs import Factory, define
from simpy import Environment, Event

from ascsim.engine.reference.cache import Cache
from ascsim.engine.reference.sharing import Arbiter, Pool, Rank
from ascsim.engine.tables import Lines, Tables, Totals, seats_of
from ascsim.hardware.costs import on_tick
from ascsim.hardware.transfer_costs import TransferCost


@define
class Lookup:
    """What a transfer met in L2. The numbers are bytes."""

    total: int = 0
    missed: int = 0  # which it must move to or from DRAM itself
    followed: int = 0  # which are on their way into L2 for another read
    dirtied: int = 0
    evicted: float = 0  # dirty ones only
    rivals: int = 0  # not bytes: the reads that, like it, are fetching from its range without L2
    fetches: list[int] = Factory(list)  # the atoms that it reads from DRAM
    leaders: list[Event] = Factory(list)  # the fetches that it follows

    @property
    def missed_share(self) -> float:
        return self.missed / self.total


class Moved(NamedTuple):
    latency: float
    dram_bytes: float
    l2_bytes: float
    contention: float  # how much longer it took than its own path needed
    dram_bound: bool  # whether it was DRAM that it waited for last


class MemorySystem:
    def __init__(self, env: Environment, arbiter: Arbiter, tables: Tables, lines: Lines) -> None:
        self._env, self._transfers, self._figures = env, tables.transfers, tables.costs.memory
        self.totals = Totals()
        self._costs = [TransferCost(*shape) for shape in tables.costs.transfers.tolist()]
        self._atom_bytes: list[int] = tables.transfers.footprints.atom_bytes.tolist()
        self.cache = Cache(self._figures.l2_capacity_bytes, self._atom_bytes, lines)
        self._dram = Pool(env, self._figures.dram_bytes_per_cycle)
        self._l2 = Pool(env, self._figures.l2_bytes_per_cycle)
        self._arbiter = arbiter
        self._last_fetch: dict[int, Event] = {}  # by atom
        self._uncached: defaultdict[int, list[Event]] = defaultdict(list)  # the fetches without L2, by range
        self._dirtied_bytes = 0
        self._seats: list[int] = seats_of(tables.follows).tolist()
        self._deferred: defaultdict[Rank, float] = defaultdict(float)  # by each pipe's last transfer
        self._head_starts: defaultdict[Rank, float] = defaultdict(lambda: self._figures.head_start_bytes)

    def transfer(self, number: int, rank: Rank) -> Generator[Event, Any, Moved]:
        """Hold the pipe for one transfer.

        It lasts until its own path could have carried it, until it has drawn its bytes from both pools, and until the
        bytes that others were already fetching have come.
        """
        yield self._arbiter.turn(rank)
        env, cost = self._env, self._costs[int(self._transfers.shapes[number])]
        found = self._look_up(number, cost)
        self._count(found, cost)
        rivals = self._fetches_from_range(number) if found.missed and not (cost.allocates or cost.writes) else []
        found.rivals = len(rivals)
        own, write_back = cost.dram_bytes * found.missed_share * self._crowding(found), self._write_back(found)
        l2_bytes = cost.l2_bytes * (1 - found.missed_share)
        from_dram = self._dram.draw(self._after_head_start(own, cost, rank) + self._overdue(write_back, rank))
        from_l2 = self._l2.draw(l2_bytes)
        rivals.append(from_dram)
        self._last_fetch.update(dict.fromkeys(found.fetches, from_dram))
        unaided = env.now + self._path_cycles(found, cost)
        own_path = env.timeout(unaided - env.now)

        yield env.all_of([from_dram, *found.leaders])
        dram_done = env.now
        yield from_l2 & own_path
        latency = cost.miss_latency if found.missed or found.followed else cost.hit_latency
        return Moved(latency, own + write_back, l2_bytes, env.now - unaided, dram_bound=unaided < env.now <= dram_done)

    def _look_up(self, number: int, cost: TransferCost) -> Lookup:
        found, footprints = Lookup(), self._transfers.footprints
        for atom in footprints.atoms(int(footprints.codes[number])):
            found.total += self._atom_bytes[atom]
            is_cached = atom in self.cache
            if is_cached or cost.allocates:
                found.dirtied += self.cache.use(atom, cost.writes)
            elif cost.writes:
                found.missed += self._atom_bytes[atom]
            if not cost.writes:
                self._read(atom, is_cached, found)
        found.evicted = self.cache.evict()
        return found

    def _read(self, atom: int, is_cached: bool, found: Lookup) -> None:
        nbytes, fetch = self._atom_bytes[atom], self._last_fetch.get(atom)
        if not is_cached:
            found.missed += nbytes
            found.fetches.append(atom)
        elif fetch is not None and not fetch.triggered:
            found.followed += nbytes
            found.leaders.append(fetch)

    def _fetches_from_range(self, number: int) -> list[Event]:
        """Those that bypass L2, and are under way."""
        fetches = self._uncached[int(self._transfers.ranges[number])]
        fetches[:] = [fetch for fetch in fetches if not fetch.triggered]
        return fetches

    def _crowding(self, found: Lookup) -> float:
        """DRAM serves reads of one range in turn."""
        return 1 + self._figures.contested_read_cost * found.rivals

    def _written_back(self, found: Lookup) -> float:
        eager = self._figures.eager_write_share
        return found.dirtied * eager + found.evicted * (1 - eager)

    def _write_back(self, found: Lookup) -> float:
        """In read bytes. The more that reads come between writes, the more often the bus turns round."""
        read = self.totals.dram_read_bytes
        turnaround = self._figures.turnaround_cost * read / max(1, read + self._dirtied_bytes)
        return self._written_back(found) * (self._figures.write_back_cost + turnaround)

    def _overdue(self, write_back: float, rank: Rank) -> float:
        """A transfer does not wait for its write-backs. Its pipe's next one does, unless DRAM has had time for them."""
        core, pipe = rank
        seat = self._seats[core], pipe
        earlier, self._deferred[seat] = self._deferred[seat], write_back
        return self._dram.defer(write_back, earlier)

    def _after_head_start(self, dram_bytes: float, cost: TransferCost, rank: Rank) -> float:
        """A core's first reads take none of DRAM's time."""
        early = 0 if cost.writes else min(dram_bytes, self._head_starts[rank])
        self._head_starts[rank] -= early
        return dram_bytes - early

    def _path_cycles(self, found: Lookup, cost: TransferCost) -> float:
        """Between a hit and a miss. Bytes that another read is fetching come no faster than whole lines from DRAM."""
        missing = (cost.miss_cycles * self._crowding(found) - cost.hit_cycles) * found.missed
        following = (cost.follow_cycles - cost.hit_cycles) * found.followed
        return cost.hit_cycles + on_tick((missing + following) / found.total)

    def _count(self, found: Lookup, cost: TransferCost) -> None:
        totals = self.totals
        self._dirtied_bytes += found.dirtied
        if cost.writes:
            totals.dram_write_bytes += cost.useful_bytes * found.missed_share
        else:
            totals.missed_bytes += cost.useful_bytes * found.missed_share
            totals.dram_read_bytes += found.missed
        totals.dram_write_bytes += self._written_back(found)
