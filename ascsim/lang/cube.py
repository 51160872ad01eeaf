"""The cube chain: L1 to L0, the multiply, and the write-out.

A fractal is 16 rows of 32 bytes. L0A holds an m x k matrix as [m/16][k/c0][16][c0], L0B holds a k x n matrix as
[k/c0][n/16][16][c0], and L0C holds the result as [n/16][m][16], where c0 is the number of elements in 32 bytes.
"""

from attrs import evolve

from ascsim.arith import align_up, ceildiv
from ascsim.dtypes import mxfp4, mxfp8, mxscale
from ascsim.errors import KernelError
from ascsim.fractals import c0, scale_bytes
from ascsim.lang.copies import Modes, Tensor, emit_move, move
from ascsim.lang.core import Core, current, flag_call
from ascsim.lang.params import FixpipeParamsV220, LoadData2DParams, MmadParams
from ascsim.lang.tensors import GlobalTensor, LocalTensor, Ref, elements, operand
from ascsim.program.instruction import UNIT_FLAG_ID, Buffer, Flag, Instruction, Kind, Memory, Operand, Pipe
from ascsim.program.pattern import BLOCK_BYTES, contiguous, strided

FRACTAL_BYTES = 512
_UNIT_FINAL = 3


def _fractals(ref: Ref, rows: int, k: int) -> Operand:
    return operand(ref, contiguous(ceildiv(rows, 16) * ceildiv(k, c0(ref[2])) * FRACTAL_BYTES))


def load_data(dst: LocalTensor, src: Tensor, params: LoadData2DParams) -> None:
    """Move whole fractals, each optionally transposed."""
    emit_move(_load_data, dst, src, *params.values())


def _load_data(core: Core, dst: Ref, src: Ref, modes: Modes, *fields: int) -> Instruction | None:
    first, count, src_stride, _, dst_gap, transposed, descending = fields
    count = core.check_field("repeat_times", count, 8)
    src_stride, dst_gap = core.check_field("src_stride", src_stride, 16), core.check_field("dst_gap", dst_gap, 16)
    if transposed and src[2].bits != 16:
        core.report("unsupported", f"load_data transposes only 16-bit types, not {src[2]}. Use load_tile.")
    if src[0].memory == "GM" and dst[0].memory != "L1" and core.chip.register_vector:
        core.report("unsupported", f"{core.chip.name} has no path from GM to {dst[0].memory}. Go through L1.")
    step = src_stride * FRACTAL_BYTES * (-1 if descending else 1)
    source = strided(FRACTAL_BYTES, (count, step))._replace(runs=((first * FRACTAL_BYTES, FRACTAL_BYTES),))
    target = strided(FRACTAL_BYTES, (count, (1 + dst_gap) * FRACTAL_BYTES))
    transposed = bool(transposed) and src[2].bits == 16
    return move(core, "load_data", operand(dst, target), operand(src, source), modes, transposed=transposed)


def load_tile(dst: LocalTensor, src: LocalTensor, rows: int, k: int, src_rows: int, transposed: bool = False) -> None:
    """Ours: move `rows` x `k` of an NZ matrix in L1 to L0A or L0B in one instruction. `rows` is m or n.

    The matrix in L1 is `src_rows` high. It has k along its width, or down its height if `transposed`.
    """
    emit_move(_load_tile, dst, src, rows, k, src_rows, transposed)


def _load_tile(
    core: Core, dst: Ref, src: Ref, modes: Modes, rows: int, k: int, src_rows: int, transposed: bool
) -> Instruction | None:
    height, width = (k, rows) if transposed else (rows, k)
    source = strided(height * BLOCK_BYTES, (ceildiv(width, c0(src[2])), src_rows * BLOCK_BYTES))
    shape = {"rows": rows, "k": k, "transposed": transposed}
    return move(core, "load_tile", _fractals(dst, rows, k), operand(src, source), modes, **shape)


def copy_scales(dst: LocalTensor, src: GlobalTensor, rows: int, width: int, src_pitch: int) -> None:
    """Ours: copy `rows` x `width` MX scale bytes from GM to L1, where the rows lie packed."""
    emit_move(_copy_scales, dst, src, rows, width, src_pitch)


def _copy_scales(core: Core, dst: Ref, src: Ref, modes: Modes, rows: int, width: int, pitch: int) -> Instruction | None:
    source = strided(width, (rows, pitch)).merged()
    return move(core, "copy_scales", elements(dst, rows * width), operand(src, source), modes)


def load_scales(dst: LocalTensor, src: LocalTensor, rows: int, k: int, src_pitch: int) -> None:
    """Ours: move the scales of `rows` x `k` from L1 to the scale buffer that goes with `dst` in L0A or L0B."""
    emit_move(_load_scales, dst, src, rows, k, src_pitch)


def _load_scales(core: Core, dst: Ref, src: Ref, modes: Modes, rows: int, k: int, pitch: int) -> Instruction | None:
    source = operand(src, strided(scale_bytes(k), (rows, pitch)))
    return move(core, "load_scales", _scales(core, dst, rows, k), source, modes, src_alignment=2)


