"""A time that no simulation of a race-free Program can beat.

The engine only ever adds durations and takes the later of two times. So dropping a wait, or shortening a duration,
makes nothing later. Two such relaxations give bounds, and the launch cost is added to the larger.

One core alone. Other cores, the shared pools and cross-core waits are dropped. A transfer takes the time of an L2
hit, except for bytes that must miss: those that a cold L2 has not seen, and that no other core touches.

The pools alone. DRAM must supply each byte that is read before it is written, and take the write-backs that L2
cannot hold. Every transfer draws its bytes from one pool or the other. None starts before the first is issued.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ascsim.engine.steps import BARRIER, COMPUTE, SET, TRANSFER, WAIT, Planner
from ascsim.engine.transfers import map_transfers
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import TICKS, launch_cycles
from ascsim.program.instruction import Flag, Pipe
from ascsim.program.pattern import expand
from ascsim.program.program import Program
from ascsim.program.timeline import Floats

_CORES_TRIED = 3


class Bound(NamedTuple):
    core_us: float
    memory_us: float

    @property
    def us(self) -> float:
        return max(self)


def lower_bound(program: Program, chip: Chip, warm: bool = False) -> Bound:
    planner, demand = Planner(program, chip), _Demand(program, chip, warm)
    loads, first_issue = [], np.inf
    for index, core in enumerate(program.cores):
        moves, spent = program.kinds[core.ids] == TRANSFER, planner.scalar_cycles(index)
        occupancy = planner.occupancy[core.ids]
        occupancy[moves] = demand.cycles[demand.bounds[index] : demand.bounds[index + 1]]
        loads.append(float(occupancy.sum() + spent.sum()))
        if moves.any():
            first_issue = min(first_issue, spent[: np.argmax(moves) + 1].sum())
    heaviest = [
        index
        for kind in ("AIC", "AIV")
        for index in sorted((i for i, core in enumerate(program.cores) if core.kind == kind), key=lambda i: -loads[i])[
            :_CORES_TRIED
        ]
    ]
    alone = max(
        _alone(program, index, planner, demand, chip.queue_depth) for index in {loads[i]: i for i in heaviest}.values()
    )
    pools = first_issue + demand.pool_cycles + demand.latency.min() - 1 if len(demand.cycles) else 0
    launch = launch_cycles(program, chip)
    return Bound(chip.us(alone + launch), chip.us(pools + launch))


class _Demand:
    """The least that each transfer takes, and the least time that the pools need for them all."""

    def __init__(self, program: Program, chip: Chip, warm: bool) -> None:
        transfers = map_transfers(program, chip)
        self.bounds, count = transfers.bounds, len(transfers.shapes)
        costs = np.array(transfers.costs(program, chip), np.float64).reshape(-1, 10)[transfers.shapes].T
        writes, allocates, hit, miss, hit_latency, miss_latency, l2, dram = costs[:8]

        # One entry for each atom of each transfer, in program order.
        codes, spans, sizes = transfers.footprints.codes, transfers.footprints.spans, transfers.footprints.atom_bytes
        lengths = np.array([1] * len(sizes) + list(map(len, spans)), np.int64)
        listed = np.array([*range(len(sizes)), *(atom for span in spans for atom in span)], np.int64)
        which = np.where(codes >= 0, codes, len(sizes) + ~codes)
        atom = listed[expand((np.cumsum(lengths) - lengths)[which], lengths[which])]
        transfer = np.repeat(np.arange(count), lengths[which])
        core, writing = np.searchsorted(self.bounds, transfer, "right"), writes[transfer] > 0

        def per_atom(reduce: np.ufunc, values: np.ndarray, start: float) -> Floats:
            table = np.full(len(sizes), start, np.float64)
            reduce.at(table, atom, values.astype(np.float64))
            return table

        private = per_atom(np.minimum, core, np.inf) == per_atom(np.maximum, core, -1)
        first = (per_atom(np.minimum, transfer, np.inf)[atom] == transfer) & ~writing & (not warm)
        total = np.maximum(np.bincount(transfer, sizes[atom], count), 1)
        share = np.bincount(transfer, sizes[atom] * (first & private[atom]), count) / total
        self.cycles = hit + np.floor((miss - hit) * share * TICKS) / TICKS
        self.latency = np.where(share > 0, miss_latency, hit_latency)

        fetched = atom[first & (private | (per_atom(np.maximum, writing, 0) == 0))[atom]]
        reads = (
            sizes[fetched] @ per_atom(np.minimum, np.where(writing, np.inf, (dram / total)[transfer]), np.inf)[fetched]
        )
        dirty = sizes[per_atom(np.maximum, writing * allocates[transfer], 0) > 0].sum()
        evicted, eager = max(0, dirty - chip.l2_bytes * chip.l2_usable_share), chip.l2_eager_write_share
        written = (dirty * eager * (not warm) + evicted * (1 - eager) * (not warm)) * chip.dram_write_cost
        dram_rate, l2_rate = chip.bytes_per_cycle(chip.dram_gb_per_s), chip.bytes_per_cycle(chip.l2_gb_per_s)
        self.pool_cycles = float(max((reads + written) / dram_rate, np.minimum(l2, dram).sum() / (dram_rate + l2_rate)))


def _alone(program: Program, index: int, planner: Planner, demand: _Demand, depth: int) -> float:
    """One pass in program order. A wait whose set comes later in the program is dropped."""
    ids, own = program.cores[index].ids, slice(*demand.bounds[index : index + 2])
    transfers = zip(demand.cycles[own].tolist(), demand.latency[own].tolist(), strict=True)
    steps = [
        (int(i.pipe), int(i.kind), i.fires_early, i.flag if type(i.flag) is Flag else None)
        for i in program.instructions
    ]
    costs = list(zip(planner.occupancy.tolist(), planner.latency.tolist(), strict=True))
    free, done, starts = [0.0] * len(Pipe), [0.0] * len(Pipe), [[0.0] * depth for _ in Pipe]
    raised: defaultdict[Flag | None, list[float]] = defaultdict(list)
    taken: defaultdict[Flag | None, int] = defaultdict(int)
    clock = 0.0
    for number, spent in zip(ids.tolist(), planner.scalar_cycles(index).tolist(), strict=True):
        pipe, kind, early, flag = steps[number]
        occupancy, latency = next(transfers) if kind == TRANSFER else costs[number]
        start = clock = clock + spent
        if pipe:
            clock = max(clock, starts[pipe][-depth])
            start = max(clock, free[pipe])
        if kind == WAIT and flag:
            if taken[flag] < len(raised[flag]):
                start = max(start, raised[flag][taken[flag]])
            taken[flag] += 1
        elif kind == SET:
            raised[flag].append((start if early else max(start, done[pipe])) + latency)
        elif kind == BARRIER:
            start = max(start, done[pipe])
        elif kind in (COMPUTE, TRANSFER):
            done[pipe] = max(done[pipe], start + occupancy + latency)
        if pipe:
            free[pipe] = start + occupancy
            starts[pipe].append(start)
        else:
            clock = start
    return max(clock, *free, *done)
