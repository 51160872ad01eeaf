"""A transfer, from its look-up in L2 until it has drawn its bytes and those that it follows have come."""

import numpy as np

from ascsim.base.containers import append, drop_oldest, heap_pop, oldest
from ascsim.engine.compiled.agenda import wake
from ascsim.engine.compiled.cache import evict, use
from ascsim.engine.compiled.pools import defer, draw, has_served_one, plan_check, read_meter
from ascsim.engine.compiled.state import NOBODY, Agenda, Memory, Port
from ascsim.hardware.costs import TICKS
from ascsim.hardware.transfer_costs import TransferCost


def begin_transfer(memory: Memory, agenda: Agenda, lane: int, now: float) -> None:
    port = memory.ports[lane]
    cost = memory.costs[memory.shapes[port.transfer]]
    _look_up(memory, lane, cost)
    own, write_back, l2_bytes = _price(memory, port, cost, evict(memory.cache), now)
    memory.log.dram_bytes[port.transfer], memory.log.l2_bytes[port.transfer] = own + write_back, l2_bytes
    if l2_bytes:
        port.pending += 1
        draw(memory.l2, lane, l2_bytes, now)
    early = 0.0 if cost.writes else min(own, port.head_start)
    port.head_start -= early
    seat = memory.ports[port.seat]
    dram_bytes = own - early + defer(memory.dram, write_back, seat.deferred, now)
    seat.deferred = write_back
    if dram_bytes:
        draw(memory.dram, lane, dram_bytes, now)
    else:
        _fetched(memory, agenda, lane, now)


def serve_dram(memory: Memory, agenda: Agenda, now: float) -> None:
    read_meter(memory.dram, now)
    while has_served_one(memory.dram):
        _fetched(memory, agenda, heap_pop(memory.dram.drawing), now)
    plan_check(memory.dram, now)


def serve_l2(memory: Memory, agenda: Agenda, now: float) -> None:
    read_meter(memory.l2, now)
    while has_served_one(memory.l2):
        _part_done(memory, agenda, heap_pop(memory.l2.drawing), now)
    plan_check(memory.l2, now)


def _places(memory: Memory, code: int) -> range:
    """Where a footprint's atoms are listed. One of a single atom is listed nowhere."""
    return range(NOBODY, 0) if code >= 0 else range(memory.span_bounds[~code], memory.span_bounds[~code + 1])


def _atom(memory: Memory, code: int, place: int) -> int:
    return code if code >= 0 else int(memory.span_atoms[place])


def _look_up(memory: Memory, lane: int, cost: TransferCost) -> None:
    port, cache = memory.ports[lane], memory.cache
    port.total = port.missed = port.followed = port.dirtied = 0
    port.pending, code = 1, int(memory.codes[port.transfer])  # for its own fetch, even if that is empty
    for place in _places(memory, code):
        atom = _atom(memory, code, place)
        was_held = cache.lines[atom].is_held
        port.total += cache.atom_bytes[atom]
        if was_held or cost.allocates:
            port.dirtied += use(cache, atom, cost.writes)
        elif cost.writes:
            port.missed += cache.atom_bytes[atom]
        if not cost.writes:
            _read(memory, lane, atom, was_held)


def _read(memory: Memory, lane: int, atom: int, was_held: bool) -> None:
    port, line, nbytes = memory.ports[lane], memory.cache.lines[atom], memory.cache.atom_bytes[atom]
    if not was_held:
        port.missed += nbytes
        line.fetcher = lane
    elif line.fetcher != NOBODY:
        port.followed += nbytes
        leader = memory.ports[line.fetcher]
        if leader.last_follower != port.transfer:
            leader.followers, leader.last_follower = append(memory.nodes, leader.followers, float(lane)), port.transfer
            port.pending += 1


def _price(memory: Memory, port: Port, cost: TransferCost, evicted: float, now: float) -> tuple[float, float, float]:
    """Time the transfer's own path. Returns what it asks of DRAM, what its write-backs do, and what it asks of L2."""
    figures, share = memory.figures, port.missed / port.total
    crowding = 1 + figures.contested_read_cost * _join_rivals(memory, port, cost)
    missing = (cost.miss_cycles * crowding - cost.hit_cycles) * port.missed
    slowdown = (missing + (cost.follow_cycles - cost.hit_cycles) * port.followed) / port.total
    port.unaided = now + (cost.hit_cycles + np.rint(slowdown * TICKS) / TICKS)
    port.latency = cost.miss_latency if port.missed or port.followed else cost.hit_latency
    written_back = port.dirtied * figures.eager_write_share + evicted * (1 - figures.eager_write_share)
    _count(memory, port, cost, written_back)
    read, dirtied = memory.tally[0].dram_read_bytes, memory.tally[0].dirtied_bytes
    write_back_cost = figures.write_back_cost + figures.turnaround_cost * read / max(1.0, read + dirtied)
    return cost.dram_bytes * share * crowding, written_back * write_back_cost, cost.l2_bytes * (1 - share)


def _join_rivals(memory: Memory, port: Port, cost: TransferCost) -> int:
    """How many other reads are, like this one, fetching from its range without L2."""
    if cost.allocates or cost.writes or not port.missed:
        port.range = NOBODY
        return 0
    port.range = memory.ranges[port.transfer]
    memory.rivals[port.range] += 1
    return int(memory.rivals[port.range]) - 1


def _count(memory: Memory, port: Port, cost: TransferCost, written_back: float) -> None:
    tally, missed_bytes = memory.tally[0], cost.useful_bytes * (port.missed / port.total)
    if cost.writes:
        tally.dram_write_bytes += missed_bytes
    else:
        tally.missed_bytes += missed_bytes
        tally.dram_read_bytes += port.missed
    tally.dram_write_bytes += written_back
    tally.dirtied_bytes += port.dirtied


def _fetched(memory: Memory, agenda: Agenda, lane: int, now: float) -> None:
    """A lane has all that it drew from DRAM, and so have those who followed it."""
    port = memory.ports[lane]
    if port.missed:
        _forget_fetches(memory, lane)
    if port.range != NOBODY:
        memory.rivals[port.range] -= 1
    while port.followers:
        follower = int(oldest(memory.nodes, port.followers))
        port.followers = drop_oldest(memory.nodes, port.followers)
        memory.ports[follower].dram_done = now
        _part_done(memory, agenda, follower, now)
    port.dram_done = now
    _part_done(memory, agenda, lane, now)


def _forget_fetches(memory: Memory, lane: int) -> None:
    code = int(memory.codes[memory.ports[lane].transfer])
    for place in _places(memory, code):
        line = memory.cache.lines[_atom(memory, code, place)]
        if line.fetcher == lane:
            line.fetcher = NOBODY


def _part_done(memory: Memory, agenda: Agenda, lane: int, now: float) -> None:
    port = memory.ports[lane]
    port.pending -= 1
    if not port.pending:
        port.release = max(now, port.unaided)
        memory.log.contention[port.transfer] = port.release - port.unaided
        memory.log.dram_bound[port.transfer] = port.unaided < port.release <= port.dram_done
        wake(agenda, lane)
