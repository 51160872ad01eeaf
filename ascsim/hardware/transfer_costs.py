"""What a transfer to or from GM asks of its own path and of the memory system."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import mmad_cycles, on_tick
from ascsim.program.instruction import Instruction, Pipe
from ascsim.program.pattern import BLOCK_BYTES, Pattern


class TransferCost(NamedTuple):
    """A read that partly hits L2 takes the blend of the two cases."""

    writes: bool
    allocates: bool  # whether its lines stay in L2
    hit_cycles: float  # occupancy with the memory system to itself
    miss_cycles: float
    hit_latency: float
    miss_latency: float
    l2_bytes: float  # demand on L2 if it all hits
    dram_bytes: float  # demand on DRAM if it all misses
    useful_bytes: int
    charged_bytes: int


class _Bursts(NamedTuple):
    """How a transfer's bursts lie across cache lines."""

    requests: int
    charged_bytes: int
    converting_bytes: int  # as charged, but a burst that straddles lines takes them whole
    line_bytes: int  # of all the lines touched
    straddling: int  # bursts that start inside a line and cross its end
    off_block: int  # bursts that do not start on a 32-byte block
    partial: int  # bursts whose length is not whole blocks
    ragged: int  # bursts that do not start and end on one


def transfer_cost(instruction: Instruction, offset: int, chip: Chip) -> TransferCost:
    """The cost at one GM offset. Only the offset's place within a cache line matters."""
    gm = instruction.gm
    assert gm is not None
    assert instruction.dst is not None
    geometry = offset % chip.line_bytes, chip.line_bytes, chip.sector_bytes, chip.request_bytes
    bursts = _bursts(gm.pattern, *geometry)
    # DRAM sees bursts that touch each other as one stream, however the core cut them.
    stream = _bursts(gm.pattern.merged(), *geometry)
    useful, charged = gm.pattern.nbytes, bursts.charged_bytes
    fetched = stream.converting_bytes if instruction.op == "nd2nz" else stream.charged_bytes
    dram = useful + chip.dram_overfetch_share * (fetched - useful) + chip.dram_request_bytes * stream.requests
    allocates = not instruction.params.get("l2_bypass")
    if not allocates:  # the rest of a line is not kept for the next access
        dram += chip.dram_bypass_overfetch_share * (stream.line_bytes - fetched)
    if instruction.op == "copy_scales":  # its rows of a few bytes are gathered, and not padded to whole pieces
        charged, dram = useful, useful

    if gm is instruction.dst:
        cycles, latency = _write_cycles(instruction, bursts, chip)
        l2 = charged * chip.l2_write_cost * (2 if instruction.params.get("atomic") else 1)
        cycles, latency = on_tick(max(cycles, chip.transfer_min_cycles)), on_tick(latency)
        dram *= chip.dram_write_cost
        return TransferCost(True, allocates, cycles, cycles, latency, latency, l2, dram, useful, charged)

    to_ub = instruction.dst.buffer.memory == "UB"
    miss_floor, miss_rate = 0.0, chip.miss_ub_bytes_per_cycle if to_ub else chip.miss_l1_bytes_per_cycle
    if instruction.op == "nd2nz":
        misfits = bursts.straddling * chip.nd2nz_split_cycles + bursts.off_block * chip.nd2nz_unaligned_cycles
        converting = max(bursts.requests * chip.nd2nz_request_cycles, useful / chip.nd2nz_bytes_per_cycle)
        request_cycles = converting + misfits
        miss_floor, miss_rate = bursts.requests * chip.nd2nz_miss_request_cycles, chip.nd2nz_miss_bytes_per_cycle
    elif instruction.op == "copy_scales":
        request_cycles = bursts.requests * chip.scale_request_cycles
    else:
        request_cycles = bursts.requests * chip.request_cycles + bursts.partial * chip.load_unaligned_cycles
    floor = max(chip.transfer_min_cycles, request_cycles)
    hit = max(floor, charged / (chip.load_ub_bytes_per_cycle if to_ub else chip.load_l1_bytes_per_cycle))
    miss = max(hit, miss_floor, dram / miss_rate)
    latency = chip.load_latency_cycles
    times = on_tick(hit), on_tick(miss), on_tick(latency), on_tick(latency + chip.miss_latency_cycles)
    return TransferCost(False, allocates, *times, charged, dram, useful, charged)


def _write_cycles(instruction: Instruction, bursts: _Bursts, chip: Chip) -> tuple[float, float]:
    floor = bursts.requests * chip.request_cycles
    if instruction.pipe != Pipe.FIX:
        cycles = bursts.charged_bytes / chip.store_bytes_per_cycle + bursts.ragged * chip.store_unaligned_cycles
        return max(floor, cycles), chip.store_latency_cycles
    cycles = bursts.charged_bytes / chip.fixpipe_bytes_per_cycle + bursts.ragged * chip.fixpipe_unaligned_cycles
    if trailed := instruction.params.get("trails"):  # under the unit flag it cannot overtake the last Mmad
        m, n, k, dtype = trailed
        cycles = max(cycles, mmad_cycles(m, n, k, dtype, chip))
    return max(floor, cycles, chip.fixpipe_min_cycles), chip.fixpipe_latency_cycles


@lru_cache(maxsize=1 << 14)
def _bursts(pattern: Pattern, phase: int, line: int, sector: int, request: int) -> _Bursts:
    """Each burst is cut at line ends, and each piece is rounded up to a power of two of sectors."""
    starts, lengths = pattern.intervals()
    starts = (starts + phase) % line
    ends = starts + lengths
    lines = -(-ends // line)

    def rounded(piece: np.ndarray) -> np.ndarray:
        sectors = np.maximum(-(-piece // sector), 1)
        return np.asarray(np.minimum(sector << np.ceil(np.log2(sectors)).astype(np.int64), line))

    cut = rounded(line - starts) + (lines - 2) * line + rounded(ends - (lines - 1) * line)
    off_block = starts % BLOCK_BYTES != 0
    charged = np.where(off_block, lines * line, np.where(lines == 1, rounded(lengths), cut))
    straddling = (lines > 1) & (starts != 0)
    return _Bursts(
        requests=int((-(-lines * line // request)).sum()),
        charged_bytes=int(charged.sum()),
        converting_bytes=int(np.where(straddling, lines * line, charged).sum()),
        line_bytes=int(lines.sum()) * line,
        straddling=int(straddling.sum()),
        off_block=int(off_block.sum()),
        partial=int((lengths % BLOCK_BYTES != 0).sum()),
        ragged=int((off_block | (ends % BLOCK_BYTES != 0)).sum()),
    )
