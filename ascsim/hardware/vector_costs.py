"""The time of a vector instruction: its rate, slowed by the UB banks that its operands share."""

from collections import Counter
from functools import lru_cache

from ascsim.arith import ceildiv
from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Instruction, Operand
from ascsim.program.pattern import BLOCK_BYTES, Pattern

REPEAT_BYTES = 256
_SAMPLED_REPEATS = 16  # the banks of any operand repeat within this many
_LONG_LATENCY = frozenset({"exp", "ln", "sqrt", "div", "whole_reduce_sum", "reduce_sum"})

_Stream = tuple[int, Pattern, int]  # first block, pattern, bytes per repeat


def vector_cost(instruction: Instruction, chip: Chip) -> tuple[float, float]:
    """(occupancy, latency)."""
    op, params = instruction.op, instruction.params
    repeats = params["repeats"]
    narrow, wide = _rates(op, chip)
    rate = wide if params["lanes"] <= 64 else narrow
    if params.get("fused") and chip.register_vector:
        # Operands stay in registers, and plain arithmetic issues on two ports.
        plain = rate == 1 and params.get("banked")
        return max(
            chip.vector_min_cycles, repeats * (chip.vector_fused_cycles if plain else rate)
        ), chip.vector_fused_latency_cycles
    per_repeat = rate
    if params.get("banked") and repeats:
        conflicts, clashes = _conflicts(instruction, chip)
        per_repeat = max(rate, min(narrow, wide) * conflicts, len(instruction.accesses) / chip.ub_ports)
        per_repeat += clashes * chip.ub_read_write_cycles
    occupancy = max(chip.vector_min_cycles, repeats * per_repeat)
    latency = chip.vector_long_latency_cycles if op in _LONG_LATENCY else chip.vector_latency_cycles
    if params.get("counted") and len(instruction.srcs) > 1 and params["useful_lanes"] % params["lanes"]:
        occupancy += chip.vector_tail_cycles
    if op.startswith("reduce_"):  # the library then folds the repeats' results, in a dependent second step
        occupancy += latency + ceildiv(repeats, params["lanes"]) * rate
    return occupancy, latency


def _rates(op: str, chip: Chip) -> tuple[float, float]:
    """Cycles per repeat for 16-bit and for 32-bit lanes."""
    family = "whole_" + op if op.startswith("reduce_") else op
    narrow, wide = chip.vector_cycles.get(family, (1.0, 1.0))
    if family == "whole_reduce_sum":
        return narrow, chip.vector_row_sum_cycles
    if family in ("mul_add_dst", "fused_mul_add"):
        return chip.vector_multiply_add_cycles, chip.vector_multiply_add_cycles
    return narrow, wide


def _conflicts(instruction: Instruction, chip: Chip) -> tuple[float, float]:
    assert instruction.dst is not None
    lanes, repeats = instruction.params["lanes"], min(instruction.params["repeats"], _SAMPLED_REPEATS)
    span = chip.ub_bank_span_bytes // BLOCK_BYTES
    groups = chip.ub_read_groups

    def stream(operand: Operand) -> _Stream:
        # Only the bank matters, so addresses are reduced to it and many instructions share one answer.
        block = operand.address // BLOCK_BYTES
        middle = block + operand.pattern.extent[1] // (2 * BLOCK_BYTES)
        pattern = operand.pattern if operand.pattern.loops else Pattern(((0, min(operand.pattern.nbytes, 4096)),))
        return middle // span * span + block % groups, pattern, operand.dtype.nbytes(lanes)

    # Two sources that are the same bytes are read once.
    sources = {(src.address, src.pattern): src for src in instruction.srcs}
    reads = tuple(map(stream, sources.values()))
    return _bank_cycles(reads, stream(instruction.dst), repeats, groups, chip.ub_write_groups, span)


@lru_cache(maxsize=4096)
def _bank_cycles(
    reads: tuple[_Stream, ...], write: _Stream, repeats: int, read_groups: int, write_groups: int, span: int
) -> tuple[float, float]:
    """Means per repeat: the most blocks that one group serves, and whether the write meets a read in its bank."""

    def banks(blocks: list[int]) -> set[tuple[int, int]]:
        return {(block // span, block % read_groups) for block in blocks}

    conflicts = clashes = 0
    for repeat in range(repeats):
        read = [block for stream in reads for block in _blocks(stream, repeat)]
        written = _blocks(write, repeat)
        busiest_read = max(Counter(block % read_groups for block in read).values(), default=1)
        conflicts += max(busiest_read, *Counter(block % write_groups for block in written).values(), 1)
        # A write can slip by one repeat for free, so it clashes only if it meets the next reads too.
        later = [block for stream in reads for block in _blocks(stream, repeat + 1)]
        clashes += bool(banks(written) & banks(read) and banks(written) & banks(later))
    return conflicts / repeats, clashes / repeats


def _blocks(stream: _Stream, repeat: int) -> list[int]:
    """The distinct blocks that one repeat of an operand touches."""
    first, pattern, step = stream
    if pattern.loops:
        runs = [(offset + repeat * pattern.loops[0][1], length) for offset, length in pattern.runs]
    else:
        runs = [(repeat * step, min(step, pattern.nbytes))]
    touched = {
        block
        for offset, length in runs
        for block in range(offset // BLOCK_BYTES, ceildiv(offset + length, BLOCK_BYTES))
    }
    return [first + block for block in touched]
