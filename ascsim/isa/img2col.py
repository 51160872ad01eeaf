"""LoadData with LoadData3DParamsV2, which unrolls a feature map into L0A or L0B. windows.py has its geometry."""

from typing import NamedTuple

import numpy as np

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType
from ascsim.hardware.chip import Chip
from ascsim.hardware.fractals import FRACTAL_BYTES, c0
from ascsim.isa.architecture import Architecture, Each, architecture_of
from ascsim.isa.costs import Move
from ascsim.isa.execution import Execution
from ascsim.isa.loads import SQUARE_TYPES
from ascsim.isa.op import Encoding, Op, Overlap, Ref, bits
from ascsim.isa.types import NOTHING
from ascsim.isa.windows import Window, gather_of
from ascsim.program.access import unpack
from ascsim.program.instruction import Instruction, Kind, Memory, Pipe
from ascsim.program.pattern import BLOCK_BYTES, Pattern, contiguous, strided

_MOST_BYTES = 1 << 22  # far beyond any L0, and still quick to work out
_WIDE = "fp16 bf16 int32 uint32 fp32"
_ON_950 = f"{SQUARE_TYPES} int16 uint16 mxfp8"
_TYPES = {
    False: Each(f"int4 {SQUARE_TYPES}", v310p=NOTHING, v950=_ON_950),
    True: Each(_WIDE, v310p=NOTHING, v950=_ON_950),
}  # by whether it transposes


class FeatureMap(NamedTuple):
    height: int
    width: int
    pad_left: int
    pad_right: int
    pad_top: int
    pad_bottom: int


class Repeats(NamedTuple):
    stride: int = 0  # in fractals
    times: int = 1
    along_k: int = 0
    dst_stride: int = 0  # between the target's columns of fractals, where the architecture has one


class ImageRegisters(NamedTuple):
    """What the instruction takes from the core."""

    feature_map: FeatureMap
    padding_bits: int
    repeats: Repeats
    boundary: int


class ImageFields(NamedTuple):
    """The instruction's own."""

    channels: int
    k_extension: int
    m_extension: int
    k_start: int
    m_start: int
    stride_w: int
    stride_h: int
    filter_w: int
    filter_h: int
    dilation_w: int
    dilation_h: int
    transposed: int
    filter_w_high: int  # adds 256
    filter_h_high: int
    uses_right_map: int


class Unrolling(NamedTuple):
    window: tuple[object, ...]  # a Window, though a saved one comes back as a plain tuple
    transposed: bool
    padding_bits: int


def _encode(call: Encoding, dst: Ref, src: Ref, given: ImageFields, registers: ImageRegisters) -> Instruction | None:
    if src.memory != "L1" or dst.memory not in ("L0A", "L0B") or dst.dtype is not src.dtype:
        found = f"{src.dtype} in {src.memory} to {dst.dtype} in {dst.memory}"
        call.report("unsupported", f"{call.op} moves one type from L1 to L0A or L0B, and not {found}.")
        return None
    window = _window(call, src, given, registers)
    if _is_empty(window) or not _is_sound(call, window, src.dtype):
        return None
    params = Unrolling(window, bool(given.transposed) or dst.memory == "L0B", registers.padding_bits)
    target = _target(call, dst, _fractals(window, params.transposed, src.dtype), params, registers.repeats.dst_stride)
    source = gather_of(window).source
    srcs = (src.shaped(source),) if source.runs else ()
    return Instruction(call.op, Kind.COMPUTE, Pipe.MTE1, dst.shaped(target), srcs, params)


def _window(call: Encoding, src: Ref, given: ImageFields, registers: ImageRegisters) -> Window:
    image, repeats, size, field = registers.feature_map, registers.repeats, src.dtype.nbytes, call.field
    left, right, top, bottom = (field("an entry of pad_list", pad) for pad in image[2:])
    times, step = field("repeat_time", repeats.times), field("repeat_stride", repeats.stride)
    m_repeats, k_repeats = (1, times) if repeats.along_k else (times, 1)
    return Window(
        height=field("l1_h", image.height),
        width=field("l1_w", image.width),
        pads=(left, right, top, bottom),
        channel_bytes=size(field("channel_size", given.channels)),
        filter=(
            field("filter_h", given.filter_h) + 256 * bool(given.filter_h_high),
            field("filter_w", given.filter_w) + 256 * bool(given.filter_w_high),
        ),
        strides=(field("stride_h", given.stride_h) or 1, field("stride_w", given.stride_w) or 1),
        dilations=(field("dilation_filter_h", given.dilation_h), field("dilation_filter_w", given.dilation_w)),
        m_range=(field("m_start_pt", given.m_start), field("m_extension", given.m_extension), m_repeats, step * 16),
        k_range=(
            size(field("k_start_pt", given.k_start)),
            size(field("k_extension", given.k_extension)),
            k_repeats,
            step * BLOCK_BYTES,
        ),
        address=src.address,
        boundary=registers.boundary,
    )


def _is_empty(window: Window) -> bool:
    sizes = window.height, window.width, window.channel_bytes, *window.filter
    return not all((*sizes, *window.m_range[1:3], *window.k_range[1:3]))


