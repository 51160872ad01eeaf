"""What a transfer to or from GM asks of its own path and of the memory system."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from ascsim.base.arith import ceildiv
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import on_tick
from ascsim.program.instruction import Instruction
from ascsim.program.pattern import BLOCK_BYTES, Pattern


class TransferCost(NamedTuple):
    """A read that partly hits L2 takes the blend of the two cases."""

    writes: bool
    allocates: bool  # whether its lines stay in L2
    hit_cycles: float  # occupancy with the memory system to itself
    miss_cycles: float
    follow_cycles: float  # if another read is fetching its bytes
    hit_latency: float
    miss_latency: float
    l2_bytes: float  # demand on L2 if it all hits
    dram_bytes: float  # demand on DRAM if it all misses
    useful_bytes: int
    charged_bytes: int


class Bursts(NamedTuple):
    """How a transfer's bursts lie across cache lines."""

    rows: int
    requests: int
    fetches: int  # the requests if they miss, when a part of a line is asked for sector by sector
    converting_requests: int  # a conversion rounds no piece up, so it needs more of them
    charged_bytes: int
    converting_bytes: int  # as charged, but a burst that straddles lines takes them whole
    line_bytes: int  # of all the lines touched
    leading_bytes: int  # up to a line's worth from the start of each burst
    straddling: int  # bursts that start inside a line and cross its end
    off_sector: int  # bursts that do not start on a sector
    off_block: int  # bursts that do not start on a 32-byte block
    partial: int  # bursts whose length is not whole blocks
    ragged: int  # bursts that do not start and end on one


class Demand(NamedTuple):
    """What one way of loading makes of a transfer."""

    charged_bytes: int
    dram_bytes: float
    request_cycles: float  # the least that its requests take
    miss_cycles: float = 0  # the least that they take if they miss
    miss_bytes_per_cycle: float | None = None  # by default, that of the memory it fills
    l2_cost: float = 1  # its demand on L2 for each charged byte
    fetch_cycles: float = 0  # the least that its requests take if no other read is fetching their bytes


class Shape(NamedTuple):
    """A transfer's side in GM, at one offset. Only the offset's place within a cache line matters."""

    useful_bytes: int
    spanned_bytes: int  # from its first byte to its last
    bursts: Bursts  # as the core cut them
    stream: Bursts  # as DRAM sees them: those that touch each other are one
    allocates: bool

    @classmethod
    def of(cls, instruction: Instruction, offset: int, chip: Chip) -> "Shape":
        assert instruction.gm is not None
        pattern = instruction.gm.pattern
        geometry = offset % chip.line_bytes, chip.line_bytes, chip.sector_bytes, chip.request_bytes
        bursts, stream = _bursts(pattern, *geometry), _bursts(pattern.merged(), *geometry)
        low, high = pattern.extent
        return cls(pattern.nbytes, high - low, bursts, stream, not instruction.bypass)

    def dram_bytes(self, fetched: int, chip: Chip) -> float:
        useful = self.useful_bytes
        dram = useful + chip.dram_overfetch_share * (fetched - useful) + chip.dram_request_bytes * self.stream.requests
        dram += chip.dram_burst_share * self.stream.leading_bytes
        if not self.allocates:  # the rest of a line is not kept for the next access
            dram += chip.dram_bypass_overfetch_share * (self.stream.line_bytes - fetched)
        return dram


Load = Callable[[Shape, Chip], Demand]
Store = Callable[[Bursts, Chip], tuple[float, float]]
"""Gives the occupancy and the latency."""


def plain_load(shape: Shape, chip: Chip) -> Demand:
    bursts = shape.bursts
    cycles = bursts.requests * chip.request_cycles + bursts.partial * chip.load_unaligned_cycles
    return Demand(bursts.charged_bytes, shape.dram_bytes(shape.stream.charged_bytes, chip), cycles)


