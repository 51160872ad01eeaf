"""MatMulV3's first pass: vector cores rewrite an operand as NZ in a workspace, while the cube cores wait."""

from itertools import islice, product

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.workloads.buffers import MAX_REPEATS
from ascsim.workloads.cube_moves import copy_blocks
from ascsim.workloads.flags import hand_over

E = asc.HardEvent
_WIDEST, _LANES = 1024, 128  # of a piece in elements; of a call


def rewrite(dst: asc.GlobalTensor, src: asc.GlobalTensor, rows: int, columns: int, ub_bytes: int) -> None:
    """This core's pieces of a 16-bit matrix. As in the original, each takes all of UB, so none overlaps the next."""
    cores, room = asc.get_block_num() * asc.get_sub_block_num(), ub_bytes // 64 * 16
    width = align_up(ceildiv(columns, ceildiv(columns, min(_WIDEST, room))), 16)
    share = ceildiv(rows * ceildiv(columns, width), cores)
    tallest = min(room // width, MAX_REPEATS)
    height = min(tallest, max(16, ceildiv(share, ceildiv(share, tallest))))
    dst, src, tall = dst.reinterpret_cast(asc.half), src.reinterpret_cast(asc.half), align_up(rows, 16)
    pieces = product(chunks(rows, height), chunks(columns, width))
    for (row, down), (column, across) in islice(pieces, asc.get_block_idx(), None, cores):
        _piece(dst[column * tall + 16 * row], src[row * columns + column], down, across, columns, tall, room)


@asc.replayable
def _piece(
    dst: asc.GlobalTensor, src: asc.GlobalTensor, rows: int, columns: int, pitch: int, dst_rows: int, room: int
) -> None:
    as_stored = asc.LocalTensor(asc.half, asc.TPosition.VECIN, 0, room, name="rows")
    as_fractals = asc.LocalTensor(asc.half, asc.TPosition.VECOUT, 2 * room, room, name="fractals")
    bursts, blocks = asc.DataCopyExtParams(rows, 2 * columns, 2 * (pitch - columns), 0), ceildiv(columns, 16)
    asc.data_copy_pad(as_stored, src, bursts, asc.DataCopyPadParams(True, 0, -columns % 16, 0))
    hand_over(E.MTE2_V)
    for first, lanes in chunks(16 * blocks, _LANES):
        asc.copy(as_fractals[first * rows], as_stored[first], lanes, rows, asc.CopyRepeatParams(rows, 1, 1, blocks))
    hand_over(E.V_MTE3)
    copy_blocks(dst, as_fractals, count=blocks, length=rows, src_pitch=rows, dst_pitch=dst_rows)
    hand_over(E.MTE3_MTE2)
