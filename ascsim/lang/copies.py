"""DataCopy and DataCopyPad. Their "strides" are gaps, from the end of one burst to the start of the next."""

from typing import Any

from ascsim.arith import align_up, ceildiv
from ascsim.dtypes import DataType
from ascsim.errors import KernelError
from ascsim.lang.core import Core, current
from ascsim.lang.params import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    Nd2NzParams,
)
from ascsim.lang.tensors import GlobalTensor, LocalTensor, Ref, operand
from ascsim.program.instruction import Instruction, Kind, Operand, Pipe
from ascsim.program.pattern import BLOCK_BYTES, contiguous, strided

Tensor = LocalTensor | GlobalTensor
Modes = tuple[bool, str | None]  # L2 bypass, atomic mode

_PATHS = {
    ("GM", "UB"): Pipe.MTE2,
    ("GM", "L1"): Pipe.MTE2,
    ("GM", "L0A"): Pipe.MTE2,
    ("GM", "L0B"): Pipe.MTE2,
    ("UB", "GM"): Pipe.MTE3,
    ("L1", "GM"): Pipe.MTE3,
    ("UB", "UB"): Pipe.V,
    ("L1", "L0A"): Pipe.MTE1,
    ("L1", "L0B"): Pipe.MTE1,
    ("L1", "MXA"): Pipe.MTE1,
    ("L1", "MXB"): Pipe.MTE1,
    ("L1", "BT"): Pipe.MTE1,
    ("L0C", "GM"): Pipe.FIX,
}


def emit_move(build: Any, dst: Tensor, src: Tensor, *args: Any, scalar: Any = None) -> None:
    """Issue a copy. `build` gets the two tensors, their modes and `args`."""
    core = current()
    gm: GlobalTensor | None = None
    modes: Modes = False, None
    if type(src) is GlobalTensor:
        gm, modes = src, (src.bypass, None)
        if src.buffer in core.recording.known:
            core.edit()["holds_known_values"] = True
    elif type(dst) is GlobalTensor:
        gm, modes = dst, (dst.bypass, core.books.get("atomic"))
    try:
        refs = dst.ref, src.ref
    except AttributeError:
        raise KernelError(
            "a copy takes a LocalTensor or a GlobalTensor; wrap an argument with set_global_buffer"
        ) from None
    core.emit(build, (*refs, modes, *args), gm, scalar)