def converting_load(shape: Shape, chip: Chip) -> Demand:
    """Rows become fractals on the way."""
    bursts = shape.bursts
    misfits = (
        bursts.straddling * chip.nd2nz_split_cycles
        + bursts.off_sector * chip.nd2nz_shift_cycles
        + bursts.off_block * chip.nd2nz_unaligned_cycles
    )
    converting = max(
        bursts.rows * chip.nd2nz_row_cycles,
        bursts.converting_requests * chip.nd2nz_request_cycles,
        shape.useful_bytes / chip.nd2nz_bytes_per_cycle,
    )
    return Demand(
        bursts.charged_bytes,
        shape.dram_bytes(shape.stream.converting_bytes, chip),
        converting + misfits,
        miss_cycles=bursts.requests * chip.nd2nz_miss_request_cycles,
        miss_bytes_per_cycle=chip.nd2nz_miss_bytes_per_cycle,
        l2_cost=chip.nd2nz_l2_cost,
        fetch_cycles=shape.stream.fetches * chip.nd2nz_miss_request_cycles,
    )


def gathering_load(shape: Shape, chip: Chip) -> Demand:
    """Rows of a few bytes are gathered, and not padded to whole pieces. Only close ones share a fetch from DRAM."""
    useful, requests = shape.useful_bytes, shape.bursts.requests
    is_dense = shape.spanned_bytes <= shape.bursts.rows * chip.line_bytes  # then the next loads use the same lines
    fetches = min(requests, ceildiv(useful if is_dense else shape.spanned_bytes, chip.request_bytes))
    return Demand(useful, useful, requests * chip.scale_request_cycles, fetches * chip.nd2nz_miss_request_cycles)


def store(bursts: Bursts, chip: Chip) -> tuple[float, float]:
    cycles = bursts.charged_bytes / chip.store_bytes_per_cycle + bursts.ragged * chip.store_unaligned_cycles
    return cycles, chip.store_latency_cycles


def write_out(bursts: Bursts, chip: Chip, at_least: float) -> tuple[float, float]:
    """From L0C."""
    cycles = bursts.charged_bytes / chip.fixpipe_bytes_per_cycle + bursts.ragged * chip.fixpipe_unaligned_cycles
    return max(cycles, at_least, chip.fixpipe_min_cycles), chip.fixpipe_latency_cycles


def read_cost(instruction: Instruction, offset: int, chip: Chip, load: Load) -> TransferCost:
    assert instruction.dst is not None
    assert instruction.gm is not None
    shape, memory = Shape.of(instruction, offset, chip), instruction.dst.buffer.memory
    demand = load(shape, chip)
    charged, dram = demand.charged_bytes, demand.dram_bytes
    hit_rate = chip.load_ub_bytes_per_cycle if memory == "UB" else chip.load_l1_bytes_per_cycle
    if memory == "L0B":  # its own port is the narrower
        hit_rate = min(hit_rate, chip.l0b_bytes_per_cycle)
    plain_miss_rate = chip.miss_ub_bytes_per_cycle if memory == "UB" else chip.miss_l1_bytes_per_cycle
    hit = max(chip.transfer_min_cycles, demand.request_cycles, charged / hit_rate)
    follow = max(hit, demand.miss_cycles, dram / (demand.miss_bytes_per_cycle or plain_miss_rate))
    return TransferCost(
        writes=False,
        allocates=shape.allocates,
        hit_cycles=on_tick(hit),
        miss_cycles=on_tick(max(follow, demand.fetch_cycles)),
        follow_cycles=on_tick(follow),
        hit_latency=on_tick(chip.load_latency_cycles),
        miss_latency=on_tick(chip.load_latency_cycles + chip.miss_latency_cycles),
        l2_bytes=charged * demand.l2_cost * _pitch_conflict(instruction.gm.pattern, chip),
        dram_bytes=dram,
        useful_bytes=shape.useful_bytes,
        charged_bytes=charged,
    )


