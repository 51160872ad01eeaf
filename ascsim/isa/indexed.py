"""Vector instructions whose addresses depend on values: Gather, Scatter and GatherMask."""

from typing import NamedTuple

import numpy as np

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import int32, uint32
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution, Reporter
from ascsim.isa.lanes import Extent, Sweep, stride_fields
from ascsim.isa.lanewise import vector_op
from ascsim.isa.op import Encoding, Overlap, Ref, bits
from ascsim.isa.types import BYTES, COUNTED_BYTES, LONGS, NOTHING, WORDS, WORDS_310P, Types
from ascsim.program.access import FRESH, Array
from ascsim.program.findings import Code
from ascsim.program.instruction import Instruction, Operand
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES, Ints, Pattern, contiguous, element_offsets, strided

_ON_950 = f"{COUNTED_BYTES} {WORDS} {LONGS}"


class Gathering(NamedTuple):
    base: int  # bytes added to every offset
    reach: int = 0  # the bytes that they may name, to the end of the buffer
    most: int = 2**32 - 1  # that an offset can be


class Table(NamedTuple):
    """The tensor that offsets point into."""

    ref: Ref
    size: int
    base: int


def _sides(call: Encoding, ordered: Ref, offsets: Ref, extent: Extent, stride: int) -> tuple[Sweep, Operand, Operand]:
    """The sweep, the tensor that it goes through in order, and the offsets."""
    if offsets.dtype not in (uint32, int32):
        call.report("unsupported", f"the offsets of {call.op} are uint32, not {offsets.dtype}. Cast them to int32.")
        offsets = offsets._replace(dtype=uint32)
    sweep = Sweep.of(call, extent, ordered.dtype)
    if sweep.elements is None:
        runs = tuple((4 * first, 4 * count) for first, count in sweep.runs)
        return (
            sweep,
            sweep.operand(ordered, (1, stride)),
            offsets.shaped(Pattern(runs, ((sweep.repeats, 4 * sweep.width),))),
        )
    done, whole, tail = [(0, sweep.elements)], sweep.elements // sweep.width, sweep.elements % sweep.width
    if not call.architecture.loops_in_software and (kept := call.field("count, in whole repeats,", whole)) != whole:
        call.notes.append(f"the count form of {call.op} keeps its repeats in 8 bits. Split the call.")
        done = [run for run in ((0, kept * sweep.width), (whole * sweep.width, tail)) if run[1]]
        sweep = Sweep.counted(call, sweep.width, kept * sweep.width + tail)

    def covered(ref: Ref) -> Operand:
        return ref.shaped(Pattern(tuple((ref.dtype.nbytes(first), ref.dtype.nbytes(count)) for first, count in done)))

    return sweep, covered(ordered), covered(offsets)


def _table(call: Encoding, table: Table) -> tuple[Operand, Gathering]:
    ref, size = table.ref, table.ref.dtype.sizeof()
    if table.base % size:
        message = f"the base of {call.op} is {table.base:,} bytes, which splits a {ref.dtype} element."
        call.report("misaligned", f"{message} It counts bytes, so multiply an index by {size}.")
    end = ref.buffer.end_within(call.chip.ub_bytes)
    most = (size << 16) - 1 if call.architecture.indexes_narrow_types_in_16_bits and size < 4 else 2**32 - 1
    return ref.elements(max(table.size, 1)), Gathering(table.base, end - ref.address, most)


def _encode_gather(
    call: Encoding, dst: Ref, src: Table, offsets: Ref, extent: Extent, stride: int
) -> Instruction | None:
    (sweep, target, listed), (source, params) = _sides(call, dst, offsets, extent, stride), _table(call, src)
    return sweep.instruction(target, source, listed, params=params)


def _encode_scatter(
    call: Encoding, src: Ref, dst: Table, offsets: Ref, extent: Extent, stride: int
) -> Instruction | None:
    (sweep, source, listed), (target, params) = _sides(call, src, offsets, extent, stride), _table(call, dst)
    return sweep.instruction(target, source, listed, params=params)


