"""The time that the busiest resource needs for its work, however well the rest is overlapped with it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascsim.analysis.occupancy import CoreUse
from ascsim.hardware.chip import Chip
from ascsim.hardware.launch import head_start_bytes
from ascsim.isa import op_of
from ascsim.program.instruction import Instruction, Kind, Pipe
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.timeline import Floats, Timeline


def demands(program: Program, timeline: Timeline, chip: Chip, uses: Sequence[CoreUse]) -> dict[str, float]:
    """The cycles that each resource works, the busiest first. A pipe's are those of the core on which it is busiest."""
    transfers = [ids[program.kinds.take(ids) == Kind.TRANSFER] for ids in program.gm_ids]
    found, moving = _of_pools(program, timeline, chip, transfers), _moving(program, timeline, chip, transfers)
    for pipe in Pipe:
        busy = [use.pipes[pipe].busy if pipe in use.pipes else 0.0 for use in uses]
        if max(busy):
            computing = _computing(program, timeline, busy.index(max(busy)), pipe)
            found[pipe.name] = max(busy) if pipe == Pipe.S else max(computing, moving[pipe])
    ranked = sorted(found.items(), key=lambda entry: -entry[1])
    return {resource: min(float(cycles), timeline.kernel_cycles) for resource, cycles in ranked}


def _of_pools(program: Program, timeline: Timeline, chip: Chip, transfers: Sequence[Ints]) -> dict[str, float]:
    """No core waits for the write-backs of its last store, and its first reads come during the launch."""
    writes, dram, l2 = program.column(lambda i: i.gm is not None and i.gm is i.dst, bool), 0.0, 0.0
    early = head_start_bytes(program, chip)
    for ids, times in zip(transfers, timeline.cores, strict=True):
        last_store = np.flatnonzero(writes.take(ids))[-1:]
        dram += max(0, times.dram_bytes.sum(dtype=float) - times.dram_bytes[last_store].sum() - early)
        l2 += times.l2_bytes.sum(dtype=float)
    rates = chip.bytes_per_cycle(chip.dram_gb_per_s), chip.bytes_per_cycle(chip.l2_gb_per_s)
    return {"DRAM": float(dram / rates[0]), "L2": float(l2 / rates[1])}


def _computing(program: Program, timeline: Timeline, index: int, pipe: Pipe) -> float:
    """Latencies can overlap, so they do not count."""
    ids, times = program.cores[index].ids, timeline.cores[index]
    own = ((program.kinds == Kind.COMPUTE) & (program.pipes == pipe)).take(ids)
    return float((times.end[own] - times.start[own] - timeline.latency_cycles.take(ids[own])).sum())


class _Path(NamedTuple):
    """Of a transfer that starts on a cache line."""

    hit_cycles: float = 0
    miss_cycles: float = 0
    l2_bytes: float = 1


def _path(instruction: Instruction, chip: Chip) -> _Path:
    if instruction.kind != Kind.TRANSFER:
        return _Path()
    cost = op_of(instruction).cost.price_transfer(instruction, 0, chip)
    return _Path(cost.hit_cycles, cost.miss_cycles, max(cost.l2_bytes, 1))


def _moving(program: Program, timeline: Timeline, chip: Chip, transfers: Sequence[Ints]) -> Floats:
    """Per pipe, on its own path. Which core misses a line that several read is chance, so misses count as a mean."""
    hit, miss, l2_bytes = np.array([_path(each, chip) for each in program.instructions]).reshape(-1, 3).T
    hits, misses = np.zeros((2, len(program.cores), len(Pipe)))
    for index, (ids, times) in enumerate(zip(transfers, timeline.cores, strict=True)):
        missed = np.clip(1 - times.l2_bytes / l2_bytes[ids], 0, 1)
        hits[index] = np.bincount(program.pipes[ids], hit[ids], len(Pipe))
        misses[index] = np.bincount(program.pipes[ids], (miss - hit)[ids] * missed, len(Pipe))
    means = (hits + misses).sum(0) / np.maximum(1, (hits > 0).sum(0))
    return np.asarray(np.maximum(hits.max(0), means))
