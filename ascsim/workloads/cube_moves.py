"""The cube's chain for one tile: GM to L1, L1 to L0A and L0B, the product, and L0C out. Callers set the flags.

On a core that has both units, cube_staging.py replaces `load_nd` and `write_out`.
"""

from ascsim import lang as asc
from ascsim.base.arith import align_up
from ascsim.hardware.fractals import SELF_ORDERING_BLOCKS, c0
from ascsim.workloads.kit import Chip, family_of

MAX_PITCH = 65_535  # of an ND to NZ copy in elements, and of a gap in blocks
_NARROWING = {asc.half: asc.QuantModes.F322F16, asc.bfloat16: asc.QuantModes.F322BF16}


def longest_pitch(chip: Chip) -> int:
    """Of an ND to NZ copy. The 950's field is wider."""
    return 2**40 - 1 if family_of(chip) == "950" else MAX_PITCH


def load_nd(
    dst: asc.LocalTensor,
    src: asc.GlobalTensor,
    *,
    rows: int,
    columns: int,
    pitch: int,
    dst_rows: int = 0,
    max_pitch: int = MAX_PITCH,
) -> None:
    """Copy part of a row-major matrix, whose rows are `pitch` apart, to an NZ matrix in L1.

    That is `dst_rows` high, or `rows` rounded up to 16. Its row r starts at `dst[r * c0]`, so pages can be stacked.
    """
    if src.dtype is asc.int4:  # the copy takes only whole bytes
        dst, src, columns, pitch = (
            dst.reinterpret_cast(asc.int8),
            src.reinterpret_cast(asc.int8),
            columns // 2,
            pitch // 2,
        )
    height = dst_rows or align_up(rows, 16)
    if pitch <= max_pitch:
        asc.data_copy(dst, src, asc.Nd2NzParams(1, rows, columns, 0, pitch, height, 1, 0))
        return
    for row in range(rows):
        asc.data_copy(
            dst[row * c0(src.dtype)], src[row * pitch], asc.Nd2NzParams(1, 1, columns, 0, columns, height, 1, 0)
        )


def load_nz(
    dst: asc.LocalTensor, src: asc.GlobalTensor, *, rows: int, columns: int, src_rows: int, dst_rows: int = 0
) -> None:
    """As `load_nd`, from a matrix that is NZ already and `src_rows` high."""
    height = dst_rows or align_up(rows, 16)
    copy_blocks(dst, src, count=asc.ceildiv(columns, c0(src.dtype)), length=rows, src_pitch=src_rows, dst_pitch=height)


def copy_blocks(
    dst: asc.LocalTensor | asc.GlobalTensor,
    src: asc.LocalTensor | asc.GlobalTensor,
    *,
    count: int,
    length: int,
    src_pitch: int,
    dst_pitch: int,
) -> None:
    """`count` bursts, with all sizes in blocks of 32 bytes. If the gap overflows its field, each is a copy."""
    if src_pitch - length <= MAX_PITCH:
        asc.data_copy(dst, src, asc.DataCopyParams(count, length, src_pitch - length, dst_pitch - length))
        return
    block = c0(src.dtype)
    for burst in range(count):
        asc.data_copy(dst[burst * dst_pitch * block], src[burst * src_pitch * block], length * block)


def load_l0(
    dst: asc.LocalTensor,
    src: asc.LocalTensor,
    *,
    rows: int,
    k: int,
    src_rows: int,
    transposed: bool = False,
    first_row: int = 0,
    first_k: int = 0,
) -> None:
    """Move `rows` (m for L0A, n for L0B) by `k` of an NZ matrix in L1, which is `src_rows` high.

    That matrix has k along its width, as Q and K have in Q x K^T, or down its height if `transposed`, as V has.
    """
    down, across = (first_k, first_row) if transposed else (first_row, first_k)
    asc.load_tile(dst, src[across * src_rows + down * c0(src.dtype)], rows, k, src_rows, transposed)


def multiply(
    dst: asc.LocalTensor,
    a: asc.LocalTensor,
    b: asc.LocalTensor,
    *,
    m: int,
    n: int,
    k: int,
    accumulate: bool = False,
    bias: asc.LocalTensor | None = None,
    unit_flag: int = 0,
) -> None:
    """Put a x b in L0C, added to what is there if `accumulate`, or to a row in the bias table."""
    if asc.ceildiv(m, 16) * asc.ceildiv(n, 16) < SELF_ORDERING_BLOCKS:
        asc.pipe_barrier(asc.PipeID.PIPE_M)
    has_bias = bias is not None
    # With m = 1 the cube would read A as a plain vector.
    asc.mmad(dst, a, b, bias, asc.MmadParams(max(m, 2), n, k, unit_flag, has_bias, not (accumulate or has_bias)))


def write_out(
    dst: asc.GlobalTensor,
    src: asc.LocalTensor,
    *,
    rows: int,
    columns: int,
    pitch: int,
    scales: asc.LocalTensor | None = None,
    unit_flag: int = 0,
) -> None:
    """Write a product from L0C to a row-major matrix, in that one's type. `scales` in L1 dequantise its columns."""
    mode = _NARROWING.get(dst.dtype, asc.QuantModes.NoQuant)
    if scales is not None:
        mode = asc.QuantModes.VDEQF16 if dst.dtype is asc.half else asc.QuantModes.VQS322BF16_PRE
    params = asc.FixpipeParamsV220(columns, rows, align_up(rows, 16), pitch, mode)
    params.unit_flag = unit_flag
    asc.fixpipe(dst, src, params, scales)