def checked_places(instruction: Instruction, offsets: Array, report: Reporter) -> Ints:
    """The element that each offset names, or -1 if it lies outside the buffer."""
    op, params, scatters = instruction.op, instruction.params, instruction.has(Trait.WRITES_BY_INDEX)
    assert instruction.dst is not None
    table, ordered = (instruction.dst, instruction.srcs[0]) if scatters else (instruction.srcs[0], instruction.dst)
    size, offsets = table.dtype.sizeof(), offsets.view(np.int32).astype(np.int64)
    places = (offsets + params.base) // size
    outside = (places < 0) | (places >= params.reach // size)
    own = np.isin(table.address + places * size, element_offsets(ordered.pattern, size) + ordered.address)
    room = f"'{table.buffer.label}', which has {params.reach - params.base:,} bytes from the base"
    faults: list[tuple[Code, Array, str]] = [
        ("out-of-bounds", outside, f"point outside {room}. Offsets count bytes: check or clamp the indices."),
        ("misaligned", offsets % size > 0, f"split a {table.dtype} element. They count bytes: multiply by {size}."),
        ("field-range", offsets > params.most, f"pass the limit of {params.most:,} for {table.dtype}. Move the base."),
        ("race", own, "name bytes that are both its source and its target. Give each its own buffer."),
    ]
    if scatters:
        repeated = np.isin(np.arange(len(places)), np.unique(places, return_index=True)[1], invert=True)
        faults.append(
            ("race", repeated, "repeat an earlier one, and which lane wins is undefined. Make them distinct.")
        )
    for code, wrong, problem in faults:
        if wrong.any():
            lane, share = int(wrong.argmax()), f"{np.count_nonzero(wrong):,} of the {len(wrong):,}"
            report(code, f"{share} offsets of {op}, first {offsets[lane]:,} in lane {lane:,}, {problem}")
            break
    return np.where(outside, -1, places)


def _reached(run: Execution, table: Operand) -> Operand:
    return table._replace(pattern=contiguous(table.dtype.nbytes(max(run.params.reach // table.dtype.sizeof(), 1))))


def _gather(run: Execution) -> None:
    places = checked_places(run.instruction, run.read(run.srcs[1]), run.report)
    values = run.read(_reached(run, run.srcs[0]))[places]
    values.view(np.uint8).reshape(len(values), -1)[places < 0] = FRESH
    run.write(values)


def _scatter(run: Execution) -> None:
    places, table = checked_places(run.instruction, run.read(run.srcs[1]), run.report), _reached(run, run.dst)
    values = run.read(table).copy()
    values[places[places >= 0]] = run.read(run.srcs[0])[places >= 0]
    run.write(values, table)


_FIELDS = {
    **stride_fields(16, 16),
    "a repeat stride": Each(bits(16), v310p=bits(8)),
    "count, in whole repeats,": bits(8, "The library keeps it in 8 bits: split the call."),
}
GATHER = vector_op(
    "gather",
    ("dst", "src", "src_offset"),
    encode=_encode_gather,
    meaning=_gather,
    params=Gathering,
    types=Types(Each(WORDS, v310p=WORDS_310P, v950=_ON_950), sources=1),
    fields=_FIELDS,
    overlap=Overlap.UNCHECKED,
    traits=frozenset({Trait.OPAQUE, Trait.READS_BY_INDEX}),
)
SCATTER = vector_op(
    "scatter",
    ("dst", "src", "dst_offset"),
    encode=_encode_scatter,
    meaning=_scatter,
    cost=Vector("gather"),
    params=Gathering,
    types=Types(
        Each(NOTHING, v310p="uint16 uint32 fp16 fp32", v950=_ON_950), "Gather by the inverse offsets.", sources=1
    ),
    fields=_FIELDS,
    overlap=Overlap.UNCHECKED,
    traits=frozenset({Trait.OPAQUE, Trait.WRITES_BY_INDEX}),
)

_PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}  # (period, lane kept)
FIRST_OF_TWO, SECOND_OF_TWO, FIRST_OF_FOUR, SECOND_OF_FOUR, EVERY_LANE = 1, 2, 3, 4, 7


class Sieve(NamedTuple):
    pattern: int  # 0 if a tensor gives the bits
    row: int  # the lanes that one stretch of bits serves
    lanes: int

    @property
    def kept(self) -> int | None:
        """How many elements pass, if that does not depend on values."""
        if not self.pattern:
            return None
        period, lane = _PATTERNS[self.pattern]
        rows, rest = divmod(self.lanes, self.row)
        return rows * len(range(lane, self.row, period)) + len(range(lane, rest, period))


class SieveFields(NamedTuple):
    block_stride: int
    repeats: int
    src_stride: int
    pattern_stride: int


def _encode_gather_mask(
    call: Encoding, dst: Ref, src: Ref, pattern: Ref | int, count: int | None, given: SieveFields
) -> Instruction | None:
    """`count` is given in counter mode."""
    width, repeats = REPEAT_BYTES // src.dtype.sizeof(), call.field("repeat_times", given.repeats)
    row = sweep = Sweep.of(call, Extent(width if count is None else count, None), src.dtype)
    if count is None or call.architecture.gather_mask_counts == "each repeat":
        sweep = Sweep(call, width, ((0, row.active),), repeats, None)
    source = sweep.operand(src, (given.block_stride, given.src_stride))
    lanes, rows = max(sweep.runs[0][1], 1), sweep.repeats
    sweep = sweep._replace(runs=((0, width),), repeats=ceildiv(sweep.active, width), elements=sweep.active)
    if isinstance(pattern, Ref):
        if pattern.dtype.is_float or pattern.dtype.bits != src.dtype.bits:
            wanted = f"uint{src.dtype.bits}, not {pattern.dtype}"
            call.report("unsupported", f"with {src.dtype} data, src1_pattern must be {wanted}. Use reinterpret_cast.")
        stride = call.field("src1_repeat_stride", given.pattern_stride) * BLOCK_BYTES
        room = (dst.buffer.end - dst.address) // dst.dtype.sizeof() if dst.buffer.is_sized else sweep.active
        target = dst.elements(max(1, min(sweep.active, room)))
        selector = pattern.shaped(strided(ceildiv(lanes, 8), (rows, stride)))
        return sweep.instruction(target, source, selector, params=Sieve(0, lanes, sweep.active))
    if not 1 <= pattern <= (most := call.architecture.gather_mask_patterns):
        call.report(
            "field-range", f"src1_pattern is {pattern}, and {call.chip.name} has 1 to {most}. Pass a tensor of bits."
        )
    sieve = Sieve(pattern if pattern in _PATTERNS else EVERY_LANE, lanes, sweep.active)
    return sweep.instruction(dst.elements(sieve.kept), source, params=sieve) if sieve.kept else None


def _gather_mask(run: Execution) -> int:
    pattern, row, lanes = run.params
    if pattern:
        period, lane = _PATTERNS[pattern]
        passes = np.arange(lanes) % row % period == lane
    else:
        listed = np.unpackbits(run.read_bytes(run.srcs[1]).reshape(-1, ceildiv(row, 8)), axis=1, bitorder="little")
        passes = listed[:, :row].ravel()[:lanes].astype(bool)
    values, target = run.read(run.srcs[0])[passes], run.dst
    if values.nbytes > target.pattern.nbytes:
        room = f"'{target.buffer.label}' has room for {target.pattern.nbytes // values.itemsize:,}"
        run.report("out-of-bounds", f"gather_mask keeps {len(values):,} elements, and {room}. Enlarge it.")
    if len(values):
        run.write(values, target._replace(pattern=contiguous(target.dtype.nbytes(len(values)))))
    return len(values)


class _Sieving(Vector):
    def rates(self, instruction: Instruction, chip: Chip) -> tuple[float, float]:
        by_tensor = chip.vector_compaction_cycles
        return super().rates(instruction, chip) if instruction.params.pattern else (by_tensor, by_tensor)


GATHER_MASK = vector_op(
    "gather_mask",
    ("dst", "src0", "src1_pattern"),
    encode=_encode_gather_mask,
    meaning=_gather_mask,
    cost=_Sieving("gather_mask"),
    params=Sieve,
    types=Types(Each(WORDS, v310p=WORDS_310P, v950=f"{BYTES} {WORDS}"), sources=1),
    fields={**stride_fields(8, 16), "repeat_times": Each(bits(16), v310p=bits(8)), "src1_repeat_stride": bits(8)},
    overlap=Overlap.TRAILING,
    traits=frozenset({Trait.OPAQUE}),
)
