"""Which sums Fixpipe reads from L0C, and how it lays them out: in rows, in columns or in fractals."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType, float32
from ascsim.isa.architecture import Architecture
from ascsim.isa.enums import QuantModes
from ascsim.isa.op import Encoding, Ref
from ascsim.program.access import Array
from ascsim.program.instruction import Memory
from ascsim.program.pattern import BLOCK_BYTES, Pattern, strided

ROW_BYTES = 64  # in L0C: 16 sums
SPLIT_M, SPLIT_N = 1, 2  # the values of dual_dst_ctl


class CO2Layout(IntEnum):
    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


class FixpipeFields(NamedTuple):
    n: int
    m: int
    src_rows: int
    dst_pitch: int  # between rows, columns, or columns of fractals
    quant: QuantModes
    deq_scalar: int
    matrices: int
    src_matrix_stride: int
    dst_matrix_stride: int
    relu: bool
    unit_flag: int
    splits_channels: bool
    layout: CO2Layout = CO2Layout.ROW_MAJOR
    src_row_stride: int = 1  # it counts only towards columns
    dual: int = 0  # towards UB: SPLIT_M or SPLIT_N gives each AIV half
    sub_block: int = 0  # or else which of them gets it all
    has_barrier: bool = True  # the library's Fixpipe begins with one on FIX, and its DataCopy does not


def as_taken(given: FixpipeFields, target: Memory, architecture: Architecture) -> FixpipeFields:
    """Without the fields that have no effect on this path."""
    if given.layout == CO2Layout.NZ or (target == "L1" and not architecture.fixpipe_has_all_layouts):
        return given._replace(layout=CO2Layout.NZ, matrices=1, src_row_stride=1)
    if given.layout == CO2Layout.ROW_MAJOR and given.src_row_stride != 1:
        return given._replace(src_row_stride=1)
    return given


def checked_fields(call: Encoding, dst: Ref, src: Ref, given: FixpipeFields) -> FixpipeFields:
    """With the sizes that the hardware sees."""
    is_nz = given.layout == CO2Layout.NZ
    if given.layout == CO2Layout.COLUMN_MAJOR and not call.architecture.fixpipe_has_all_layouts:
        call.report("unsupported", f"fixpipe on {call.chip.name} cannot write columns. Swap and transpose A and B.")
    if given.src_row_stride != 1 and given.unit_flag:
        call.report("unsupported", "fixpipe cannot follow the unit flag unless src_nz_c0_stride is 1.")
    splits = bool(given.splits_channels) and _can_split(call, dst, src, given)
    n, unit = call.field("n_size", given.n), 8 if splits else 16
    if is_nz and n % unit:
        call.report("field-range", f"n_size is {n}, but an NZ target takes a multiple of {unit}. Round it up.")
        n = align_up(n, unit)
    m = call.field("the m_size of an NZ target" if is_nz else "m_size", given.m)
    return given._replace(n=n, m=m, matrices=call.field("nd_num", given.matrices), splits_channels=splits)


def share_of_each(call: Encoding, dst: Ref, src: Ref, given: FixpipeFields) -> FixpipeFields:
    """The fields as one of two AIVs sees them."""
    if given.dual not in (SPLIT_M, SPLIT_N):
        call.report("field-range", f"dual_dst_ctl is {given.dual}. It is 1 to split m, 2 to split n, or else 0.")
    if dst.memory != "UB" or dst.dtype is not src.dtype or given.relu or given.layout == CO2Layout.COLUMN_MAJOR:
        call.report("unsupported", "dual_dst_ctl is for rows or fractals in UB, with no conversion and no ReLU.")
    name, size, unit = ("n_size", given.n, 32) if given.dual == SPLIT_N else ("m_size", given.m, 2)
    if size % unit:
        call.report("field-range", f"{name} is {size}, and dual_dst_ctl splits a multiple of {unit}. Round it up.")
    return given._replace(n=size // 2) if given.dual == SPLIT_N else given._replace(m=size // 2)


def _can_split(call: Encoding, dst: Ref, src: Ref, given: FixpipeFields) -> bool:
    if given.layout != CO2Layout.NZ:
        written = "rows" if given.layout == CO2Layout.ROW_MAJOR else "columns"
        message = f"is_channel_split is for an NZ target, and this fixpipe writes {written}."
    elif not dst.dtype is src.dtype is float32:
        message = f"is_channel_split is for fp32, and this fixpipe turns {src.dtype} into {dst.dtype}."
    else:
        if given.unit_flag:
            call.report("unsupported", "is_channel_split cannot follow the unit flag. Use an M_FIX flag.")
        return True
    call.report("unsupported", f"{message} Leave it off.")
    return False


def fractal_width(dtype: DataType, given: FixpipeFields) -> int:
    """Two fractals of 8-bit results always merge into one."""
    return 8 if given.splits_channels else 32 if dtype.bits == 8 else 16


def source_pattern(call: Encoding, given: FixpipeFields) -> Pattern:
    """Its loops are always over matrices, and then over columns of 16."""
    columns, unit = ceildiv(given.n, 16), call.architecture.matrix_stride_rows * ROW_BYTES
    loops = (
        (given.matrices, call.field("src_nd_stride", given.src_matrix_stride, given.matrices > 1) * unit),
        (columns, call.field("src_stride", given.src_rows, columns > 1) * ROW_BYTES),
    )
    step = call.field("src_nz_c0_stride", given.src_row_stride) * ROW_BYTES
    if step == ROW_BYTES:
        return strided(given.m * ROW_BYTES, *loops)
    return Pattern(tuple((row * step, ROW_BYTES) for row in range(given.m)), loops)


def target_pattern(call: Encoding, dtype: DataType, given: FixpipeFields) -> Pattern:
    if given.layout == CO2Layout.NZ:
        return _in_fractals(call, dtype, given)
    lines, length = (given.m, given.n) if given.layout == CO2Layout.ROW_MAJOR else (given.n, given.m)
    return strided(
        dtype.nbytes(length),
        (given.matrices, dtype.nbytes(call.field("dst_nd_stride", given.dst_matrix_stride, given.matrices > 1))),
        (lines, dtype.nbytes(call.field("dst_stride", given.dst_pitch, lines > 1))),
    )


def _in_fractals(call: Encoding, dtype: DataType, given: FixpipeFields) -> Pattern:
    width, in_elements = fractal_width(dtype, given), call.architecture.counts_nz_stride_in_elements
    unit = "elements" if in_elements else f"blocks of {BLOCK_BYTES} bytes"
    call.notes.append(f"fixpipe writes fractals here, and on {call.chip.name} its dst_stride then counts {unit}.")
    stride = call.field("dst_stride", given.dst_pitch, given.n > width)
    pitch = dtype.nbytes(stride) if in_elements else stride * BLOCK_BYTES
    if given.n % width == 0:
        return strided(dtype.nbytes(given.m * width), (given.n // width, pitch))
    widths = [min(width, given.n - start) for start in range(0, given.n, width)]
    return Pattern(tuple((place * pitch, dtype.nbytes(given.m * each)) for place, each in enumerate(widths)))


def arranged(values: Array, layout: CO2Layout, width: int) -> Array:
    """Values by matrix, row and column, in the order in which the target's pattern visits them."""
    if layout == CO2Layout.NZ:
        return np.concatenate([values[..., at : at + width].ravel() for at in range(0, values.shape[-1], width)])
    return values if layout == CO2Layout.ROW_MAJOR else values.transpose(0, 2, 1)
