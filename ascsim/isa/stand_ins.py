"""Library routines that we model as one instruction, because theirs work in registers or are too many to follow.

Each is priced as so many repeats of the instruction that does most of its work.
"""

from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import uint8
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import Cost
from ascsim.hardware.estimates import estimates
from ascsim.isa.architecture import V310P, Each
from ascsim.isa.costs import CostClass, Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Strides, Sweep, lane_numbers
from ascsim.isa.lanewise import vector_op
from ascsim.isa.op import Encoding, Overlap, Ref, bits
from ascsim.isa.rounding import convert
from ascsim.isa.shuffles import Transposition
from ascsim.isa.types import BYTES, LONGS, NOTHING, NUMBERS, WORDS, WORDS_310P, Types
from ascsim.program.instruction import Instruction
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES, strided


def _by_rows(call: Encoding, ref: Ref, rows: int, columns: int) -> Sweep:
    """Each row starts a repeat of its own."""
    width = REPEAT_BYTES // ref.dtype.sizeof()
    return Sweep.counted(call, width, rows * columns)._replace(repeats=rows * ceildiv(columns, width))


def _encode_index(call: Encoding, dst: Ref, extent: Extent, strides: Strides | None) -> Instruction | None:
    sweep = Sweep.of(call, extent, dst.dtype)
    return sweep.instruction(sweep.target(dst, strides))


def _count_up(run: Execution) -> None:
    dtype = run.dst.dtype
    first = run.constant(dtype).astype(np.float64 if dtype.is_float else np.int64)
    run.write((first + lane_numbers(run.lanes)).astype(dtype.numpy))


CREATE_VEC_INDEX = vector_op(
    "create_vec_index",
    ("dst", "first_value"),
    encode=_encode_index,
    meaning=_count_up,
    cost=Vector("adds"),
    types=Types(Each(NUMBERS, v950=f"{NUMBERS} int8* int64*")),
)


def _encode_broadcast(call: Encoding, dst: Ref, src: Ref, rows: int, columns: int, axis: int) -> Instruction | None:
    source = src.elements(rows) if axis else src.shaped(strided(src.dtype.nbytes(columns), (rows, 0)))
    return _by_rows(call, dst, rows, columns).instruction(dst.elements(rows * columns), source)