def move(core: Core, op: str, dst: Operand, src: Operand, modes: Modes, **params: Any) -> Instruction | None:
    """The instruction that moves `src` to `dst`, on the pipe that serves their memories."""
    path = src.buffer.memory, dst.buffer.memory
    pipe = _PATHS.get(path)
    if pipe is None or (pipe == Pipe.FIX) != (op == "fixpipe"):
        core.report("unsupported", f"{op} from {path[0]} to {path[1]} is not a path that ascsim models.")
        return None
    if not src.pattern.nbytes:
        return None
    if dst.dtype is not src.dtype and op not in ("fixpipe", "load_bias"):
        # Bytes and 16-bit integers often stand in for a workspace, or for a type that NumPy lacks.
        stands_in = any(o.buffer.memory == "GM" and not o.dtype.is_float and o.dtype.bits <= 16 for o in (src, dst))
        core.report(
            "unsupported",
            f"{op} does not convert, but '{src.buffer.label}' is {src.dtype} and '{dst.buffer.label}' is {dst.dtype}. "
            "Give them one type, and use cast or reinterpret_cast in UB.",
            "warning" if stands_in else "error",
        )
    if "GM" in path:
        return Instruction(op, Kind.TRANSFER, pipe, dst, (src,), {"l2_bypass": modes[0], "atomic": modes[1], **params})
    if pipe == Pipe.V:
        lanes = 256 // src.dtype.sizeof()
        starts, lengths = src.pattern.merged().intervals()
        repeats = len(starts) * ceildiv(int(lengths[0]), 256)
        params |= {"repeats": repeats, "lanes": lanes, "useful_lanes": src.pattern.nbytes // src.dtype.sizeof()}
    return Instruction(op, Kind.COMPUTE, pipe, dst, (src,), params)


def data_copy(
    dst: Tensor,
    src: Tensor,
    count: int | DataCopyParams | Nd2NzParams | None = None,
    *,
    repeat_params: DataCopyParams | Nd2NzParams | None = None,
    intri_params: DataCopyParams | Nd2NzParams | None = None,
) -> None:
    """Copy `count` elements, rounded down to 32 bytes, or the bursts that a parameter record describes."""
    how = count if count is not None else repeat_params or intri_params
    if isinstance(how, DataCopyParams):
        emit_move(_bursts, dst, src, *how.values()[:4])
    elif isinstance(how, Nd2NzParams):
        emit_move(_nd2nz, dst, src, *how.values())
    elif how is None:
        raise KernelError("data_copy needs a count, a DataCopyParams or an Nd2NzParams")
    else:
        emit_move(_counted, dst, src, how)


def _counted(core: Core, dst: Ref, src: Ref, modes: Modes, count: int) -> Instruction | None:
    asked = src[2].nbytes(count)
    blocks, dropped = divmod(asked, BLOCK_BYTES)
    if dropped and asked > 0:
        fix = (
            "Use data_copy_pad, which takes a length in bytes."
            if core.chip.padded_copy
            else f"{core.chip.name} has no padded copy: move the last 32 bytes again, overlapping the rest."
        )
        core.report(
            "truncated-copy",
            f"data_copy of {count:,} {src[2]} elements to '{dst[0].label}' moves {asked - dropped:,} of {asked:,} "
            f"bytes and drops {dropped}, because it rounds down to 32. {fix}",
        )
    return _bursts(core, dst, src, modes, 1, blocks, 0, 0)


def _bursts(
    core: Core, dst: Ref, src: Ref, modes: Modes, count: int, blocks: int, src_gap: int, dst_gap: int
) -> Instruction | None:
    count, blocks = core.check_field("block_count", count, 12), core.check_field("block_len", blocks, 16)
    src_gap, dst_gap = core.check_field("src_stride", src_gap, 16), core.check_field("dst_stride", dst_gap, 16)
    length = blocks * BLOCK_BYTES
    source = operand(src, strided(length, (count, length + src_gap * BLOCK_BYTES)))
    if dst[0].memory == "BT" and dst[2] is not src[2]:  # a 16-bit bias widens on its way in
        target = operand(dst, contiguous(count * length * dst[2].bits // src[2].bits))
        return move(core, "load_bias", target, source, modes)
    return move(
        core, "data_copy", operand(dst, strided(length, (count, length + dst_gap * BLOCK_BYTES))), source, modes
    )


def _nd2nz(core: Core, dst: Ref, src: Ref, modes: Modes, *fields: int) -> Instruction | None:
    matrices, rows, columns, src_matrix, pitch, c0_stride, row_stride, dst_matrix = fields
    matrices, columns = core.check_field("nd_num", matrices, 12), core.check_field("d_value", columns, 16)
    pitch = core.check_field("src_d_value", pitch, 16, "Copy row by row.")
    if not 0 <= rows <= 16384:
        core.report("field-range", f"n_value is {rows:,}, but an ND-to-NZ copy takes 0 to 16,384 rows. Split the call.")
        rows = min(max(rows, 0), 16384)
    size = src[2].nbytes
    blocks = ceildiv(size(columns), BLOCK_BYTES)
    source = strided(size(columns), (matrices, size(src_matrix)), (rows, size(pitch)))
    target = strided(
        BLOCK_BYTES, (matrices, size(dst_matrix)), (blocks, c0_stride * BLOCK_BYTES), (rows, row_stride * BLOCK_BYTES)
    )
    return move(core, "nd2nz", operand(dst, target), operand(src, source), modes)


def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyParams,
    pad_params: DataCopyPadExtParams | DataCopyPadParams | None = None,
) -> None:
    """Copy bursts of any byte length. In UB, every burst starts on a 32-byte block."""
    is_pad, left, right, value = pad_params.values()[-4:] if pad_params else (False, 0, 0, 0)
    wide = isinstance(data_copy_params, DataCopyExtParams)
    emit_move(_padded, dst, src, wide, is_pad, left, right, *data_copy_params.values()[:4], scalar=value)


def _padded(
    core: Core, dst: Ref, src: Ref, modes: Modes, wide: bool, is_pad: bool, left: int, right: int, *fields: int
) -> Instruction | None:
    if not core.chip.padded_copy:
        core.report("unsupported", f"{core.chip.name} has no padded copy. Use data_copy on whole 32-byte blocks.")
    count, length, src_gap, dst_gap = fields
    advice = "Split the call." if wide else "Use DataCopyExtParams."
    count = core.check_field("block_count", count, 12)
    length = core.check_field("block_len", length, 21 if wide else 16, advice)
    if not (src_gap < 0 and core.chip.register_vector):
        src_gap = core.check_field("src_stride", src_gap, 32 if wide else 16, advice)
    dst_gap = core.check_field("dst_stride", dst_gap, 32 if wide else 16, advice)
    size = src[2].sizeof()
    if length % size:
        core.report("misaligned", f"block_len is {length} bytes, which is not a whole number of {src[2]} elements.")
    if src[0].memory != "GM":
        pitch = align_up(length, BLOCK_BYTES) + src_gap * BLOCK_BYTES
        target, source = strided(length, (count, length + dst_gap)), strided(length, (count, pitch))
        return move(core, "data_copy_pad", operand(dst, target), operand(src, source), modes)
    if max(left, right) * size > BLOCK_BYTES or min(left, right) < 0:
        core.report("field-range", f"pads of {left} and {right} {src[2]} elements: each may be 0 to 32 bytes.")
        left, right = max(left, 0), max(right, 0)
    row = align_up((left + right) * size + length, BLOCK_BYTES)
    target, source = strided(row, (count, row + dst_gap * BLOCK_BYTES)), strided(length, (count, length + src_gap))
    filler = "first" if not (left or right) else "value" if is_pad else "arbitrary"
    return move(
        core, "data_copy_pad", operand(dst, target), operand(src, source), modes, left_bytes=left * size, filler=filler
    )


def set_atomic_add(dtype: DataType | None = None) -> None:
    """Make later stores to GM accumulate, in the type of their target."""
    current().edit()["atomic"] = "add"


def set_atomic_max(dtype: DataType | None = None) -> None:
    current().edit()["atomic"] = "max"


def set_atomic_min(dtype: DataType | None = None) -> None:
    current().edit()["atomic"] = "min"


def set_atomic_none() -> None:
    current().edit().pop("atomic", None)
