"""The time that the busiest resource needs for its work, however well the rest is overlapped with it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascsim.analysis.occupancy import CoreUse
from ascsim.hardware.chip import Chip
from ascsim.hardware.launch import head_start_bytes
from ascsim.isa import op_of
from ascsim.program.instruction import Instruction, Kind, Pipe
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline


def demands(program: Program, timeline: Timeline, chip: Chip, uses: Sequence[CoreUse]) -> dict[str, float]:
    """The cycles that each resource works, the busiest first. A pipe's are those of the core on which it is busiest."""
    found = _of_pools(program, timeline, chip)
    for pipe in Pipe:
        busy = [use.pipes[pipe].busy if pipe in use.pipes else 0.0 for use in uses]
        if max(busy):
            found[pipe.name] = (
                max(busy) if pipe == Pipe.S else _held(program, timeline, chip, busy.index(max(busy)), pipe)
            )
    ranked = sorted(found.items(), key=lambda entry: -entry[1])
    return {resource: min(cycles, timeline.kernel_cycles) for resource, cycles in ranked}


def _of_pools(program: Program, timeline: Timeline, chip: Chip) -> dict[str, float]:
    """No core waits for the write-backs of its last store, and its first reads come during the launch."""
    writes, dram, l2 = program.column(lambda i: i.gm is not None and i.gm is i.dst, bool), 0.0, 0.0
    early, is_transfer = head_start_bytes(program, chip), program.kinds == Kind.TRANSFER
    for touching, times in zip(program.gm_ids, timeline.cores, strict=True):
        last_store = np.flatnonzero(writes.take(touching[is_transfer.take(touching)]))[-1:]
        dram += max(0, times.dram_bytes.sum(dtype=float) - times.dram_bytes[last_store].sum() - early)
        l2 += times.l2_bytes.sum(dtype=float)
    rates = chip.bytes_per_cycle(chip.dram_gb_per_s), chip.bytes_per_cycle(chip.l2_gb_per_s)
    return {"DRAM": float(dram / rates[0]), "L2": float(l2 / rates[1])}


class _Path(NamedTuple):
    """Of a transfer."""

    least_cycles: float = 0
    most_latency: float = 0


def _held(program: Program, timeline: Timeline, chip: Chip, index: int, pipe: Pipe) -> float:
    """Latencies can overlap, and what a transfer lost to other cores is not this pipe's doing. So neither counts."""
    ids, times = program.cores[index].ids, timeline.cores[index]
    own = (program.is_work & (program.pipes == pipe)).take(ids)
    cycles = times.end - times.start - timeline.latency_cycles.take(ids)
    moves = (program.kinds == Kind.TRANSFER).take(ids)
    numbers, which = np.unique(ids[moves], return_inverse=True)
    paths = [_path(program.instructions[n], chip) if program.pipes[n] == pipe else _Path() for n in numbers.tolist()]
    least, latency = np.array(paths).reshape(-1, 2)[which].T
    cycles[moves] = np.maximum(least, cycles[moves] - times.contention - latency)
    return float(cycles[own].sum())


def _path(transfer: Instruction, chip: Chip) -> _Path:
    cost = op_of(transfer).cost.price_transfer(transfer, 0, chip)
    return _Path(cost.hit_cycles, cost.miss_latency)