def _scales(core: Core, data: Ref, rows: int, k: int) -> Operand:
    """Scales lie at a sixteenth of their data's address."""
    buffer, address, _ = data
    memory: Memory = "MXA" if buffer.memory == "L0A" else "MXB"
    scales = Buffer(f"{buffer.label} scales", memory, buffer.address // 16, buffer.nbytes // 16, "library")
    scales = core.recording.buffers.setdefault((buffer, memory), scales)
    return Operand(scales, address // 16, mxscale, contiguous(rows * scale_bytes(k)))


def mmad(
    dst: LocalTensor,
    fm: LocalTensor,
    filter: LocalTensor,
    bias: LocalTensor | MmadParams | None = None,
    params: MmadParams | None = None,
) -> None:
    """dst = fm x filter, starting from zero, from the old dst, or from a bias row."""
    if isinstance(bias, MmadParams):
        bias, params = None, bias
    if params is None:
        raise KernelError("mmad needs MmadParams")
    core, slot = current(), dst.ref[1]
    # The unit flag hands L0C over block by block. So Fixpipe may start as the final Mmad starts, and an Mmad
    # may start while the previous Fixpipe runs, but not end before it.
    if params.unit_flag == _UNIT_FINAL:
        core.emit(_unit_flag, (Kind.SET, Pipe.M, Pipe.FIX, slot))
        core.edit()["final_mmad"] = params.m, params.n, params.k, fm.dtype.name
    core.emit(_mmad, (dst.ref, fm.ref, filter.ref, bias and bias.ref, *params.values()))
    if params.unit_flag and slot in core.books.get("draining", ()):
        core.emit(_unit_flag, (Kind.WAIT, Pipe.FIX, Pipe.M, slot))
        core.edit()["draining"] -= {slot}


def _unit_flag(core: Core, kind: Kind, source: Pipe, target: Pipe, slot: int) -> Instruction:
    return flag_call(core, "unit_flag", kind, Flag(source, target, UNIT_FLAG_ID + slot))


def _mmad(core: Core, dst: Ref, a: Ref, b: Ref, bias: Ref | None, *fields: int) -> Instruction | None:
    m, n, k = (core.check_field(name, value, 12) for name, value in zip("mnk", fields, strict=False))
    unit_flag, from_table, from_zero = fields[3:]
    memories = dst[0].memory, a[0].memory, b[0].memory, bias[0].memory if bias else "BT"
    if memories != ("L0C", "L0A", "L0B", "BT"):
        core.report("unsupported", f"mmad takes tensors in L0C, L0A, L0B and the bias table, not in {memories}.")
        return None
    if from_table and not from_zero and bias is None:
        core.report("unsupported", "cmatrix_source needs the bias tensor as an argument here.")
    if not (m and n and k):
        return None
    target = elements(dst, align_up(m, 16) * align_up(n, 16))
    srcs = [elements(a, k) if m == 1 else _fractals(a, m, k), _fractals(b, n, k)]
    if a[2] in (mxfp8, mxfp4):
        srcs += [_scales(core, a, m, k), _scales(core, b, n, k)]
    start = "bias" if bias else "zero" if from_zero else "dst"
    if start != "zero":
        srcs.append(elements(bias, n) if bias else target)
    params = {"m": m, "n": n, "k": k, "input": a[2].name, "start": start, "unit_flag": unit_flag, "dst_alignment": 1024}
    return Instruction("mmad", Kind.COMPUTE, Pipe.M, target, tuple(srcs), params)


def fixpipe(dst: GlobalTensor, src: LocalTensor, params: FixpipeParamsV220, scales: LocalTensor | None = None) -> None:
    """Write L0C out row-major, converted to the type of `dst`. Ours: `scales` in L1 multiply its columns."""
    core, slot, factors = current(), src.ref[1], scales and scales.ref
    if params.unit_flag != _UNIT_FINAL:
        emit_move(_fixpipe, dst, src, factors, None, *params.values())
        return
    core.emit(_unit_flag, (Kind.WAIT, Pipe.M, Pipe.FIX, slot))
    emit_move(_fixpipe, dst, src, factors, core.edit().pop("final_mmad", None), *params.values())
    core.emit(_unit_flag, (Kind.SET, Pipe.FIX, Pipe.M, slot))
    core.edit()["draining"] = core.books.get("draining", frozenset()) | {slot}


def _fixpipe(
    core: Core, dst: Ref, src: Ref, modes: Modes, scales: Ref | None, trails: object, *fields: int
) -> Instruction | None:
    n, m, src_rows, pitch, quant, deq_scalar, matrices, src_matrix, dst_matrix, relu, unit_flag = fields
    n = core.check_field("n_size", n, 12)
    if not 0 <= m <= 8192:
        core.report("field-range", f"m_size is {m:,}, but fixpipe writes 0 to 8,192 rows. Split the call.")
        m = min(max(m, 0), 8192)
    size = dst[2].nbytes
    source = strided(m * 64, (matrices, src_matrix * 1024), (ceildiv(n, 16), src_rows * 64))
    target = strided(size(n), (matrices, size(dst_matrix)), (m, size(pitch)))
    extras = {
        "scale_bits": deq_scalar if quant > 2 and not scales else None,
        "relu": relu,
        "unit_flag": unit_flag,
        "trails": trails,
    }
    instruction = move(core, "fixpipe", operand(dst, target), operand(src, source), modes, **extras)
    return evolve(instruction, srcs=(*instruction.srcs, elements(scales, n))) if instruction and scales else instruction
