"""Moves of whole fractals into L1 and L0, and of MX scales. cube.py describes the layouts."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType, mxfp8
from ascsim.hardware import transfer_costs
from ascsim.hardware.fractals import FRACTAL_BYTES, c0, scale_bytes
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Move
from ascsim.isa.cube import fractals, scales_of
from ascsim.isa.execution import Execution
from ascsim.isa.moves import COPY_PIPES, GmAccess, copy_bytes, move
from ascsim.isa.op import Encoding, Op, Overlap, Ref, bits
from ascsim.isa.types import BYTES, NOTHING, WORDS, Paths
from ascsim.program.access import pack
from ascsim.program.instruction import Instruction
from ascsim.program.pattern import BLOCK_BYTES, Pattern, strided

_copy_op = partial(Op, pipes=COPY_PIPES, operands=("dst", "src"))
_FIELDS = {"repeat_times": bits(8)} | dict.fromkeys(["start_index", "src_stride", "dst_gap", "dst_frac_gap"], bits(16))
_TURN_IN_UB = "Transpose it in UB, with trans_data_to_5hd."


class Fractals(NamedTuple):
    transposed: bool


class LoadDataFields(NamedTuple):
    first: int
    repeats: int
    src_stride: int
    sid: int
    dst_gap: int
    transposed: bool
    descending: bool = False


def _encode_load_data(call: Encoding, dst: Ref, src: Ref, gm: GmAccess, given: LoadDataFields) -> Instruction | None:
    first, count = call.field("start_index", given.first), call.field("repeat_times", given.repeats)
    src_stride, dst_gap = call.field("src_stride", given.src_stride), call.field("dst_gap", given.dst_gap)
    transposed = bool(given.transposed) and src.dtype.bits == 16 and src.memory == "L1"
    if given.transposed and src.memory != "L1":
        call.report("unsupported", f"load_data does not transpose on the way from {src.memory}. Do it from L1 to L0.")
    elif given.transposed and not transposed:
        cure = _TURN_IN_UB if call.architecture.transposes_only_16_bits else "Use load_data_with_transpose."
        call.report("unsupported", f"load_data transposes only 16-bit types, not {src.dtype}. {cure}")
    if given.descending and dst.memory != "L1":
        message = "Ascend C promises addr_mode only from GM to L1. Leave it at 0, and load fractal by fractal."
        call.report("unsupported", message, "warning")
    if src.memory == "GM" and dst.memory != "L1" and not call.chip.gm_to_l0:
        call.report("unsupported", f"{call.chip.name} has no path from GM to {dst.memory}. Go through L1.")
    if call.architecture.loads_fractals_by_column:
        first = _first_by_column(call, dst, src, LoadDataFields(first, count, src_stride, 0, dst_gap, transposed))
    step = src_stride * FRACTAL_BYTES * (-1 if given.descending else 1)
    source = Pattern(((first * FRACTAL_BYTES, FRACTAL_BYTES),), ((count, step),))
    target = strided(FRACTAL_BYTES, (count, (1 + dst_gap) * FRACTAL_BYTES))
    return move(call, dst.shaped(target), src.shaped(source), gm, Fractals(transposed))


def _first_by_column(call: Encoding, dst: Ref, src: Ref, given: LoadDataFields) -> int:
    """The fractal at which the load starts, once the library has turned its record into a LoadData2DParamsV2."""

    def warn(habit: str, cure: str = "ascsim follows the reference instead. Use LoadData2DParamsV2.") -> None:
        call.report("unsupported", f"on {call.chip.name} the library {habit}. {cure}", "warning")

    if src.memory == "GM":
        if given.src_stride != 1 and dst.memory == "L1":
            warn(f"moves src_stride fractals in each repeat from GM, which here is {given.src_stride}")
        return given.first
    if given.dst_gap and given.repeats > 1 and given.transposed and dst.memory == "L0A":
        warn("drops dst_gap when it transposes to L0A")
    first = 0 if given.transposed and dst.memory == "L0B" else given.first * (given.src_stride or 1)
    if first != given.first:
        habit = "scales start_index by src_stride, or drops it when it transposes to L0B"
        warn(f"{habit}, so this starts at fractal {first}", "Leave it at 0, and slice the source.")
    return first


def _load_data(run: Execution) -> None:
    values = run.read(run.srcs[0])
    run.write_bytes(pack(values.reshape(-1, 16, 16).transpose(0, 2, 1).copy() if run.params.transposed else values))


_PLAIN = f"{BYTES} {WORDS}"
_NARROW = f"{BYTES} int16 uint16 fp16"
_WITH_MX = f"{_PLAIN} mxfp8 mxfp4"  # MX data by its later parameter records
LOAD_DATA = _copy_op(
    "load_data",
    encode=_encode_load_data,
    meaning=_load_data,
    cost=Move(),
    params=Fractals,
    types=Paths(
        {
            **dict.fromkeys([("GM", "L1"), ("GM", "L0A"), ("GM", "L0B")], Each(_PLAIN, v310p=_NARROW, v950=_WITH_MX)),
            **dict.fromkeys(
                [("L1", "L0A"), ("L1", "L0B")], Each(f"int4 {_PLAIN}", v310p=f"int4 {_NARROW}", v950=_WITH_MX)
            ),
        },
        "Use data_copy.",
    ),
    fields=_FIELDS,
)


class SquareFields(NamedTuple):
    first: int
    repeats: int
    src_stride: int  # in squares
    dst_gap: int
    dst_fractal_gap: int
    descending: bool


def fractals_in_square(dtype: DataType) -> int:
    return {4: 4, 16: 1}.get(dtype.bits, 2)


def _encode_squares(call: Encoding, dst: Ref, src: Ref, gm: GmAccess, given: SquareFields) -> Instruction | None:
    """Each repeat transposes a square: one fractal of a 16-bit type, four of int4, and two of the others."""
    parts = fractals_in_square(src.dtype)
    first, count = call.field("start_index", given.first), call.field("repeat_times", given.repeats)
    square, step = parts * FRACTAL_BYTES, call.field("src_stride", given.src_stride) * (-1 if given.descending else 1)
    target = strided(
        FRACTAL_BYTES,
        (count, (1 + call.field("dst_gap", given.dst_gap)) * FRACTAL_BYTES),
        (parts, (1 + call.field("dst_frac_gap", given.dst_fractal_gap, parts > 1)) * FRACTAL_BYTES),
    )
    source = Pattern(((first * square, square),), ((count, step * square),))
    return move(call, dst.shaped(target), src.shaped(source), gm)


def transpose_squares(run: Execution) -> None:
    values = run.read(run.srcs[0])
    if values.itemsize == 4:  # its two fractals lie side by side, and those of 8-bit types one above the other
        values = values.reshape(-1, 2, 2, 8, 8).transpose(0, 2, 1, 4, 3)
    elif values.itemsize < 4:
        side = c0(run.srcs[0].dtype)
        values = values.reshape(-1, side, side).transpose(0, 2, 1)
    run.write_bytes(pack(np.ascontiguousarray(values)))


SQUARE_TYPES = f"{BYTES} fp16 bf16 int32 uint32 fp32"
LOAD_DATA_WITH_TRANSPOSE = _copy_op(
    "load_data_with_transpose",
    encode=_encode_squares,
    meaning=transpose_squares,
    cost=Move(),
    types=Paths(
        {
            ("L1", "L0A"): Each(SQUARE_TYPES, v310p=NOTHING, v950=NOTHING),
            ("L1", "L0B"): Each(f"int4 {SQUARE_TYPES}", v310p=NOTHING, v950=SQUARE_TYPES),
        },
        "Use load_data with if_transpose, or load_tile.",
    ),
    fields=_FIELDS,
    overlap=Overlap.DISTINCT,
)


class Tile(NamedTuple):
    rows: int
    k: int
    transposed: bool


def _encode_load_tile(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, rows: int, k: int, src_rows: int, transposed: bool
) -> Instruction | None:
    if transposed and src.dtype.bits != 16 and call.architecture.transposes_only_16_bits:
        call.report("unsupported", f"{call.chip.name} transposes only 16-bit types, not {src.dtype}. {_TURN_IN_UB}")
    height, width = (k, rows) if transposed else (rows, k)
    source = strided(height * BLOCK_BYTES, (ceildiv(width, c0(src.dtype)), src_rows * BLOCK_BYTES))
    return move(call, fractals(dst, rows, k), src.shaped(source), gm, Tile(rows, k, transposed))


def _load_tile(run: Execution) -> None:
    src, (rows, k, transposed) = run.srcs[0], run.params
    width, height = c0(src.dtype), k if transposed else rows
    matrix = run.read(src).reshape(-1, height, width).transpose(1, 0, 2).reshape(height, -1)
    padded = np.zeros((align_up(rows, 16), align_up(k, width)), matrix.dtype)
    padded[:rows, :k] = (matrix.T if transposed else matrix)[:rows, :k]
    along_k = run.dst.buffer.memory == "L0A" and run.architecture.l0a_order == "Zz"
    run.write(padded.reshape(-1, 16, ceildiv(k, width), width).transpose((0, 2, 1, 3) if along_k else (2, 0, 1, 3)))


LOAD_TILE = _copy_op("load_tile", encode=_encode_load_tile, meaning=_load_tile, cost=Move(), params=Tile)


def _encode_copy_scales(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, rows: int, width: int, pitch: int
) -> Instruction | None:
    return move(call, dst.elements(rows * width), src.shaped(strided(width, (rows, pitch))), gm)


def _encode_load_scales(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, rows: int, k: int, pitch: int
) -> Instruction | None:
    if mxfp8.name not in call.chip.cube_k_per_cycle:
        call.report("unsupported", f"{call.op} moves MX scales, and {call.chip.name} has no MX types. Use a 950.")
    return move(call, scales_of(call, dst, rows, k), src.shaped(strided(scale_bytes(k), (rows, pitch))), gm)


COPY_SCALES = _copy_op(
    "copy_scales", encode=_encode_copy_scales, meaning=copy_bytes, cost=Move(transfer_costs.gathering_load)
)
LOAD_SCALES = _copy_op(
    "load_scales", encode=_encode_load_scales, meaning=copy_bytes, cost=Move(), src_alignment=lambda _: 2
)