def _broadcast(run: Execution) -> None:
    elements = run.read_bytes(run.srcs[0]).reshape(-1, run.srcs[0].dtype.sizeof())
    run.write_bytes(elements.repeat(run.lanes.active // len(elements), axis=0))


BROADCAST = vector_op(
    "broadcast",
    ("dst", "src", "shape"),
    encode=_encode_broadcast,
    meaning=_broadcast,
    cost=Vector("brcb"),
    types=Types(Each(f"{BYTES} {WORDS_310P}", v950=f"bool {BYTES} {WORDS} {LONGS} mxfp8 mxscale")),
    overlap=Overlap.NONE,
)


class _RowByRow(CostClass):
    """A loop that waits for V, reads an element and fills a row with it. The scalar pipe is held until the last row."""

    @property
    def rate(self) -> str:
        return "duplicate"

    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        assert instruction.lanes is not None
        lanes, (narrow, wide), src = instruction.lanes, chip.vector_cycles[self.rate], instruction.srcs[0]
        rows = src.pattern.nbytes // src.dtype.sizeof()
        issue = chip.scalar_ub_cycles + 2 * chip.flag_cycles + chip.scalar_call_cycles
        fill = max(chip.vector_min_cycles, lanes.repeats / rows * (wide if lanes.width <= 64 else narrow))
        turn = issue + fill + chip.vector_latency_cycles + chip.flag_latency_cycles
        return Cost((rows - 1) * turn + issue, fill, chip.vector_latency_cycles)


EXPAND_ROWS = vector_op(
    "expand_rows",
    ("dst", "src", "shape"),
    encode=partial(_encode_broadcast, axis=1),
    meaning=_broadcast,
    cost=_RowByRow(),
    types=Types(Each(WORDS, v310p=WORDS_310P)),
    overlap=Overlap.NONE,
)


class Fold(IntEnum):
    SUM = 0
    MAX = 1
    MIN = 2
    PROD = 3


class Folding(NamedTuple):
    fold: Fold
    axis: int
    rows: int


def _encode_reduction(
    call: Encoding, dst: Ref, src: Ref, columns: int, pitch: int, params: Folding
) -> Instruction | None:
    source = src.shaped(strided(src.dtype.nbytes(columns), (params.rows, src.dtype.nbytes(pitch))))
    target = dst.elements(params.rows if params.axis else columns)
    return _by_rows(call, src, params.rows, columns).instruction(target, source, params=params)


def _reduce(run: Execution) -> None:
    (fold, axis, rows), dtype = run.params, run.dst.dtype
    matrix = run.read(run.srcs[0]).reshape(rows, -1)
    if fold in (Fold.MAX, Fold.MIN):
        run.write(matrix.max(axis) if fold == Fold.MAX else matrix.min(axis))
        return
    total = np.sum if fold == Fold.SUM else np.prod
    run.write(convert(total(matrix.astype(np.float64), axis), dtype) if dtype.is_float else total(matrix, axis))


REDUCE_MATRIX = vector_op(
    "reduce_matrix",
    ("dst", "src", "shape"),
    encode=_encode_reduction,
    meaning=_reduce,
    cost=Vector("add", long_latency=True),
    params=Folding,
    types=Types(Each(NOTHING, v950=f"{BYTES} {WORDS} {LONGS}")),
    overlap=Overlap.UNCHECKED,
)


class Images(NamedTuple):
    number: int
    channels: int
    pixels: int  # height times width
    channels_go_last: bool


def _transposition_scratch(src: Ref, images: Images) -> int:
    """In bytes: tiles of 16 blocks, or of 32 for 8-bit types."""
    tiles = images.channels + 2 if images.channels_go_last else 2 * images.channels + 1
    return tiles * (32 if src.dtype.bits == 8 else 16) * BLOCK_BYTES


def _encode_images(call: Encoding, dst: Ref, src: Ref, scratch: Ref, images: Images) -> Instruction | None:
    number, channels = call.field("n_size", images.number), call.field("c_size", images.channels)
    pixels = call.field("h_size * w_size", images.pixels)
    if src.dtype.nbytes(pixels) % BLOCK_BYTES:
        message = f"h_size * w_size is {pixels:,} {src.dtype} elements, which is not a whole number of blocks."
        call.report("misaligned", f"{message} Pad each image to a multiple of 32 bytes.")
    count, nbytes = number * channels * pixels, _transposition_scratch(src, images)
    sweep = Sweep.counted(call, REPEAT_BYTES // src.dtype.sizeof(), count)
    used = None if call.architecture is V310P else scratch._replace(dtype=uint8).elements(nbytes)
    if used:  # the 310P has an instruction for it, and the others go into the scratch and out of it
        sweep = sweep._replace(repeats=sweep.repeats * estimates("instructions")["image_transpose_passes"])
    params = Transposition(channels if images.channels_go_last else pixels, number)
    return sweep.instruction(dst.elements(count), src.elements(count), params=params, scratch=used)


def _transpose_images(run: Execution) -> None:
    rows, matrices = run.params
    elements = run.read_bytes(run.srcs[0]).reshape(matrices, rows, -1, run.dst.dtype.sizeof()).copy()
    run.spoil_scratch()
    run.write_bytes(elements.transpose(0, 2, 1, 3))


TRANSPOSE_IMAGES = vector_op(
    "transpose_images",
    ("dst", "src", "shared_tmp_buffer"),
    encode=_encode_images,
    meaning=_transpose_images,
    cost=Vector("transpose"),
    params=Transposition,
    types=Types(Each(f"{BYTES} {WORDS_310P}", v950=f"{BYTES} {WORDS} mxfp8 mxscale")),
    fields={"n_size": bits(16), "c_size": bits(12), "h_size * w_size": bits(12)},
    overlap=Overlap.NONE,
)
