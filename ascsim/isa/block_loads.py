"""The 950's own loads of fractals: LoadData2DParamsV2, which moves a block of them, and LoadData2dTransposeParamsV2."""

from typing import NamedTuple

from ascsim.hardware.fractals import FRACTAL_BYTES, c0
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Move
from ascsim.isa.execution import Execution
from ascsim.isa.loads import SQUARE_TYPES, Fractals, fractals_in_square, transpose_squares
from ascsim.isa.moves import COPY_PIPES, GmAccess, copy_bytes, move
from ascsim.isa.op import Encoding, Field, Op, Overlap, Ref, bits
from ascsim.isa.types import NOTHING, Paths
from ascsim.program.instruction import Instruction
from ascsim.program.pattern import BLOCK_BYTES, Pattern, strided


class BlockFields(NamedTuple):
    """In fractals. Those of a column, which runs down m, lie end to end, and the strides are between columns."""

    m_start: int
    k_start: int
    m_step: int
    k_step: int
    src_stride: int
    dst_stride: int
    transposed: bool
    sid: int


def _encode_block(call: Encoding, dst: Ref, src: Ref, gm: GmAccess, given: BlockFields) -> Instruction | None:
    down, across = call.field("m_step", given.m_step), call.field("k_step", given.k_step)
    src_stride = given.src_stride if src.memory == "GM" else call.field("src_stride", given.src_stride)
    first = call.field("k_start_position", given.k_start) * abs(src_stride)
    first += call.field("m_start_position", given.m_start)
    source = Pattern(((first * FRACTAL_BYTES, down * FRACTAL_BYTES),), ((across, src_stride * FRACTAL_BYTES),))
    transposed = bool(given.transposed) and src.memory == "L1"
    if given.transposed and not transposed:
        call.report("unsupported", f"load_data does not transpose on the way from {src.memory}. Do it from L1 to L0.")
    rows, columns = 16 * down, across
    if transposed:
        if not _holds_whole_squares(call, src, down, across):
            return None
        rows, columns = c0(src.dtype) * across, 16 * down // c0(src.dtype)
    target = strided(rows * BLOCK_BYTES, (columns, call.field("dst_stride", given.dst_stride) * FRACTAL_BYTES))
    return move(call, dst.shaped(target), src.shaped(source), gm, Fractals(transposed))


def _holds_whole_squares(call: Encoding, src: Ref, down: int, across: int) -> bool:
    name, step = ("k_step", across) if src.dtype.bits > 16 else ("m_step", down)
    unit = max(16 // c0(src.dtype), c0(src.dtype) // 16)
    if step % unit:
        call.report("field-range", f"{name} is {step}, but to transpose {src.dtype} it must be a multiple of {unit}.")
    return not step % unit


def _load_block(run: Execution) -> None:
    if not run.params.transposed:
        return copy_bytes(run)
    src = run.srcs[0]
    width, ((across, _),) = c0(src.dtype), src.pattern.loops
    transposed = run.read(src).reshape(across, -1, width).transpose(0, 2, 1).reshape(across * width, -1, width)
    return run.write(transposed.transpose(1, 0, 2))


LOAD_DATA_V2 = Op(
    "load_data_v2",
    pipes=COPY_PIPES,
    operands=("dst", "src"),
    encode=_encode_block,
    meaning=_load_block,
    cost=Move(),
    params=Fractals,
    types=Paths(
        dict.fromkeys([("GM", "L1"), ("L1", "L0A"), ("L1", "L0B")], Each(NOTHING, v950=f"{SQUARE_TYPES} mxfp8 mxfp4")),
        "LoadData2DParamsV2 is for the 950, from GM to L1 and from L1 to L0.",
    ),
    fields={
        **dict.fromkeys(["m_start_position", "k_start_position"], bits(32)),
        **dict.fromkeys(["m_step", "k_step"], bits(8)),
        "src_stride": Field(65535, low=-32768),
        "dst_stride": bits(16),
    },
    overlap=Overlap.DISTINCT,
)


class SquareFieldsV2(NamedTuple):
    """All in fractals, so the parts of a square need not lie together."""

    first: int
    repeats: int
    src_stride: int
    dst_gap: int
    dst_fractal_gap: int
    src_fractal_gap: int
    descending: bool


def _encode_squares(call: Encoding, dst: Ref, src: Ref, gm: GmAccess, given: SquareFieldsV2) -> Instruction | None:
    parts, count = fractals_in_square(src.dtype), call.field("repeat_times", given.repeats)

    def stride_of(name: str, gap: int, is_used: bool = True) -> int:
        return (1 + call.field(name, gap, is_used)) * FRACTAL_BYTES

    if given.descending:
        message = "the library does not pass addr_mode on, so the source is read upward. Leave it at 0."
        call.report("unsupported", message, "warning")
    source = Pattern(
        ((call.field("start_index", given.first) * FRACTAL_BYTES, FRACTAL_BYTES),),
        (
            (count, call.field("src_stride", given.src_stride) * FRACTAL_BYTES),
            (parts, stride_of("src_frac_gap", given.src_fractal_gap, parts > 1)),
        ),
    )
    target = strided(
        FRACTAL_BYTES,
        (count, stride_of("dst_gap", given.dst_gap)),
        (parts, stride_of("dst_frac_gap", given.dst_fractal_gap, parts > 1)),
    )
    return move(call, dst.shaped(target), src.shaped(source), gm)


LOAD_DATA_WITH_TRANSPOSE_V2 = Op(
    "load_data_with_transpose_v2",
    pipes=COPY_PIPES,
    operands=("dst", "src"),
    encode=_encode_squares,
    meaning=transpose_squares,
    cost=Move(),
    types=Paths(
        {("L1", "L0B"): Each(NOTHING, v950=SQUARE_TYPES)}, "LoadData2dTransposeParamsV2 is for the 950, from L1 to L0B."
    ),
    fields={
        "repeat_times": bits(8),
        **dict.fromkeys(["start_index", "src_stride", "dst_gap", "dst_frac_gap", "src_frac_gap"], bits(16)),
    },
    overlap=Overlap.DISTINCT,
)
