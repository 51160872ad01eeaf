"""A Program and a chip's costs, as Tables."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from ascsim.base.native import record_type
from ascsim.engine.tables import Costs, MemoryFigures, Routes, Step, Tables, Transfers
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import TICKS, reload_cycles, scalar_miss_cycles
from ascsim.hardware.l1_banks import l1_slowdowns
from ascsim.hardware.launch import head_start_bytes
from ascsim.hardware.remembered import Remembered
from ascsim.hardware.transfer_costs import TransferCost
from ascsim.isa import op_of
from ascsim.program.atoms import distinct
from ascsim.program.crosscore import Route, Switchboard
from ascsim.program.data_cache import cached_accesses
from ascsim.program.footprints import GmAccesses, footprints
from ascsim.program.instruction import CrossFlag, Flag, Instruction, Kind
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.ragged import Ragged
from ascsim.program.timeline import Floats


class Signals(NamedTuple):
    """The part of Tables that says who waits for whom. It needs no chip."""

    steps: NDArray[np.int8]
    flags: NDArray[np.int32]
    routes: Routes


def lower(program: Program, chip: Chip, locate: bool = False) -> Tables:
    """With `locate`, the atoms also have addresses, which carrying L2 to another launch needs."""
    (steps, flags, routes), transfers = signals_of(program), _transfers(program, chip, locate)
    return Tables(
        rows=program.rows(),
        scalar_misses=Ragged.of([accesses.misses for accesses in cached_accesses(program)]),
        follows=program.follows,
        counts=program.counts,
        steps=steps,
        pipes=program.pipes,
        flags=flags,
        routes=routes,
        transfers=transfers,
        costs=_costs(program, _prices(program, chip), _shapes(program, transfers, chip), chip),
    )


class Repricer:
    """Gives one Program's Tables for other chips with the same line size. Most figures leave most prices alone."""

    def __init__(self, tables: Tables, program: Program) -> None:
        self._tables, self._program = tables, program
        self._prices = Remembered(partial(_prices, program))
        self._shapes = Remembered(partial(_shapes, program, tables.transfers))

    def __call__(self, chip: Chip) -> Tables:
        return evolve(self._tables, costs=_costs(self._program, self._prices(chip), self._shapes(chip), chip))


def _step(instruction: Instruction) -> Step:
    if instruction.kind == Kind.SET and isinstance(instruction.flag, CrossFlag):
        return Step.SET_ACROSS
    return Step.SET_EARLY if instruction.fires_early else Step(instruction.kind)


def _prices(program: Program, chip: Chip) -> Floats:
    """The issue, the occupancy and the latency of each instruction, a row of each."""
    prices = np.array([op_of(i).cost.price(i, chip) for i in program.instructions], np.float64).reshape(-1, 3)
    prices[program.is_work, 0] += reload_cycles(program, chip)
    prices[program.starts_framework, 0] += chip.scalar_start_misses * scalar_miss_cycles(program, chip)
    prices[:, 1] *= l1_slowdowns(program, chip)
    return np.ascontiguousarray(np.rint(prices.T * TICKS) / TICKS)


def _shapes(program: Program, transfers: Transfers, chip: Chip) -> NDArray[Any]:
    moves = map(program.instructions.__getitem__, transfers.instructions.tolist())
    shapes = [
        op_of(move).cost.price_transfer(move, phase, chip)
        for move, phase in zip(moves, transfers.phases.tolist(), strict=True)
    ]
    return np.array(shapes, record_type(TransferCost))


def _costs(program: Program, prices: Floats, shapes: NDArray[Any], chip: Chip) -> Costs:
    issue, occupancy, latency = prices
    memory = MemoryFigures(
        dram_bytes_per_cycle=chip.bytes_per_cycle(chip.dram_gb_per_s),
        l2_bytes_per_cycle=chip.bytes_per_cycle(chip.l2_gb_per_s),
        l2_capacity_bytes=chip.l2_capacity_bytes,
        write_back_cost=float(chip.dram_write_cost),
        turnaround_cost=float(chip.dram_turnaround_cost),
        eager_write_share=float(chip.l2_eager_write_share),
        contested_read_cost=float(chip.dram_shared_read_cost),
        head_start_bytes=head_start_bytes(program, chip),
    )
    scalar_miss = scalar_miss_cycles(program, chip)
    return Costs(issue, occupancy, latency, shapes, scalar_miss, chip.queue_depth, memory)


def _transfers(program: Program, chip: Chip, locate: bool) -> Transfers:
    moves, line = GmAccesses.of(program, program.kinds == Kind.TRANSFER), chip.line_bytes
    covered = footprints(program, moves, locate)
    keys = moves.ids.astype(np.int64) * line + moves.offsets % line
    used = distinct(keys)
    shapes = np.searchsorted(used, keys).astype(np.min_scalar_type(max(len(used), 1 << 8)))  # 16 bits or more
    ids, phases = np.divmod(used, line)
    tensors, ranges = _tensors(program, ids), np.zeros(0, np.int32)
    if any(instruction.bypass for instruction in program.instructions):
        starts = moves.offsets // chip.request_bytes * (len(program.tensors) + 1) + tensors[shapes]
        ranges = np.searchsorted(distinct(starts), starts).astype(np.int32)
    return Transfers(moves.bounds, shapes, covered, ranges, ids, phases, np.bincount(shapes), tensors)


def _tensors(program: Program, ids: Ints) -> Ints:
    operands = (program.instructions[number].gm for number in ids.tolist())
    return np.array([program.tensor_numbers.get(gm.buffer, -1) for gm in operands if gm], np.int64)


def signals_of(program: Program) -> Signals:
    """A number for each instruction's flag. A core's cross-core counters are flags like its own."""
    steps = program.column(_step, np.int8)
    own: dict[Flag | CrossFlag, int] = {}
    across: dict[Flag | CrossFlag, int] = {}
    flags = np.full(len(steps), -1, np.int32)
    for number, instruction in enumerate(program.instructions):
        if instruction.flag is not None:
            numbers = across if steps[number] == Step.SET_ACROSS else own
            flags[number] = numbers.setdefault(instruction.flag, len(numbers))

    board: Switchboard[None] = Switchboard(program.cores)
    sent = [flag for flag in across if isinstance(flag, CrossFlag)]
    by_core, found = np.full((len(program.cores), len(sent)), -1, np.int32), dict[tuple[int, Route], int]()
    for index, core in enumerate(program.cores if sent else ()):
        for column in np.unique(flags[core.ids[(steps == Step.SET_ACROSS).take(core.ids)]]).tolist():
            by_core[index, column] = found.setdefault((column, board.route(index, sent[column])), len(found))
    routes = [route for _, route in found]
    wired = Routes(
        by_core,
        senders=Ragged.of([route.senders for route in routes]),
        receivers=Ragged.of([route.receivers for route in routes]),
        flags=np.array([own.setdefault(CrossFlag(route.counter), len(own)) for route in routes], np.int64),
    )
    return Signals(steps, flags, wired)
