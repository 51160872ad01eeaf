"""The time of a vector instruction: its rate, slowed by the UB banks that its operands share."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import Literal, NamedTuple

from attrs import evolve

from ascsim.base.arith import ceildiv
from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Instruction, Lanes, Operand
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, Pattern, contiguous

_SAMPLED_REPEATS = 16  # the banks of any operand repeat within this many

_Stream = tuple[int, Pattern, int]  # first block, pattern, bytes per repeat


def without_banks(chip: Chip) -> Chip:
    """A chip on which no operands collide, to tell what they lose on the real one."""
    return evolve(chip, ub_read_groups=0)


def for_lanes(pair: tuple[float, float], lanes: Lanes) -> float:
    """Of a figure for 16-bit lanes and one for 32-bit lanes."""
    return pair[lanes.width <= 64]


def vector_cost(
    instruction: Instruction, rates: tuple[float, float], latency: float, folding_repeats: int, chip: Chip
) -> tuple[float, float]:
    """(occupancy, latency). `rates` are cycles per repeat, for 16-bit and for 32-bit lanes.

    `folding_repeats` are those of a second step, which waits for the results of the first.
    """
    lanes = instruction.lanes
    assert lanes is not None
    rate = per_repeat = for_lanes(rates, lanes)
    if lanes.fused and chip.register_vector:
        # Operands stay in registers, and plain arithmetic issues on two ports.
        per_repeat = chip.vector_fused_cycles if rate == 1 and lanes.banked else rate
        return max(chip.vector_min_cycles, lanes.repeats * per_repeat), chip.vector_fused_latency_cycles
    compares = instruction.has(Trait.WRITES_BITS)  # its sources go in step, though its target does not
    if (lanes.banked or compares) and lanes.repeats:
        conflicts, clashes = _conflicts(instruction, lanes, chip) if chip.ub_read_groups else (1, 0)
        per_repeat = max(rate, min(rates) * conflicts, _port_cycles(instruction, chip))
        per_repeat += clashes * chip.ub_read_write_cycles
    occupancy = max(chip.vector_min_cycles, lanes.repeats * per_repeat)
    if compares and lanes.active < 8 * BLOCK_BYTES:
        occupancy = max(occupancy, chip.vector_short_mask_cycles)
    if lanes.counted and len(instruction.srcs) > 1 and lanes.active % lanes.width:
        occupancy += chip.vector_tail_cycles
    if folding_repeats:
        occupancy += latency + folding_repeats * rate
    return occupancy, latency


def _port_cycles(instruction: Instruction, chip: Chip) -> int:
    """Per repeat. A source that is read over and over, as a broadcast one is, is held in a register."""
    streams = sum(src.span[1] - src.span[0] >= src.pattern.nbytes for src in instruction.srcs)
    return ceil((streams + 1) / chip.ub_ports)


class Collision(NamedTuple):
    cause: Literal["stride", "sources", "write"]
    operands: tuple[Operand, ...]


def collision_of(instruction: Instruction, chip: Chip) -> Collision:
    """Of one that loses time: an operand's own blocks share a group, or two sources do, or the write meets a read."""
    lanes, dst, reads = instruction.lanes, instruction.dst, _reads(instruction)
    assert lanes is not None
    assert dst is not None
    lone_write = dst._replace(pattern=contiguous(BLOCK_BYTES))

    def crowding(sources: Sequence[Operand], target: Operand) -> float:
        return _meeting(sources, target, lanes, chip)[0]

    strided = [src for src in reads if crowding([src], lone_write) > 1] + [dst] * (crowding([], dst) > 1)
    if strided:
        return Collision("stride", tuple(strided))
    if crowding(reads, dst) > 1:
        return Collision("sources", tuple(reads))
    met = [src for src in reads if _meeting([src], dst, lanes, chip)[1]]
    return Collision("write", (dst, *(met or reads)))


def _conflicts(instruction: Instruction, lanes: Lanes, chip: Chip) -> tuple[float, float]:
    assert instruction.dst is not None
    return _meeting(_reads(instruction), instruction.dst, lanes, chip)


def _reads(instruction: Instruction) -> list[Operand]:
    """Two sources that are the same bytes are read once. Select's bits last for many repeats, and so hardly count."""
    has_bits = instruction.has(Trait.OPAQUE) and len(instruction.srcs) > 1
    data = instruction.srcs[:-1] if has_bits else instruction.srcs
    return list({(src.address, src.pattern): src for src in data}.values())


def _meeting(reads: Sequence[Operand], write: Operand, lanes: Lanes, chip: Chip) -> tuple[float, float]:
    repeats = min(lanes.repeats, _SAMPLED_REPEATS)
    span = chip.ub_bank_span_bytes // BLOCK_BYTES
    groups = chip.ub_read_groups

    def stream(operand: Operand) -> _Stream:
        # Only the bank matters, so addresses are reduced to it and many instructions share one answer.
        block = operand.address // BLOCK_BYTES
        middle = block + operand.pattern.extent[1] // (2 * BLOCK_BYTES)
        pattern = operand.pattern if operand.pattern.loops else Pattern(((0, min(operand.pattern.nbytes, 4096)),))
        return middle // span * span + block % groups, pattern, operand.dtype.nbytes(lanes.width)

    return _bank_cycles(tuple(map(stream, reads)), stream(write), repeats, groups, chip.ub_write_groups, span)


@lru_cache(maxsize=4096)
def _bank_cycles(
    reads: tuple[_Stream, ...], write: _Stream, repeats: int, read_groups: int, write_groups: int, span: int
) -> tuple[float, float]:
    """Means per repeat: the most blocks that one group serves, and whether the write meets a read in its bank."""
    read = [[block for stream in reads for block in _blocks(stream, repeat)] for repeat in range(repeats + 1)]
    read_banks = [{(block // span, block % read_groups) for block in blocks} for blocks in read]
    conflicts = clashes = 0
    for repeat in range(repeats):
        written = _blocks(write, repeat)
        conflicts += max(_most_in_a_group(read[repeat], read_groups), _most_in_a_group(written, write_groups))
        # A write can slip by one repeat for free, so it clashes only if it meets the next reads too.
        banks = {(block // span, block % read_groups) for block in written}
        clashes += not (banks.isdisjoint(read_banks[repeat]) or banks.isdisjoint(read_banks[repeat + 1]))
    return conflicts / repeats, clashes / repeats


def _most_in_a_group(blocks: list[int], groups: int) -> int:
    homes = [block % groups for block in blocks]
    return max(map(homes.count, set(homes)), default=1)


def _blocks(stream: _Stream, repeat: int) -> list[int]:
    """The distinct blocks that one repeat of an operand touches."""
    first, pattern, step = stream
    runs = pattern.runs if pattern.loops else ((0, min(step, pattern.runs[0][1])),)
    whole, phase = divmod(repeat * (pattern.loops[0][1] if pattern.loops else step), BLOCK_BYTES)
    return [first + whole + block for block in _touched(runs, phase)]


@lru_cache(maxsize=1024)
def _touched(runs: tuple[tuple[int, int], ...], phase: int) -> set[int]:
    return {
        block
        for offset, length in runs
        for block in range((phase + offset) // BLOCK_BYTES, ceildiv(phase + offset + length, BLOCK_BYTES))
    }
