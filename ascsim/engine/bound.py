"""A time that no simulation of a race-free Program can beat.

The engine only ever adds durations and takes the later of two times. So dropping a wait, or shortening a duration,
makes nothing later. Two such relaxations give bounds, and the launch cost is added to the larger.

One core alone. Other cores, the shared pools and cross-core waits are dropped. A transfer takes the time of an L2
hit, except for bytes that must miss: those that L2 has not seen, and that no other core touches.

The pools alone. DRAM must supply each byte that is read before it is written, and take the write-backs that L2
cannot hold. Every transfer draws its bytes from one pool or the other. None starts before the first is issued.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ascsim.engine.lowering import lower
from ascsim.engine.residue import Residue, starting_lines
from ascsim.engine.tables import Lines, Step, Tables, seats_of
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import TICKS
from ascsim.hardware.launch import launch_cost
from ascsim.program.instruction import Pipe
from ascsim.program.program import PIPES, Program
from ascsim.program.timeline import Floats

_COMPUTE, _BARRIER, _WAIT, _SET, _TRANSFER, _, _SET_EARLY, _ = map(int, Step)  # plain integers compare faster
_CORES_TRIED = 3
_GM_PIPES = 3  # MTE2, MTE3 and FIX


class Bound(NamedTuple):
    core_us: float
    memory_us: float

    @property
    def us(self) -> float:
        return max(self)


def lower_bound(program: Program, chip: Chip, warm: bool = False, residue: Residue | None = None) -> Bound:
    tables = lower(program, chip)
    demand, loads, first_issue = _Demand(tables, warm, starting_lines(tables, residue)), [], np.inf
    for index, core in enumerate(program.cores):
        moves, spent = tables.steps[core.ids] == _TRANSFER, tables.scalar_cycles(index)
        occupancy = tables.costs.occupancy[core.ids]
        occupancy[moves] = demand.cycles[demand.of_core(index)]
        loads.append(float(occupancy.sum() + spent.sum()))
        if moves.any():
            first_issue = min(first_issue, spent[: np.argmax(moves) + 1].sum())
    ranked = sorted(range(len(loads)), key=lambda index: -loads[index])
    heaviest = [i for kind in PIPES for i in [i for i in ranked if program.cores[i].kind == kind][:_CORES_TRIED]]
    alone = max(_alone(tables, index, demand) for index in {loads[i]: i for i in heaviest}.values())
    pools = first_issue + demand.pool_cycles + demand.latency.min() - 1 if len(demand.cycles) else 0
    launch = launch_cost(program, chip).cycles(warm)
    return Bound(chip.us(alone + launch), chip.us(pools + launch))


class _Demand:
    """The least that each transfer takes, and the least time that the pools need for them all."""

    def __init__(self, tables: Tables, warm: bool, lines: Lines) -> None:
        transfers, memory = tables.transfers, tables.costs.memory
        self._bounds, count = transfers.bounds, len(transfers.shapes)
        costs, sizes = tables.costs.transfers[transfers.shapes], transfers.footprints.atom_bytes
        hit, miss, l2, dram = costs["hit_cycles"], costs["miss_cycles"], costs["l2_bytes"], costs["dram_bytes"]

        # One entry for each atom of each transfer, in program order.
        covered = transfers.footprints.listed(transfers.footprints.codes)
        atom, transfer = covered.items, np.repeat(np.arange(count), covered.lengths)
        core, writing = np.searchsorted(self._bounds, transfer, "right"), costs["writes"][transfer]

        def per_atom(reduce: np.ufunc, values: np.ndarray, start: float) -> Floats:
            table = np.full(len(sizes), start, np.float64)
            reduce.at(table, atom, values.astype(np.float64))
            return table

        private = per_atom(np.minimum, core, np.inf) == per_atom(np.maximum, core, -1)
        first = (per_atom(np.minimum, transfer, np.inf)[atom] == transfer) & ~writing & (not warm)
        first &= ~np.isin(atom, lines.atoms)
        total = np.maximum(np.bincount(transfer, sizes[atom], count), 1)
        share = np.bincount(transfer, sizes[atom] * (first & private[atom]), count) / total
        self.cycles = hit + np.floor((miss - hit) * share * TICKS) / TICKS
        self.latency = np.where(share > 0, costs["miss_latency"], costs["hit_latency"])

        fetched = atom[first & (private | (per_atom(np.maximum, writing, 0) == 0))[atom]]
        reads = (
            sizes[fetched] @ per_atom(np.minimum, np.where(writing, np.inf, (dram / total)[transfer]), np.inf)[fetched]
        )
        dirty = sizes[per_atom(np.maximum, writing & costs["allocates"][transfer], 0) > 0].sum()
        evicted, eager = max(0, dirty - memory.l2_capacity_bytes), memory.eager_write_share
        # Each pipe may end before its last transfer's write-backs, which are at most its own bytes and one atom more.
        unfinished = len(np.unique(seats_of(tables.follows))) * _GM_PIPES * 2 * total.max(initial=0)
        written = max(0, dirty * eager + evicted * (1 - eager) - unfinished) * (not warm) * memory.write_back_cost
        early = memory.head_start_bytes * len(tables.follows)
        from_dram, from_either = reads + written - early, np.minimum(l2, dram).sum() - early
        dram_rate, l2_rate = memory.dram_bytes_per_cycle, memory.l2_bytes_per_cycle
        self.pool_cycles = float(max(from_dram / dram_rate, from_either / (dram_rate + l2_rate), 0))

    def of_core(self, index: int) -> slice:
        return slice(*self._bounds[index : index + 2])


def _alone(tables: Tables, index: int, demand: _Demand) -> float:
    """One pass in program order. A wait is dropped if its set is another core's, or comes later in the program."""
    own, depth = demand.of_core(index), tables.costs.queue_depth
    transfers = zip(demand.cycles[own].tolist(), demand.latency[own].tolist(), strict=True)
    columns = tables.pipes, tables.steps, tables.flags, tables.costs.occupancy, tables.costs.latency
    instructions = list(zip(*(column.tolist() for column in columns), strict=True))
    free, done, starts = [0.0] * len(Pipe), [0.0] * len(Pipe), [[0.0] * depth for _ in Pipe]
    raised: defaultdict[int, list[float]] = defaultdict(list)
    taken: defaultdict[int, int] = defaultdict(int)
    clock = 0.0
    for number, spent in zip(tables.rows.at(index).tolist(), tables.scalar_cycles(index).tolist(), strict=True):
        pipe, step, flag, occupancy, latency = instructions[number]
        if step == _TRANSFER:
            occupancy, latency = next(transfers)
        start = clock = clock + spent
        if pipe:
            clock = max(clock, starts[pipe][-depth])
            start = max(clock, free[pipe])
        if step == _WAIT:
            if taken[flag] < len(raised[flag]):
                start = max(start, raised[flag][taken[flag]])
            taken[flag] += 1
        elif step in (_SET, _SET_EARLY):
            raised[flag].append((start if step == _SET_EARLY else max(start, done[pipe])) + latency)
        elif step == _BARRIER:
            start = max(start, done[pipe])
        elif step in (_COMPUTE, _TRANSFER):
            done[pipe] = max(done[pipe], start + occupancy + latency)
        if pipe:
            free[pipe] = start + occupancy
            starts[pipe].append(start)
        else:
            clock = start
    return max(clock, *free, *done)