def write_cost(instruction: Instruction, offset: int, chip: Chip, path: Store) -> TransferCost:
    shape = Shape.of(instruction, offset, chip)
    cycles, latency = path(shape.bursts, chip)
    cycles = max(cycles, shape.bursts.requests * chip.request_cycles, chip.transfer_min_cycles)
    return TransferCost(
        writes=True,
        allocates=shape.allocates,
        hit_cycles=on_tick(cycles),
        miss_cycles=on_tick(cycles),
        follow_cycles=on_tick(cycles),
        hit_latency=on_tick(latency),
        miss_latency=on_tick(latency),
        l2_bytes=shape.bursts.charged_bytes * chip.l2_write_cost * (2 if instruction.atomic else 1),
        dram_bytes=shape.dram_bytes(shape.stream.charged_bytes, chip) * chip.dram_write_cost,
        useful_bytes=shape.useful_bytes,
        charged_bytes=shape.bursts.charged_bytes,
    )


def _pitch_conflict(pattern: Pattern, chip: Chip) -> float:
    """The factor on a read's demand on L2. Each factor of two in the pitch halves the slices that short rows reach."""
    rows, period = pattern.merged(), chip.l2_conflict_pitch_bytes
    skipped = gcd(rows.loops[-1][1], period) - rows.runs[0][1] if rows.loops and rows.loops[-1][1] else 0
    return max(1, chip.l2_conflict_cost * skipped / period)


@lru_cache(maxsize=1 << 14)
def _bursts(pattern: Pattern, phase: int, line: int, sector: int, request: int) -> Bursts:
    bursts = [
        [count * figure for figure in _burst((origin + phase + offset) % line, length, line, sector, request)]
        for origin, count in _origins(pattern.loops, line).items()
        for offset, length in pattern.runs
    ]
    return Bursts(*map(sum, zip(*bursts, [0] * len(Bursts._fields), strict=True)))


@lru_cache(maxsize=256)
def _origins(loops: tuple[tuple[int, int], ...], line: int) -> Counter[int]:
    """How many turns of some nested loops begin at each place in a cache line. Few places ever occur."""
    if not loops:
        return Counter([0])
    (turns, stride), origins = loops[0], Counter[int]()
    period = line // gcd(stride, line)
    for turn in range(min(turns, period)):
        for inner, count in _origins(loops[1:], line).items():
            origins[(turn * stride + inner) % line] += count * ceildiv(turns - turn, period)
    return origins


@lru_cache(maxsize=1 << 14)
def _burst(start: int, length: int, line: int, sector: int, request: int) -> Bursts:
    """It is cut at line ends, and each piece is rounded up to a power of two of sectors."""

    def rounded(piece: int) -> int:
        return min(sector << (ceildiv(piece, sector) - 1).bit_length(), line)

    def exact_pieces(part: int) -> int:
        return (part // sector).bit_count() + (part % sector > 0)

    if not length:
        return Bursts._make([0] * len(Bursts._fields))
    end, off_block = start + length, start % BLOCK_BYTES != 0
    lines = ceildiv(end, line)
    ends = [length] if lines == 1 else [line - start, end - (lines - 1) * line]
    whole = lines - len(ends)
    charged = lines * line if off_block else whole * line + sum(map(rounded, ends))
    straddles = lines > 1 and start != 0
    requests = ceildiv(lines * line, request)
    return Bursts(
        rows=1,
        requests=requests,
        fetches=charged // sector if charged < line else requests,
        converting_requests=ceildiv((whole + sum(map(exact_pieces, ends))) * line, request),
        charged_bytes=charged,
        converting_bytes=lines * line if straddles else charged,
        line_bytes=lines * line,
        leading_bytes=min(length, line),
        straddling=straddles,
        off_sector=start % sector != 0,
        off_block=off_block,
        partial=length % BLOCK_BYTES != 0,
        ragged=off_block or end % BLOCK_BYTES != 0,
    )