def _is_sound(call: Encoding, window: Window, dtype: DataType) -> bool:
    (rows, row_bytes), width = window.shape, c0(dtype)
    spares = [count for count in (4, 8, 16, 32) if count < width and dtype.nbytes(count) >= 4]
    if window.piece_bytes not in (BLOCK_BYTES, *map(dtype.nbytes, spares)):
        message = f"channel_size must be a multiple of {width} for {dtype}, or that plus one of {spares}."
    elif window.k_range[0] % BLOCK_BYTES:
        message = f"k_start_pt must be a multiple of {width} for {dtype}."
    elif min(window.places) <= 0:
        message = f"the filter, dilated, does not fit the padded feature map of {window.height} x {window.width}."
    elif window.boundary and window.address >= window.boundary:
        message = f"the source starts at {window.address:,} in L1, past the boundary of {window.boundary:,}."
    elif rows * row_bytes > _MOST_BYTES:
        message = f"the extensions and repeats come to {rows * row_bytes:,} bytes, which no L0 holds."
    else:
        return True
    call.report("field-range", message)
    return False


def _fractals(window: Window, transposed: bool, dtype: DataType) -> tuple[int, int]:
    """How many the target has, down and across."""
    rows, row_bytes = window.shape
    columns = row_bytes * 8 // dtype.bits
    rows, columns = (columns, rows) if transposed else (rows, columns)
    return ceildiv(rows, 16), ceildiv(columns, c0(dtype))


def _runs_along_k(memory: Memory, architecture: Architecture) -> bool:
    return memory == "L0A" and architecture.l0a_order == "Zz"


def _target(call: Encoding, dst: Ref, fractals: tuple[int, int], params: Unrolling, dst_stride: int) -> Pattern:
    down, across = fractals
    if _runs_along_k(dst.memory, call.architecture):
        pitch = align_up(across, 2) if params.transposed and dst.dtype.bits == 32 else across  # k is padded to 16
        if pitch != across:
            call.notes.append("a transposing load pads k to 16 in L0A, so give mmad k_direction_align=True.")
        return strided(across * FRACTAL_BYTES, (down, pitch * FRACTAL_BYTES)).merged()
    if call.architecture.loads_fractals_by_column and across > 1:
        if stride := call.field("dst_stride", dst_stride):
            return strided(down * FRACTAL_BYTES, (across, stride * FRACTAL_BYTES)).merged()
        cure = f"Call set_load_data_repeat_with_stride first, with dst_stride={down}."
        call.report("unsupported", f"{call.op} on {call.chip.name} needs a dst_stride, and has none. {cure}")
    return contiguous(down * across * FRACTAL_BYTES)


def _unroll(run: Execution) -> None:
    (window, transposed, padding_bits), dtype = run.params, run.dst.dtype
    element = (padding_bits % (1 << 8 * dtype.sizeof())).to_bytes(dtype.sizeof(), "little")
    padding = np.resize(np.frombuffer(element, np.uint8), window.piece_bytes)
    # The padding comes last, which is where the index PADDING points.
    pieces = np.concatenate([*map(run.read_bytes, run.srcs), padding]).reshape(-1, window.piece_bytes)
    matrix = unpack(pieces[gather_of(window).pieces].reshape(window.shape), dtype)
    matrix = matrix.T if transposed else matrix
    down, across = _fractals(window, transposed, dtype)
    padded = np.zeros((down * 16, across * c0(dtype)), matrix.dtype)
    padded[: len(matrix), : matrix.shape[1]] = matrix
    order = (0, 2, 1, 3) if _runs_along_k(run.dst.buffer.memory, run.architecture) else (2, 0, 1, 3)
    run.write(padded.reshape(down, 16, across, -1).transpose(order))


def _types(instruction: Instruction, chip: Chip) -> str | None:
    assert instruction.dst is not None
    dtype, transposed = instruction.dst.dtype, instruction.params.transposed
    listed = _TYPES[transposed][architecture_of(chip)].split()
    if dtype.name in listed:
        return None
    how = "that transposes, as each one to L0B does, " * transposed
    return f"{chip.name} has no {instruction.op} {how}on {dtype}, only on {', '.join(listed)}."


LOAD_DATA_3D = Op(
    "load_data_3d",
    pipes=(Pipe.MTE1,),
    operands=("dst", "src"),
    encode=_encode,
    meaning=_unroll,
    cost=Move(),
    params=Unrolling,
    types=_types,
    fields={
        **dict.fromkeys(["l1_h", "l1_w", "m_start_pt"], bits(15)),
        **dict.fromkeys(["channel_size", "k_extension", "m_extension", "k_start_pt"], bits(16)),
        **dict.fromkeys(["repeat_stride", "dst_stride"], bits(16)),
        **dict.fromkeys(["stride_w", "stride_h"], bits(6)),
        **dict.fromkeys(["filter_w", "filter_h", "dilation_filter_w", "dilation_filter_h"], bits(8)),
        **dict.fromkeys(["an entry of pad_list", "repeat_time"], bits(8)),
    },
    overlap=Overlap.DISTINCT,
)
